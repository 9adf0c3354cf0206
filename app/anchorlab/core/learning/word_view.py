"""The word view: terms that are written as an anchor is written, in records that look anchored."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtr

from anchorlab.core.arrays import Bools, Floats, Ints, run_of
from anchorlab.core.learning.forms import find_forms, lend_strength
from anchorlab.core.learning.hiding import find_hidden
from anchorlab.core.learning.lesson import Lesson
from anchorlab.core.learning.mentions import holds_any
from anchorlab.core.learning.model import length_scale
from anchorlab.core.learning.picking import best_of
from anchorlab.core.learning.presence import held
from anchorlab.core.learning.record_view import RecordView
from anchorlab.core.learning.resemblance import Mentions, anchor_wordings, find_mentions, resemblance, unlisted

# docs/method.md says how these were chosen.
_CANDIDATES = 500
_LENDERS = 100  # the first candidates, whose other forms join them
_PRIOR_PATIENTS = 5  # ordinary ones, added to those of each term
_COMPANY_FLOOR = 0.2
_COMPANY_POWER = 4 / 3
_LEADERS = 3
_LEAST_SURE = 0.03  # merit; the leaders of real phenotypes had 0.04 or more


@dataclass(frozen=True, eq=False)
class Candidates:
    """The terms that most resemble an anchor."""

    terms: Ints
    visible: Bools  # has no hidden word
    usable: Bools  # may enter the model; the others are only fit to be suggested
    resemblance: Floats
    holders: sp.csc_array  # [row, candidate]
    forms: sp.coo_array  # [candidate, one of the first candidates] as `find_forms` gives them


def find_candidates(lesson: Lesson) -> Candidates:
    index, lexicon = lesson.index, lesson.lexicon
    mentions = find_mentions(index, anchor_wordings(lesson.definition))
    alike, patients = resemblance(index, lexicon, mentions), lesson.features.affirmed[: lexicon.written]
    visible, promise = ~lesson.hidden[: lexicon.written], alike * patients / (patients + _PRIOR_PATIENTS)
    terms = np.append(best_of(promise * visible, _CANDIDATES), best_of(promise * lesson.kin, _CANDIDATES // 5))
    forms = find_forms(lesson, terms[:_LENDERS])
    terms = np.append(terms, np.setdiff1d(forms.row, terms))
    alike = alike[terms] * unlisted(index, mentions, lexicon.wording[terms])
    holders = held(lesson.features.by_term[:, terms])
    usable = visible[terms] | _apart(lesson, mentions, terms, holders)
    return Candidates(terms, visible[terms], usable, alike, holders, forms.tocsr()[terms].tocoo())


def _apart(lesson: Lesson, mentions: list[Mentions], terms: Ints, holders: sp.csc_array) -> Bools:
    """[term] is mostly written without the anchors: "joint aches" is, while "severe joint" runs into "joint pain".

    A word of a veto, of a hidden companion or of an anchor kept for evaluation stays hidden.
    """
    index, definition = lesson.index, lesson.definition
    mentioned = np.zeros(index.size)
    for each in mentions:
        mentioned[run_of(index.row_start, each.at)] = 1
    others = replace(definition, anchors=tuple(anchor for anchor in definition.anchors if not anchor.teaches))
    barred = holds_any(lesson.lexicon.wording[terms], find_hidden(index, others).tokens & ~lesson.lexicon.stop_words)
    return np.asarray((2 * (mentioned @ holders) < np.diff(holders.indptr)) & ~barred)


def company(lesson: Lesson, candidates: Candidates, view: RecordView, values: Floats, positive: Bools) -> Floats:
    """[candidate] a factor for how anchored its unanchored patients look in the record view, apart from the term."""
    # Confirmed patients stay in, or a review would leave a true term with only its worst patients.
    usual, others = values.mean(), ~(lesson.anchored & lesson.positive)
    if (gap := values[positive].mean() - usual) <= 0:
        return np.zeros(len(candidates.terms))
    wording = lesson.lexicon.wording
    words = (view.terms < len(wording)) & ~view.negated
    by_token = np.zeros(len(lesson.index.stream.vocabulary) + 1)  # the last is for PAD
    by_token[wording[view.terms[words], 0]] = view.weights[words]
    per_row = np.column_stack([others, others * (values - usual), others * length_scale(lesson.lengths)])
    patients, total, scales = (candidates.holders.T @ per_row).T
    own = by_token[wording[candidates.terms]].sum(axis=1)
    total -= own * scales
    likeness = np.clip(total / gap / (patients + _PRIOR_PATIENTS), 0, 1)  # 0 is like everyone, 1 like the positives
    # The floor spares rare terms. One whose many patients look no more anchored than usual is still ruled out.
    above_usual = ndtr(total / values.std() / np.sqrt(np.maximum(patients, 1)))
    return np.asarray((likeness + _COMPANY_FLOOR) ** _COMPANY_POWER * above_usual)


def term_strengths(candidates: Candidates, company: Floats) -> Floats:
    """[candidate] from 0 to 1, where 1 is as good as the leading few."""
    merits = candidates.resemblance * company
    sure = np.sort(merits[candidates.visible])[-_LEADERS:].sum() / _LEADERS
    return lend_strength(candidates.forms, np.minimum(merits / max(sure, _LEAST_SURE), 1), company)
