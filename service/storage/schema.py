"""The tables as they are today. Every change here needs a migration."""

import sqlalchemy as sa

from service.storage.columns import Key, Moment

metadata = sa.MetaData()

# Outlives a name's models, so that a version number is never used twice.
model_names = sa.Table(
    "model_names",
    metadata,
    sa.Column("name", Key(100), primary_key=True),
    sa.Column("last_version", sa.Integer, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("sequence", sa.Integer, primary_key=True),
    sa.Column("id", Key(32), nullable=False),
    sa.Column("name", Key(100)),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("tags", sa.JSON, nullable=False),
    sa.Column("format_version", sa.Integer, nullable=False),
    # Two JSON documents, so that listing models does not read their parameters.
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("parameters", sa.Text, nullable=False),
    sa.UniqueConstraint("id", name="models_id"),
    sa.UniqueConstraint("name", "version", name="models_name_version"),
    sqlite_autoincrement=True,
)

aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("name", Key(100), primary_key=True),
    sa.Column("alias", Key(100), primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.ForeignKeyConstraint(
        ["name", "version"], ["models.name", "models.version"], "aliases_model"
    ),
)

# Holds the answer itself, which outlives the thing that was created.
idempotency_keys = sa.Table(
    "idempotency_keys",
    metadata,
    sa.Column("key", Key(255), primary_key=True),
    sa.Column("fingerprint", Key(64), nullable=False),
    sa.Column("expires_at", Moment, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Index("idempotency_keys_expiry", "expires_at"),
)

# The rows themselves are Parquet files in the data folder.
datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("sequence", sa.Integer, primary_key=True),
    sa.Column("id", Key(32), nullable=False),
    sa.Column("description", sa.Text, nullable=False),
    sa.UniqueConstraint("id", name="datasets_id"),
    sqlite_autoincrement=True,
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", Key(32), nullable=False),
    sa.Column("kind", sa.String(32), nullable=False),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("started_at", Moment),
    sa.Column("finished_at", Moment),
    sa.Column("expires_at", Moment),
    # New with each claim, so that a runner that lost the job can no longer write to it.
    sa.Column("holder", sa.String(32)),
    # When a queued job is due, or a running job's lease ends. Null once it has finished.
    sa.Column("claimable_at", Moment),
    sa.UniqueConstraint("id", name="jobs_id"),
    sa.Index("jobs_claimable", "claimable_at"),
    sa.Index("jobs_expiry", "expires_at"),
    sqlite_autoincrement=True,
)

# Apart from the job, as SQLite would write these again each time that a lease is renewed.
job_documents = sa.Table(
    "job_documents",
    metadata,
    sa.Column("id", Key(32), primary_key=True),
    sa.Column("request", sa.Text),
    sa.Column("result", sa.Text),
    sa.ForeignKeyConstraint(["id"], ["jobs.id"], "job_documents_job", ondelete="CASCADE"),
)
