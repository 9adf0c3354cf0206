"""Imports, mappings, sub-cohorts, erasures and evaluation labels"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _belongs_to(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "gold_labels",
        sa.Column("phenotype_id", sa.Integer, _belongs_to("phenotypes"), primary_key=True),
        sa.Column("patient_id", sa.Text, primary_key=True),
        sa.Column("visit_id", sa.Text, primary_key=True),
        sa.Column("is_case", sa.Boolean, nullable=False),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("cohort_id", sa.Integer, _belongs_to("cohorts"), index=True),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("done", sa.Boolean, nullable=False),
        sa.Column("touched_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mappings",
        sa.Column("cohort_id", sa.Integer, _belongs_to("cohorts"), primary_key=True),
        sa.Column("tables", sa.JSON, nullable=False),
    )
    op.create_table(
        "subcohort_requests",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("cohort_id", sa.Integer, _belongs_to("cohorts"), nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("selection", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("made_id", sa.Integer, _belongs_to("cohorts")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lineage",
        sa.Column("cohort_id", sa.Integer, _belongs_to("cohorts"), primary_key=True),
        sa.Column("ancestor_id", sa.Integer, _belongs_to("cohorts"), primary_key=True),
    )
    op.create_table(
        "erasures",
        sa.Column("cohort_id", sa.Integer, _belongs_to("cohorts"), primary_key=True),
        sa.Column("patient_id", sa.Text, primary_key=True),
        sa.Column("visit_id", sa.Text, nullable=False),
    )
