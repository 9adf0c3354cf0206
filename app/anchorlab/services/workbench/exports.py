"""A phenotype's ranking, weights and selected patients, as tables and files."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.anchors.anchoring import first_observed
from anchorlab.core.anchors.definition import Anchor, Definition, Scope
from anchorlab.core.arrays import Ints, Times
from anchorlab.core.errors import UserError
from anchorlab.core.index.index import Index
from anchorlab.core.ranking.explain import explain_rows
from anchorlab.services.base.spreadsheets import to_csv, to_xlsx
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_features, open_index
from anchorlab.services.maps.clusters import clusters_of
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_by
from anchorlab.services.phenotypes.fits import Fit, current_fit
from anchorlab.services.phenotypes.labels import labels_of
from anchorlab.services.workbench.omop_export import check_person_ids, omop_table
from anchorlab.store.cohorts import Cohort
from anchorlab.store.labels import Ids, Label
from anchorlab.store.phenotypes import Phenotype

Format: TypeAlias = Literal["csv", "xlsx", "omop"]

_MOST_TERMS = 3
_LEAST_SHARE = 1 / 3  # of the strongest term's contribution; a faint, common word would date the evidence too early


@dataclass(frozen=True)
class Export:
    """A file of the selected patients."""

    content: bytes
    name: str
    media_type: str
    patients: int


def ranking_table(index: Index, fit: Fit, labels: Mapping[Ids, Label] | None = None) -> pd.DataFrame:
    """Every patient once, best first. Stays also get their `visit_id`, and with `labels` everyone gets theirs."""
    order = fit.ranking.order
    table = pd.DataFrame(
        {
            "patient_id": pd.Series(index.patient_ids, dtype="str").array.take(order),
            "rank": np.arange(1, index.size + 1),
            "anchored": fit.anchoring.anchored[order].astype(int),
            "score": fit.ranking.score[order].astype(float).round(8),
        }
    )
    if index.unit == "stay":
        table["visit_id"] = np.array(index.visit_ids, object)[order]
    if labels is not None:
        table["label"] = _verdicts(index, labels, order)
    return _marking_vetoes(table, fit, order)


def weights_table(fit: Fit) -> pd.DataFrame:
    """The model's terms with their weights."""
    return pd.DataFrame(fit.ranking.model.weights() if fit.ranking.model else [], columns=["view", "term", "weight"])


def export_name(cohort: Cohort, phenotype: Phenotype, revision: int, ending: str) -> str:
    """A file name that says which revision and which records the file came from."""
    synthetic = "synthetic " if cohort.synthetic else ""
    return f"{phenotype.name} r{revision} {cohort.name} v{cohort.version} {synthetic}{ending}"


def export_selected(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, format_: Format) -> Export:
    """The patients whom the cut-off selects, with the evidence for each."""
    fit_row, fit = current_fit(workspace, cohort, phenotype.id)
    selected, index = selected_by(fit, chosen_cutoff(workspace, phenotype.id)), open_index(workspace, cohort).index
    if not selected.top:
        raise UserError(f"The cut-off selects no {cohort.unit}. Add an anchor, or move the cut-off.")
    rows = fit.ranking.order[: selected.top]

    def named(content: bytes, ending: str, media_type: str) -> Export:
        return Export(content, export_name(cohort, phenotype, fit_row.revision, ending), media_type, selected.top)

    if format_ == "omop":
        check_person_ids(workspace, cohort, index, rows)
        starts = first_evidence_times(
            workspace, cohort, fit.definition, rows, evidence_of(workspace, cohort, fit, rows)
        )
        return named(to_csv(omop_table(index, rows, starts, phenotype.id)), "cohort.csv", "text/csv")
    table = selected_table(workspace, cohort, phenotype, fit, rows)
    if format_ == "csv":
        times = table.first_evidence.dt.strftime("%Y-%m-%dT%H:%M:%S")
        return named(to_csv(table.assign(first_evidence=times)), "selected.csv", "text/csv")
    about = {
        "Phenotype": f"{phenotype.name}, revision {fit_row.revision}",
        "Cohort": f"{cohort.name}, version {cohort.version}{' (synthetic)' if cohort.synthetic else ''}",
        "Cut-off": f"The top {selected.top:,} of {index.size:,}, {selected.basis}",
    }
    sheets = {"Selected": table, "About": pd.DataFrame(about.items(), columns=["item", "value"])}
    return named(to_xlsx(sheets), "selected.xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")


