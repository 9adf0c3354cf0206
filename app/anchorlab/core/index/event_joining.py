"""Join the events of several sets of rows, the attributes and the code hierarchy into a cohort's `Events`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Ints, starts_of
from anchorlab.core.index import icd, long_arrays
from anchorlab.core.index.entries import (
    Entries,
    ReadAttributes,
    ReadEvents,
    Spellings,
    read_attributes,
    read_events,
    spellings_of,
)
from anchorlab.core.index.events import Events, key_of
from anchorlab.core.index.long_arrays import counts_of, gathered, keep_small, run_batches
from anchorlab.core.index.measures import Measure, UnitUse, summarise_measures
from anchorlab.core.index.pieces import Piece, Step, counts_kept, ids_of, joining_steps, renumbering
from anchorlab.core.records.code_descriptions import links_and_descriptions
from anchorlab.core.records.columns import Columns, joined, taken
from anchorlab.core.records.ordering import OrderedRecords

Spelling: TypeAlias = tuple[str, str, str]  # source, code and description

_MOST_CODINGS = 5  # of one record that are compared with one another


class JoinedEvents(NamedTuple):
    """A cohort's events, with what it takes to use them as a piece of a later index."""

    events: Events
    spellings: Spellings
    keys: Ints  # [event]

    def as_read(self, rows: int) -> tuple[ReadEvents, ReadAttributes]:
        """Its events and its attribute values. `rows` is how many the cohort has."""
        events, count = self.events, self.events.event_count

        def entries(part: slice) -> Entries:
            columns = (events.time, events.whole_day, events.value, events.unit, events.outcome)
            spellings = replace(self.spellings, of=self.spellings.of[part])
            return Entries(spellings, events.units, events.outcomes, *(column[part] for column in columns))  # type: ignore[arg-type]

        return (
            ReadEvents(entries(slice(count)), events.row_starts(rows), events.record[:count], self.keys),
            ReadAttributes(entries(slice(count, None)), events.row[count:]),
        )


def build_events(ordered: OrderedRecords) -> Events:
    """Index events, attributes and a code hierarchy that are all in memory."""
    read = read_events(ordered.tables.events, ordered.event_row, ordered.size, ordered.event_order)
    rows = np.arange(ordered.size)
    pieces = [Piece(lambda: read, rows, rows)]
    return join_events(pieces, read_attributes(ordered), ordered.tables.hierarchy, ordered.size).events


class _Lists:
    """The spellings, units and outcomes that are in use."""

    def __init__(self) -> None:
        self.uses: Counter[Spelling] = Counter()
        self.units, self.outcomes = {""}, {tuple[str, ...]()}

    def add(self, entries: Entries, kept: tuple[Ints, Ints] | None = None) -> list[Spelling]:
        """Take in some entries, and give their spellings. `kept` has the start of each run, and the runs that count."""

        def in_use(names: Sequence[Any], of: Ints) -> dict[Any, int]:
            counts = counts_of(of, len(names))
            counts = counts_kept(of, counts, *kept) if kept else counts
            return {name: count for name, count in zip(names, counts.tolist(), strict=True) if count}

        self.uses.update(uses := in_use(entries.spellings.triples(), entries.spellings.of))
        self.units.update(in_use(entries.units, entries.unit))
        self.outcomes.update(in_use(list(map(tuple, entries.outcomes)), entries.outcome))
        return list(uses)


