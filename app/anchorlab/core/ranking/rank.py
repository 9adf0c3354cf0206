"""From anchors, answers and labels to a ranked list."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchors.anchoring import Anchoring, anchor_patients
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.features.as_of import live_index
from anchorlab.core.features.matrix import Features
from anchorlab.core.features.ngrams import MIN_PATIENTS
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index
from anchorlab.core.knowledge.meanings import CohortKnowledge
from anchorlab.core.models.anchor_trust import read_anchors
from anchorlab.core.models.fitted import Fitted, OtherWordings
from anchorlab.core.models.linear import Contributions, Model, capped, weigh
from anchorlab.core.models.methods import method_named
from anchorlab.core.models.solver import on_one_thread
from anchorlab.core.models.training_set import TooLittleError, TrainingSet, make_training_set
from anchorlab.core.models.two_view.nearest_terms import nearest_terms
from anchorlab.core.ranking.doubtful_anchors import doubtful_anchors
from anchorlab.core.ranking.order import Boundary, Tier, sort_keys
from anchorlab.core.ranking.questions import Outlook, PatientBeliefs, Question, ask, unanswered

_FIRST_QUESTIONS = 20  # about terms, while nothing can be learned


@dataclass(frozen=True, eq=False)
class Trace:
    """What ties a model to its cohort, so that a score can be explained."""

    terms: Ints  # [model term before the searched ones] its column in the features
    searched: sp.csr_array  # [row, searched term] cells
    lengths: Floats  # [row] as the model sees them
    anchors: list[str]  # sorted
    near_misses: sp.csr_array  # [row, anchor] what too few observations of it added to the strength


@dataclass(frozen=True, eq=False)
class Ranking:
    """A cohort in order, with what the fit learned and what it would like to know."""

    order: Ints  # every row once, best first
    score: Floats  # [row] 0 to 1, before the patient's own label; NaN if unanchored and nothing was learned
    strength: Floats  # [row] the score before it is capped or made 1 by an anchor; NaN if nothing was learned
    reason: str | None  # why nothing was learned, and the remedy
    model: Model | None
    trace: Trace | None
    wordings: OtherWordings  # for suggestions
    caution: str | None = None  # why the scores are low, or the anchors doubtful
    knowledge: str = ""  # the medical knowledge that the fit used, by name and version
    questions: tuple[Question, ...] = ()  # the most useful first
    outlook: Outlook | None = None  # None unless the scores are chances


@on_one_thread
def rank(
    index: Index,
    vocabulary: Vocabulary,
    features: Features,
    definition: Definition,
    anchoring: Anchoring,
    labels: Ints,
    knowledge: CohortKnowledge | None = None,
    live: Index | None = None,
) -> Ranking:
    """Fit the definition's method, and put every row in order.

    `index` and `anchoring` are of the whole records, and `features` of what a score may see of them. Those whom the
    whole records anchor are the positives and head the list, but only an anchor that a score may see makes it 1.
    `labels` is 1 for yes, -1 for no and 0 for none. `live` is the index as of a score, if the caller has made it.
    """
    live, seen = live or live_index(index, definition), anchoring
    if definition.learn_from.withholds:
        seen = anchor_patients(live, definition)  # with no clusters, which are made from whole records
    taught = replace(seen, anchored=anchoring.anchored, vetoed=anchoring.vetoed | (anchoring.nearness > 0))
    training_set = make_training_set(live, vocabulary, features, definition, taught, labels, knowledge)
    try:
        fitted = _fit(training_set)
    except TooLittleError as error:
        unknown = np.full(index.size, np.nan)
        order, wordings = sort_keys(index, anchoring, labels, unknown).order(), nearest_terms(training_set)
        questions = _first_questions(training_set, wordings)
        return Ranking(
            order, capped(unknown, seen.anchored), unknown, str(error), None, None, wordings, questions=questions
        )

    model, lengths = fitted.model, training_set.lengths
    searched = sp.csc_array((index.size, 0), dtype=np.uint8) if fitted.searched is None else fitted.searched
    cells = sp.hstack([features.by_term[:, fitted.terms], searched], format="csc").tocoo()
    contributions = weigh(model, cells, lengths, read_anchors(model.trust, live, definition, lengths))
    strength = contributions.strength(seen)
    keys = sort_keys(index, anchoring, labels, strength)
    beliefs = PatientBeliefs(
        chance=strength,
        selected=keys.within(Boundary(Tier.UNANCHORED, model.likely)),
        open=np.isin(keys.tier, (Tier.ANCHORED, Tier.UNANCHORED)),
        taken=contributions.taken,
    )
    questions, outlook = ask(training_set, model, fitted.wordings, beliefs)
    adds_patients = (beliefs.selected & (keys.tier == Tier.UNANCHORED)).any()
    caution = None if adds_patients else fitted.why_scores_are_low
    if doubtful := doubtful_anchors(definition, anchoring, labels):
        caution = f"{doubtful[0].warning(index.unit)} It may need a threshold, a scope or a veto."
    return Ranking(
        order=keys.order(),
        score=capped(strength, seen.anchored),
        strength=strength,
        reason=None,
        model=model,
        trace=Trace(
            fitted.terms, searched.tocsr(), lengths.astype(np.float32), *near_misses(definition, seen, contributions)
        ),
        wordings=fitted.wordings or nearest_terms(training_set),
        caution=caution,
        knowledge=fitted.knowledge,
        questions=questions,
        outlook=outlook,
    )


def near_misses(
    definition: Definition, anchoring: Anchoring, contributions: Contributions | None
) -> tuple[list[str], sp.csr_array]:
    """The anchors, sorted, and what each added to the strength of the rows that nearly meet it. Shape: [row, anchor].

    A row's gain is shared among its anchors by their observations.
    """
    texts = [anchor.text for anchor in definition.anchors]
    anchors = np.repeat(np.arange(len(texts)), np.diff(anchoring.start))
    is_positive = np.array([anchor.is_positive for anchor in definition.anchors], bool)
    near = is_positive[anchors] & (anchoring.nearness[anchoring.rows] > 0)
    rows, anchors, counts, gains = anchoring.rows[near], anchors[near], anchoring.counts[near], anchoring.nearness
    if contributions:
        doubted = contributions.doubted(anchoring)
        in_doubt = np.flatnonzero(doubted >= 0)
        rows, anchors = np.append(rows, in_doubt), np.append(anchors, doubted[in_doubt])
        counts = np.append(counts, np.ones(len(in_doubt)))
        if len(rows):
            gains = contributions.strength(anchoring) - contributions.strength(anchoring, near_misses=False)
    shares = gains[rows] * counts / np.bincount(rows, counts)[rows]
    columns = np.argsort(np.argsort(texts))[anchors]
    return sorted(texts), sp.csr_array((shares, (rows, columns)), shape=(len(anchoring.anchored), len(texts)))


def _fit(training_set: TrainingSet) -> Fitted:
    fitted = method_named(training_set.definition.method).fit(training_set)
    if not fitted.model.names:
        raise TooLittleError(
            f"Apart from the anchors, nothing that {MIN_PATIENTS} or more records share sets the anchored ones apart. "
            "Add another anchor, or let the model learn from more of the record."
        )
    return fitted


def _first_questions(training_set: TrainingSet, wordings: OtherWordings) -> tuple[Question, ...]:
    """With too few positives, a confirmed term is the way to get some."""
    names, patients = training_set.vocabulary.names, training_set.features.affirmed
    terms = unanswered(training_set, wordings).terms[:_FIRST_QUESTIONS].tolist()
    return tuple(Question("term", names[term], -1, int(patients[term])) for term in terms)
