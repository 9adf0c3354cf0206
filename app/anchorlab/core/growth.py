"""Add new records to those that a cohort already has."""

import pandas as pd

from anchorlab.core.records import IDS, Records

_NOTE_KEY = ["patient_id", "note_id", "section"]


def combine(old: Records, new: Records) -> Records:
    """The same rows twice add nothing. A note with the same id, and an attribute that is given, replace the old."""
    identified = new.notes.loc[new.notes.note_id != "", _NOTE_KEY].drop_duplicates()
    replaced = old.notes[_NOTE_KEY].merge(identified, how="left", indicator=True)["_merge"] == "both"
    newest, oldest = (part.patients.set_index(list(IDS)) for part in (new, old))
    patients = newest.mask(newest == "").combine_first(oldest).astype("str").fillna("").reset_index()
    return Records(
        patients,
        _union(old.notes[~replaced.to_numpy()], new.notes),
        _union(old.events, new.events),
        _union(old.hierarchy, new.hierarchy),
    )


def _union(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Each distinct row as often as either side has it: two identical notes in one file are two notes."""
    both = pd.concat([old, new], keys=[0, 1], names=["side", None]).reset_index(level="side").reset_index(drop=True)
    kind = both.groupby(list(old.columns), dropna=False, sort=False).ngroup()
    repeat = kind.groupby([kind, both.side]).cumcount()
    return both[~pd.concat([kind, repeat], axis=1).duplicated()].drop(columns="side").reset_index(drop=True)
