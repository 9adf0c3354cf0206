"""The questions that are open for one user, and how much is left to gain by answering them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.anchors.anchoring import find_hits
from anchorlab.core.anchors.definition import Anchor
from anchorlab.core.index.codes import named_codes
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Code, Range, Words, parse
from anchorlab.core.prose import counted
from anchorlab.core.ranking.doubtful_anchors import DoubtfulAnchor, doubtful_anchors
from anchorlab.core.ranking.questions import Question
from anchorlab.core.sharing.local_synonyms import title_of
from anchorlab.services.base.workspace import Workspace
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.phenotypes.cutoffs import chosen_cutoff, selected_by, selected_rows
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.labels import labels_of
from anchorlab.services.phenotypes.phenotypes import get_phenotype
from anchorlab.services.validation.blind_review import kept_blind
from anchorlab.services.workbench.state import WorkbenchState
from anchorlab.store.cohorts import Cohort
from anchorlab.store.labels import Ids

Kind: TypeAlias = Literal["term", "patient"]


@dataclass(frozen=True)
class WordedQuestion:
    """A question about a term or a patient."""

    kind: Kind
    subject: str  # the term as it is typed, or the patient's id
    visit_id: str  # only for a patient, where stays are ranked
    question: str
    patients: int | None  # the unanchored patients who have the term


@dataclass(frozen=True)
class TeachingProgress:
    """Where a list stands. `missing` is a rough guess at the cases outside it; None unless the scores are chances."""

    selected: int
    anchored: int  # of those
    missing: int | None
    settled: bool  # more answers are unlikely to change the list
    answered: int  # the terms with an answer, and the patients with a label
    fixed_length: bool  # a cut-off was chosen, so answers change who is on the list but not how many


def up_to_date(workspace: Workspace, cohort: Cohort, phenotype_id: int) -> WorkbenchState:
    """The phenotype with a fit that includes every answer so far. This waits for the fit."""
    fit_row, fit = current_fit(workspace, cohort, phenotype_id)
    phenotype, index = get_phenotype(workspace, phenotype_id), open_index(workspace, cohort).index
    return WorkbenchState(workspace, cohort, phenotype, index, fit_row, fit)


def anchors_to_narrow(state: WorkbenchState) -> list[DoubtfulAnchor]:
    """The anchors that are often wrong, apart from any that has been changed since the fit."""
    if (fit := state.fit) is None:
        return []
    doubtful = doubtful_anchors(fit.definition, fit.anchoring, fit.labels)
    return [each for each in doubtful if each.anchor in state.phenotype.definition.anchors]


def held_back(state: WorkbenchState, user: str) -> set[Ids]:
    """The patients whom this user could yet be asked to review blind, and so must not meet here."""
    return kept_blind(state.workspace, state.cohort.id, user, edits=False)


def open_questions(state: WorkbenchState, blind: set[Ids]) -> Iterator[Question]:
    """The fit's questions, most useful first, without those that have been answered since or are about the blind."""
    definition = state.phenotype.definition
    settled = {given.patterns for given in definition.term_answers} | {anchor.patterns for anchor in definition.anchors}
    # Only one stay of a person is ever asked about, so that their id says which is meant.
    people = {ids[0] for ids, label in labels_of(state.workspace, state.phenotype.id).items() if label.verdict}
    for question in state.fit.ranking.questions if state.fit else ():
        if question.kind == "term":
            if parse(question.term) not in settled:
                yield question
        elif (ids := state.index.ids_of(question.row)) not in blind and ids[0] not in people:
            people.add(ids[0])
            yield question


def best_questions(state: WorkbenchState, user: str, size: int) -> list[WordedQuestion]:
    """The most useful questions for this user; fewer than `size` if no more are worth asking."""
    return [worded(state, question) for question in islice(open_questions(state, held_back(state, user)), size)]


