"""Tell a corrected file from a file of further records, when its rows have no ids to say which it is.

A file's name proves little: a corrected file is often renamed, and a nightly feed is not. So the rows decide. A file
corrects an earlier one if it repeats most of its rows. A row that it lacks is then *replaced* if the file has one that
differs in a single respect, and *removed* if nothing suggests a feed or an extract. In doubt, a row stays.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from anchorlab.core.arrays import Bools, Ints
from anchorlab.core.records.log import Kind, all_rows
from anchorlab.core.records.merge import among, pair_up, with_digests
from anchorlab.core.records.spool import rows_at

_ALIKE = 0.5  # the share of runs of three letters that an edited text has in common with its original
_DISTINCTIVE_CHARACTERS = 20  # a shorter text, such as "Slept well.", is written again on other days
_SHARE_DELETED, _SHARE_DELETED_ALONE = 0.25, 0.02  # of its rows, at most, that a file loses with and without edits
_FEW = 3  # rows
ID_COLUMNS: dict[Kind, str] = {"notes": "note_id", "events": "event_id"}
# One export has these and another lacks them, for the same record.
DETAILS: dict[Kind, list[str]] = {"notes": ["note_id"], "events": ["description", "unit", "flag", "event_id"]}
LABELS: dict[Kind, str] = {"notes": "note_type", "events": "source"}  # by which an extract may leave rows out


class MatchConfidence(IntEnum):
    """How surely a new row is an old one, edited."""

    NO = 0
    POSSIBLE = 1  # unless other rows come and go as well
    LIKELY = 2  # if the file is a correction
    SURE = 3  # so that it is evidence that the file is one


@dataclass(frozen=True)
class Correction:
    """What becomes of the rows that the later file lacks. All are positions in the earlier file."""

    replaced: Ints
    removed: Ints
    doubtful: Ints  # they stay, though nothing suggests a feed: the user may want to know


class _Files(NamedTuple):
    earlier: pd.DataFrame
    later: pd.DataFrame

    def is_unique(self, rows: pd.DataFrame, columns: list[str]) -> Bools:
        """Whether no other row of either file has these values."""
        files = (with_digests(file[columns]) for file in self)
        return ~among(with_digests(rows[columns]), pd.concat([file[file.duplicated()] for file in files]))


_Judge: TypeAlias = Callable[[pd.DataFrame, pd.DataFrame, _Files], Ints]  # the certainty of each old and new pair


def _other_time(old: pd.DataFrame, new: pd.DataFrame, files: _Files) -> Ints:
    """A window that moves on drops a row and gains a later one that may read the same. That is no correction."""
    was, now = old.time.dt, new.time.dt
    same_clock = old.time - was.normalize() == new.time - now.normalize()
    swapped = same_clock & (was.year == now.year) & (was.day == now.month) & (was.month == now.day)
    other_year = same_clock & (was.month == now.month) & (was.day == now.day)
    in_period = new.time.between(files.earlier.time.min(), files.earlier.time.max())
    summer_time = (old.time - new.time).abs() == pd.Timedelta(hours=1)
    # At either end of the period that could be an hourly feed, but a feed has ids in both files or in neither.
    ids = [name for name in ID_COLUMNS.values() if name in old]
    summer_time &= in_period | ((old[ids] == "") & (new[ids] != "")).any(axis=1)
    possible = other_year | in_period
    if "text" in old:
        possible |= (old.text.str.len() >= _DISTINCTIVE_CHARACTERS) & files.is_unique(old, ["text"])
    was_unreadable = old.time.isna() & new.time.notna()
    certainties = [MatchConfidence.SURE, MatchConfidence.LIKELY, MatchConfidence.POSSIBLE]
    return np.select([was_unreadable, swapped | summer_time, possible], certainties)


def _other_text(old: pd.DataFrame, new: pd.DataFrame, _: _Files) -> Ints:
    alike = np.array([_likeness(*texts) >= _ALIKE for texts in zip(old.text, new.text, strict=True)], bool)
    return np.where(alike & old.time.notna(), MatchConfidence.LIKELY, MatchConfidence.POSSIBLE)


def _other_value(old: pd.DataFrame, new: pd.DataFrame, _: _Files) -> Ints:
    """One test has one result at one moment, but may have several in a day."""
    return np.where(old.time.notna() & ~old.whole_day & ~new.whole_day, MatchConfidence.SURE, MatchConfidence.POSSIBLE)


def _other_label(old: pd.DataFrame, _new: pd.DataFrame, _: _Files) -> Ints:
    return np.full(len(old), MatchConfidence.POSSIBLE)


def _other_patient(old: pd.DataFrame, new: pd.DataFrame, files: _Files) -> Ints:
    """What many patients have, such as "Slept well." on one day, does not show a new patient to be an old one."""
    content = [name for name in old.columns if name not in ("patient_id", "visit_id", "whole_day")]
    joins_known = new.patient_id.isin(files.earlier.patient_id) & ~old.patient_id.isin(files.later.patient_id)
    return np.where(files.is_unique(old, content) | joins_known, MatchConfidence.POSSIBLE, MatchConfidence.NO)


# The columns in which an edited row differs from its original, and how to judge such a pair.
_EDITS: dict[Kind, list[tuple[set[str], _Judge]]] = {
    "notes": [
        ({"text"}, _other_text),
        ({"time"}, _other_time),
        ({"note_type", "section", "visit_id"}, _other_label),
        ({"patient_id", "visit_id"}, _other_patient),
    ],
    "events": [
        ({"value"}, _other_value),
        ({"time"}, _other_time),
        ({"code"}, _other_label),
        ({"visit_id"}, _other_label),
        ({"patient_id", "visit_id"}, _other_patient),
    ],
    "patients": [({"patient_id", "visit_id"}, _other_patient)],
}


def find_correction(
    kind: Kind,
    earlier: pd.DataFrame,
    later: pd.DataFrame,
    repeated: Bools,
    missing: Bools,
    fresh: Bools,
    same_name: bool,
) -> Correction | None:
    """What the later file does to the earlier one, or None if it is no correction of it.

    Of the earlier file's rows, `repeated` are in the later one, and `missing` are in the cohort but not in the new
    import. `fresh` are the later file's rows that the earlier one does not have.
    """
    if kind == "patients":
        earlier, later = (file.assign(time=np.datetime64("NaT", "s")) for file in (earlier, later))
    old, new, certainty = _edited_rows(kind, _Files(earlier, later), missing, fresh)
    in_scope = earlier[LABELS[kind]].isin(later[LABELS[kind]]).to_numpy() if kind in LABELS else repeated | missing
    if repeated.sum() + (certainty == MatchConfidence.SURE).sum() <= in_scope.sum() / 2:
        return None

    gone = np.setdiff1d(np.flatnonzero(missing & in_scope), old)
    added = np.setdiff1d(np.flatnonzero(fresh), new)
    times_added = later.time.take(added)
    moves_on = bool((times_added.isna() | (times_added > earlier.time.max())).any())
    believed = certainty >= _certainty_needed(len(old), len(gone), len(added), moves_on)
    if len(gone) or len(added):  # without dates, a list of what holds today looks just like a corrected one
        believed &= (certainty >= MatchConfidence.LIKELY) | earlier.time.take(old).notna().to_numpy()

    removed, has_edits = all_rows([]), bool(believed.any())
    is_saved_over = same_name and bool(earlier.time.take(gone).notna().all())
    most_deleted = _most_deleted(int(in_scope.sum()), has_edits, is_saved_over)
    if kind in LABELS and not len(added) and len(gone) <= most_deleted:
        removed = gone[_were_deleted(rows_at(earlier, gone), later, has_edits and len(gone) <= _FEW)]
    doubtful = all_rows([] if moves_on else [np.setdiff1d(gone, removed), old[~believed]])
    return Correction(old[believed], removed, doubtful)


def _most_deleted(rows: int, has_edits: bool, is_saved_over: bool) -> float:
    """How many of a file's rows may have been deleted on purpose. More than that were filtered out by an extract."""
    if is_saved_over:
        most = rows if has_edits else max(_FEW, _SHARE_DELETED_ALONE * rows)
    else:
        most = _FEW if has_edits else 0
    return min(most, _SHARE_DELETED * rows)


