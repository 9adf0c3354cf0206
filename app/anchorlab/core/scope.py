"""Keep the mentions and facts that a scope lets through."""

from collections.abc import Iterable

import numpy as np

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.definition import Scope, Window
from anchorlab.core.index import Index
from anchorlab.core.sections import section_name
from anchorlab.core.text import fold
from anchorlab.core.windows import inside


def positions_in_scope(index: Index, positions: Ints, scope: Scope, window: Window | None) -> Bools:
    """Which positions lie in the scope and in the phenotype's own window."""
    kept = np.ones(len(positions), bool)
    if scope.sections:
        kept &= _chosen(index.sections.names, map(section_name, scope.sections))[index.sections.at(positions)]
    if scope.note_types or scope.window or window:
        notes = index.note_of(positions)
        if scope.note_types:
            kept &= _chosen(index.notes.types, scope.note_types)[index.notes.type[notes]]
        for bound in filter(None, (scope.window, window)):
            kept &= inside(index, bound).notes[notes]
    return kept


def facts_in_scope(index: Index, facts: Ints, scope: Scope, window: Window | None) -> Bools:
    """Likewise for events and attribute values, to which note types and sections do not apply."""
    kept = np.ones(len(facts), bool)
    for bound in filter(None, (scope.window, window)):
        kept &= inside(index, bound).facts[facts]
    return kept


def _chosen(names: list[str], wanted: Iterable[str]) -> Bools:
    folded = set(map(fold, wanted))
    return np.array([fold(name) in folded for name in names], bool)
