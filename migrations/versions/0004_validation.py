"""Cut-offs and validation"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "cutoffs",
        _owner("cutoffs", "phenotype"),
        *_required(sa.Integer(), "top", "revision", "version"),
        sa.Column("aim", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("phenotype_id", name=op.f("pk_cutoffs")),
    )
    op.create_table(
        "comparisons",
        _owner("comparisons", "phenotype"),
        sa.Column("revision", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("result", sa.JSON()),
        sa.PrimaryKeyConstraint("phenotype_id", "revision", name=op.f("pk_comparisons")),
    )
    op.create_table(
        "samples",
        sa.Column("id", sa.Integer(), nullable=False),
        _owner("samples", "phenotype"),
        *_required(sa.Integer(), "number", "seed", "revision", "version", "last_label", "top"),
        *_required(sa.Text(), "kind", "top_basis"),
        *_required(sa.JSON(), "sizes", "unlabelled_sizes", "group_sizes"),
        sa.Column("chosen_top", sa.Integer()),
        sa.Column("second_review", sa.Boolean(), nullable=False),
        sa.Column("answered_at", sa.DateTime()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_samples")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sample_patients",
        _owner("sample_patients", "sample"),
        sa.Column("place", sa.Integer(), autoincrement=False, nullable=False),
        _owner("sample_patients", "phenotype"),
        *_required(sa.Text(), "patient_id", "visit_id"),
        *_required(sa.Integer(), "stratum", "rank"),
        sa.Column("chance", sa.Float(), nullable=False),
        sa.Column("score", sa.Float()),
        *_required(sa.Boolean(), "anchored", "selected", "labelled"),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("sample_id", "place", name=op.f("pk_sample_patients")),
    )
    op.create_table(
        "sample_verdicts",
        sa.Column("id", sa.Integer(), nullable=False),
        _owner("sample_verdicts", "sample"),
        _owner("sample_verdicts", "phenotype"),
        *_required(sa.Text(), "patient_id", "visit_id", "round", "verdict", "comment", "author"),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sample_verdicts")),
        sqlite_autoincrement=True,
    )
    for table in ("samples", "sample_patients", "sample_verdicts"):
        op.create_index(op.f(f"ix_{table}_phenotype_id"), table, ["phenotype_id"])
    op.create_index(op.f("ix_sample_verdicts_sample_id"), "sample_verdicts", ["sample_id"])


def _owner(table: str, noun: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{noun}s.id", name=op.f(f"fk_{table}_{noun}_id"), ondelete="CASCADE")
    return sa.Column(f"{noun}_id", sa.Integer(), key, nullable=False)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]
