"""Anchors that the user might add."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.anchoring import Anchoring, count_observations
from anchorlab.core.definition import Anchor, Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.features import Features
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.ranking import Ranking
from anchorlab.core.learning.spelling import spelling_neighbours

LIMIT = 40


@dataclass(frozen=True, eq=False)
class Suggestion:
    anchor: str
    description: str
    patients: int  # whom it matches
    new_patients: int  # whom adding it would anchor
    strength: float


@dataclass(frozen=True, eq=False)
class Suggestions:
    similar: tuple[Suggestion, ...]  # "also written as"
    weights: tuple[Suggestion, ...]  # "seen with"


def suggest(
    index: Index, lexicon: Lexicon, features: Features, definition: Definition, anchoring: Anchoring, ranking: Ranking
) -> Suggestions:
    def offer(text: str, description: str, strength: float) -> Suggestion:
        held = count_observations(index, definition, Anchor(text)) > 0
        new = held & ~anchoring.anchored & ~anchoring.vetoed
        return Suggestion(text, description, int(held.sum()), int(new.sum()), strength)

    similar = [
        offer(word, "", 1) for anchor in definition.anchors for word in spelling_neighbours(index, anchor.text, 5)
    ]
    weights = []
    if model := ranking.model:
        for term in np.argsort(-model.record)[:LIMIT]:
            weights.append(
                offer(model.names[term], lexicon.descriptions[ranking.terms[term]], float(model.record[term]))
            )
    return Suggestions(tuple(similar[:LIMIT]), tuple(weights))
