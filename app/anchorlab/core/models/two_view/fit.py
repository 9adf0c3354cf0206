"""The default method: judge the terms that may be other wordings, fit the record view, and blend them into a chance."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.features.matrix import term_name
from anchorlab.core.features.presence import held
from anchorlab.core.features.similarity import letter_grams, top_k
from anchorlab.core.models.anchor_trust import AnchorTrust, observe_anchors, trust_clues, usual_note_types
from anchorlab.core.models.fitted import Fitted
from anchorlab.core.models.linear import Model, length_scale, strongest
from anchorlab.core.models.term_answers import answered_terms
from anchorlab.core.models.training_set import TrainingSet
from anchorlab.core.models.two_view.cautions import little_to_learn
from anchorlab.core.models.two_view.evidence import CohortEvidence, gather_evidence
from anchorlab.core.models.two_view.label_feedback import Beliefs, Reviewed, learn_from_labels
from anchorlab.core.models.two_view.parameters import FittedNumbers, Parameters, shipped_numbers
from anchorlab.core.models.two_view.record_view import RecordView
from anchorlab.core.models.two_view.word_view import WordView, choose_word_view, other_wordings
from anchorlab.core.text.tokenizer import with_token_spaces

# The chance from which a patient is selected. A list's F1 is best near half of its own value, and on left-out tasks it
# moved by 0.02 between cut-offs of 0.25 and 0.5. Of those, the lower ones more often did worse than the anchors alone,
# most of all without the knowledge, which is what tells a synonym from a sibling.
_LIKELY, _LIKELY_WITHOUT_KNOWLEDGE = 0.35, 0.4
_FAINT = 0.05  # a weight in the word view below this is not worth a place among a patient's evidence
_MOST_TAUGHT = 300  # terms of the record view whose weights come from labels
_LOWEST = 1  # the percentile of the record view from which scores are counted


class TwoView:
    """The default method. `numbers` replaces the shipped ones, so that a fit can be tried on tasks that it left out."""

    title = "Default"
    description = "Everyone else gets a chance of being a case, from other wordings and the rest of their record."
    for_methods = (
        "their estimated probability of being a case, from the term in their record most likely to be another name "
        "for the anchors and from a regularised logistic regression trained to predict the anchors, with the anchors "
        "hidden, from the rest of the record"
    )
    is_slow = False

    def __init__(self, numbers: FittedNumbers | None = None) -> None:
        self._numbers = numbers

    def fit(self, training_set: TrainingSet) -> Fitted:
        """Gather the evidence, and weigh it with the fitted numbers."""
        evidence, numbers = gather_evidence(training_set), self._numbers or shipped_numbers()
        parameters = numbers.with_knowledge if evidence.seeds.condition else numbers.cohort_only
        return _weigh_evidence(training_set, evidence, parameters)


def _weigh_evidence(training_set: TrainingSet, evidence: CohortEvidence, parameters: Parameters) -> Fitted:
    taught, record, blend = evidence.seeds.training_set, evidence.record, parameters.blend
    verdicts = parameters.judge.log_odds(evidence.signals)
    words = choose_word_view(evidence, verdicts, parameters)

    # Counted from the lowest scores, so that a steeper record view lowers nobody and a flatter one raises nobody.
    lowest = float(np.percentile(record.scores, _LOWEST))
    slope = blend.record * record.reliability
    shift = slope * (lowest - record.usual) / record.spread
    no_term = blend.no_term[0] * np.log(_share_found_by_terms(training_set, taught)) + blend.no_term[1]
    no_term += blend.separation * record.separation
    beliefs = Beliefs(words.log_odds + shift, no_term + shift, slope, 0, np.zeros(0))
    trust, trust_by_row = _anchor_trust(training_set, evidence, words, beliefs, parameters)
    view = _scaled(record.view, 1 / record.spread)
    taught_view = RecordView(np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0))
    if training_set.labels.any():
        scores = np.maximum(record.scores - lowest, 0) / record.spread
        beliefs, taught_view = _after_labels(training_set, taught, words, beliefs, scores, trust_by_row)

    likely = _LIKELY if evidence.seeds.condition else _LIKELY_WITHOUT_KNOWLEDGE
    views = [_scaled(view, beliefs.record_slope), taught_view]
    intercept = beliefs.no_term - beliefs.record_slope * lowest / record.spread
    trust = replace(trust, intercept=trust.intercept + beliefs.anchors)
    fitted = _assemble(training_set, views, words, beliefs.word_weights, intercept, trust, likely)

    known = training_set.knowledge if evidence.seeds.condition or evidence.seeds.same_drug.any() else None
    return replace(
        fitted,
        wordings=other_wordings(evidence, verdicts, parameters),
        why_scores_are_low=little_to_learn(taught, record),
        knowledge=known.knowledge.name if known else "",
    )


def _share_found_by_terms(training_set: TrainingSet, taught: TrainingSet) -> float:
    """The share of the cohort that is anchored or has a confirmed term, which says how common the condition is.

    A case that a review finds is one fewer to find, not a sign of more. Such cases count, by half, only where they
    are most of the positives.
    """
    by_terms = taught.positive & (training_set.anchored | (training_set.labels <= 0))
    return float(max(by_terms.mean(), taught.positive.mean() / 2))


def _anchor_trust(
    training_set: TrainingSet, evidence: CohortEvidence, words: WordView, beliefs: Beliefs, parameters: Parameters
) -> tuple[AnchorTrust, Floats]:
    """The model for the anchored, and each row's log-odds in it."""
    index, anchored, fitted = training_set.index, training_set.anchored, parameters.trust
    observations = observe_anchors(index, training_set.definition)
    note_types = usual_note_types(index, observations)
    weights, holders = beliefs.word_weights, held(words.cells).tocoo()
    sums = np.append(weights, 0)[strongest(holders.row, holders.col, weights, index.size)]
    sums += beliefs.record_slope * evidence.record.scores / evidence.record.spread
    by_row = fitted.evidence * sums + trust_clues(index, observations, note_types, training_set.lengths) @ fitted.clues
    intercept = fitted.intercept - (float(by_row[anchored].mean()) if anchored.any() else 0)
    return AnchorTrust(intercept, fitted.evidence, fitted.clues, note_types), by_row + intercept


