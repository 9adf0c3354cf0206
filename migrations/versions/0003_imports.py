"""Uploads and imports"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "gold_labels",
        sa.Column("phenotype_id", sa.Integer, sa.ForeignKey("phenotypes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("patient_id", sa.Text, primary_key=True),
        sa.Column("visit_id", sa.Text, primary_key=True),
        sa.Column("is_case", sa.Boolean, nullable=False),
    )