def _certainty_needed(paired: int, gone: int, added: int, moves_on: bool) -> MatchConfidence:
    """Where many rows come and go, some are bound to resemble each other by chance."""
    if not (gone and added) or (gone <= _FEW and gone < paired and not moves_on):
        return MatchConfidence.POSSIBLE
    return MatchConfidence.LIKELY if gone <= paired else MatchConfidence.SURE


def _edited_rows(kind: Kind, files: _Files, missing: Bools, fresh: Bools) -> tuple[Ints, Ints, Ints]:
    """The missing rows that have a fresh counterpart, those counterparts, and the certainty of each pair."""
    old_left: Ints = np.flatnonzero(missing)
    new_left: Ints = np.flatnonzero(fresh)
    ignored = {"whole_day", *DETAILS.get(kind, [])}
    olds, news, certainties = [], [], []
    for differing, judge in _EDITS[kind]:
        same = [name for name in files.earlier.columns if name not in differing | ignored]
        if "time" in differing:  # so that a series of like rows is paired in its order
            old_left, new_left = _by_time(files.earlier, old_left), _by_time(files.later, new_left)
        in_old, in_new = pair_up(rows_at(files.earlier, old_left), rows_at(files.later, new_left), same)
        if not len(in_old):
            continue
        old, new = old_left[in_old], new_left[in_new]
        was, now = (rows_at(file, rows).reset_index(drop=True) for file, rows in zip(files, (old, new), strict=True))
        certainty = judge(was, now, files)
        paired = certainty > MatchConfidence.NO
        if id_column := ID_COLUMNS.get(kind):  # two ids are two records
            paired &= ((was[id_column] == now[id_column]) | (was[id_column] == "") | (now[id_column] == "")).to_numpy()
        olds.append(old[paired])
        news.append(new[paired])
        certainties.append(certainty[paired])
        old_left, new_left = np.setdiff1d(old_left, old[paired]), np.setdiff1d(new_left, new[paired])
    return all_rows(olds), all_rows(news), all_rows(certainties)


def _by_time(rows: pd.DataFrame, positions: Ints) -> Ints:
    return positions[np.argsort(rows.time.to_numpy()[positions], kind="stable")]


def _were_deleted(gone: pd.DataFrame, later: pd.DataFrame, may_drop_patients: bool) -> Bools:
    """Which of the rows cannot be explained by an extract, which leaves out whole periods or whole patients."""
    outside = (gone.time < later.time.min()) | (gone.time > later.time.max())
    return np.asarray(~outside & (gone.patient_id.isin(later.patient_id) | may_drop_patients))


def _likeness(first: str, second: str) -> float:
    """Dice's coefficient of the two texts' runs of three letters."""
    one, other = ({text[start : start + 3] for start in range(max(len(text) - 2, 1))} for text in (first, second))
    return 2 * len(one & other) / (len(one) + len(other))
