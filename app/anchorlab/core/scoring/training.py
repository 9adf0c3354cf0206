"""Learn from the whole record's anchors a score that sees only part of it."""

from dataclasses import replace

from anchorlab.core.anchoring import Anchoring, anchor_patients
from anchorlab.core.arrays import Ints
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.features import Features
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.model import capped
from anchorlab.core.learning.ranking import Ranking, rank


def rank_live(
    live: Index, lexicon: Lexicon, features: Features, definition: Definition, taught: Anchoring, labels: Ints
) -> Ranking:
    """`live` and `features` are what the score may see; `taught` is the anchoring of the whole records.

    Those whom `taught` anchors are the positives and head the list, but only what is in sight makes a score 1.
    """
    if not definition.learn_from.withholds:
        return rank(live, lexicon, features, definition, taught, labels)
    seen = anchor_patients(live, definition)  # with no clusters, which are made from whole records
    # To the ranking, a veto only keeps a patient out of the background, as a near miss does.
    mixed = replace(seen, anchored=taught.anchored, vetoed=taught.vetoed | (taught.nearness > 0))
    ranking = rank(live, lexicon, features, definition, mixed, labels)
    return replace(ranking, score=capped(ranking.strength, seen.anchored))
