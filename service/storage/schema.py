"""The tables as they are today. Every change here needs a migration."""

from sqlalchemy import Column, DateTime, Integer, MetaData, String, Table, Text, UniqueConstraint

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
    Column("format_version", Integer, nullable=False),
    # Two JSON documents, so that listing models does not read their parameters.
    Column("summary", Text, nullable=False),
    Column("parameters", Text, nullable=False),
    UniqueConstraint("id", name="models_id"),
    UniqueConstraint("name", "version", name="models_name_version"),
    sqlite_autoincrement=True,
)
