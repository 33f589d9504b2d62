"""Datasets."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("sequence", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.UniqueConstraint("id", name="datasets_id"),
        sqlite_autoincrement=True,
    )
