"""A page of the ranked list, and what is known of one patient."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring, anchor_patients
from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.arrays import Bools, run_of
from anchorlab.core.features.as_of import live_index
from anchorlab.core.index.index import Index
from anchorlab.core.ranking.explain import Evidence
from anchorlab.core.ranking.highlights import Highlights, Segment, find_highlights
from anchorlab.core.ranking.order import Tier, tiers_of
from anchorlab.services.cohorts.records import PatientRecord, attributes_of, patient_key, read_record, row_of_key
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_rows
from anchorlab.services.phenotypes.fits import Fit
from anchorlab.services.phenotypes.labels import bookmarks_of, label_entries
from anchorlab.services.workbench.filters import Filters, filtered_rows, search_patterns
from anchorlab.services.workbench.snippets import snippets
from anchorlab.services.workbench.state import WorkbenchState
from anchorlab.store.labels import Label, LabelEntry

Group: TypeAlias = Literal["yes", "anchored", "anchored_left_out", "likely", "possible", "vetoed", "no"]

PAGE_SIZE = 30
_TERMS_IN_LIST, _TERMS_IN_RECORD = 3, 6
# Of the strongest term's weight. On the demo ward, words such as "give" and "food" have 1 to 3% of it.
_TELLING_SHARE = 0.05


@dataclass(frozen=True)
class PatientStatus:
    """What the fit and the users say of one patient."""

    key: str
    patient_id: str
    visit_id: str
    score: float | None
    anchors: list[str]  # those that the patient meets, vetoes included
    anchored: bool
    vetoed: bool
    evidence: list[Evidence]  # the terms that are marked
    weaker: list[Evidence]  # all the others
    highlights: Highlights
    label: Label
    labelled_by: tuple[str, ...]
    bookmarked: bool


@dataclass(frozen=True)
class ListedPatient:
    """One row of the list."""

    status: PatientStatus
    group: Group
    attributes: dict[str, str]
    snippet: list[Segment]


@dataclass(frozen=True)
class PatientPage:
    """One page of the filtered list."""

    patients: list[ListedPatient]
    number: int
    last: int
    first_rank: int  # within the filtered list, from 1
    totals: dict[str, int]  # by tab


def list_page(state: WorkbenchState, fit: Fit, filters: Filters, number: int) -> PatientPage:
    """The page with this number, or the nearest that there is."""
    by_tab = filtered_rows(state, fit, filters)
    last = max(1, math.ceil(len(by_tab[filters.tab]) / PAGE_SIZE))
    number = min(max(number, 1), last)
    first = (number - 1) * PAGE_SIZE
    rows = by_tab[filters.tab][first : first + PAGE_SIZE].tolist()
    statuses = _statuses(state, rows, filters.marked, brief=True)
    attributes = attributes_of(state.workspace, state.cohort, state.index, rows)
    lines = snippets(state, {row: status.highlights for row, status in statuses.items()})
    groups = _groups(fit, selected_rows(fit, chosen_cutoff(state.workspace, state.phenotype.id)), rows)
    patients = [ListedPatient(statuses[row], groups[row], attributes[row], lines[row]) for row in rows]
    return PatientPage(patients, number, last, first + 1, {tab: len(passing) for tab, passing in by_tab.items()})


def _groups(fit: Fit, selected: Bools, rows: list[int]) -> dict[int, Group]:
    tiers = tiers_of(fit.anchoring, fit.labels)
    if_selected: dict[int, Group] = {Tier.LABELLED_YES: "yes", Tier.ANCHORED: "anchored", Tier.UNANCHORED: "likely"}
    if_not: dict[int, Group] = {
        Tier.ANCHORED: "anchored_left_out",
        Tier.UNANCHORED: "possible",
        Tier.VETOED: "vetoed",
        Tier.LABELLED_NO: "no",
    }
    return {row: (if_selected if selected[row] else if_not)[tiers[row]] for row in rows}


def open_patient(state: WorkbenchState, key: str, search: str) -> tuple[PatientStatus, PatientRecord]:
    """The status and the marked record of the patient with this key."""
    row = row_of_key(state.cohort, key)
    status = patient_status(state, row, search)
    return status, read_record(state.workspace, state.cohort, state.index, row, status.highlights)


def patient_status(state: WorkbenchState, row: int, search: str = "") -> PatientStatus:
    """What the fit and the users say of one row, and what to mark in its record."""
    return _statuses(state, [row], search, brief=False)[row]


def unseen_anchors(state: WorkbenchState, row: int) -> list[str]:
    """The anchors that a row meets only thanks to a training-only source, or to what came after the as-of moment."""
    if not (fit := state.fit) or not fit.definition.learn_from.withholds:
        return []
    return [
        str(anchor)
        for position, anchor in enumerate(fit.definition.anchors)
        if row in fit.anchoring.rows_of(position)
        and row not in _live_anchoring(state.index, fit.definition).rows_of(position)
    ]


@lru_cache(maxsize=4)
def _live_anchoring(index: Index, definition: Definition) -> Anchoring:
    return anchor_patients(live_index(index, definition), definition)


def telling(terms: list[Evidence], most: int) -> list[Evidence]:
    """The terms that are worth a mark, of terms that come strongest first."""
    return [term for term in terms[:most] if abs(term.contribution) >= _TELLING_SHARE * abs(terms[0].contribution)]


def _statuses(state: WorkbenchState, rows: list[int], search: str, brief: bool) -> dict[int, PatientStatus]:
    """For a list, `brief` marks only the strongest evidence, and only the anchors that each patient has."""
    index, fit = state.index, state.fit
    definition = (fit or state.phenotype).definition
    patterns = search_patterns(index, search, rows[0]) if rows else ()
    entries = label_entries(state.workspace, state.phenotype.id, index.ids_of(rows[0]) if len(rows) == 1 else None)
    bookmarks = bookmarks_of(state.workspace, state.phenotype.id)
    hits = _hits(fit, rows)
    statuses = {}
    for row, terms in zip(rows, state.evidence(rows), strict=True):
        ids = index.ids_of(row)
        entry = entries.get(ids, LabelEntry())
        evidence = telling(terms, _TERMS_IN_LIST if brief else _TERMS_IN_RECORD)
        marked = replace(definition, anchors=tuple(hits[row])) if brief else definition
        score = float(fit.ranking.score[row]) if fit else math.nan
        statuses[row] = PatientStatus(
            patient_key(state.cohort, row),
            *ids,
            score=None if math.isnan(score) else score,
            anchors=[str(anchor) for anchor, met in hits[row].items() if met],
            anchored=bool(fit and fit.anchoring.anchored[row]),
            vetoed=bool(fit and fit.anchoring.vetoed[row]),
            evidence=evidence,
            weaker=terms[len(evidence) :],
            highlights=find_highlights(index, row, marked, evidence, patterns),
            label=entry.label,
            labelled_by=entry.authors,
            bookmarked=ids in bookmarks,
        )
    return statuses


def _hits(fit: Fit | None, rows: list[int]) -> dict[int, dict[Anchor, bool]]:
    """By row: the anchors that are observed, and whether each reaches its threshold."""
    hits: dict[int, dict[Anchor, bool]] = {row: {} for row in rows}
    if fit:
        anchoring = fit.anchoring
        of_rows = np.flatnonzero(np.isin(anchoring.rows, rows))
        for hit, position in zip(of_rows, run_of(anchoring.start, of_rows), strict=True):
            hits[int(anchoring.rows[hit])][fit.definition.anchors[position]] = bool(anchoring.met[hit])
    return hits
