"""The record view: predict the anchor from the rest of the record."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.ngrams import PAD
from anchorlab.core.features.presence import held
from anchorlab.core.features.similarity import poisson_llr, top_k
from anchorlab.core.models.linear import length_scale
from anchorlab.core.models.solver import fit_nonnegative
from anchorlab.core.models.training_set import TrainingSet

# Smaller samples, fewer terms and stronger penalties than usual all ranked the unanchored cases better: a close fit
# learns the writers' habits around the anchor.
_POSITIVES = 1_500
_UNLABELLED_ROWS = 6_000
_MOST_TERMS = 200
_FEWEST_TERMS = 10  # taken even on weak evidence, which is all that a small cohort has
_EVIDENT = 3.0  # log-likelihood ratio of a term's count among the positives
_L1 = 0.3
_L2 = 5.0
_FOLDS = 5
_ENOUGH_HELD_OUT = 60  # positives; only their mean is wanted, and each further fold costs a fit
_LABEL_COUNT = 4  # a labelled patient counts as this many others


@dataclass(frozen=True, eq=False)
class RecordView:
    """A row's score is the sum of its terms' weights, times its `length_scale`."""

    terms: Ints
    negated: Bools  # [one of the terms] its negated mentions carry the weight
    weights: Floats


def record_view_scores(training_set: TrainingSet, view: RecordView) -> Floats:
    """Each patient's weighted sum of terms, scaled down for long records. Shape: [row]."""
    sums = held(training_set.features.by_term[:, view.terms], view.negated) @ view.weights
    return np.asarray(sums * length_scale(training_set.lengths))


class Trainer:
    """A sample of rows, to which the record view can be fitted in whole or in part.

    Each term's sign is settled before the fit, by its count among the positives, so that no weight merely offsets
    another and every one reads as it should.
    """

    def __init__(self, training_set: TrainingSet, positive: Bools) -> None:
        features, vocabulary = training_set.features, training_set.vocabulary
        chosen = (
            training_set.sample(positive, _POSITIVES),
            training_set.sample(training_set.unlabelled & ~positive, _UNLABELLED_ROWS),
        )
        self.rows = np.concatenate(chosen)
        self._y = positive[self.rows]
        self.counts = np.where(training_set.labels[self.rows] == 0, 1.0, _LABEL_COUNT)
        self._training_set = training_set

        usable = ~training_set.hidden  # and no phrases, which only repeat their words here
        usable[: vocabulary.n_text_terms] &= vocabulary.meaningful & (vocabulary.ngrams[:, 1] == PAD)
        self._terms = np.flatnonzero(usable & (features.affirmed + features.negated > 0))
        self._holders = np.stack([features.affirmed[self._terms], features.negated[self._terms]])
        self._idf = np.log(training_set.index.size / np.maximum(self._holders, 1))
        # Scaled like this, a typical row has unit length, yet no row's scale depends on the lexicon.
        typical = np.sqrt(self._holders[0] @ self._idf[0] ** 2 / (length_scale(training_set.lengths) ** -2).sum())
        self._idf /= typical or 1
        self._scale = length_scale(training_set.lengths[self.rows])

    def fit(self, counts: Floats) -> RecordView:
        """Fit the view, with each sampled row counting as often as `counts` says."""
        if not self._training_set.definition.resample_anchored:
            return self._fit(counts)
        views = [self._fit(counts * drawn) for drawn in self._training_set.resamples(self.rows)]
        keys = np.concatenate([view.terms * 2 + view.negated for view in views])
        keys, position = np.unique(keys, return_inverse=True)
        weights = np.bincount(position, np.concatenate([view.weights for view in views]), len(keys)) / len(views)
        return RecordView(keys // 2, keys % 2 == 1, weights)

    def scores(self, view: RecordView) -> Floats:
        """The scores of the sampled rows in a view."""
        return np.asarray(self._holders_of(view.terms, view.negated) @ view.weights * self._scale)

    def held_out_scores(self) -> Floats:
        """The scores of some positives, each in a view that was fitted without that person."""
        folds, scores = self._training_set.folds(self.rows, _FOLDS), np.zeros(0)
        for fold in np.unique(folds[self._y]):
            left_out = folds == fold
            scores = np.append(scores, self.scores(self._fit(self.counts * ~left_out))[left_out & self._y])
            if len(scores) >= _ENOUGH_HELD_OUT:
                break
        return scores

    def _holders_of(self, terms: Ints, negated: Bools) -> sp.csc_array:
        """Shape: [sampled row, one of the terms]."""
        return held(self._training_set.features.by_term[:, terms][self.rows], negated)

    def _fit(self, counts: Floats) -> RecordView:
        if not (counts[self._y].any() and counts[~self._y].any()):
            return RecordView(np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0))
        negated, position, signs = self._select(counts)
        terms, factors = self._terms[position], self._idf[negated, position] * signs
        x = self._holders_of(terms, negated == 1).astype(float)
        x.data *= self._scale[x.indices] * np.repeat(factors, np.diff(x.indptr))
        weights = fit_nonnegative(x, self._y, counts, _L1, _L2)[0] * factors
        used = weights != 0
        return RecordView(terms[used], negated[used] == 1, weights[used])

    def _select(self, counts: Floats) -> tuple[Ints, Ints, Floats]:
        """The columns whose counts among the positives differ most clearly from chance, and in which direction."""
        counts = counts[self._y]
        seen = self._training_set.term_counts(self.rows[self._y], counts)[:, self._terms]
        expected = self._holders * counts.sum() / self._training_set.index.size
        evidence = poisson_llr(seen, expected)
        # A code that is rare among the positives is often just the alternative to the anchor's, as F05.0 is to F05.1.
        evidence[0] *= np.where(
            seen[0] < expected[0], self._terms < self._training_set.vocabulary.n_text_terms, seen[0] >= 2
        )
        evidence[1] *= seen[1] < expected[1]  # a negated mention can only speak against
        best = top_k(evidence.ravel(), _MOST_TERMS)
        best = best[(evidence.ravel()[best] > _EVIDENT) | (np.arange(len(best)) < _FEWEST_TERMS)]
        negated, position = np.divmod(best, max(len(self._terms), 1))
        return negated, position, np.sign(seen - expected).ravel()[best]
