"""Join the indexed text of several sets of rows into that of a whole cohort, a step at a time.

The result is what reading all the notes at once would have given, however they were divided.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchorlab.core.arrays import Ints, starts_of
from anchorlab.core.index.index import IndexedText
from anchorlab.core.index.long_arrays import counts_of, gathered, on_cores
from anchorlab.core.index.pieces import Piece, Spans, Step, counts_kept, ids_of, joining_steps, renumbering
from anchorlab.core.index.postings import Postings, build_postings
from anchorlab.core.text import packed_tokens
from anchorlab.core.text.assertion.annotate import Context
from anchorlab.core.text.copy_forward import Copies
from anchorlab.core.text.packed_tokens import PackedTokens, Packing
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
    vocabulary, counts, names, note_start = _survey(pieces)
    token_ids, name_ids, position = ids_of(vocabulary), ids_of(names), np.min_scalar_type(note_start[-1])
    packing = Packing(counts) if note_start[-1] > packed_tokens.LONGEST_UNPACKED else None

    def opened(piece: Piece[CountedText]) -> _Renumbered:
        text = piece.open().text
        return _Renumbered(
            text, renumbering(text.stream.vocabulary, token_ids), renumbering(text.sections.names, name_ids)
        )

    renumbered = [Piece(partial(opened, piece), piece.runs, piece.places) for piece in pieces]
    steps = joining_steps(renumbered, lambda piece: piece.text.stream.note_start, note_start)
    layout, statuses, *tables = gathered(
        on_cores(partial(_joined, packing), steps),
        *(np.uint8, np.uint8),
        *(np.int64, np.int32, np.uint8),
        *(position, position, np.uint8),
        *(np.int64, np.int32, np.int64),
        *((np.uint16, position, np.int32) if packing else (np.int32,)),
    )
    tokens = PackedTokens(tables[9], packing.token_of, tables[10], tables[11]) if packing else tables[9]
    stream = TokenStream(vocabulary, tokens, layout, note_start)
    text = IndexedText(stream, Sections(names, *tables[:3]), Context(statuses, *tables[3:6]), Copies(*tables[6:9]))
    return text, build_postings(stream, counts)


def _survey(pieces: Sequence[Piece[CountedText]]) -> tuple[list[str], Ints, list[str], Ints]:
    """The joined text's vocabulary with each token's count, its sections' names, and its notes' starts."""
    words, names = defaultdict(count(1).__next__, {"": 0}), {"": None}  # in the pieces' order, which is quick to sort
    counts, lengths = np.zeros(1, np.int64), np.zeros(sum(len(piece.runs) for piece in pieces), np.int64)
    for piece in pieces:
        counted = piece.open()
        stream, sections = counted.text.stream, counted.text.sections
        kept = counts_kept(stream.tokens, counted.counts, stream.note_start, piece.runs)
        numbers = np.fromiter(map(words.__getitem__, compress(stream.vocabulary, kept.tolist())), np.intp)
        counts = np.pad(counts, (0, len(words) - len(counts)))
        counts[numbers] += kept[kept > 0]
        uses, firsts = counts_of(sections.name, len(sections.names)), sections.start.searchsorted(stream.note_start)
        names |= dict.fromkeys(compress(sections.names, counts_kept(sections.name, uses, firsts, piece.runs).tolist()))
        lengths[piece.places] = np.diff(stream.note_start)[piece.runs]
    vocabulary = sorted(words)
    return vocabulary, counts[renumbering(vocabulary, words)], sorted(names), starts_of(lengths)


def _joined(packing: Packing | None, step: Step[_Renumbered]) -> list[NDArray[Any]]:
    """A step's stretch of every array: layout, statuses, three each of segments, runs and copies, and the tokens."""
    columns = [
        step.column(np.uint8, lambda piece: (piece.text.stream.layout, None)),
        step.column(np.uint8, lambda piece: (piece.text.context.statuses, None)),
    ]
    for table in (_segments, _runs, _copies):
        parts = [np.concatenate(part) for part in zip(*(table(*part) for part in step.parts), strict=True)]
        order = np.argsort(parts[0], kind="stable")
        columns += [part[order] for part in parts]
    tokens = step.column(np.int32, lambda piece: (piece.text.stream.tokens, piece.token_of))
    return [*columns, *(packing.packed(tokens, step.entries.start) if packing else [tokens])]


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
