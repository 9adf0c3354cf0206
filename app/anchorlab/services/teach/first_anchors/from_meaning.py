"""Find the terms that do not name a condition, but are near it in meaning or go with it in the records."""

from collections.abc import Iterator

import numpy as np

from anchorlab.core.anchors.anchoring import anchor_patients
from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.index.query import Range
from anchorlab.core.knowledge.meanings import CohortKnowledge
from anchorlab.core.models.training_set import TrainingSet, make_training_set
from anchorlab.core.models.two_view.nearest_terms import nearest_terms
from anchorlab.core.ranking.related_events import could_be_anchor, related_events
from anchorlab.services.cohorts.indexing.indexes import open_features, open_index
from anchorlab.services.teach.first_anchors.shortlist import Candidate, Kind
from anchorlab.services.workbench.state import WorkbenchState

_CLOSE = 0.4  # the least likeness of a term that is offered for being near the name, where the nearest has 1
_LOOKED_AT = 20  # of those terms; each is a search
_FEW_PATIENTS = 10


def training_set_for(state: WorkbenchState, anchors: list[Anchor], knowledge: CohortKnowledge | None) -> TrainingSet:
    """The cohort as these anchors divide it, with the default settings, since their matrices are always ready."""
    index, definition = state.index, Definition(tuple(anchors))
    vocabulary = open_index(state.workspace, state.cohort).vocabulary
    features, anchoring = open_features(state.workspace, state.cohort, definition), anchor_patients(index, definition)
    return make_training_set(
        index, vocabulary, features, definition, anchoring, np.zeros(index.size, np.int8), knowledge
    )


def terms_alike(training_set: TrainingSet) -> Iterator[Candidate]:
    """The terms most like the anchors. Without the encoder, the words beside a few mentions would lead anywhere."""
    has_encoder = training_set.knowledge and list(training_set.index.languages) == ["en"]
    if has_encoder or not 0 < training_set.anchored.sum() < _FEW_PATIENTS:
        nearest = nearest_terms(training_set)
        for term in nearest.terms[nearest.chances >= _CLOSE][:_LOOKED_AT].tolist():
            candidate = _term(training_set, term, "may be related")
            # A test's high and low results are equally near its name.
            if could_be_anchor(training_set, term) and not isinstance(candidate.anchor.patterns[0], Range):
                yield candidate


def terms_related(training_set: TrainingSet, names: list[str]) -> Iterator[tuple[Candidate, Kind | None]]:
    """The procedures, drugs and results that have to do with the condition. A drug may be a word in the notes."""
    related = related_events(training_set, names)
    for term in related.by_meaning:
        yield _term(training_set, term, "may be related"), None
    reason = "often goes with it" if related.with_anchored else "often goes with the related codes"
    for term in related.drugs:
        yield _term(training_set, term, reason), "drug"
    for term in related.results:
        yield _term(training_set, term, reason), None


def _term(training_set: TrainingSet, term: int, reason: str) -> Candidate:
    vocabulary = training_set.vocabulary
    return Candidate(Anchor(vocabulary.names[term]), reason, title=vocabulary.descriptions[term], is_guess=True)
