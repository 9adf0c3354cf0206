"""Maps and clusterings"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "maps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("tree", sa.JSON(), nullable=True),
        sa.Column("variances", sa.JSON(), nullable=True),
        sa.Column("projection", sa.JSON(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        _owner("maps", "cohort"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_maps")),
        sa.UniqueConstraint("key", name=op.f("uq_maps_key")),
        sqlite_autoincrement=True,
    )
    op.create_table("map_members", *_patient_of_map("map_members"))
    op.create_table(
        "map_points",
        *_patient_of_map("map_points"),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("twig", sa.Integer(), nullable=False),
        sa.Column("coordinates", sa.JSON(), nullable=False),
        sa.Column("x", sa.Float(), nullable=False),
        sa.Column("y", sa.Float(), nullable=False),
    )
    op.create_table(
        "cluster_names",
        sa.Column("map_id", sa.Integer(), nullable=False),
        sa.Column("cluster", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("splits", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        _owner("cluster_names", "map"),
        sa.PrimaryKeyConstraint("map_id", "cluster", "splits", name=op.f("pk_cluster_names")),
    )
    for table in ("maps", "map_members", "map_points"):
        op.create_index(op.f(f"ix_{table}_cohort_id"), table, ["cohort_id"])


def _owner(table: str, noun: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([f"{noun}_id"], [f"{noun}s.id"], op.f(f"fk_{table}_{noun}_id"), ondelete="CASCADE")


def _patient_of_map(table: str) -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("map_id", sa.Integer(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), nullable=False),
        sa.Column("patient_id", sa.Text(), nullable=False),
        sa.Column("visit_id", sa.Text(), nullable=False),
        _owner(table, "map"),
        _owner(table, "cohort"),
        sa.PrimaryKeyConstraint("map_id", "patient_id", "visit_id", name=op.f(f"pk_{table}")),
    ]
