"""What a live score may see. Whatever it may not is taken out of the index, so that no later step can reach it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from anchorlab.core.anchors.definition import Sources
from anchorlab.core.anchors.scope import inside, known_at
from anchorlab.core.arrays import Bools, Times, starts_of
from anchorlab.core.index.events import key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.pieces import counts_kept
from anchorlab.core.text.packed_tokens import PackedTokens, Tokens
from anchorlab.core.text.token_stream import END, TokenStream


def index_as_of(index: Index, sources: Sources) -> Index:
    """The index without the training-only sources, and then without what came after the as-of moment."""
    index = without_sources(index, sources.training_only)
    if sources.as_of:
        passed = inside(index, sources.as_of, as_of=True)
        index = _keeping(index, passed.notes, passed.events)
    return index


def without_sources(index: Index, sources: Collection[str], note_types: Collection[str] = ()) -> Index:
    """The index without these event sources and attributes, and without the notes of these types."""
    if not (sources or note_types):
        return index
    allowed = np.ones(len(index.events.keys), bool)
    for source in sources:
        allowed[index.events.codes_of(key_of(source))] = False
    unwanted = set(map(key_of, note_types))
    allowed_types = np.array([key_of(name) not in unwanted for name in index.notes.types], bool)
    return _keeping(index, allowed_types[index.notes.type], allowed[index.events.code])


def index_until(index: Index, moments: Times) -> Index:
    """Each row's attributes, and the notes and events that were known by its moment."""
    notes, events = index.notes, index.events
    is_attribute = np.arange(len(events.row)) >= events.event_count
    known_notes = known_at(notes.time, notes.whole_day) <= moments[notes.row]
    known_events = known_at(events.time, events.whole_day) <= moments[events.row]
    return _keeping(index, known_notes, is_attribute | known_events)


def _keeping(index: Index, notes: Bools, events: Bools) -> Index:
    """Rows, positions, tokens and codes keep their numbers: a note that goes is left blank and undated."""
    index = replace(index, events=index.events.keeping(events))
    if notes.all():
        return index
    stream, postings = index.stream, index.postings
    counts = counts_kept(stream.tokens, np.diff(postings.start), stream.note_start, np.flatnonzero(notes))
    counts[END] = min(postings.start[END + 1], notes.sum())  # a note that was blank already reads as nothing else
    return replace(
        index,
        notes=replace(index.notes, time=np.where(notes, index.notes.time, np.datetime64("NaT", "s"))),
        stream=replace(stream, tokens=_blanked(stream, notes)),
        postings=replace(postings, start=starts_of(counts)),
    )


def _blanked(stream: TokenStream, shown: Bools) -> Tokens:
    """The tokens, with the one that ends a note throughout the notes that are not shown. A long one is not copied."""
    if not isinstance(stream.tokens, PackedTokens):
        return np.where(shown.repeat(np.diff(stream.note_start)), stream.tokens, END)
    was_blank = stream.tokens.blank.searchsorted(stream.note_start[:-1], side="right") % 2 == 1
    return replace(stream.tokens, blank=stream.note_start[np.diff(~shown | was_blank, prepend=False, append=False)])