def worded(state: WorkbenchState, question: Question) -> WordedQuestion:
    """The question as it is put to a user."""
    name, unit = state.phenotype.name, state.cohort.unit
    if question.kind == "patient":
        return WordedQuestion("patient", *state.index.ids_of(question.row), f"Is this {unit} a case of {name}?", None)
    match parse(question.term):
        case [Code() | Range() as pattern]:
            title = _title_of(state.index, pattern) or title_of(pattern)
            term = f"“{title}” ({question.term})" if title else f"“{question.term}”"
            sentence = f"Does {term} mean that a {unit} is a case of {name}?"
        case [Words()]:
            words = question.term.strip('"')
            sentence = f"Does “{words}” mean {name}?"
        case _:
            sentence = f"Does “{question.term}” mean {name}?"
    return WordedQuestion("term", question.term, "", sentence, _new_patients(state, question.term))


def questions_table(questions: list[WordedQuestion], cohort: Cohort) -> pd.DataFrame:
    """The sheet on which the questions are answered."""
    # With plain quotes most sheets are ASCII, and so survive any encoding that a spreadsheet saves them in.
    plain = str.maketrans("“”", '""')
    rows = [
        (asked.kind, asked.subject, "", asked.visit_id, asked.question.translate(plain), asked.patients)
        for asked in questions
    ]
    table = pd.DataFrame(rows, columns=["kind", "subject", "answer", "visit_id", "question", "patients"], dtype=object)
    table["patients"] = table.patients.map(lambda count: "" if count is None else str(count))
    return table if cohort.unit == "stay" else table.drop(columns="visit_id")


def teaching_progress(state: WorkbenchState) -> TeachingProgress | None:
    """Where the list of the fit on show stands; None until there is a fit."""
    if (fit := state.fit) is None:
        return None
    chosen, outlook = chosen_cutoff(state.workspace, state.phenotype.id), fit.ranking.outlook
    selected, missing = selected_by(fit, chosen), None
    if outlook:
        # The outlook is that of the suggested list, which a chosen cut-off lengthens or shortens.
        chances = np.nan_to_num(fit.ranking.score)
        gained = chances[selected_rows(fit, chosen)].sum() - chances[selected_rows(fit, None)].sum()
        missing = round(float(f"{max(outlook.missing - gained, 0):.1g}"))  # it can be out threefold, so one figure
    labelled = sum(bool(label.verdict) for label in labels_of(state.workspace, state.phenotype.id).values())
    return TeachingProgress(
        selected=selected.top,
        anchored=selected.anchored,
        missing=missing,
        settled=bool(outlook and outlook.settled),
        answered=labelled + len(state.phenotype.definition.term_answers),
        fixed_length=chosen is not None,
    )


def progress_in_words(progress: TeachingProgress, unit: str) -> str:
    """The size of the list, how much of it the anchors give, and a guess at the cases that it lacks."""
    size, others = f"Your list: {counted(progress.selected, unit)}", progress.selected - progress.anchored
    if progress.anchored:
        size += f", {progress.anchored:,} with an anchor and {others:,} without" if others else ", all with an anchor"
    if progress.missing is None:
        return f"{size}."
    return f"{size}. Perhaps {f'{progress.missing:,} more' if progress.missing else 'few or none are left'} to find."


def why_no_question(state: WorkbenchState) -> str:
    """What to tell a user for whom no question is left."""
    if state.fit is None:
        return "The first list is being made. The questions will start when it is ready."
    return state.fit.ranking.reason or "No question is left whose answer would change the list."


def _title_of(index: Index, pattern: Code | Range) -> str:
    """The description of the very code that a pattern names, if that says more than the code does."""
    events, code = index.events, pattern if isinstance(pattern, Code) else pattern.code
    if code is None:
        return ""
    named = np.flatnonzero(named_codes(events, code)).tolist()
    titles = (events.descriptions[number] for number in named if events.keys[number] == code.code.removesuffix("*"))
    return next((title for title in titles if title.lower() != code.code), "")


def _new_patients(state: WorkbenchState, term: str) -> int:
    """Whom the term would add as an anchor, which is the number beside it on the workbench."""
    if (fit := state.fit) is None:
        return 0
    rows, _ = find_hits(state.index, fit.definition, Anchor(term))
    return int(np.count_nonzero(~fit.anchoring.anchored[rows] & ~fit.anchoring.vetoed[rows]))
