"""What a live score may see. Whatever it may not is taken out of the index, so that no later step can reach it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from anchorlab.core.arrays import Bools, Times, starts_of
from anchorlab.core.definition import Sources
from anchorlab.core.facts import key_of
from anchorlab.core.index import Index, Postings
from anchorlab.core.stream import END
from anchorlab.core.windows import inside


def live_index(index: Index, sources: Sources) -> Index:
    """Without the training-only sources, and then without what came after the moment, which they must not set."""
    index = without_sources(index, sources.training_only)
    if sources.as_of:
        passed = inside(index, sources.as_of)
        index = _keeping(index, passed.notes, passed.facts)
    return index


def without_sources(index: Index, sources: Collection[str]) -> Index:
    """Without the facts of these event sources and attributes."""
    if not sources:
        return index
    allowed = np.ones(len(index.facts.keys), bool)
    for source in sources:
        allowed[index.facts.codes_of(key_of(source))] = False
    return _keeping(index, np.ones(len(index.notes.row), bool), allowed[index.facts.code])


def index_until(index: Index, moments: Times) -> Index:
    """Each row's attributes, and the notes and events that are dated no later than its moment."""
    facts = index.facts
    is_attribute = np.arange(len(facts.row)) >= facts.event_count
    return _keeping(
        index, index.notes.time <= moments[index.notes.row], is_attribute | (facts.time <= moments[facts.row])
    )


def _keeping(index: Index, notes: Bools, facts: Bools) -> Index:
    """Rows, positions, tokens and codes keep their numbers: a note that goes is left blank and undated."""
    old = index.facts
    kept = replace(old, row=old.row[facts], code=old.code[facts], time=old.time[facts], value=old.value[facts])
    index = replace(index, facts=replace(kept, event_count=int(facts[: old.event_count].sum())))
    if notes.all():
        return index
    shown = np.repeat(notes, np.diff(index.stream.note_start))
    listed = shown[index.postings.positions]
    return replace(
        index,
        notes=replace(index.notes, time=np.where(notes, index.notes.time, np.datetime64("NaT", "s"))),
        stream=replace(index.stream, tokens=np.where(shown, index.stream.tokens, END)),
        postings=Postings(starts_of(listed.view(np.uint8))[index.postings.start], index.postings.positions[listed]),
    )
