"""Each phenotype's chosen cut-off. One without a row has the suggested cut-off, which follows its fit."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, Integer, Table, Text, select

from anchorlab.store.schema import metadata, owner_column

cutoffs = Table(
    "cutoffs",
    metadata,
    owner_column("phenotype", primary_key=True),
    Column("top", Integer, nullable=False),
    Column("aim", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("version", Integer, nullable=False),
)


@dataclass(frozen=True)
class Cutoff:
    top: int  # how many of the top-ranked are selected
    aim: str  # such as "a sensitivity of 90%"; "" if it was moved by hand
    revision: int  # with the cohort's version, what it was chosen on
    version: int


def get_cutoff(db: Connection, phenotype_id: int) -> Cutoff | None:
    query = select(*cutoffs.c["top", "aim", "revision", "version"]).filter_by(phenotype_id=phenotype_id)
    row = db.execute(query).first()
    return Cutoff(*row) if row else None


def put_cutoff(db: Connection, phenotype_id: int, cutoff: Cutoff | None) -> None:
    db.execute(cutoffs.delete().filter_by(phenotype_id=phenotype_id))
    if cutoff:
        db.execute(cutoffs.insert().values(phenotype_id=phenotype_id, **vars(cutoff)))
