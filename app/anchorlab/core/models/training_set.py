"""What one fit learns from: who is a positive, who stands for everyone else, and which terms it may see."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.anchors.anchoring import Anchoring
from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Bools, Floats, Ints, starts_of
from anchorlab.core.features.anchor_censoring import find_hidden, hidden_lengths, hidden_terms
from anchorlab.core.features.matrix import Features
from anchorlab.core.features.presence import AFFIRMED, NEGATED
from anchorlab.core.features.vocabulary import Vocabulary
from anchorlab.core.index.index import Index
from anchorlab.core.index.long_arrays import run_batches
from anchorlab.core.knowledge.meanings import CohortKnowledge

MIN_POSITIVES = 3  # people
_MIN_OTHERS = 2  # people; holding one out must leave one
_RESAMPLES = 10
_CELLS_AT_ONCE = 2_000_000
_GOLDEN = 0x9E3779B1  # multiplying by it spreads consecutive numbers evenly over 32 bits


class TooLittleError(Exception):
    """Nothing can be learned. The message tells the user why, and what to do."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A cohort, as one definition and its labels divide it."""

    index: Index
    vocabulary: Vocabulary
    features: Features
    definition: Definition
    anchored: Bools  # [row]
    labels: Ints  # [row]
    positive: Bools  # [row] labelled yes, or anchored and not labelled no
    unlabelled: Bools  # [row] what the positives are told apart from
    hidden: Bools  # [term]
    lengths: Floats  # [row] without what is hidden
    set_aside: Bools  # [row] vetoed, or a near miss
    knowledge: CohortKnowledge | None

    def sample(self, among: Bools, count: int) -> Ints:
        """Up to `count` of these rows, ascending, and also all of them that have a label."""
        rows = np.flatnonzero(among)
        if len(rows) <= count:
            return rows
        lots = (self._lots(rows) << 31) + rows  # one person's stays come and go together
        return np.asarray(rows[(lots < np.partition(lots, count)[count]) | (self.labels[rows] != 0)])

    def folds(self, rows: Ints, count: int) -> Ints:
        """The fold of each of the rows. A person is in one fold, and the positive people are dealt out evenly."""
        _, person = np.unique(self._lots(rows), return_inverse=True)
        dealt = np.argsort(np.bincount(person, self.positive[rows]) == 0, kind="stable")
        return np.asarray(np.argsort(dealt)[person] % count)

    def resamples(self, rows: Ints) -> Ints:
        """How often each row is drawn. Only people who are merely anchored are redrawn. Shape: [resample, row]."""
        doubtful = self.positive[rows] & (self.labels[rows] == 0)
        people, person = np.unique(self.index.person[rows[doubtful]], return_inverse=True)
        drawn = np.ones((_RESAMPLES, len(rows)), np.int64)
        if len(people):
            chances = np.full(len(people), 1 / len(people))
            drawn[:, doubtful] = np.random.default_rng(0).multinomial(len(people), chances, _RESAMPLES)[:, person]
        return drawn

    def term_counts(self, rows: Ints, weights: Floats) -> Floats:
        """The weight of the rows in which each term is affirmed, and of those in which it is negated. Shape: [2, term].

        A long record holds tens of thousands of terms, so the rows are read some at a time.
        """
        by_row = self.features.by_row
        counts = np.zeros((2, by_row.shape[1]))
        for batch in run_batches(starts_of(np.diff(by_row.indptr)[rows]), _CELLS_AT_ONCE):
            cells = by_row[rows[batch.start : batch.stop]]
            per_cell = np.repeat(weights[batch.start : batch.stop], np.diff(cells.indptr))
            counts[0] += np.bincount(cells.indices, per_cell * (cells.data >= AFFIRMED), by_row.shape[1])
            counts[1] += np.bincount(cells.indices, per_cell * (cells.data & NEGATED > 0), by_row.shape[1])
        return counts

    def _lots(self, rows: Ints) -> Ints:
        return self.index.person[rows].astype(np.int64) * _GOLDEN % (1 << 32)


def make_training_set(
    index: Index,
    vocabulary: Vocabulary,
    features: Features,
    definition: Definition,
    anchoring: Anchoring,
    labels: Ints,
    knowledge: CohortKnowledge | None = None,
) -> TrainingSet:
    """The positives are those labelled yes, and the anchored who are not labelled no."""
    positive = (labels > 0) | anchoring.anchored & (labels == 0)
    set_aside, hidden = anchoring.vetoed | (anchoring.nearness > 0), find_hidden(index, definition)
    return TrainingSet(
        index,
        vocabulary,
        features,
        definition,
        anchored=anchoring.anchored,
        labels=labels,
        positive=positive,
        unlabelled=others_than(positive, set_aside & (labels == 0)),
        hidden=hidden_terms(vocabulary, features, hidden),
        lengths=features.lengths - hidden_lengths(index, definition, hidden),
        set_aside=set_aside,
        knowledge=knowledge,
    )


def others_than(positive: Bools, set_aside: Bools) -> Bools:
    """The rows to tell the positives from.

    Vetoed patients and near misses often are cases, and as examples of everyone else they would teach the veto or
    the threshold. They are used only if there is nobody else.
    """
    others = ~positive & ~set_aside
    return others if others.any() else ~positive


def check_enough(training_set: TrainingSet) -> None:
    """Raise TooLittleError, with the cause and the remedy, if there are too few positives or too few others."""
    person, unit = training_set.index.person, training_set.index.unit
    positives, others = (
        np.count_nonzero(np.bincount(person[rows])) for rows in (training_set.positive, training_set.unlabelled)
    )
    if not positives and not any(anchor.is_positive for anchor in training_set.definition.anchors):
        why = f"There is no anchor to learn from yet. Add a word or a code that means a {unit} has the condition."
    elif not positives and training_set.anchored.any():
        why = f"Every anchored {unit} is labelled no, so there is nothing to learn from. Try another anchor."
    elif not positives:
        why = f"No {unit} is anchored, so there is nothing to learn from. Try another wording, or loosen an anchor."
    elif training_set.positive.all():
        why = f"Every {unit} is anchored, which leaves none to compare them with. Use a more specific anchor."
    elif positives < MIN_POSITIVES:
        why = (
            f"Only {positives} {'patient is' if positives == 1 else 'patients are'} anchored or labelled yes, and "
            f"learning needs at least {MIN_POSITIVES}. Add another anchor, or label more patients yes."
        )
    elif others < _MIN_OTHERS:
        why = "Nearly every patient is anchored, which leaves too few to compare with. Use a more specific anchor."
    else:
        return
    raise TooLittleError(why)
