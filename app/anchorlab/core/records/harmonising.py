"""Write new records as a cohort already writes the same things, so that they are recognised."""

from dataclasses import replace

import pandas as pd

from anchorlab.core.records.merge import distinct
from anchorlab.core.records.spool import by_batches
from anchorlab.core.records.tables import Records


def with_known_labels(new: Records, note_types: "pd.Series[str]", events: pd.DataFrame) -> Records:
    """The records with note types in the cohort's own case, and each hierarchy in the source that uses its codes."""
    known = note_types.unique()
    spellings = {label.lower(): label for label in sorted(known)}
    labels = new.notes.note_type
    labels = labels.where(labels.isin(known), labels.str.lower().map(spellings)).fillna(labels).astype("str")
    hierarchy = new.hierarchy
    if (is_link := hierarchy.parent != "").any():
        used = distinct(*(part[["source", "code"]] for part in (events, new.events)))
        for source in set(hierarchy.source[is_link]) - set(used.source):
            in_source = is_link & (hierarchy.source == source)
            if len(users := used.source[used.code.isin(hierarchy.code[in_source])]):
                hierarchy = hierarchy.assign(source=hierarchy.source.mask(in_source, users.mode().iloc[0]))
    return replace(new, notes=new.notes.assign(note_type=labels), hierarchy=hierarchy)


def known_spellings(new_ids: "pd.Series[str]", known_ids: "pd.Series[str]") -> dict[str, str]:
    """For each new id that is a known one but for its leading zeros, the known one.

    A spreadsheet drops the zeros of a whole file. Where either side has both "12" and "012", the zeros tell patients
    apart, and no id is joined.
    """
    new, known = (pd.Series(ids.unique(), dtype="str") for ids in (new_ids, known_ids))
    new, known = (ids[ids.str.fullmatch("[0-9]+")] for ids in (new, known))
    new_numbers, known_numbers = new.str.lstrip("0"), known.str.lstrip("0")
    if not (new_numbers.is_unique and known_numbers.is_unique):
        return {}
    spelled = new_numbers.map(known.set_axis(pd.Index(known_numbers)))
    differs = spelled.notna() & (spelled != new)
    return dict(zip(new[differs], spelled[differs], strict=True))


def respelled(ids: "pd.Series[str]", renamed: dict[str, str]) -> "pd.Series[str]":
    """The ids, each in its new spelling if it has one."""
    spellings = pd.Series(renamed)
    return by_batches(lambda some: some.map(spellings).fillna(some).astype("str"), ids)


def with_patient_ids(records: Records, renamed: dict[str, str]) -> Records:
    """The records with these patients under other ids."""

    def rename(rows: pd.DataFrame) -> pd.DataFrame:
        ids = respelled(rows.patient_id, renamed)
        if "visit_id" in rows:  # a table with only a stay id gives it as both
            rows = rows.assign(visit_id=rows.visit_id.mask(rows.visit_id == rows.patient_id, ids))
        return rows.assign(patient_id=ids)

    parts = {name: rename(getattr(records, name)) for name in ("patients", "notes", "events", "retractions")}
    return replace(records, **parts)