def join_events(
    pieces: Sequence[Piece[ReadEvents]], attributes: ReadAttributes, hierarchy: Columns, rows: int
) -> JoinedEvents:
    """Join pieces whose runs are rows. The result does not depend on how the rows were divided."""
    lists, lengths, filled = _Lists(), np.zeros(rows, np.int64), []
    for piece in pieces:
        read = piece.open()
        lengths[piece.places] = held = (read.row_start[1:] - read.row_start[:-1])[piece.runs]
        if held.any():
            lists.add(read.entries, (read.row_start, piece.runs))
            filled.append(piece)
    names = sorted({key_of(source) for source in {source for source, _, _ in lists.add(attributes.entries)}})
    spellings, units, outcomes = sorted(lists.uses), sorted(lists.units), sorted(lists.outcomes)
    code_of, coded = _described_and_coded(lists.uses, hierarchy, names)
    code, ids = renumbering(spellings, code_of), (ids_of(spellings), ids_of(units), ids_of(outcomes))
    row_start = starts_of(lengths)

    def new_ids(entries: Entries) -> tuple[Ints, Ints, Ints]:
        written = (entries.spellings.triples(), entries.units, list(map(tuple, entries.outcomes)))
        return renumbering(written[0], ids[0]), renumbering(written[1], ids[1]), renumbering(written[2], ids[2])

    def opened(piece: Piece[ReadEvents]) -> _Renumbered:
        content = piece.open()
        return _Renumbered(content, *new_ids(content.entries))

    def stretches() -> Iterator[list[NDArray[Any]]]:
        renumbered = [Piece(partial(opened, piece), piece.runs, piece.places) for piece in filled]
        for step in joining_steps(renumbered, lambda piece: piece.read.row_start, row_start) if filled else ():
            spelling, *columns = _joined(step)
            row = np.arange(step.runs.start, step.runs.stop, dtype=np.int32).repeat(
                lengths[step.runs.start : step.runs.stop]
            )
            yield [row, code.take(spelling), spelling, *columns]
        entries, (spelling_of, unit_of, outcome_of) = attributes.entries, new_ids(attributes.entries)
        spelling, record = spelling_of[entries.spellings.of], np.arange(len(attributes.row)) + row_start[-1]
        results = [entries.value, unit_of[entries.unit], outcome_of[entries.outcome]]
        yield [attributes.row, code[spelling], spelling, entries.time, entries.whole_day, *results, record, record[:0]]

    narrow = [np.min_scalar_type(len(listed)) for listed in (spellings, units, outcomes)]
    row, entry_code, spelling, time, whole_day, value, unit, outcome, record, keys = gathered(
        stretches(), np.int32, np.int32, narrow[0], "datetime64[s]", bool, float, *narrow[1:], np.int32, np.int64
    )
    translated, translation = _translations(record, entry_code, row_start, len(coded["keys"]))
    events = Events(
        **coded,
        attributes=names,
        translated=translated,
        translation=translation,
        units=units,
        outcomes=list(map(list, outcomes)),
        measures={},
        event_count=int(row_start[-1]),
        row=row,
        code=entry_code,
        time=time,
        whole_day=whole_day,
        value=value,
        unit=unit,
        outcome=outcome,
        record=record,
    )
    events.measures.update(_measures(events) if len(units) > 1 else {})
    sources, codes, descriptions = ([triple[part] for triple in spellings] for part in range(3))
    return JoinedEvents(events, Spellings(sources, codes, descriptions, spelling), keys)


class _Renumbered(NamedTuple):
    """A piece, with the numbers that its spellings, units and outcomes have in the joined events."""

    read: ReadEvents
    spelling_of: Ints
    unit_of: Ints
    outcome_of: Ints


def _joined(step: Step[_Renumbered]) -> list[NDArray[Any]]:
    return [
        step.column(np.int32, lambda piece: (piece.read.entries.spellings.of, piece.spelling_of)),
        step.column("datetime64[s]", lambda piece: (piece.read.entries.time, None)),
        step.column(bool, lambda piece: (piece.read.entries.whole_day, None)),
        step.column(float, lambda piece: (piece.read.entries.value, None)),
        step.column(np.int32, lambda piece: (piece.read.entries.unit, piece.unit_of)),
        step.column(np.int32, lambda piece: (piece.read.entries.outcome, piece.outcome_of)),
        step.column(np.int32, lambda piece: (piece.read.record, None)) + step.shifts(),
        step.column(np.int64, lambda piece: (piece.read.key, None)),
    ]


def _described_and_coded(
    uses: Counter[Spelling], hierarchy: Columns, attributes: list[str]
) -> tuple[dict[Spelling, int], dict[str, Any]]:
    """What `_coded` gives once each spelling without a description has that of the cohort's tables."""
    used = {(source, code) for source, code, _ in uses if source not in attributes}
    links, descriptions = links_and_descriptions(hierarchy, used)
    if not descriptions:
        return _coded(uses, links, attributes)
    described = {written: (*written[:2], written[2] or descriptions.get(written[:2], "")) for written in uses}
    described_uses: Counter[Spelling] = Counter()
    for written, count in uses.items():
        described_uses[described[written]] += count
    code_of, coded = _coded(described_uses, links, attributes)
    return {written: code_of[described[written]] for written in uses}, coded


