"""What a cohort says about a definition. The default method weighs it, and its numbers are fitted on it."""

from dataclasses import dataclass, replace

import numpy as np

from anchorlab.core.models.term_answers import with_every_yes
from anchorlab.core.models.training_set import TrainingSet, check_enough
from anchorlab.core.models.two_view.candidates import Candidates, find_candidates
from anchorlab.core.models.two_view.record_view import Trainer, record_view_scores
from anchorlab.core.models.two_view.seeds import Seeds
from anchorlab.core.models.two_view.signals import RecordScores, Signals, gather_signals


@dataclass(frozen=True, eq=False)
class CohortEvidence:
    """All that a cohort says about a definition, before any fitted number is applied."""

    seeds: Seeds  # with the training set in which every yes counts
    record: RecordScores
    candidates: Candidates
    signals: Signals


def gather_evidence(training_set: TrainingSet) -> CohortEvidence:
    """Fit the record view, and find the candidates and their signals."""
    taught = with_every_yes(training_set)
    check_enough(replace(taught, positive=taught.positive & (training_set.labels >= 0)))
    trainer = Trainer(taught, taught.positive)
    view = trainer.fit(trainer.counts)
    scores = record_view_scores(taught, view)
    usual, spread = float(scores[taught.unlabelled].mean()), float(scores.std())
    # In a cohort of nearly identical records the others hardly differ, and any difference would look immense.
    spread = max(float(scores[taught.unlabelled].std()), spread / 2) or 1
    deviations = scores[taught.unlabelled] - usual
    skew = float(np.mean(deviations**3) / (np.mean(deviations**2) ** 1.5 or 1))
    record = RecordScores(view, scores, usual, spread, float(trainer.held_out_scores().mean() - usual), skew)
    seeds = Seeds(taught)
    candidates = find_candidates(seeds)
    return CohortEvidence(seeds, record, candidates, gather_signals(seeds, candidates, record))
