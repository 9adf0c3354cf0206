"""What a reviewer sees of one patient: first the passages that matter, then the whole record."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, zip_longest

import numpy as np

from anchorlab.core.highlights import Highlights, Segment, cut
from anchorlab.services.patient_lists import Standing, standing_of
from anchorlab.services.patient_records import PatientRecord, read_record
from anchorlab.services.workbench import Bench
from anchorlab.store import records

_PASSAGES, _CODES = 5, 4
_APART = 20  # tokens; passages around nearer mentions would mostly repeat each other
_TELLING = ("search", "veto", "anchor", "evidence")


@dataclass(frozen=True)
class Passage:
    where: str
    segments: list[Segment]


@dataclass(frozen=True)
class CardView:
    standing: Standing
    record: PatientRecord
    passages: list[Passage]


def view_card(bench: Bench, row: int, term: str = "") -> CardView:
    """`term` is marked too, and its passage comes first."""
    standing = standing_of(bench, row, term)
    record = read_record(bench.workspace, bench.cohort, bench.index, row, standing.highlights)
    passages = [*_in_notes(bench, standing.highlights), *_in_events(record)]
    passages.sort(key=lambda passage: not any(_is_decisive(part) for part in passage.segments))
    return CardView(standing, record, passages)


def _in_notes(bench: Bench, marked: Highlights) -> Iterator[Passage]:
    """A mention of each term, most telling first; then a second of each, and so on."""
    index = bench.index
    telling = (position for position, mark in marked.tokens.items() if mark.kind in _TELLING)
    by_term = [list(positions) for _, positions in groupby(telling, key=marked.tokens.get)]
    positions = np.array([at for turn in zip_longest(*by_term) for at in turn if at is not None], np.int64)
    centres: list[tuple[int, int]] = []
    fresh = positions[np.sort(np.unique(index.copies.origin_of(positions), return_index=True)[1])]
    for position, note in zip(fresh.tolist(), index.note_of(fresh).tolist(), strict=True):
        if len(centres) < _PASSAGES and not any(note == own and abs(position - at) < _APART for at, own in centres):
            centres.append((position, note))
    with bench.workspace.read() as db:
        found = records.rows_at(db, records.notes, bench.cohort.version_id, [note for _, note in centres])
    notes = {note.position: note for note in found}
    for position, place in centres:
        if note := notes.get(place):
            yield Passage(
                _where(note.time, note.note_type),
                cut(note.text, int(index.stream.note_start[place]), marked, around=position),
            )


def _in_events(record: PatientRecord) -> list[Passage]:
    """The first marked event of each code; anchors before evidence."""
    first: dict[tuple[str, str], tuple[int, Passage]] = {}
    for day in record.days:
        for event in (event for entry in day.entries if isinstance(entry, list) for event in entry):
            if event.highlight and event.highlight.kind in _TELLING:
                segments = [Segment(event.code, event.highlight), Segment(f" {event.value} {event.description}")]
                passage = Passage(_where(event.time, event.source), segments)
                first.setdefault((event.source, event.code), (_TELLING.index(event.highlight.kind), passage))
    return [passage for _, passage in sorted(first.values(), key=lambda pair: pair[0])[:_CODES]]


def _is_decisive(segment: Segment) -> bool:
    return segment.highlight is not None and segment.highlight.kind in ("search", "anchor")


def _where(time: datetime | None, kind: str) -> str:
    return " · ".join(filter(None, [f"{time.day} {time:%b %Y}" if time else "", kind]))
