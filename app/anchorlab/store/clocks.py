"""The clocks that a cohort keeps its patients' times on, for those whose times came with a zone."""

import json
from collections.abc import Mapping

from sqlalchemy import JSON, Column, Connection, Table, Text, bindparam, select

from anchorlab.store.database import insert_rows
from anchorlab.store.schema import metadata, owner_column

clocks = Table(
    "clocks",
    metadata,
    owner_column("cohort", primary_key=True),
    Column("patient_id", Text, primary_key=True),
    Column("stretches", JSON, nullable=False),  # the start, end and offset of each, in seconds
)


def get_clocks(db: Connection, cohort_id: int) -> dict[str, list[list[int]]]:
    query = select(*clocks.c["patient_id", "stretches"]).filter_by(cohort_id=cohort_id)
    return dict(db.execute(query).all())


def put_clocks(db: Connection, cohort_id: int, changed: Mapping[str, list[list[int]]]) -> None:
    held = changed.keys() & set(db.scalars(select(clocks.c.patient_id).filter_by(cohort_id=cohort_id)))
    if held:
        outdated = clocks.delete().filter_by(cohort_id=cohort_id, patient_id=bindparam("own"))
        db.execute(outdated, [{"own": own} for own in held])
    rows = ((cohort_id, own, json.dumps(stretches)) for own, stretches in changed.items())
    insert_rows(db, clocks.name, clocks.c.keys(), rows)
