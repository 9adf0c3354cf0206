"""Partitions: the notes of some whole rows, in a folder from which any process or machine can index them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from anchorlab.core.arrays import Ints, run_firsts
from anchorlab.core.errors import UserError
from anchorlab.core.index.index import index_text
from anchorlab.core.index.joining import CountedText
from anchorlab.core.index.long_arrays import keep_small
from anchorlab.core.records.columns import Texts, columns_of, joined
from anchorlab.core.records.log import COLUMNS, Log
from anchorlab.core.records.ordering import sorted_notes
from anchorlab.core.text.assertion.cues import load_cues
from anchorlab.store import files

# Smaller ones would repeat more work on the words that they share, and larger ones need more memory.
PARTITION_BYTES = 16_000_000
NOTES_PER_FETCH = 1_000
_NOTES, _INDEXED = "notes.arrow", "indexed"
RELEASE = version("anchorlab")


@dataclass(frozen=True, eq=False)
class Partition:
    """A partition whose notes have been written to its folder."""

    folder: Path
    notes: Ints  # their positions in the log, in the index's order

    def open(self) -> CountedText:
        """What `index_partition` made of it."""
        return files.load(CountedText, self.folder / _INDEXED)


def write_partitions(log: Log, notes: Ints, note_row: Ints, folder: Path) -> Iterator[Partition]:
    """Divide notes, given by position in the log and sorted by row. Only one partition's text is held at a time."""
    row_firsts = run_firsts(note_row)
    cuts = [*row_firsts[run_firsts(row_firsts // NOTES_PER_FETCH)].tolist(), len(notes)]
    first, texts = 0, []
    for start, stop in pairwise(cuts):
        texts.append(log.texts(notes[start:stop]))
        if stop == len(notes) or sum(part.nbytes for part in texts) >= PARTITION_BYTES:
            yield _written(log, notes[first:stop], note_row[first:stop], joined(*texts), folder / str(first))
            first, texts = stop, []
            keep_small()


def _written(log: Log, notes: Ints, note_row: Ints, texts: Texts, folder: Path) -> Partition:
    details = columns_of(log.rows("notes", notes, [name for name in COLUMNS["notes"] if name != "text"]))
    columns, order = sorted_notes(details | {"text": texts}, note_row)
    table = pa.table({"row": note_row, "section": columns["section"], "text": columns["text"]})
    folder.mkdir()
    with (folder / _NOTES).open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write(table.combine_chunks())
    return Partition(folder, notes[order])


def index_partition(folder: Path, languages: Sequence[str], cue_lists: Mapping[str, str], release: str) -> None:
    """Index the notes in a partition's folder, and save the result there. It needs no database, and can be repeated."""
    check_release(release)
    with (folder / _NOTES).open("rb") as file:
        table = pa.ipc.open_file(file).read_all()
    notes = {name: table[name] for name in ("section", "text")}
    text = index_text(notes, table["row"].to_numpy(), load_cues(languages, cue_lists))
    files.save(CountedText.of(text), folder / _INDEXED)


def check_release(release: str) -> None:
    """Refuse a task that another release has sent, since it could read the records differently."""
    if release != RELEASE:
        raise UserError(f"A Dask worker has Anchorlab {RELEASE}, and this is {release}. Install the same on each.")
