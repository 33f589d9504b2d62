"""The secret behind cursors, and the key that sent each job."""

from secrets import token_hex

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    secret = sa.Column("secret", sa.String(64), primary_key=True)
    op.bulk_insert(op.create_table("cursor_secret", secret), [{"secret": token_hex(32)}])
    op.add_column("jobs", sa.Column("key_digest", sa.String(64)))
    # A name may have been given again since, to another key.
    op.execute(
        "UPDATE jobs SET key_digest = (SELECT k.digest FROM api_keys k WHERE k.name = jobs.key "
        "AND k.project = jobs.project AND k.created_at <= jobs.created_at "
        "ORDER BY k.sequence DESC LIMIT 1) WHERE claimable_at IS NOT NULL"
    )
