"""From anchors and labels to a ranked list."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from anchorlab.core.anchoring import Anchoring
from anchorlab.core.arrays import Floats, Ints
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.as_published import fit_as_published
from anchorlab.core.learning.blending import fit_views, join_views
from anchorlab.core.learning.features import Features
from anchorlab.core.learning.lesson import Lesson, plan_lesson
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.model import Model, apply_model, capped
from anchorlab.core.learning.wording import MIN_PATIENTS

MIN_POSITIVES = 3  # people
_MIN_OTHERS = 2  # people; holding one out must leave one


@dataclass(frozen=True, eq=False)
class Trace:
    """What ties a model to its cohort, for evidence, suggestions and reviewing by term."""

    terms: Ints  # [model term] its column in the features, ascending
    term_strengths: Floats  # [model term] how sure a sign it is in the word view, from 0 to 1, or more once confirmed
    taken: Ints  # [row] the model term that it takes in the word view, or -1
    lengths: Floats  # [row] as the model sees them
    similar: Ints  # columns that may be other wordings of an anchor, strongest first
    similar_strengths: Floats
    anchors: list[str]  # sorted
    near_misses: sp.csr_array  # [row, anchor] what too few observations of it added to the strength


@dataclass(frozen=True, eq=False)
class Ranking:
    order: Ints  # every row once, best first: the positives, the unlabelled, and those labelled no
    score: Floats  # [row] 0 to 1, before the patient's own label; NaN if unanchored and nothing was learned
    strength: Floats  # [row] the uncapped P/C; NaN if nothing was learned
    reason: str | None  # why nothing was learned, and the remedy
    model: Model | None
    trace: Trace | None


def rank(
    index: Index, lexicon: Lexicon, features: Features, definition: Definition, anchoring: Anchoring, labels: Ints
) -> Ranking:
    """`labels` is 1 for yes, -1 for no and 0 for none."""
    lesson = plan_lesson(index, lexicon, features, definition, anchoring, labels)
    status = np.where(lesson.positive, 0, 1 + (labels < 0)).astype(np.int8)

    def unlearned(reason: str) -> Ranking:
        unknown, order = np.full(index.size, np.nan), np.lexsort((-anchoring.nearness, status))
        return Ranking(order, capped(unknown, anchoring.anchored), unknown, reason, None, None)

    if reason := _obstacle(lesson):
        return unlearned(reason)
    views = fit_views(lesson)
    fitted = join_views(lesson, views) if definition.method == "default" else fit_as_published(lesson)
    if not len(fitted.terms):
        return unlearned(
            f"Apart from the anchors, nothing that {MIN_PATIENTS} or more records share sets the anchored ones apart. "
            "Add another anchor, or let the model learn from more of the record."
        )
    strength, taken = apply_model(fitted.model, features.by_term[:, fitted.terms], lesson.lengths, anchoring.nearness)
    trace = Trace(
        fitted.terms,
        fitted.term_strengths,
        taken.astype(np.int32),
        lesson.lengths.astype(np.float32),
        views.terms,
        views.strengths,
        *_near_misses(definition, anchoring),
    )
    order = np.lexsort((-strength, status))
    return Ranking(order, capped(strength, anchoring.anchored), strength, None, fitted.model, trace)


def _obstacle(lesson: Lesson) -> str | None:
    person, unit = lesson.index.person, lesson.index.unit
    positives, others = (np.count_nonzero(np.bincount(person[rows])) for rows in (lesson.positive, lesson.background))
    if not positives and not any(anchor.teaches for anchor in lesson.definition.anchors):
        return f"There is no anchor to learn from yet. Add a word or a code that means a {unit} has the condition."
    if not positives and lesson.anchored.any():
        return f"Every anchored {unit} is labelled no, so there is nothing to learn from. Try another anchor."
    if not positives:
        return f"No {unit} is anchored, so there is nothing to learn from. Try another wording, or loosen an anchor."
    if lesson.positive.all():
        return f"Every {unit} is anchored, which leaves none to compare them with. Use a more specific anchor."
    if positives < MIN_POSITIVES:
        return (
            f"Only {positives} {'patient is' if positives == 1 else 'patients are'} anchored or labelled yes, and "
            f"learning needs at least {MIN_POSITIVES}. Add another anchor, or label more patients yes."
        )
    if others < _MIN_OTHERS:
        return "Nearly every patient is anchored, which leaves too few to compare with. Use a more specific anchor."
    return None


def _near_misses(definition: Definition, anchoring: Anchoring) -> tuple[list[str], sp.csr_array]:
    """Each near miss's nearness, shared among the anchors that it has by their observations."""
    texts = [anchor.text for anchor in definition.anchors]
    anchor = np.repeat(np.arange(len(texts)), np.diff(anchoring.start))
    teaches = np.array([each.teaches for each in definition.anchors], bool)
    near = teaches[anchor] & (anchoring.nearness[anchoring.rows] > 0)
    rows, counts = anchoring.rows[near], anchoring.counts[near]
    shares = anchoring.nearness[rows] * counts / np.bincount(rows, counts)[rows]
    columns = np.argsort(np.argsort(texts))[anchor[near]]
    return sorted(texts), sp.csr_array((shares, (rows, columns)), shape=(len(anchoring.anchored), len(texts)))
