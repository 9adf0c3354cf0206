"""Patients who are to be erased, and their removal from every table."""

from collections.abc import Collection

from sqlalchemy import Column, ColumnElement, Connection, Table, Text, false, func, or_, select

from anchorlab.store import records
from anchorlab.store.audit import audit_log
from anchorlab.store.engine.database import all_tables, metadata, owner_column
from anchorlab.store.jobs import jobs

# A request stays until the erasure is whole, so one that is interrupted can be finished.
erasures = Table(
    "erasures",
    metadata,
    owner_column("cohort", primary_key=True),
    Column("patient_id", Text, primary_key=True),
    Column("visit_id", Text, nullable=False, default=""),  # always "": a person is erased with all their stays
)


def pending_erasures(db: Connection, cohort_id: int) -> set[str]:
    """The patients whose erasure from the cohort is not finished."""
    return set(db.scalars(select(erasures.c.patient_id).filter_by(cohort_id=cohort_id)))


def next_cohort_to_erase_from(db: Connection) -> int | None:
    """The id of the oldest cohort that has an unfinished erasure."""
    oldest: int | None = db.scalar(select(func.min(erasures.c.cohort_id)))
    return oldest


def add_erasures(db: Connection, cohort_id: int, patient_ids: set[str]) -> None:
    """Ask for these patients' erasure."""
    for patient_id in patient_ids - pending_erasures(db, cohort_id):
        db.execute(erasures.insert().values(cohort_id=cohort_id, patient_id=patient_id))


def delete_erasures(db: Connection, cohort_id: int, patient_ids: Collection[str]) -> None:
    """Forget the request, which is the last place that holds their ids."""
    db.execute(erasures.delete().filter_by(cohort_id=cohort_id).where(erasures.c.patient_id.in_(patient_ids)))


def patients_named(db: Connection, cohort_ids: Collection[int], among: Collection[str] | None = None) -> set[str]:
    """The patients, or those `among` some, whom any table names in these cohorts."""
    named: set[str] = set()
    for table in _tables_of_patients():
        query = select(table.c.patient_id).where(_belongs_to(table, cohort_ids)).distinct()
        named.update(db.scalars(query if among is None else query.where(table.c.patient_id.in_(among))))
    return named - {""}


def erase_rows(db: Connection, cohort_id: int, patient_ids: Collection[str]) -> None:
    """Take the patients out of every table but those of the records, which the log of imports looks after."""
    for table in _tables_of_patients():
        in_cohort, theirs = _belongs_to(table, [cohort_id]), table.c.patient_id.in_(patient_ids)
        if table is audit_log:
            db.execute(table.update().where(in_cohort, theirs).values(patient_id=""))
            for patient_id in patient_ids:  # as in "searched for 10482"
                words = " " + table.c.detail + " "
                names_them = words.contains(f" {patient_id} ", autoescape=True)
                blanked = func.trim(func.replace(words, f" {patient_id} ", " (erased) "))
                db.execute(table.update().where(in_cohort, names_them).values(detail=blanked))
        elif table is not erasures and table not in records.TABLES.values():
            db.execute(table.delete().where(in_cohort, theirs))
    db.execute(jobs.update().filter_by(cohort_id=cohort_id, state="done").values(step="", error=""))


def _tables_of_patients() -> list[Table]:
    """Each comes before those that it refers to."""
    return [table for table in reversed(all_tables().sorted_tables) if "patient_id" in table.c]


def _belongs_to(table: Table, cohort_ids: Collection[int]) -> ColumnElement[bool]:
    """Whether a row is of one of these cohorts, by its own `cohort_id` or by that of whatever it refers to."""
    if "cohort_id" in table.c:
        return table.c.cohort_id.in_(cohort_ids)
    owners = (key for key in table.foreign_keys if key.column.table is not table)
    return or_(
        false(),
        *(key.parent.in_(select(key.column).where(_belongs_to(key.column.table, cohort_ids))) for key in owners),
    )


def hand_over_audit(db: Connection, cohort_id: int, heir_id: int) -> None:
    """Let another cohort's erasures reach this one's audit entries, which keep the name that they have."""
    db.execute(audit_log.update().filter_by(cohort_id=cohort_id).values(cohort_id=heir_id))
