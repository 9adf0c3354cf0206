"""The default method: fit the two views in two rounds, and join them in one model."""

from dataclasses import dataclass

import numpy as np

from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.learning.calibration import calibrate, held_out_values
from anchorlab.core.learning.features import term_name
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.model import Fitted, Model, strongest
from anchorlab.core.learning.picking import best_of
from anchorlab.core.learning.presence import held
from anchorlab.core.learning.record_view import RecordView, Trainer, record_values
from anchorlab.core.learning.teaching import UNHEARD_OF, Teacher, shared_by_confirmed
from anchorlab.core.learning.word_view import company, find_candidates, term_strengths

# docs/method.md says how these were chosen.
_SEEDS = 3  # terms whose patients join the positives in the second round
_SEED_STRENGTH = 0.5
_RECORD_SHARE = 0.1  # what a typical positive's record adds, where a sure term adds 1
_MOST_TERMS = 300


@dataclass(frozen=True, eq=False)
class Views:
    trainer: Trainer
    positive: Bools  # [row] those of the last round
    record: RecordView
    values: Floats  # [row] in the record view
    terms: Ints  # of the word view, strongest first
    strengths: Floats
    usable: Bools  # [one of the terms] the others are only fit to be suggested


def fit_views(lesson: Lesson) -> Views:
    def fit_record(positive: Bools) -> tuple[Trainer, RecordView, Floats]:
        trainer = Trainer(lesson, positive)
        record = trainer.fit(trainer.counts)
        return trainer, record, record_values(lesson, record)

    trainer, record, values = fit_record(positive := lesson.positive)
    candidates = find_candidates(lesson)
    factors = company(lesson, candidates, record, values, positive)

    shared = shared_by_confirmed(lesson)
    new = np.setdiff1d(shared, candidates.terms)
    terms, usable = np.append(candidates.terms, new), np.append(candidates.usable, np.ones(len(new), bool))
    teacher = Teacher(lesson, terms[usable])

    def taught(factors: Floats, values: Floats, positive: Bools) -> Floats:
        strengths = np.append(term_strengths(candidates, factors), np.zeros(len(new)))
        strengths = np.maximum(strengths, UNHEARD_OF * np.isin(terms, shared))
        strengths[usable] = teacher.teach(strengths[usable], _record_share(values, positive) * values)
        return np.asarray(strengths)

    # The record view has only met writers who use the anchor. The surest other wordings show it the rest.
    first = taught(factors, values, positive) * ~lesson.hidden[terms]
    if len(seeds := best_of(first * (first >= _SEED_STRENGTH), _SEEDS)):
        seeded = np.bincount(held(lesson.features.by_term[:, terms[seeds]]).indices, minlength=len(positive)) > 0
        trainer, record, values = fit_record(positive := positive | seeded & (lesson.labels == 0))
        factors = (factors + company(lesson, candidates, record, values, positive)) / 2

    strengths = taught(factors, values, positive)
    best = best_of(strengths, _MOST_TERMS)
    return Views(trainer, positive, record, values, terms[best], strengths[best], usable[best])


def _record_share(values: Floats, positive: Bools) -> float:
    gap = values[positive].mean() - values.mean()
    return float(_RECORD_SHARE / gap) if gap > 0 else 0.0


def join_views(lesson: Lesson, views: Views) -> Fitted:
    record, word_terms, strengths = views.record, views.terms[views.usable], views.strengths[views.usable]
    words = np.append(strengths, 0)[strongest(held(lesson.features.by_term[:, word_terms]), strengths)]
    share = _record_share(views.values, views.positive)
    rows, values = held_out_values(lesson, views.trainer)
    calibration = calibrate(lesson, words + share * views.values, words[rows] + share * values)

    terms = np.union1d(word_terms, record.terms)

    def by_term(some: Ints, weights: Floats) -> Floats:
        return np.bincount(np.searchsorted(terms, some), weights, len(terms)).astype(float)

    model = Model(
        names=[term_name(lesson.lexicon, lesson.features, term) for term in terms.tolist()],
        written=int((terms < lesson.lexicon.written).sum()),
        record=by_term(record.terms, record.weights * ~record.negated) * share * calibration.slope,
        negated=by_term(record.terms, record.weights * record.negated) * share * calibration.slope,
        word=by_term(word_terms, strengths) * calibration.slope,
        form_headings=lesson.index.form_headings,
        plain=False,
        intercept=calibration.intercept,
        c=calibration.c,
    )
    return Fitted(model, terms, by_term(word_terms, strengths))
