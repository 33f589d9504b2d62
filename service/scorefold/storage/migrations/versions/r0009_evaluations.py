"""Evaluations: their runs, and the leaderboards that were last asked for."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def _sequence() -> sa.Column[int]:
    return sa.Column(
        "sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True
    )


def _project(*, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(
        "project", sa.String(100), primary_key=primary_key, nullable=False, server_default="default"
    )


def _of_evaluation(name: str) -> sa.ForeignKeyConstraint:
    owner = ["evaluations.project", "evaluations.name"]
    return sa.ForeignKeyConstraint(["project", "evaluation"], owner, name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "evaluations",
        _sequence(),
        _project(),
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("last_number", sa.BigInteger, nullable=False),
        sa.Column("baseline", sa.String(100)),
        sa.UniqueConstraint("project", "name", name="evaluations_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        _sequence(),
        _project(),
        sa.Column("evaluation", sa.String(100), nullable=False),
        sa.Column("version", sa.String(100), nullable=False),
        sa.Column("file", sa.String(32)),
        sa.Column("test_set", sa.String(32)),
        sa.Column("passed", sa.Boolean),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("answer", sa.Text, nullable=False),
        sa.UniqueConstraint("project", "evaluation", "version", name="runs_version"),
        sa.UniqueConstraint("file", name="runs_file"),
        _of_evaluation("runs_evaluation"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_order", "runs", ["project", "evaluation", "sequence"])
    op.create_table(
        "leaderboards",
        _project(primary_key=True),
        sa.Column("evaluation", sa.String(100), primary_key=True),
        sa.Column("stamp", sa.String(32), primary_key=True),
        sa.Column("document", sa.Text, nullable=False),
        _of_evaluation("leaderboards_evaluation"),
    )
