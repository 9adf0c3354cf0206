"""Score new records with a frozen model. None of it needs a database."""

from pathlib import Path

import pandas as pd

from anchorlab.core.errors import UserError
from anchorlab.core.index.icd import usual_source
from anchorlab.core.index.index import Index
from anchorlab.core.scoring.input_warnings import input_warnings
from anchorlab.core.scoring.reasons import reasons_for
from anchorlab.core.scoring.scorer import Scorer
from anchorlab.ingest.exchange.model_file import MAX_BYTES, read_model

ANCHORS_ONLY = "There was too little to learn from, so this model scores only those whom it anchors."


def read_model_at(path: Path) -> Scorer:
    """The scorer in a model file."""
    with path.open("rb") as file:
        return read_model(file.read(MAX_BYTES + 1))


def score_table(scorer: Scorer, index: Index, evidence: bool = False) -> pd.DataFrame:
    """Everyone's score, in the order of their ids.

    Stays also get their `visit_id`. A version 1 model did not keep its list's cut-off, so it gives no `selected`.
    """
    if not index.size:
        raise UserError("These records hold no patient. Check that they are the right ones.")
    scores = scorer.score(index)
    table = pd.DataFrame(
        {
            "patient_id": pd.Series(index.patient_ids, dtype="str"),
            "anchored": scores.anchoring.anchored.astype(int),
            "score": scores.score.round(8),
        }
    )
    if index.unit == "stay":
        table["visit_id"] = index.visit_ids
    if evidence:
        table["evidence"] = [", ".join(map(str, reasons)) for reasons in reasons_for(scorer, scores)]
    if scorer.boundary:
        table["selected"] = scorer.selected(scores).astype(int)
        if any(anchor.veto for anchor in scorer.definition.anchors):
            table["vetoed"] = scores.whole_anchoring.vetoed.astype(int)
    return table


def warnings_on(scorer: Scorer, index: Index) -> list[str]:
    """What keeps the scores from meaning what they seem to."""
    warnings = [
        f"For {rows.sum():,} of {index.size:,}, such as “{index.patient_ids[rows.argmax()]}”: {sentence}"
        for sentence, rows in input_warnings(scorer, index).items()
    ]
    return warnings if scorer.model else [ANCHORS_ONLY, *warnings]


def missing_sources(scorer: Scorer, index: Index) -> list[str]:
    """The event sources and attributes that carry weight in the model, and that none of these records has."""
    events = index.events
    present = {events.source_of(code) for code in pd.unique(events.code).tolist()}
    return sorted({usual_source(pattern.source) for pattern in scorer.model.patterns} - present) if scorer.model else []
