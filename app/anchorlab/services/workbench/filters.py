"""Narrow the ranked list."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.anchors.anchoring import count_observations
from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.arrays import Bools, Ints, positions_with_prefix
from anchorlab.core.errors import UserError
from anchorlab.core.features.as_of import live_index
from anchorlab.core.index.boolean_search import Search, parse_search
from anchorlab.core.index.codes import unknown_source
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Pattern, Words
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.cohorts.patient_sets import get_selection
from anchorlab.services.phenotypes.fits import Fit
from anchorlab.services.phenotypes.labels import bookmarks_of, labels_of, rows_of
from anchorlab.services.workbench.state import WorkbenchState
from anchorlab.store.labels import Ids

Tab: TypeAlias = Literal["unanchored", "anchored", "all"]

_ATTRIBUTE_CHOICES = 200


@dataclass(frozen=True)
class Filters:
    """What narrows the list. `search` can hold a patient's id or words from a note, so it never goes in a URL."""

    tab: Tab = "all"
    # "new", "almost", "vetoed", "labelled", a verdict, "bookmarked"; or "anchor:" or "adds:" and an anchor's text
    show: str = ""
    attribute: str = ""  # as an anchor
    within: str = ""  # a selection's key
    search: str = ""

    @property
    def marked(self) -> str:
        """What the list and the records mark as the search."""
        return self.search or (self.show.removeprefix("adds:") if self.show.startswith("adds:") else "")


def filtered_rows(state: WorkbenchState, fit: Fit, filters: Filters) -> dict[str, Ints]:
    """For each tab, the rows that pass the other filters, best first."""
    index = state.index
    kept = _shown(state, fit, filters.show) & _searched(index, filters.attribute) & _searched(index, filters.search)
    if filters.within:
        kept &= _mask(index, get_selection(state.workspace, state.cohort, filters.within).rows)
    rows = fit.ranking.order[kept[fit.ranking.order]]
    anchored = fit.anchoring.anchored[rows]
    return {"unanchored": rows[~anchored], "anchored": rows[anchored], "all": rows}


def attribute_choices(state: WorkbenchState) -> list[str]:
    """The attribute values that the list can be narrowed to, as anchors."""
    vocabulary = open_index(state.workspace, state.cohort).vocabulary
    names = [name for name, kind in zip(vocabulary.names, vocabulary.kinds, strict=True) if kind == "attribute"]
    return names[:_ATTRIBUTE_CHOICES]


def search_patterns(index: Index, search: str, row: int) -> tuple[Pattern, ...]:
    """What a search marks in a row's record; nothing if it is that patient's id."""
    if search.strip() in ("", index.patient_ids[row]):
        return ()
    return tuple(_parsed(index, search).patterns())


def _parsed(index: Index, text: str) -> Search:
    search = parse_search(text)
    for pattern in search.patterns(excluded_too=True):
        if not isinstance(pattern, Words) and (problem := unknown_source(index.events, pattern.source)):
            raise UserError(problem)
    return search


def _searched(index: Index, search: str) -> Bools:
    """A search finds words in any context: someone who looks for them wants to see the negated ones too."""
    if not (wanted := search.strip()):
        return np.ones(index.size, bool)
    if with_id := [row for row in positions_with_prefix(index.patient_ids, wanted) if index.patient_ids[row] == wanted]:
        return _mask(index, np.array(with_id))
    return _parsed(index, search).rows(index)


def _shown(state: WorkbenchState, fit: Fit, show: str) -> Bools:
    match show.split(":", 1):
        case [""]:
            return np.ones(state.index.size, bool)
        case ["new"]:
            return fit.anchoring.anchored & ~fit.anchored_before
        case ["almost"]:
            return fit.anchoring.nearness > 0
        case ["vetoed"]:
            return fit.anchoring.vetoed.copy()
        case ["bookmarked"]:
            return _named(state.index, bookmarks_of(state.workspace, state.phenotype.id))
        case ["labelled" | "yes" | "no" | "unsure"]:
            labels = labels_of(state.workspace, state.phenotype.id)
            return _named(state.index, (ids for ids, label in labels.items() if show in ("labelled", label.verdict)))
        case ["anchor", text]:
            position = fit.definition.position_of(text)
            met = _mask(state.index, fit.anchoring.rows_of(position))
            return met if fit.definition.anchors[position].veto else met & ~fit.anchoring.vetoed
        case ["adds", text]:  # as a suggestion counts them
            visible = live_index(state.index, fit.definition)
            matched = count_observations(visible, fit.definition, Anchor(text)) > 0
            return matched & ~fit.anchoring.anchored & ~fit.anchoring.vetoed
    raise UserError("There is no such filter. Choose one from the menu.")


def _named(index: Index, patients: Iterable[Ids]) -> Bools:
    rows = rows_of(index, patients)
    return _mask(index, rows[rows >= 0])


def _mask(index: Index, rows: Ints) -> Bools:
    mask = np.zeros(index.size, bool)
    mask[rows] = True
    return mask
