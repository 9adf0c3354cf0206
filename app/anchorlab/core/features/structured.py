"""The model's terms that are made of events and attributes: codes, results, attribute values and bands of numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.number_bands import write_cut_points
from anchorlab.core.arrays import Bools, Floats, Ints, starts_of
from anchorlab.core.errors import UserError
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.index.codes import code_numbers, is_icd
from anchorlab.core.index.events import Events, key_of
from anchorlab.core.index.icd import describe
from anchorlab.core.index.lab_results import NEGATIVE
from anchorlab.core.index.long_arrays import keep_small
from anchorlab.core.index.measures import unit_of
from anchorlab.core.index.query import MAX_LENGTH, Code, Range, parse, write_code, write_name, write_result
from anchorlab.core.index.search import entries_with, find_events
from anchorlab.core.index.units import is_same_scale

_BANDS = 5
_FEW_VALUES = 6  # a number with no more values than this, such as a grade, is a category
_ID_LIKE = 0.5  # an attribute with more distinct values per use than this names patients instead of describing them
_ID_NAME = re.compile(r"(^|[\W_])(id|mrn|nhs|ssn|identifier|uuid|zip|postcode|phone)($|[\W_])")
_MOSTLY = 0.8
_ICD_CATEGORY = 3  # characters
_LONGEST_RESULT = 40  # characters; a longer one is a comment


@dataclass(frozen=True)
class Named:
    """A term, named by the anchor that matches it."""

    name: str
    kind: str
    description: str


def structured_terms(events: Events, left_out: Collection[str] = ()) -> list[Named]:
    """The terms that a cohort's events and attributes could give. Some may still prove too rare."""
    terms: dict[str, Named] = {}
    unwanted = {events.codes_of(key_of(source)) for source in left_out}
    for source in (source for source in events.sources if events.codes_of(source) not in unwanted):
        for term in _attribute_terms(events, source) if source in events.attributes else _event_terms(events, source):
            if len(term.name) <= MAX_LENGTH:
                terms.setdefault(term.name, term)
    return list(terms.values())


def band_names(measure: str, cuts: Sequence[float]) -> list[str]:
    """The bands between the cut points. `measure` is an attribute or a code, as an anchor writes it."""
    above = write_cut_points((("", tuple(sorted(set(cuts)))),))  # as in ">=65" and ">4"
    below = [f"<{cut[2:]}" if "=" in cut else f"<={cut[1:]}" for cut in above]
    lows = [f"{cut[2:]}<=" if "=" in cut else f"{cut[1:]}<" for cut in above]
    bands = [low + measure + high for low, high in zip(["", *lows], below, strict=False)]
    return [*bands, measure + above[-1]] if above else []


def structured_pattern(name: str) -> Code | Range:
    """What a term's name matches."""
    (pattern,) = parse(name)
    assert isinstance(pattern, Code | Range)
    return pattern


def find_structured(events: Events, patterns: Sequence[Code | Range], kept: Bools) -> tuple[Ints, Ints]:
    """The row and the term of each kept event or attribute value that matches a term."""
    matches = [find_events(events, pattern, as_term=True) for pattern in patterns]
    entries = np.concatenate([np.zeros(0, np.int32), *matches])
    terms = np.arange(len(matches), dtype=np.int32).repeat(np.array(list(map(len, matches)), np.intp))
    return events.row[entries[kept[entries]]], terms[kept[entries]]


def codes_named(events: Events, patterns: Sequence[Code | Range]) -> sp.csr_array:
    """The codes that each term covers. Shape: [term, code]."""
    lists = [code_numbers(events, pattern, as_term=True) for pattern in patterns]
    flat, starts = np.array([code for codes in lists for code in codes], np.int32), starts_of(list(map(len, lists)))
    return sp.csr_array((np.ones(len(flat), bool), flat, starts), shape=(len(lists), len(events.keys)))


