"""A page of the ranked list, and where one patient stands."""

import math
from dataclasses import dataclass

import numpy as np

from anchorlab.core.highlights import Highlights, Segment, find_highlights
from anchorlab.core.learning.evidence import Evidence
from anchorlab.services.filters import Filters, filtered_rows, search_patterns
from anchorlab.services.fitting import Fit
from anchorlab.services.labels import bookmarks_of, labels_of
from anchorlab.services.patient_records import attributes_of, patient_key
from anchorlab.services.snippets import snippets
from anchorlab.services.workbench import Bench
from anchorlab.store.labels import Label

PAGE_SIZE = 30
_TERMS_IN_LIST, _TERMS_IN_RECORD = 3, 12


@dataclass(frozen=True)
class Standing:
    """What the fit and the users say of one patient."""

    key: str
    patient_id: str
    visit_id: str
    score: float | None
    anchors: list[str]  # those that the patient meets, vetoes included
    anchored: bool
    evidence: list[Evidence]
    highlights: Highlights
    label: Label
    bookmarked: bool


@dataclass(frozen=True)
class Listed:
    standing: Standing
    attributes: dict[str, str]
    snippet: list[Segment]


@dataclass(frozen=True)
class Page:
    patients: list[Listed]
    number: int
    last: int
    first_place: int
    totals: dict[str, int]  # by tab


def list_page(bench: Bench, fit: Fit, filters: Filters, number: int) -> Page:
    by_tab = filtered_rows(bench, fit, filters)
    last = max(1, math.ceil(len(by_tab[filters.tab]) / PAGE_SIZE))
    number = min(max(number, 1), last)
    first = (number - 1) * PAGE_SIZE
    rows = by_tab[filters.tab][first : first + PAGE_SIZE].tolist()
    standings = _standings(bench, rows, filters.search, _TERMS_IN_LIST)
    attributes = attributes_of(bench.workspace, bench.cohort, bench.index, rows)
    lines = snippets(bench, {row: standing.highlights for row, standing in standings.items()})
    patients = [Listed(standings[row], attributes[row], lines[row]) for row in rows]
    return Page(patients, number, last, first + 1, {tab: len(found) for tab, found in by_tab.items()})


def standing_of(bench: Bench, row: int, search: str = "") -> Standing:
    return _standings(bench, [row], search, _TERMS_IN_RECORD)[row]


def _standings(bench: Bench, rows: list[int], search: str, terms: int) -> dict[int, Standing]:
    index, fit = bench.index, bench.fit
    definition = (fit or bench.phenotype).definition
    patterns = search_patterns(index, search)
    labels, bookmarks = (
        labels_of(bench.workspace, bench.phenotype.id),
        bookmarks_of(bench.workspace, bench.phenotype.id),
    )
    met: dict[int, list[str]] = {row: [] for row in rows}
    for place, anchor in enumerate(definition.anchors):
        for row in np.intersect1d(fit.anchoring.rows_of(place), rows, assume_unique=True).tolist() if fit else ():
            met[row].append(str(anchor))
    standings = {}
    for row in rows:
        ids, evidence = index.ids_of(row), bench.evidence(row)[:terms]
        score = float(fit.ranking.score[row]) if fit else math.nan
        standings[row] = Standing(
            patient_key(bench.cohort, row),
            *ids,
            score=None if math.isnan(score) else score,
            anchors=met[row],
            anchored=bool(fit and fit.anchoring.anchored[row]),
            evidence=evidence,
            highlights=find_highlights(index, row, definition, evidence, patterns),
            label=labels.get(ids, Label()),
            bookmarked=ids in bookmarks,
        )
    return standings