def _after_labels(
    training_set: TrainingSet, taught: TrainingSet, words: WordView, prior: Beliefs, scores: Floats, trust: Floats
) -> tuple[Beliefs, RecordView]:
    """The beliefs once the labels are heard, and the weights that they add to the record view."""
    features, vocabulary = training_set.features, training_set.vocabulary
    rows = np.flatnonzero(training_set.labels)
    cells = held(features.by_row[rows].tocsc())
    usable = ~taught.hidden & (features.affirmed > 0)
    usable[: vocabulary.n_text_terms] &= vocabulary.meaningful & (vocabulary.ngrams[:, 1] < 0)
    idf = np.log(training_set.index.size / np.maximum(features.affirmed, 1)) * usable
    idf /= np.sqrt(features.affirmed @ idf**2 / (length_scale(training_set.lengths) ** -2).sum()) or 1
    terms = np.flatnonzero((idf > 0) & (np.diff(cells.indptr) > 0))
    scaled = sp.diags_array(length_scale(training_set.lengths[rows])) @ cells[:, terms] @ sp.diags_array(idf[terms])
    reviewed = Reviewed(
        is_case=training_set.labels[rows] > 0,
        anchored=training_set.anchored[rows],
        trust=trust[rows],
        terms=held(words.cells).tocsr()[rows].astype(float),
        record_scores=scores[rows],
        record_features=scaled.tocsr(),
    )
    prior = replace(prior, record_weights=np.zeros(len(terms)))
    beliefs = learn_from_labels(prior, reviewed, letter_grams(list(map(with_token_spaces, words.names))).tocsr())
    weights = beliefs.record_weights * idf[terms]
    kept = top_k(np.abs(weights) * np.sqrt(features.affirmed[terms]), _MOST_TAUGHT)
    return beliefs, RecordView(terms[kept], np.zeros(len(kept), bool), weights[kept])


def _scaled(view: RecordView, factor: float) -> RecordView:
    return replace(view, weights=view.weights * factor)


def _assemble(
    training_set: TrainingSet,
    views: list[RecordView],
    words: WordView,
    word_weights: Floats,
    intercept: float,
    trust: AnchorTrust,
    likely: float,
) -> Fitted:
    """Put the views' weights on one list of terms."""
    vocabulary, first_searched = training_set.vocabulary, len(words.terms)
    strong = word_weights > _FAINT
    record_terms, negated, weights = (
        np.concatenate([getattr(view, part) for view in views]) for part in ("terms", "negated", "weights")
    )
    weights[np.isin(record_terms, answered_terms(training_set, "no")) & (weights > 0)] = 0
    word_terms = words.terms[strong[:first_searched]]
    searched = first_searched + np.flatnonzero(strong[first_searched:])
    terms = np.union1d(word_terms, record_terms[weights != 0])

    def by_term(some: Ints, values: Floats) -> Floats:
        kept = values != 0
        return np.bincount(np.searchsorted(terms, some[kept]), values[kept], len(terms) + len(searched)).astype(float)

    word = by_term(word_terms, word_weights[:first_searched][strong[:first_searched]])
    word[len(terms) :] = word_weights[searched]
    model = Model(
        names=[term_name(vocabulary, training_set.features, term) for term in terms.tolist()]
        + [words.names[position] for position in searched.tolist()],
        n_text_terms=int(np.count_nonzero(terms < vocabulary.n_text_terms)),
        n_searched=len(searched),
        record=by_term(record_terms, weights * ~negated),
        negated=by_term(record_terms, weights * negated),
        word=word,
        form_headings=training_set.index.form_headings,
        plain=False,
        intercept=float(intercept),
        likely=likely,
        trust=trust,
    )
    return Fitted(model, terms, words.cells[:, searched])
