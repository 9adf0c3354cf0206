"""Releases, and where imported definitions came from"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "releases",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("phenotype_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["phenotype_id"], ["phenotypes.id"], name=op.f("fk_releases_phenotype_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_releases")),
        sa.UniqueConstraint("phenotype_id", "name", name=op.f("uq_releases_phenotype_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_releases_phenotype_id"), "releases", ["phenotype_id"])
    op.create_table(
        "origins",
        sa.Column("phenotype_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("authors", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["phenotype_id"], ["phenotypes.id"], name=op.f("fk_origins_phenotype_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("phenotype_id", name=op.f("pk_origins")),
    )