def evidence_of(workspace: Workspace, cohort: Cohort, fit: Fit, rows: Ints) -> list[list[Anchor]]:
    """For each of the rows, the anchors that it meets, or else the terms that raise its score most."""
    anchored = fit.anchoring.anchored[rows]
    evidence: dict[int, list[Anchor]] = {row: [] for row in rows.tolist()}
    for position, anchor in enumerate(fit.definition.anchors):
        if anchor.is_positive:
            for row in np.intersect1d(fit.anchoring.rows_of(position), rows[anchored]).tolist():
                evidence[row].append(anchor)
    explained = explain_rows(open_features(workspace, cohort, fit.definition), fit.ranking, rows[~anchored])
    for row, terms in zip(rows[~anchored].tolist(), explained, strict=True):
        affirmed = {term.text: term.contribution for term in terms if not term.negated}
        evidence[row] = strongest_terms(fit.definition, affirmed)
    return list(evidence.values())


def strongest_terms(definition: Definition, contributions: Mapping[str, float]) -> list[Anchor]:
    """The few that raise a patient's score most, of their affirmed terms, which are given strongest first."""
    raising = [(text, weight) for text, weight in contributions.items() if weight > 0][:_MOST_TERMS]
    scope = definition.learn_from.scope
    return [term_as_anchor(text, scope) for text, weight in raising if weight >= _LEAST_SHARE * raising[0][1]]


@lru_cache(maxsize=1_000)  # thousands of patients share a few terms
def term_as_anchor(term: str, scope: Scope) -> Anchor:
    """The anchor that matches a term where the model counts it, which includes mentions that are in doubt."""
    return Anchor(term, scope=scope, also_counts=("uncertain",))


def first_evidence_times(
    workspace: Workspace, cohort: Cohort, definition: Definition, rows: Ints, evidence: list[list[Anchor]]
) -> Times:
    """For each of the rows, when any of its evidence first counts; NaT if all of that is undated."""
    index, clusters = open_index(workspace, cohort).index, clusters_of(workspace, cohort, definition)
    holders = defaultdict(list)
    for position, anchors in enumerate(evidence):
        for anchor in anchors:
            holders[anchor].append(position)
    first = np.full(len(rows), "NaT", "datetime64[s]")
    for anchor, positions in holders.items():
        observed = first_observed(index, definition, anchor, rows[positions], clusters)
        first[positions] = np.fmin(first[positions], observed)
    return first


def selected_table(workspace: Workspace, cohort: Cohort, phenotype: Phenotype, fit: Fit, rows: Ints) -> pd.DataFrame:
    """The rows with their rank, score, basis and evidence. They must be the top of the ranking, in order."""
    index, anchored = open_index(workspace, cohort).index, fit.anchoring.anchored[rows]
    evidence = evidence_of(workspace, cohort, fit, rows)
    table = pd.DataFrame(map(index.ids_of, rows.tolist()), columns=["patient_id", "visit_id"], dtype="str").assign(
        rank=np.arange(1, len(rows) + 1),
        score=fit.ranking.score[rows].astype(float).round(8),
        anchored=anchored.astype(int),
        verdict=_verdicts(index, labels_of(workspace, phenotype.id), rows),
        basis=np.select([fit.labels[rows] != 0, anchored], ["review", "anchor"], "model"),
        evidence=["; ".join(map(str, anchors)) for anchors in evidence],
        first_evidence=first_evidence_times(workspace, cohort, fit.definition, rows, evidence),
    )
    return _marking_vetoes(table, fit, rows)


def _verdicts(index: Index, labels: Mapping[Ids, Label], rows: Ints) -> list[str]:
    return [labels[ids].verdict if ids in labels else "" for ids in map(index.ids_of, rows.tolist())]


def _marking_vetoes(table: pd.DataFrame, fit: Fit, rows: Ints) -> pd.DataFrame:
    has_veto = any(anchor.veto for anchor in fit.definition.anchors)
    return table.assign(vetoed=fit.anchoring.vetoed[rows].astype(int)) if has_veto else table
