"""The tables as they are today. Every change here needs a migration."""

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# Outlives a name's models, so that a version number is never used twice.
model_names = Table(
    "model_names",
    metadata,
    Column("name", String(100), primary_key=True),
    Column("last_version", Integer, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("id", String(32), nullable=False),
    Column("name", String(100)),
    Column("version", Integer, nullable=False),
    Column("created_at", DateTime, nullable=False),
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
    Column("name", String(100), primary_key=True),
    Column("alias", String(100), primary_key=True),
    Column("version", Integer, nullable=False),
    ForeignKeyConstraint(["name", "version"], ["models.name", "models.version"], "aliases_model"),
)

# Holds the answer itself, which outlives the thing that was created.
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", String(255), primary_key=True),
    Column("fingerprint", String(64), nullable=False),
    Column("expires_at", DateTime, nullable=False),
    Column("answer", Text, nullable=False),
    Index("idempotency_keys_expiry", "expires_at"),
)

# The rows themselves are Parquet files in the data folder.
datasets = Table(
    "datasets",
    metadata,
    Column("sequence", Integer, primary_key=True),
    Column("id", String(32), nullable=False),
    Column("description", Text, nullable=False),
    UniqueConstraint("id", name="datasets_id"),
    sqlite_autoincrement=True,
)
