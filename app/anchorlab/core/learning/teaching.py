"""Let reviewed patients correct the word view, one term at a time."""

import numpy as np
import scipy.sparse as sp

from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.picking import best_of, evidence_of
from anchorlab.core.learning.presence import AFFIRMED

PRIOR_ANSWERS = 2.0  # a term's unreviewed strength weighs as much as this many answers
UNHEARD_OF = 0.05  # the strength of a term that only the labels bring up, and of a yes that no term explains
_EVIDENT = 7.0  # log-likelihood ratio; high, because every term of every confirmed patient is tried
_MOST_NEW = 50
_SHARPNESS = 3  # the strongest term of a confirmed patient takes most of the credit
_ROUNDS = 3


def shared_by_confirmed(lesson: Lesson) -> Ints:
    """Terms that the confirmed but unanchored patients share far more often than chance would have it."""
    features, rows = lesson.features, np.flatnonzero((lesson.labels > 0) & ~lesson.anchored)
    cells = features.by_row[rows]
    terms, seen = np.unique(cells.indices[cells.data >= AFFIRMED], return_counts=True)
    expected = features.affirmed[terms] * len(rows) / lesson.index.size
    evidence = evidence_of(seen, expected)
    meaningful = np.append(lesson.lexicon.meaningful, True)[np.minimum(terms, lesson.lexicon.written)]
    usable = meaningful & ~lesson.hidden[terms] & (seen > np.maximum(expected, 1)) & (evidence > _EVIDENT)
    return terms[best_of(evidence * usable, _MOST_NEW)]


def teach(lesson: Lesson, holders: sp.csc_array, strengths: Floats) -> Floats:
    """[term] the strengths after the labels.

    A no counts against every term that the patient has. A yes needs just one true sign, so its terms share it, and it
    says nothing about them if an anchor already explains it.
    """
    rows = np.flatnonzero((lesson.labels < 0) | (lesson.labels > 0) & ~lesson.anchored)
    if not len(rows):
        return strengths
    reviewed, yes = holders[rows].tocsr().astype(float), lesson.labels[rows] > 0
    answers, confirmed = PRIOR_ANSWERS + ~yes @ reviewed, reviewed[np.flatnonzero(yes)]
    taught = PRIOR_ANSWERS * strengths / answers
    for _ in range(_ROUNDS):
        claims = taught**_SHARPNESS
        credit = claims * (1 / (confirmed @ claims + UNHEARD_OF**_SHARPNESS) @ confirmed)
        taught = (PRIOR_ANSWERS * strengths + credit) / (answers + credit)
    return np.asarray(taught)
