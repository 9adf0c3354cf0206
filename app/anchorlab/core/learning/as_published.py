"""The paper's method and Halpern's: a signed regression on a binary bag of words, codes and attributes."""

import numpy as np
from scipy.special import expit

from anchorlab.core.learning.features import term_name
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.mentions import PAD, holds_any
from anchorlab.core.learning.model import Fitted, Model
from anchorlab.core.published import fit_at, fit_published

_ALPHAS = {"published": 0.5, "ridge": 0.0}
_FOLDS = 10
_MOST_ROWS = 20_000  # beyond this, cross-validation takes minutes


def fit_as_published(lesson: Lesson) -> Fitted:
    lexicon, alpha = lesson.lexicon, _ALPHAS[lesson.definition.method]
    share = min(_MOST_ROWS / lesson.index.size, 1)
    positives = lesson.sample(lesson.positive, max(_MOST_ROWS // 4, int(np.ceil(share * lesson.positive.sum()))))
    others = lesson.sample(lesson.background, max(_MOST_ROWS - len(positives), _MOST_ROWS // 4))
    rows = np.union1d(positives, others)

    usable = ~lesson.hidden
    usable[: lexicon.written] &= (lexicon.wording[:, 1] == PAD) & ~holds_any(lexicon.wording, lexicon.stop_words)
    cells = lesson.features.by_row[rows].astype(bool)
    terms = np.flatnonzero(usable & (np.bincount(cells.indices, minlength=len(usable)) > 0))
    x, y = cells[:, terms].astype(float), lesson.positive[rows]
    fit = fit_published(x, y, lesson.folds(rows, _FOLDS), alpha)
    weights, intercept = fit.weights, fit.intercept
    if lesson.definition.resample_anchored:
        draws = [np.repeat(np.arange(len(rows)), drawn) for drawn in lesson.resamples(rows)]
        fits = [fit_at(x[drawn], y[drawn], fit.penalty, alpha) for drawn in draws]
        weights, intercept = np.mean([each for each, _ in fits], axis=0), float(np.mean([each for _, each in fits]))

    subsampling = float(np.log(len(others) / lesson.background.sum() / (len(positives) / lesson.positive.sum())))
    terms, weights = terms[weights != 0], weights[weights != 0]
    none = np.zeros(len(terms))
    model = Model(
        names=[term_name(lexicon, lesson.features, term) for term in terms.tolist()],
        written=int((terms < lexicon.written).sum()),
        record=weights,
        negated=none,
        word=none,
        form_headings=lesson.index.form_headings,
        plain=True,
        intercept=intercept + subsampling,
        c=float(expit(fit.held_out[y] + subsampling).mean()),
    )
    return Fitted(model, terms, none)
