"""Monitors: their definitions, batches, days of rows, references and windows."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _create_for_monitor(table: str, *columns: sa.Column[Any]) -> None:
    owner = sa.ForeignKey("monitors.id", name=f"{table}_monitor", ondelete="CASCADE")
    op.create_table(table, sa.Column("monitor", sa.String(32), owner, primary_key=True), *columns)


def upgrade() -> None:
    op.create_table(
        "monitors",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("project", sa.String(100), nullable=False, server_default="default"),
        *_required(sa.String(32), "id"),
        sa.Column("name", sa.String(100)),
        *_required(sa.DateTime, "created_at"),
        sa.Column("last_append_at", sa.DateTime),
        *_required(sa.BigInteger, "revision", "changes", "generation"),
        *_required(sa.BigInteger, "pending_batches", "pending_rows", "waiting_rows"),
        *_required(sa.Integer, "settled_from"),
        *_required(sa.BigInteger, "expired_before"),
        *_required(sa.DateTime, "stale_at", "rests_until"),
        *_required(sa.Text, "definition", "inventory"),
        sa.Column("state", sa.Text),
        sa.UniqueConstraint("id", name="monitors_id"),
        sa.UniqueConstraint("project", "name", name="monitors_name"),
        sqlite_autoincrement=True,
    )
    _create_for_monitor(
        "monitor_batches",
        sa.Column("number", sa.BigInteger, primary_key=True),
        *_required(sa.String(16), "kind"),
        *_required(sa.BigInteger, "rows"),
        *_required(sa.DateTime, "received_at"),
        *_required(sa.Integer, "open_from"),
        *_required(sa.LargeBinary, "content"),
    )
    _create_for_monitor(
        "monitor_parts",
        sa.Column("id", sa.String(32), primary_key=True),
        *_required(sa.BigInteger, "generation"),
        *_required(sa.LargeBinary, "hashes", "content"),
    )
    _create_for_monitor(
        "monitor_days",
        sa.Column("day", sa.Integer, primary_key=True),
        *_required(sa.String(32), "part"),
        *_required(sa.LargeBinary, "marks"),
    )
    _create_for_monitor(
        "monitor_references", *_required(sa.Text, "summary"), *_required(sa.LargeBinary, "content")
    )
    _create_for_monitor(
        "monitor_windows",
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("kind", sa.String(32), primary_key=True),
        *_required(sa.String(32), "stamp"),
        *_required(sa.Text, "document"),
    )
