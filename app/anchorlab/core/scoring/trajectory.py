"""Scores as they would have been earlier: one patient's, note by note, and a cohort's cases, hour by hour."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from anchorlab.core.anchors.scope import known_at, time_zero
from anchorlab.core.arrays import Times
from anchorlab.core.features.as_of import index_until, without_sources
from anchorlab.core.index.index import Index
from anchorlab.core.scoring.reasons import Reason, reasons_for
from anchorlab.core.scoring.scorer import Scorer

MOST_STEPS = 60  # each is a scoring of its own; a longer record is taken several notes at a time
_HOURS = (0, 3, 6, 12, 24, 48, 72, 96, 168, 336, 720, 2160, 8760)
_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True)
class TrajectoryPoint:
    """A patient's score at one moment."""

    time: datetime | None  # None for the whole record, with what is undated or follows the last note
    note_type: str
    score: float  # 0 if nothing was learned and the patient is not anchored
    new: list[Reason]  # what the step before did not have


@dataclass(frozen=True)
class Earliness:
    """The share of the cases that had been found by each of the hours after their first record, and in the end."""

    hours: list[int]
    by_score: list[float]
    by_anchors: list[float]  # those that a live score may see
    by_all_anchors: list[float]  # the training-only ones too


def trajectory_of(scorer: Scorer, index: Index) -> list[TrajectoryPoint]:
    """The score after each note, and then that of the whole record, for an index of one row."""
    notes = index.notes
    known_times = known_at(notes.time, notes.whole_day)
    in_turn = np.argsort(known_times, kind="stable")[: np.count_nonzero(~np.isnat(known_times))]
    last_at_time = in_turn[np.diff(known_times[in_turn], append=np.datetime64("NaT", "s")) != np.timedelta64(0)]
    chosen = last_at_time[np.linspace(0, len(last_at_time) - 1, min(len(last_at_time), MOST_STEPS)).round().astype(int)]
    steps: list[TrajectoryPoint] = []
    known: set[tuple[str, str]] = set()
    for note in [*chosen.tolist(), None]:
        scores = scorer.score(index if note is None else _until(scorer, index, known_times[[note]]))
        (reasons,) = reasons_for(scorer, scores)
        time, note_type = (None, "") if note is None else (notes.time[note].item(), notes.types[notes.type[note]])
        new = [reason for reason in reasons if (reason.kind, reason.text) not in known]
        steps.append(TrajectoryPoint(time, note_type, float(np.nan_to_num(scores.score[0])), new))
        known = {(reason.kind, reason.text) for reason in reasons}
    return steps


def earliness_of(scorer: Scorer, index: Index) -> Earliness:
    """How soon the cases in an index would have been selected. One who has been found stays found."""
    zero = time_zero(without_sources(index, scorer.definition.learn_from.training_only), "")
    events = slice(index.events.event_count)
    spans = [index.notes.time - zero[index.notes.row], index.events.time[events] - zero[index.events.row[events]]]
    longest = np.nanmax(np.concatenate(spans) / _HOUR, initial=-1)
    hours = [hour for hour in _HOURS if hour <= longest]
    found, shares = np.zeros((3, index.size), bool), []
    for hour in [*hours, None]:
        then = index if hour is None else _until(scorer, index, zero + hour * _HOUR)
        scores = scorer.score(then)
        found |= np.stack(
            [scorer.selected(scores, live=True), scores.anchoring.anchored, scores.whole_anchoring.anchored]
        )
        shares.append(found.mean(axis=1))
    by_score, by_anchors, by_all_anchors = np.transpose(shares).tolist()
    return Earliness(hours, by_score, by_anchors, by_all_anchors)


def _until(scorer: Scorer, index: Index, moments: Times) -> Index:
    return index_until(index, moments, scorer.definition.learn_from.known_early, scorer.time_zeros)
