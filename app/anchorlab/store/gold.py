"""Labels that were made elsewhere and serve for evaluation only. No fit reads them."""

from collections.abc import Mapping

from sqlalchemy import Boolean, Column, Connection, Table, Text, select

from anchorlab.store.labels import Ids
from anchorlab.store.schema import metadata, owner_column

gold = Table(
    "gold_labels",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("patient_id", Text, primary_key=True),
    Column("visit_id", Text, primary_key=True),
    Column("is_case", Boolean, nullable=False),
)


def gold_labels(db: Connection, phenotype_id: int) -> dict[Ids, bool]:
    found = db.execute(select(*gold.c["patient_id", "visit_id", "is_case"]).filter_by(phenotype_id=phenotype_id))
    return {(patient, visit): is_case for patient, visit, is_case in found}


def replace_gold_labels(db: Connection, phenotype_id: int, labels: Mapping[Ids, bool]) -> None:
    db.execute(gold.delete().filter_by(phenotype_id=phenotype_id))
    if rows := [{"patient_id": p, "visit_id": v, "is_case": is_case} for (p, v), is_case in labels.items()]:
        db.execute(gold.insert().values(phenotype_id=phenotype_id), rows)
