"""The word view: the candidates that the judge thinks best of, and the terms that the user has confirmed."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.searched_terms import search_cells
from anchorlab.core.features.similarity import top_k
from anchorlab.core.index.query import Words, parse
from anchorlab.core.models.fitted import OtherWordings
from anchorlab.core.models.linear import SUREST
from anchorlab.core.models.term_answers import answered, answered_terms
from anchorlab.core.models.two_view.evidence import CohortEvidence
from anchorlab.core.models.two_view.parameters import Parameters

_MOST_TERMS = 200  # in the word view
_FAR_BETTER = 1.5  # in the judge's log-odds


@dataclass(frozen=True, eq=False)
class WordView:
    """Terms of the vocabulary and then searched ones, each with the log-odds of a patient whose strongest it is."""

    terms: Ints
    names: list[str]
    cells: sp.csc_array  # [row, term]
    log_odds: Floats


def choose_word_view(evidence: CohortEvidence, verdicts: Floats, parameters: Parameters) -> WordView:
    """The best candidates that the user has not rejected, and the terms that the user has confirmed."""
    training_set, candidates, blend = evidence.seeds.training_set, evidence.candidates, parameters.blend
    log_odds = blend.term[0] * verdicts + blend.term[1] + blend.separation * evidence.record.separation
    log_odds = np.where(candidates.padded(evidence.seeds.same_drug), np.maximum(log_odds, blend.confirmed), log_odds)
    best = np.sort(
        top_k(np.exp(log_odds) * ~_rejected(evidence) * ~_built_on_rejected(evidence, parameters), _MOST_TERMS)
    )
    confirmed = answered(training_set.definition, "yes")
    cells = [candidates.cells[:, best], search_cells(training_set.index, training_set.definition, confirmed)]
    return WordView(
        terms=candidates.terms[best[best < len(candidates.terms)]],
        names=[candidates.names[position] for position in best.tolist()] + confirmed,
        cells=sp.hstack(cells, format="csc"),
        log_odds=np.append(log_odds[best], np.full(len(confirmed), blend.confirmed)),
    )


def other_wordings(evidence: CohortEvidence, verdicts: Floats, parameters: Parameters) -> OtherWordings:
    """The candidates as they are offered to the user, in suggestions and questions."""
    candidates = evidence.candidates
    chances = expit(parameters.agreement.log_odds(verdicts, evidence.signals))
    chances = np.where(candidates.padded(evidence.seeds.same_drug), SUREST, chances)
    best = top_k((chances * ~_rejected(evidence))[: len(candidates.terms)], len(chances))
    seeds, signals = evidence.seeds, evidence.signals
    context = signals["context"] / max(signals["context"].max(initial=0), 1e-9)
    meaning = np.maximum(candidates.padded(seeds.closeness), candidates.padded(seeds.same_drug))
    likeness = np.max([context, signals["all_words_match"], signals["abbreviation"], meaning], axis=0)
    # A term that runs into an anchor, as "severe joint" does into "joint pain", is only a piece of it.
    likeness *= 1 - np.maximum(signals["adjacent"], signals["positive_share"] * signals["shares_a_word"])
    likeness[(signals["shares_a_word"] > 0) & (signals["words"] == 1) & (signals["all_words_match"] < 1)] /= 2
    return OtherWordings(candidates.terms[best], chances[best], likeness[best])


def _built_on_rejected(evidence: CohortEvidence, parameters: Parameters) -> Bools:
    """Whether each candidate only adds words to a rejected term, as "bilateral effusions" does to "effusions".

    A phrase that was judged far better than the term has a meaning of its own: "lumbar pain" outlives a no to "pain".
    """
    candidates, answers = evidence.candidates, answered(evidence.seeds.training_set.definition, "no")
    built_on = np.zeros(len(candidates.names), bool)
    if not answers:
        return built_on
    unanswered = {
        name: 0 * values if name.startswith("rejected") else values for name, values in evidence.signals.items()
    }
    verdicts = parameters.judge.log_odds(unanswered)
    by_words = {tuple(text.split()): verdict for text, verdict in zip(candidates.texts, verdicts.tolist(), strict=True)}
    words = [set(text.split()) for text in candidates.texts]
    for pattern, *others in map(parse, answers):
        if isinstance(pattern, Words) and not others:
            tokens = pattern.tokens + (pattern.near.tokens if pattern.near else ())
            contains = np.array([of_term.issuperset(tokens) for of_term in words], bool) & (
                candidates.tokens[:, 0] >= 0
            )
            built_on |= contains & (verdicts < by_words.get(tokens, np.inf) + _FAR_BETTER)
    return built_on


def _rejected(evidence: CohortEvidence) -> Bools:
    """Whether the user has said of each candidate that it does not mean the same."""
    training_set, candidates = evidence.seeds.training_set, evidence.candidates
    patterns = set(map(parse, answered(training_set.definition, "no")))
    pairs = [parse(name) in patterns for name in candidates.names[len(candidates.terms) :]]
    return np.append(np.isin(candidates.terms, answered_terms(training_set, "no")), np.array(pairs, bool))