def _attribute_terms(events: Events, source: str) -> Iterator[Named]:
    codes = events.codes_of(source)
    entries = entries_with(events, codes)
    if not len(entries) or _ID_NAME.search(source) or np.isnat(events.time[entries]).mean() < 1 - _MOSTLY:
        return
    values = events.value[entries]
    if len(codes) > _FEW_VALUES and np.isfinite(values).mean() >= _MOSTLY:
        serial = len(codes) == len(entries) and np.nanmin(values) >= 1000 and (values % 1 == 0).all()
        if not serial:
            yield from (Named(band, "attribute", "") for band in _bands(events, write_name(source), entries))
    elif len(codes) <= _ID_LIKE * len(entries):
        common = [code for code in codes if len(entries_with(events, [code])) >= MIN_PATIENTS]
        yield from (Named(write_code(source, events.codes[code]), "attribute", "") for code in common)


def _event_terms(events: Events, source: str) -> Iterator[Named]:
    codes = events.codes_of(source)
    parents, known = set(events.parent.tolist()), set(events.keys[codes.start : codes.stop])
    for code in codes:
        written, description = events.codes[code], events.descriptions[code]
        if not events.keys[code]:
            continue
        entries = entries_with(events, [code])
        keep_small()
        if len(entries) >= MIN_PATIENTS or code in parents or is_icd(source):
            name, results = write_code(source, written), results_of(events, entries)
            if NEGATIVE not in results:  # "was tested" would be shown and suggested as though it meant "has"
                yield Named(name, "code", description)
            for label, count in results.items():
                if count >= MIN_PATIENTS and len(label) <= _LONGEST_RESULT and "*" not in label:
                    yield Named(write_result(name, label), "code", description)
            yield from (Named(band, "code", description) for band in _bands(events, name, entries))
        category = written.partition(".")[0] if "." in written else written[:_ICD_CATEGORY]
        if is_icd(source) and category and category.casefold() not in known:
            title = describe(source, category.casefold(), source in events.who_sources)
            yield Named(write_code(source, category), "code", title)


def results_of(events: Events, entries: Ints) -> Counter[str]:
    """How often each result in words, such as "positive" or "high", occurs among the events."""
    results: Counter[str] = Counter()
    if len(events.outcomes) > 1:
        for outcome, count in zip(*np.unique(events.outcome[entries], return_counts=True), strict=True):
            results.update(dict.fromkeys(events.outcomes[outcome][:1], int(count)))
    return results


def _bands(events: Events, name: str, entries: Ints) -> Iterator[str]:
    """The bands of one measure. Each kind of unit that it comes in has its own, in its commonest unit."""
    entries = entries[np.isfinite(events.value[entries])]
    if len(entries) < MIN_PATIENTS:
        return
    measure = events.measures.get(events.measure_name(events.code[entries[0]]))
    if measure is None:
        yield from band_names(name, _cut_points(events.value[entries]))
        return
    units = {written: unit_of(written, measure) for written in measure["medians"]}
    commonest = {unit.kind: written for written, unit in reversed(units.items())}
    spelling = events.unit[entries]
    stated = {number: unit_of(events.units[number] or measure["assumed"], measure) for number in np.unique(spelling)}
    for written in commonest.values():
        alike = [number for number, unit in stated.items() if is_same_scale(unit, units[written])]
        values = events.value[entries[np.isin(spelling, alike)]]
        for band in band_names(name, _cut_points(values)) if len(values) else ():
            if _reads_as_range(f"{band} {written}"):
                yield f"{band} {written}"
            elif len(units) == 1:  # a unit that no anchor can spell
                yield band


def _reads_as_range(text: str) -> bool:
    with suppress(UserError):
        return [type(pattern) for pattern in parse(text)] == [Range]
    return False


def _cut_points(values: Floats) -> list[float]:
    """Quantiles, to two significant digits where that keeps them apart."""
    quantiles = np.unique(np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="nearest"))
    for digits in (2, 3, 4, 6):
        cuts = {float(f"{quantile:.{digits}g}") for quantile in quantiles}
        if len(cuts) == len(quantiles):
            break
    return [cut for cut in cuts if cut > values.min()]
