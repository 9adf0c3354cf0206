"""Make notes of a table's rows, joining those that are pieces of one note."""

from itertools import pairwise

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Ints, run_firsts
from anchorlab.core.prose import counted
from anchorlab.core.records.spool import by_batches, in_arrow, kept, rows_at, slices, spooled, text_column
from anchorlab.ingest.columns.by_role import ColumnReader
from anchorlab.ingest.columns.collect import NOTE_KEY
from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.markup import visible_texts
from anchorlab.ingest.source.table import on_lines

_SHORTEST_CUT = 250  # warehouses cut a note into pieces of at least this many characters


def notes_of(reader: ColumnReader, rows: pd.DataFrame, column: str, wanted: "pd.Series[bool]") -> pd.DataFrame:
    """The notes in one text column of the wanted rows, which have their ids and times.

    A text column's name is its notes' type or, where the row says the type or the id, their section.
    """
    mapping = reader.mapping
    several = len(mapping.having("text")) > 1
    label = column if several or column_names.key(column) not in column_names.PLAIN_TEXT else ""
    section = reader.role("section")
    if several and mapping.having("note_type", "note_id"):
        section = (section + " " + label).str.strip()
    if mapping.having("note_type") or "note_type" not in rows:
        rows = rows.assign(note_type=reader.role("note_type") if mapping.having("note_type") else label)
    notes = rows.assign(note_id=reader.ids("note_id"), section=section, text=reader.column(column))
    notes = _without_merged_copies(kept(notes, wanted), reader.table.merged.get(column, []))
    if mapping.having("note_id"):
        notes = _joined(reader, notes, column)
    notes = notes.assign(text=by_batches(visible_texts, notes["text"]))
    return kept(notes, notes["text"] != "")


def _without_merged_copies(notes: pd.DataFrame, continued: list[int]) -> pd.DataFrame:
    """A cell that is merged over several of a patient's rows is one note."""
    if not continued:
        return notes
    same = notes[["patient_id", "text"]]
    return notes[~(notes.index.isin(continued) & (same == same.shift()).all(axis=1))]


def _joined(reader: ColumnReader, notes: pd.DataFrame, column: str) -> pd.DataFrame:
    """One note for the rows that share an id and a time, at the line of the first."""
    key = [*NOTE_KEY, "visit_id", "note_type", "time", "offset"]
    is_piece = (notes["note_id"] != "") & notes.duplicated(key, keep=False)
    if not is_piece.any():
        return notes
    numbering = reader.mapping.having("line") or column_names.ranked(reader.table.columns, column_names.LINE)
    pieces = kept(notes, is_piece)
    if numbering:
        pieces = pieces.assign(number=pd.to_numeric(reader.column(numbering[0]), errors="coerce"))
    note = pieces.groupby(key, sort=False, dropna=False).ngroup().to_numpy()
    by_note = np.argsort(note, kind="stable")
    starts = np.append(run_firsts(note[by_note]), len(note))
    untrimmed, joined = reader.table.untrimmed.get(column) if numbering else None, []
    for batch in slices(len(starts) - 1, pieces["text"].array.nbytes):
        some = by_note[starts[batch.start] : starts[min(batch.stop, len(starts) - 1)]]
        joined.append(_joined_pieces(pieces, np.sort(some), key, untrimmed, bool(numbering)))
    reader.notices.append(
        f"{reader.table.name}: {is_piece.sum():,} rows that share a note id were joined into "
        f"{counted(sum(map(len, joined)), 'note')}."
    )
    notes = pd.concat([kept(notes, ~is_piece), *joined])
    return rows_at(notes, notes.index.argsort())


def _joined_pieces(
    all_pieces: pd.DataFrame, positions: Ints, key: list[str], untrimmed: "pd.Series[str] | None", is_numbered: bool
) -> pd.DataFrame:
    """The notes that have all their pieces at these positions."""
    written = rows_at(all_pieces, positions)
    pieces = written.copy()
    if untrimmed is not None:
        pieces.update(on_lines(untrimmed.to_frame("text"), pieces.index))
    if is_numbered:
        pieces = pieces.drop_duplicates().sort_values("number", kind="stable")
    else:
        pieces = pieces[~_are_repeated_rows(pieces, key)]
    groups = pieces.groupby(key, sort=False, dropna=False)["text"]
    texts = groups.transform(_whole_text if is_numbered else "\n".join).str.strip()
    notes = written.drop(columns="number", errors="ignore").assign(text=texts).dropna(subset="text")
    notes = notes.drop_duplicates(key)
    return notes.assign(text=text_column([spooled(in_arrow(notes["text"]).combine_chunks())], notes.index))


def _are_repeated_rows(lines: pd.DataFrame, key: list[str]) -> "pd.Series[bool]":
    """Which lines of notes the export has repeated, as a join repeats them all. A form can itself say "No" twice."""
    note = lines.groupby(key, sort=False, dropna=False).ngroup()
    same = lines["text"].groupby([note, lines["text"]], sort=False)
    counts = same.transform("size").groupby(note)
    is_all_repeated = counts.transform("min") == counts.transform("max")
    return (is_all_repeated & (same.cumcount() > 0)) | (lines["text"] == lines["text"].groupby(note).shift())


def _whole_text(pieces: "pd.Series[str]") -> str:
    """Numbered pieces with nothing between them, since a cut can fall inside a word.

    Some exports number a report's short lines instead. Those show it: one ends a sentence, or the next begins one.
    """
    texts = pieces.tolist()
    cuts = list(pairwise(texts))
    are_lines = all(len(before) < _SHORTEST_CUT and not before[-1].isspace() for before, _ in cuts) and any(
        not after[0].isspace() and (before[-1] in ".:!?" or (after[0].isupper() and not before[-1].isupper()))
        for before, after in cuts
    )
    return ("\n" if are_lines else "").join(texts)
