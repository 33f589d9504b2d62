"""Jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("expires_at", sa.DateTime),
        sa.Column("holder", sa.String(32)),
        sa.Column("claimable_at", sa.DateTime),
        sa.UniqueConstraint("id", name="jobs_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_claimable", "jobs", ["claimable_at"])
    op.create_index("jobs_expiry", "jobs", ["expires_at"])
    op.create_table(
        "job_documents",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("request", sa.Text),
        sa.Column("result", sa.Text),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], "job_documents_job", ondelete="CASCADE"),
    )
