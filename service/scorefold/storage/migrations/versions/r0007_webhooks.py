"""Webhooks, the events on their way to them, and the alerts that they were told of."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    sequence = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    owner = sa.ForeignKey("monitors.id", name="monitor_announcements_monitor", ondelete="CASCADE")
    op.create_table(
        "monitor_announcements",
        sa.Column("monitor", sa.String(32), owner, primary_key=True),
        sa.Column("document", sa.Text, nullable=False),
    )
    op.create_table(
        "webhooks",
        sa.Column("sequence", sequence, primary_key=True),
        sa.Column("project", sa.String(100), nullable=False, server_default="default"),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("events", sa.JSON, nullable=False),
        sa.Column("format", sa.String(16), nullable=False),
        sa.Column("secret", sa.String(100)),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("disabled_at", sa.DateTime),
        sa.Column("holder", sa.String(32)),
        sa.Column("claimable_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("id", name="webhooks_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "deliveries",
        sa.Column("sequence", sequence, primary_key=True),
        sa.Column("webhook", sa.String(32), nullable=False),
        sa.Column("event", sa.String(32), nullable=False),
        sa.Column("type", sa.String(32), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("attempted_at", sa.DateTime),
        sa.Column("status", sa.Integer),
        sa.Column("error", sa.Text),
        sa.Column("data", sa.Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook"], ["webhooks.id"], "deliveries_webhook", ondelete="CASCADE"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("deliveries_due", "deliveries", ["webhook", "due_at"])
