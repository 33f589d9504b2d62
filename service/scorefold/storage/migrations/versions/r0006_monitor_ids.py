"""A monitor's id may have many rows, and each day names its own slices' values."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "monitor_batches", sa.Column("format", sa.Integer, nullable=False, server_default="1")
    )
    # The next compaction fills it in from the rows.
    op.add_column("monitor_days", sa.Column("slices", sa.Text))
