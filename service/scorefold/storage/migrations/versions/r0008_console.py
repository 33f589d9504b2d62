"""The console's sign-ins and share links."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def _of_a_token() -> list[sa.Column[Any]]:
    return [
        sa.Column("project", sa.String(100), nullable=False, server_default="default"),
        sa.Column("key", sa.String(100), nullable=False),
        sa.Column("seal", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "sign_ins", sa.Column("digest", sa.String(64), primary_key=True), *_of_a_token()
    )
    op.create_table(
        "share_links",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False),
        *_of_a_token(),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.UniqueConstraint("digest", name="share_links_digest"),
        sqlite_autoincrement=True,
    )
