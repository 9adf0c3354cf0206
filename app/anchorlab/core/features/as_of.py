"""What a live score may see. Whatever it may not is taken out of the index, so that no later step can reach it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from anchorlab.core.anchors.definition import ALWAYS_KNOWN, Definition, Sources, sources_of_zero
from anchorlab.core.anchors.scope import inside, known_at
from anchorlab.core.arrays import Bools, Times, starts_of
from anchorlab.core.index.events import Events, key_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.pieces import counts_kept
from anchorlab.core.text.packed_tokens import PackedTokens, Tokens
from anchorlab.core.text.token_stream import END, TokenStream


def live_index(index: Index, definition: Definition) -> Index:
    """The index as a score under this definition may see it."""
    return index_as_of(index, definition.learn_from, definition.time_zeros)


def index_as_of(index: Index, sources: Sources, time_zeros: Collection[str] = ()) -> Index:
    """The index without the training-only sources, and then without what may have come after the as-of moment.

    `time_zeros` are those of the definition's other windows, which must still be found.
    """
    index = without_sources(index, sources.training_only)
    if sources.as_of:
        passed = inside(index, sources.as_of, as_of=True)
        events = passed.events.copy()
        events[index.events.event_count :] &= _known_early(
            index, sources.known_early, {sources.as_of.zero, *time_zeros}
        )
        index = _keeping(index, passed.notes, events)
    return index


def without_sources(index: Index, sources: Collection[str], note_types: Collection[str] = ()) -> Index:
    """The index without these event sources and attributes, and without the notes of these types."""
    if not (sources or note_types):
        return index
    allowed, unwanted = ~_of_sources(index.events, sources), set(map(key_of, note_types))
    allowed_types = np.array([key_of(name) not in unwanted for name in index.notes.types], bool)
    return _keeping(index, allowed_types[index.notes.type], allowed[index.events.code])


def index_until(index: Index, moments: Times, known_early: Collection[str], time_zeros: Collection[str]) -> Index:
    """The notes and events that were known by each row's moment, and the attributes that are known early."""
    notes, events = index.notes, index.events
    known_notes = known_at(notes.time, notes.whole_day) <= moments[notes.row]
    known_events = known_at(events.time, events.whole_day) <= moments[events.row]
    known_events[events.event_count :] = _known_early(index, known_early, time_zeros)
    return _keeping(index, known_notes, known_events)


def _known_early(index: Index, named: Collection[str], time_zeros: Collection[str]) -> Bools:
    """Which attribute values a score may see before the stay has ended. Shape: [attribute value].

    Nothing says when an attribute was recorded, and the outcome of a stay looks like any other. So a score sees only
    the `named` ones, age and sex, and the time zeros. A person's later ages and dates would tell of later stays.
    """
    events, values = index.events, slice(index.events.event_count, None)
    rows, codes, times = events.row[values], events.code[values], events.time[values]
    amounts = np.where(np.isnat(times), events.value[values], times.astype("datetime64[s]").view(np.int64))
    known = np.zeros(len(rows), bool)
    for attribute in set(ALWAYS_KNOWN).union(*map(sources_of_zero, time_zeros)):
        is_its, lowest = _of_sources(events, [attribute])[codes], np.full(index.size, np.nan)
        np.fmin.at(lowest, rows[is_its], amounts[is_its])
        known |= is_its & ~(amounts > lowest[rows])
    return np.asarray(known | _of_sources(events, named)[codes])


def _of_sources(events: Events, sources: Collection[str]) -> Bools:
    """Whether each code is of one of these sources or attributes. Shape: [code]."""
    chosen = np.zeros(len(events.keys), bool)
    for source in sources:
        chosen[events.codes_of(key_of(source))] = True
    return chosen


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
