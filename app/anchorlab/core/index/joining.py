"""Join the indexed text of several sets of rows into that of a whole cohort, a step at a time.

The result is what reading all the notes at once would have given, however they were divided.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Ints, starts_of
from anchorlab.core.index.index import IndexedText
from anchorlab.core.index.long_arrays import counts_of, gathered, on_cores
from anchorlab.core.index.pieces import Piece, Spans, Step, counts_kept, ids_of, joining_steps, renumbering
from anchorlab.core.index.postings import Postings, build_postings
from anchorlab.core.text.assertion.annotate import Context
from anchorlab.core.text.copy_forward import Copies
from anchorlab.core.text.sections import Sections
from anchorlab.core.text.token_stream import TokenStream


@dataclass(frozen=True, eq=False)
class CountedText:
    """An indexed text, and how often it has each token of its vocabulary."""

    text: IndexedText
    counts: Ints

    @classmethod
    def of(cls, text: IndexedText) -> "CountedText":
        """Count a text's tokens."""
        return cls(text, counts_of(text.stream.tokens, len(text.stream.vocabulary)))


class _Renumbered(NamedTuple):
    """A piece, with the numbers that its tokens and its sections' names have in the joined text."""

    text: IndexedText
    token_of: Ints
    name_of: Ints


def join_texts(pieces: Sequence[Piece[CountedText]]) -> tuple[IndexedText, Postings]:
    """Join pieces whose notes fill every place between them. A word or a section that none of those has is left out."""
    pieces = [piece for piece in pieces if len(piece.runs)]
    vocabulary, names, note_start = _survey(pieces)
    token_ids, name_ids, counts = ids_of(vocabulary), ids_of(names), np.zeros(len(vocabulary), np.int64)

    def opened(piece: Piece[CountedText]) -> _Renumbered:
        counted = piece.open()
        token_of, kept = renumbering(counted.text.stream.vocabulary, token_ids), _counts(piece, counted)
        counts[token_of[kept > 0]] += kept[kept > 0]
        return _Renumbered(counted.text, token_of, renumbering(counted.text.sections.names, name_ids))

    renumbered = [Piece(partial(opened, piece), piece.runs, piece.places) for piece in pieces]
    steps, position = (
        joining_steps(renumbered, lambda piece: piece.text.stream.note_start, note_start),
        np.min_scalar_type(note_start[-1]),
    )
    tokens, layout, statuses, *tables = gathered(
        on_cores(_joined, steps),
        *(np.int32, np.uint8, np.uint8),
        *(np.int64, np.int32, np.uint8),
        *(position, position, np.uint8),
        *(np.int64, np.int32, np.int64),
    )
    stream = TokenStream(vocabulary, tokens, layout, note_start)
    text = IndexedText(stream, Sections(names, *tables[:3]), Context(statuses, *tables[3:6]), Copies(*tables[6:]))
    return text, build_postings(stream, counts)


def _survey(pieces: Sequence[Piece[CountedText]]) -> tuple[list[str], list[str], Ints]:
    """The vocabulary, the sections' names and the notes' starts of the joined text."""
    words, names = {"": None}, {"": None}  # dicts keep the pieces' order, which makes sorting quick
    lengths = np.zeros(sum(len(piece.runs) for piece in pieces), np.int64)
    for piece in pieces:
        counted = piece.open()
        stream, sections = counted.text.stream, counted.text.sections
        words |= dict.fromkeys(compress(stream.vocabulary, _counts(piece, counted).tolist()))
        uses, firsts = counts_of(sections.name, len(sections.names)), sections.start.searchsorted(stream.note_start)
        names |= dict.fromkeys(compress(sections.names, counts_kept(sections.name, uses, firsts, piece.runs).tolist()))
        lengths[piece.places] = np.diff(stream.note_start)[piece.runs]
    return sorted(words), sorted(names), starts_of(lengths)


def _counts(piece: Piece[CountedText], counted: CountedText) -> Ints:
    return counts_kept(counted.text.stream.tokens, counted.counts, counted.text.stream.note_start, piece.runs)


def _joined(step: Step[_Renumbered]) -> list[NDArray[Any]]:
    """A step's stretch of every array: the three of tokens, and three each of segments, runs and copies."""
    columns = [
        step.column(np.int32, lambda piece: (piece.text.stream.tokens, piece.token_of)),
        step.column(np.uint8, lambda piece: (piece.text.stream.layout, None)),
        step.column(np.uint8, lambda piece: (piece.text.context.statuses, None)),
    ]
    for table in (_segments, _runs, _copies):
        parts = [np.concatenate(part) for part in zip(*(table(*part) for part in step.parts), strict=True)]
        order = np.argsort(parts[0], kind="stable")
        columns += [part[order] for part in parts]
    return columns


def _segments(piece: _Renumbered, spans: Spans) -> tuple[Ints, Ints, Ints]:
    sections = piece.text.sections
    kept, shift = spans.holding(sections.start)
    return sections.start[kept] + shift, piece.name_of[sections.name[kept]], sections.heading_length[kept]


def _runs(piece: _Renumbered, spans: Spans) -> tuple[Ints, Ints, Ints]:
    context = piece.text.context
    kept, shift = spans.holding(context.run_start)
    run_start, cue_start = (column[kept].astype(np.int64) + shift for column in (context.run_start, context.cue_start))
    return run_start, cue_start, context.cue_length[kept]


def _copies(piece: _Renumbered, spans: Spans) -> tuple[Ints, Ints, Ints]:
    copies = piece.text.copies
    kept, shift = spans.holding(copies.start)
    return copies.start[kept] + shift, copies.length[kept], copies.origin[kept] + shift
