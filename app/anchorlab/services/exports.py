"""The ranked list and the model's weights, as tables."""

import numpy as np
import pandas as pd

from anchorlab.core.index import Index
from anchorlab.services.fitting import Fit
from anchorlab.store.cohorts import Cohort
from anchorlab.store.phenotypes import Phenotype


def ranking_table(index: Index, fit: Fit) -> pd.DataFrame:
    """Every patient once, best first. Stays also get their `visit_id`."""
    order = fit.ranking.order
    table = pd.DataFrame(
        {
            "patient_id": pd.Series(index.patient_ids, dtype="str").array.take(order),
            "rank": np.arange(1, index.size + 1),
            "anchored": fit.anchoring.anchored[order].astype(int),
            "score": fit.ranking.score[order].astype(float).round(8),
        }
    )
    return table.assign(visit_id=np.array(index.visit_ids, object)[order]) if index.unit == "stay" else table


def labelled_ranking_table(index: Index, fit: Fit) -> pd.DataFrame:
    labels = np.array(["", "yes", "no"])[fit.labels[fit.ranking.order]]
    return ranking_table(index, fit).assign(label=labels)


def weights_table(fit: Fit) -> pd.DataFrame:
    return pd.DataFrame(fit.ranking.model.weights() if fit.ranking.model else [], columns=["view", "term", "weight"])


def export_name(cohort: Cohort, phenotype: Phenotype, revision: int, ending: str) -> str:
    """A file name that says which revision and which records the file came from."""
    return f"{phenotype.name} r{revision} {cohort.name} v{cohort.version} {'synthetic ' * cohort.synthetic}{ending}"
