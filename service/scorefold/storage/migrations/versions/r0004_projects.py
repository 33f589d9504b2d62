"""Projects, stored keys and the audit trail. All that is there goes to the project `default`."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _project() -> sa.Column[str]:
    return sa.Column("project", sa.String(100), nullable=False, server_default="default")


def _sequence() -> sa.Column[int]:
    return sa.Column(
        "sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True
    )


def _key_by_project(table: str, *key: str) -> None:
    with op.batch_alter_table(table, naming_convention={"pk": "%(table_name)s_pkey"}) as batch:
        batch.add_column(_project())
        batch.drop_constraint(f"{table}_pkey", type_="primary")
        batch.create_primary_key(f"{table}_pkey", ["project", *key])


def upgrade() -> None:
    # SQLite alters a table by building it anew, which a foreign key to it would prevent.
    with op.batch_alter_table("aliases") as batch:
        batch.drop_constraint("aliases_model", type_="foreignkey")
    ahead = "summary" if op.get_bind().dialect.name == "sqlite" else None
    with op.batch_alter_table(
        "models",
        recreate="always" if ahead else "never",
        table_kwargs={"sqlite_autoincrement": True},
    ) as batch:
        batch.add_column(_project(), insert_before=ahead)
        batch.add_column(sa.Column("parameters_size", sa.BigInteger), insert_before=ahead)
        batch.drop_constraint("models_name_version", type_="unique")
        batch.create_unique_constraint("models_name_version", ["project", "name", "version"])
    op.execute("UPDATE models SET parameters_size = length(parameters)")
    _key_by_project("model_names", "name")
    _key_by_project("aliases", "name", "alias")
    _key_by_project("idempotency_keys", "key")
    with op.batch_alter_table("aliases") as batch:
        version = ["project", "name", "version"]
        batch.create_foreign_key("aliases_model", "models", version, version)
    op.add_column("datasets", _project())
    op.add_column("jobs", _project())
    op.add_column(
        "jobs", sa.Column("key", sa.String(100), nullable=False, server_default="(unknown)")
    )
    op.create_table(
        "api_keys",
        _sequence(),
        _project(),
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audit",
        _sequence(),
        _project(),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("key", sa.String(100), nullable=False),
        sa.Column("action", sa.String(32), nullable=False),
        sa.Column("target", sa.String(255), nullable=False),
        sa.Column("old_version", sa.Integer),
        sa.Column("new_version", sa.Integer),
        sqlite_autoincrement=True,
    )
    op.create_index("audit_project", "audit", ["project", "sequence"])
    op.create_table(
        "loose_files",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("unwanted", sa.Boolean, nullable=False),
        sa.Column("due_at", sa.DateTime, nullable=False),
    )
