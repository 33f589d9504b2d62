"""The tables as they are today. Every change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

from service.storage.columns import Key, Moment

metadata = MetaData()

# Outlives a name's models, so that a version number is never used twice.
model_names = Table(
    "model_names",
    metadata,
    Column("name", Key(100), primary_key=True),
    Column("last_version", Integer, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("id", Key(32), nullable=False),
    Column("name", Key(100)),
    Column("version", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("format_version", Integer, nullable=False),
    # Two JSON documents, so that listing models does not read their parameters.
    Column("summary", Text, nullable=False),
    Column("parameters", Text, nullable=False),
    UniqueConstraint("id", name="models_id"),
    UniqueConstraint("name", "version", name="models_name_version"),
    sqlite_autoincrement=True,
)

aliases = Table(
    "aliases",
    metadata,
    Column("name", Key(100), primary_key=True),
    Column("alias", Key(100), primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["name", "version"], ["models.name", "models.version"], "aliases_model"),
)

# Holds the answer itself, which outlives the thing that was created.
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", Key(255), primary_key=True),
    Column("fingerprint", Key(64), nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("answer", Text, nullable=False),
    Index("idempotency_keys_expiry", "expires_at"),
)

# The rows themselves are Parquet files in the data folder.
datasets = Table(
    "datasets",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("id", Key(32), nullable=False),
    Column("description", Text, nullable=False),
    UniqueConstraint("id", name="datasets_id"),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Key(32), nullable=False),
    Column("kind", String(32), nullable=False),
    Column("status", String(16), nullable=False),
    Column("progress", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Column("created_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("expires_at", Moment),
    # New with each claim, so that a runner that lost the job can no longer write to it.
    Column("holder", String(32)),
    # When a queued job is due, or a running job's lease ends. Null once it has finished.
    Column("claimable_at", Moment),
    UniqueConstraint("id", name="jobs_id"),
    Index("jobs_claimable", "claimable_at"),
    Index("jobs_expiry", "expires_at"),
    sqlite_autoincrement=True,
)

# Apart from the job, as SQLite would write these again each time that a lease is renewed.
job_documents = Table(
    "job_documents",
    metadata,
    Column("id", Key(32), primary_key=True),
    Column("request", Text),
    Column("result", Text),
    ForeignKeyConstraint(["id"], ["jobs.id"], "job_documents_job", ondelete="CASCADE"),
)
