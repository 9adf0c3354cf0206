"""The index: all that anchors and learning need, built once per import so that no edit reads note text."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints, Times, run_of, starts_of
from anchorlab.core.index.event_joining import build_events
from anchorlab.core.index.events import Events
from anchorlab.core.index.long_arrays import slices_of
from anchorlab.core.index.postings import Postings, build_postings
from anchorlab.core.records.columns import Columns, each_of, listed, numbered
from anchorlab.core.records.ordering import OrderedRecords, RowAssignment
from anchorlab.core.records.tables import Unit
from anchorlab.core.text.assertion.annotate import Context, mark_context
from anchorlab.core.text.assertion.cues import Cues
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.copy_forward import Copies, find_copies
from anchorlab.core.text.sections import Sections, find_sections
from anchorlab.core.text.token_stream import TokenStream, build_stream

# Only its spread tells a form's "8. Pain/sleep:" from the problem list entry "1. Delirium:".
_FORM_SHARE, _FORM_PATIENTS = 1 / 3, 20

Progress: TypeAlias = Callable[[str, float], None]  # the step under way, and the share of it that is done


def no_progress(step: str, share: float) -> None:
    """A progress callback that does nothing."""


@dataclass(frozen=True, eq=False)
class Notes:
    """What is known of each note apart from its text."""

    types: list[str]  # sorted
    type: Ints  # [note] place in `types`
    time: Times  # [note]
    whole_day: Bools  # [note] only its date is known, and `time` is that day's midnight
    row: Ints  # [note] ascending
    row_start: Ints  # [row + 1] its first note


@dataclass(frozen=True, eq=False)
class IndexedText:
    """What is read from the notes of some rows. None of it depends on any other row's records."""

    stream: TokenStream
    sections: Sections
    context: Context
    copies: Copies


@dataclass(frozen=True, eq=False)
class Index:
    """A cohort's notes and events as arrays. A *row* is one ranked patient or stay. A *position* is one token."""

    unit: Unit
    languages: list[str]
    patient_ids: list[str]  # [row] sorted
    visit_ids: list[str]  # [row] "" unless stays are ranked
    person: Ints  # [row] the same number for all the stays of one person
    notes: Notes
    stream: TokenStream
    postings: Postings
    sections: Sections
    context: Context
    copies: Copies
    events: Events
    form_headings: list[str]  # sections whose heading is printed on a form, and so says nothing of the patient

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.patient_ids)

    @property
    def text(self) -> IndexedText:
        """The part that was read from the notes."""
        return IndexedText(self.stream, self.sections, self.context, self.copies)

    @cached_property
    def row_start(self) -> Ints:
        """The first position of each row, and the end of the last. Shape: [row + 1]."""
        return self.stream.note_start[self.notes.row_start]

    @cached_property
    def _on_form(self) -> Bools:
        """Whether each section name is a form's heading."""
        return np.array([name in self.form_headings for name in self.sections.names])

    def note_of(self, positions: Ints) -> Ints:
        """The note that holds each position."""
        return run_of(self.stream.note_start, positions)

    def positions_of(self, tokens: Ints) -> Ints:
        """Every position of these tokens, in no particular order."""
        return self.postings.positions(self.stream, tokens)

    def statuses_of(self, starts: Ints, length: int) -> Ints:
        """The assertion statuses of the phrases that start at these positions. A form's heading is hypothetical."""
        statuses = self.context.statuses_of(starts, length)
        if self.form_headings:
            on_form = self._on_form[self.sections.at(starts)]
            statuses[on_form & self.sections.in_heading(starts)] |= Assertion.HYPOTHETICAL.value
        return statuses

    def row_of(self, patient_id: str, visit_id: str = "") -> int:
        """The row with these ids, or -1."""
        ids = (patient_id, visit_id)
        row = bisect_left(range(self.size), ids, key=self.ids_of)
        return row if row < self.size and self.ids_of(row) == ids else -1

    def ids_of(self, row: int) -> tuple[str, str]:
        """A row's patient id and visit id."""
        return self.patient_ids[row], self.visit_ids[row]


def build_index(
    ordered: OrderedRecords, languages: Sequence[str], cues: Cues, progress: Progress = no_progress
) -> Index:
    """Read notes and events that are all in memory into an index, in one piece."""
    notes, note_row = ordered.tables.notes, ordered.note_row
    text = index_text(notes, note_row, cues, progress)
    postings = build_postings(text.stream)
    return assemble_index(ordered, languages, notes, note_row, text, postings, build_events(ordered))


def index_text(notes: Columns, note_row: Ints, cues: Cues, progress: Progress = no_progress) -> IndexedText:
    """Read the `text` and `section` of sorted notes, which must be all those of their rows."""
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("Reading the notes", done / len(note_row))

    stream = build_stream(each_of(notes["text"]), advance)
    progress("Finding sections, negations and copied text", 0)
    sections = find_sections(stream, listed(notes["section"]))
    return IndexedText(stream, sections, mark_context(stream, sections, cues), find_copies(stream, note_row))


def assemble_index(
    rows: OrderedRecords | RowAssignment,
    languages: Sequence[str],
    notes: Columns,
    note_row: Ints,
    text: IndexedText,
    postings: Postings,
    events: Events,
) -> Index:
    """Put an index together. Of the sorted notes, only `note_type`, `time` and `whole_day` are read."""
    note_type, types = numbered(notes["note_type"])
    return Index(
        unit=rows.unit,
        languages=list(languages),
        patient_ids=listed(rows.patient_ids),
        visit_ids=listed(rows.visit_ids),
        person=rows.person,
        notes=Notes(
            types=listed(types),
            type=note_type,
            time=notes["time"],
            whole_day=np.asarray(notes["whole_day"], bool),
            row=note_row,
            row_start=starts_of(np.bincount(note_row, minlength=len(rows.person))),
        ),
        stream=text.stream,
        postings=postings,
        sections=text.sections,
        context=text.context,
        copies=text.copies,
        events=events,
        form_headings=_form_headings(text, rows.person, note_row),
    )


def _form_headings(text: IndexedText, person: Ints, note_row: Ints) -> list[str]:
    if len(person) < _FORM_PATIENTS:
        return []
    sections, people, uses = text.sections, int(person[-1]) + 1, [np.zeros(0, np.int64)]
    for step in slices_of(len(sections.start)):
        headed = step.start + np.flatnonzero(sections.heading_length[step])
        rows = note_row[run_of(text.stream.note_start, sections.start[headed])]
        uses.append(pd.unique(sections.name[headed].astype(np.int64) * people + person[rows]))
    patients = np.bincount(pd.unique(np.concatenate(uses)) // people)
    return [sections.names[name] for name in np.flatnonzero(patients >= max(_FORM_PATIENTS, _FORM_SHARE * people))]