def _coded(
    uses: Counter[Spelling], hierarchy: Columns, attributes: list[str]
) -> tuple[dict[Spelling, int], dict[str, Any]]:
    """The code of each spelling, and the fields of `Events` that describe the codes."""
    link_count = len(hierarchy["code"])
    linked = spellings_of(  # the children of the hierarchy's links, then their parents
        joined(hierarchy["source"], hierarchy["source"]),
        joined(hierarchy["code"], hierarchy["parent"]),
        joined(taken([""], np.zeros(link_count, np.int32)), hierarchy["description"]),
    )
    uses = uses + Counter(dict(zip(linked.triples(), np.bincount(linked.of).tolist(), strict=True)))
    # Each code is shown in its most used spelling that has a description.
    best_last = sorted(uses, key=lambda written: (not written[2], -uses[written], written), reverse=True)
    normalised = _normalised(best_last, attributes)
    keyed = [(source, key_of(code)) for source, code, _ in normalised]
    shown = dict(zip(keyed, normalised, strict=True))
    ids = ids_of(sorted(shown))
    code_of = {written: ids[pair] for written, pair in zip(best_last, keyed, strict=True)}
    code_sources, keys = [source for source, _ in ids], [key for _, key in ids]
    sources = sorted(set(code_sources))
    icd_sources = set(filter(icd.systems_of, sources))
    who_sources = [
        source
        for source in sorted(icd_sources)
        if icd.systems_of(source) == ["icd10"] and icd.follows_who(key for other, key in ids if other == source)
    ]
    links = renumbering(linked.triples(), code_of)[linked.of].reshape(2, link_count)
    child, parent = np.concatenate([links, _icd_links(code_sources, keys, links[0])], axis=1)
    return code_of, {
        "sources": sources,
        "who_sources": who_sources,
        "source_start": np.array([*(bisect_left(code_sources, source) for source in sources), len(ids)]),
        "keys": keys,
        "codes": [shown[pair][1] for pair in ids],
        "descriptions": [
            shown[source, key][2] or (icd.describe(source, key, source in who_sources) if source in icd_sources else "")
            for source, key in ids
        ],
        "child": child,
        "parent": parent,
    }


def _measures(events: Events) -> dict[str, Measure]:
    """One code, or one attribute, is read at a time."""
    (start, entries), measures, has_unit = events.by_code, {}, np.zeros(len(events.keys), bool)
    for step in long_arrays.slices_of(len(events.code)):
        has_unit[events.code[step][events.unit[step] > 0]] = True
    for code in np.flatnonzero(has_unit).tolist():
        source = events.source_of(code)
        codes = events.codes_of(source) if source in events.attributes else range(code, code + 1)
        measures[codes.start] = codes
    uses = []
    for first, codes in measures.items():
        own = entries[start[codes.start] : start[codes.stop]]
        unit, value = events.unit[own], events.value[own]
        is_number = np.isfinite(value)
        for stated in np.unique(unit[is_number & (unit > 0)]).tolist():
            values = value[is_number & (unit == stated)]
            uses.append(UnitUse(first, events.units[stated], len(values), float(np.median(values))))
        keep_small()
    names = {code: f"{events.measure_name(code)} {events.descriptions[code]}" for code in measures}
    return {events.measure_name(code): measure for code, measure in sorted(summarise_measures(names, uses).items())}


def _translations(record: Ints, code: Ints, row_start: Ints, size: int) -> tuple[Ints, Ints]:
    """Pairs of codes of which the second is mostly just another coding of the first's records."""
    counts: Counter[int] = Counter()
    for rows in run_batches(row_start, long_arrays.STEP):
        first, last = row_start[rows.start], row_start[rows.stop]
        own, codes = record[first:last] - first, code[first:last]
        shared = np.flatnonzero(np.bincount(own)[own] > 1)
        shared = shared[np.argsort(own[shared], kind="stable")]
        for step in range(1, min(_MOST_CODINGS, len(shared))):
            one, other = shared[:-step], shared[step:]
            same = (own[one] == own[other]) & (codes[one] != codes[other])
            one, other = codes[one[same]].astype(np.int64), codes[other[same]].astype(np.int64)
            pairs, together = np.unique(np.append(one * size + other, other * size + one), return_counts=True)
            counts.update(dict(zip(pairs.tolist(), together.tolist(), strict=True)))
        keep_small()
    if not counts:
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    pairs, together = np.array(sorted(counts.items())).T
    translated, translation = np.divmod(pairs, size)
    mostly = 2 * together >= counts_of(code, size)[translation]
    return translated[mostly], translation[mostly]


def _normalised(spellings: list[Spelling], attributes: list[str]) -> list[Spelling]:
    """With folded sources, each ICD code under the one name of its version, and the zeros that ICD-9 has lost."""
    folded = {source: key_of(source) for source in {source for source, _, _ in spellings}}
    usual = {source: key if key in attributes else icd.usual_source(key) for source, key in folded.items()}
    icd_sources = {source for source in usual.values() if icd.systems_of(source) and source not in attributes}
    normalised = []
    for written, code, description in spellings:
        if (source := usual[written]) in icd_sources:
            code = icd.with_leading_zeros(source := icd.version_of(source, code), code)
        normalised.append((source, code, description))
    return normalised


def _icd_links(sources: list[str], keys: list[str], in_groups: Ints) -> Ints:
    """Links that let a site's group that holds 428 also hold 428.0 and 4280. Shape: [child and parent, link]."""
    heads = {
        (sources[code], above[-1]): code for code in in_groups if (above := icd.lineage(sources[code], keys[code])[1])
    }
    links = [
        (code, heads[source, above])
        for code, (source, key) in enumerate(zip(sources, keys, strict=True) if heads else ())
        for above in icd.lineage(source, key)[1]
        if heads.get((source, above), code) != code
    ]
    return np.array(links, np.int32).reshape(-1, 2).T
