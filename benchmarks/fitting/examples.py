"""Turn labelled cohorts into examples: what the product would see of each task, beside the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from anchorlab.core.anchors.definition import Definition
from anchorlab.core.arrays import Bools, Floats, Ints
from anchorlab.core.features.presence import held
from anchorlab.core.models.anchor_trust import observe_anchors, trust_clues, usual_note_types
from anchorlab.core.models.training_set import TooLittleError
from anchorlab.core.models.two_view.evidence import gather_evidence
from benchmarks.support.cohorts import WARD, cohort_names
from benchmarks.support.tasks import Task, tasks_of

# Real cohorts differ in size and in the length of their records, so each one is also cut down and joined up.
_LARGE = 50_000  # judged patients
_OF_LARGE = ((20_000, 1), (3_000, 1), (36_000, 12))  # patients, and how many make one record
_OF_SMALL = 0.25  # the share that is sampled
_SAMPLE_WEIGHT = 0.5
_SYNTHETIC_WEIGHT = 0.5  # at the weight of a real cohort, the ward made the real ones rank worse
# A user may start from an abbreviation or a synonym just as well as from the usual name.
_OTHER_STARTS, _OTHER_START_WEIGHT = 24, 0.4  # per cohort, at least; and the weight of each
_PRECISE, _LEAST_SHARE_OF_CASES, _LEAST_CASES = 0.6, 0.06, 8
# The blend is fitted on a weighted sample of the patients.
_PER_TERM, _CASES, _OTHERS, _ANCHORED = 20, 700, 2_000, 500


@dataclass(frozen=True, eq=False)
class Patients:
    """A weighted sample of a task's judged patients. Shapes: [patient, ...]."""

    is_case: Bools
    weight: Floats  # how many patients each stands for
    anchored: Bools
    positive: Bools  # anchored, or has a confirmed term
    holders: sp.coo_array  # [patient, candidate]
    record: Floats  # standard deviations above the usual score in the record view, times its reliability
    clues: Floats  # [patient, clue] for the trust in an anchor


@dataclass(frozen=True, eq=False)
class Example:
    """One task, from one start and with some answers."""

    records: str
    condition: str
    weight: float
    is_first_fit: bool  # from the task's own anchors, with no answers
    with_knowledge: bool
    signals: pd.DataFrame  # [candidate, signal]
    holders: Ints  # [candidate] its judged patients who are not positives
    cases: Ints  # [candidate] the cases among those
    positives: int  # judged
    precision: float  # of the positives, drawn a little towards the usual
    share_positive: float  # of the cohort
    separation: float  # of the record view
    patients: Patients


@dataclass(frozen=True, eq=False)
class Start:
    """A task to learn from, and how much it counts."""

    task: Task
    weight: float
    is_own: bool  # the anchors are those that came with the task


def starts_in(data: Path | None) -> list[Start]:
    """Every task of every cohort and of samples of it, and the same tasks from other anchors.

    The synthetic ward is always among them, since no public cohort has long dated records with both notes and codes.
    """
    cohorts = {name: tasks_of(data, name) for name in [*cohort_names(data), WARD]}
    tasks_on = pd.Series([task.records for tasks in cohorts.values() for task in tasks]).value_counts()
    starts = []
    for name, tasks in cohorts.items():
        weight, judged = (tasks_on.max() / tasks_on[tasks[0].records]) ** 0.5, int(tasks[0].judged.sum())
        if name == WARD:
            weight = _SYNTHETIC_WEIGHT
        starts += [Start(task, weight, True) for task in tasks]
        starts += [Start(task, weight * _OTHER_START_WEIGHT, False) for task in _from_other_anchors(tasks)]
        for size, joined in _OF_LARGE if judged > _LARGE else ((int(judged * _OF_SMALL), 1),):
            starts += [Start(task, weight * _SAMPLE_WEIGHT, True) for task in tasks_of(data, name, size, joined)]
    return starts


def examples_of(start: Start, answers: int = 0) -> Iterator[Example]:
    """The start as it is seen with the knowledge and without it, after the answers about terms among so many."""
    task = replace(start.task.after_answers(answers), labels=start.task.labels)
    if answers and not task.definition.term_answers:
        return
    for knowledge in (task.knowledge, None):
        try:
            example = _example(replace(start, task=replace(task, knowledge=knowledge)))
        except TooLittleError:
            return
        yield example
        if not example.with_knowledge:
            return


def _from_other_anchors(tasks: list[Task]) -> Iterator[Task]:
    """The tasks with a term as their anchor that the labels show to be precise, and that is not the usual one."""
    vocabulary, judged, dice = tasks[0].vocabulary, tasks[0].judged, np.random.default_rng(0)
    holders = held(tasks[0].features.by_term).astype(np.float32)
    patients = judged @ holders
    for task in tasks:
        cases, anchored = (task.cases & judged) @ holders, (task.anchored() & judged) @ holders
        enough = max(_LEAST_CASES, _LEAST_SHARE_OF_CASES * np.sum(task.cases & judged))
        terms = np.flatnonzero(
            vocabulary.whole & (cases >= _PRECISE * patients) & (cases >= enough) & (anchored < _PRECISE * patients)
        )
        count = min(len(terms), -(-_OTHER_STARTS // len(tasks)))
        for term in dice.choice(terms, count, replace=False, p=cases[terms] / cases[terms].sum()) if count else ():
            yield replace(task, definition=Definition.typed([vocabulary.names[term]]))


def _example(start: Start) -> Example:
    task = start.task
    evidence = gather_evidence(task.training_set())
    taught, holders, record = evidence.seeds.training_set, evidence.candidates.holders, evidence.record
    others, positive = task.judged & ~taught.positive, task.judged & taught.positive

    by_term = (
        holders.multiply(_PER_TERM / np.maximum(others @ holders, 1)).max(axis=1).toarray() if holders.shape[1] else 0
    )
    chance = np.maximum(by_term, np.where(task.cases, _CASES / task.cases.sum(), _OTHERS / max(others.sum(), 1)))
    chance = np.minimum(np.where(taught.positive, 2 * _ANCHORED / max(positive.sum(), 1), chance), 1)
    rows = np.flatnonzero(task.judged & (np.random.default_rng(0).random(len(chance)) < chance))
    observations = observe_anchors(task.index, task.definition)
    clues = trust_clues(task.index, observations, usual_note_types(task.index, observations), taught.lengths)
    return Example(
        records=task.records,
        condition=task.condition,
        weight=start.weight * (_SAMPLE_WEIGHT if task.definition.term_answers else 1),
        is_first_fit=start.is_own and not task.definition.term_answers,
        with_knowledge=evidence.seeds.condition is not None,
        signals=pd.DataFrame(evidence.signals, dtype=np.float32),
        holders=(others @ holders).astype(int),
        cases=((others & task.cases) @ holders).astype(int),
        positives=int(positive.sum()),
        precision=(task.cases[positive].sum() + 4) / (positive.sum() + 5),
        share_positive=float(taught.positive.mean()),
        separation=record.separation,
        patients=Patients(
            is_case=task.cases[rows],
            weight=1 / chance[rows],
            anchored=taught.anchored[rows],
            positive=taught.positive[rows],
            holders=holders.tocsr()[rows].astype(bool).tocoo(),
            record=(record.scores[rows] - record.usual) / record.spread * record.reliability,
            clues=clues[rows],
        ),
    )
