"""Freeze a fit as a scorer."""

from weakref import WeakKeyDictionary

import numpy as np

from anchorlab.core.scoring.freezing import freeze
from anchorlab.core.scoring.scorer import Origin, Scorer
from anchorlab.core.validation.cutoff import SUGGESTED_SCORE
from anchorlab.services.cutoffs import chosen_cutoff, selected_by
from anchorlab.services.fitting import Fit
from anchorlab.services.indexes import open_index
from anchorlab.services.workspace import Workspace
from anchorlab.store.cohorts import Cohort
from anchorlab.store.cutoffs import Cutoff
from anchorlab.store.phenotypes import Phenotype
from anchorlab.store.releases import hierarchy_links

_frozen = WeakKeyDictionary[Fit, dict[tuple[Origin, Cutoff | None], Scorer]]()  # for as long as the fit is in memory


def scorer_of_fit(
    workspace: Workspace, cohort: Cohort, phenotype: Phenotype, revision: int, fit: Fit, release: str | None = None
) -> Scorer:
    """With the phenotype's cut-off as it stands."""
    origin, chosen = Origin(phenotype.name, revision, release, cohort.synthetic), chosen_cutoff(workspace, phenotype.id)
    known = _frozen.setdefault(fit, {})
    if (origin, chosen) not in known:
        with workspace.read() as db:
            links = hierarchy_links(db, cohort.version_id)
        index, cutoff = open_index(workspace, cohort).index, _lowest_score(fit, chosen)
        known[origin, chosen] = freeze(
            origin, index, fit.definition, fit.ranking.model, links, cohort.cue_lists, cutoff
        )
    return known[origin, chosen]


def _lowest_score(fit: Fit, chosen: Cutoff | None) -> float:
    """A cut-off is a number of patients. New ones need it as a score: that of the last whom only a score selects."""
    if chosen is None:
        return SUGGESTED_SCORE
    rows = fit.ranking.order[: selected_by(fit, chosen).top]
    scores = fit.ranking.score[rows[~fit.anchoring.anchored[rows] & (fit.labels[rows] == 0)]]
    return float(np.nanmin(scores, initial=1))
