"""The tables as they are today. Every change here needs a migration."""

from typing import Any

import sqlalchemy as sa

from scorefold.storage.columns import Key, Moment

metadata = sa.MetaData()


def _project(*, primary_key: bool = False) -> sa.Column[str]:
    """The `project` column. Its default is for the rows that were there before projects."""
    return sa.Column(
        "project", Key(100), primary_key=primary_key, nullable=False, server_default="default"
    )


def _sequence() -> sa.Column[int]:
    return sa.Column(
        "sequence", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True
    )


# Outlives a name's models, so that a version number is never used twice.
model_names = sa.Table(
    "model_names",
    metadata,
    _project(primary_key=True),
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
    # Ahead of the documents: SQLite reads through those to get at a later column.
    _project(),
    sa.Column("parameters_size", sa.BigInteger),
    # Two JSON documents, so that listing models does not read their parameters.
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("parameters", sa.Text, nullable=False),
    sa.UniqueConstraint("id", name="models_id"),
    sa.UniqueConstraint("project", "name", "version", name="models_name_version"),
    sqlite_autoincrement=True,
)

aliases = sa.Table(
    "aliases",
    metadata,
    _project(primary_key=True),
    sa.Column("name", Key(100), primary_key=True),
    sa.Column("alias", Key(100), primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.ForeignKeyConstraint(
        ["project", "name", "version"],
        ["models.project", "models.name", "models.version"],
        "aliases_model",
    ),
)

# Holds the answer itself, which outlives the thing that was created.
idempotency_keys = sa.Table(
    "idempotency_keys",
    metadata,
    _project(primary_key=True),
    sa.Column("key", Key(255), primary_key=True),
    sa.Column("fingerprint", Key(64), nullable=False),
    sa.Column("expires_at", Moment, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Index("idempotency_keys_expiry", "expires_at"),
)

# The rows themselves are Parquet files, in the data folder or in S3.
datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("sequence", sa.Integer, primary_key=True),
    sa.Column("id", Key(32), nullable=False),
    sa.Column("description", sa.Text, nullable=False),
    _project(),
    sa.UniqueConstraint("id", name="datasets_id"),
    sqlite_autoincrement=True,
)

# Datasets whose file is being written or removed, and so may be left over after a crash.
loose_files = sa.Table(
    "loose_files",
    metadata,
    sa.Column("id", Key(32), primary_key=True),
    # Once true, the dataset can never be listed.
    sa.Column("unwanted", sa.Boolean, nullable=False),
    sa.Column("due_at", Moment, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    _sequence(),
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
    _project(),
    # Whose name its writes go under.
    sa.Column("key", sa.String(100), nullable=False, server_default="(unknown)"),
    # The hash of a stored key, whose name may pass to another.
    sa.Column("key_digest", sa.String(64)),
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

# A revoked key stays, so that the service goes on requiring keys.
api_keys = sa.Table(
    "api_keys",
    metadata,
    _sequence(),
    _project(),
    sa.Column("name", Key(100), nullable=False),
    sa.Column("role", sa.String(16), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("revoked_at", Moment),
    sqlite_autoincrement=True,
)


def _of_a_token() -> list[sa.Column[Any]]:
    """`key` names the key that a token stands in for, and `seal` ties it to that key's value."""
    return [
        _project(),
        sa.Column("key", sa.String(100), nullable=False),
        sa.Column("seal", sa.String(64), nullable=False),
        sa.Column("created_at", Moment, nullable=False),
        sa.Column("expires_at", Moment, nullable=False),
    ]


# Of a browser's cookie, and of a share link's token, only the hash is kept.
sign_ins = sa.Table(
    "sign_ins", metadata, sa.Column("digest", sa.String(64), primary_key=True), *_of_a_token()
)

share_links = sa.Table(
    "share_links",
    metadata,
    _sequence(),
    sa.Column("digest", sa.String(64), nullable=False),
    *_of_a_token(),
    sa.Column("id", Key(32), nullable=False),
    # The page's path and query, without any root path.
    sa.Column("address", sa.Text, nullable=False),
    sa.UniqueConstraint("digest", name="share_links_digest"),
    sqlite_autoincrement=True,
)

# One row, which the migration makes.
cursor_secret = sa.Table(
    "cursor_secret", metadata, sa.Column("secret", sa.String(64), primary_key=True)
)

audit = sa.Table(
    "audit",
    metadata,
    _sequence(),
    _project(),
    sa.Column("at", Moment, nullable=False),
    sa.Column("key", sa.String(100), nullable=False),
    sa.Column("action", sa.String(32), nullable=False),
    sa.Column("target", sa.String(255), nullable=False),
    sa.Column("old_version", sa.Integer),
    sa.Column("new_version", sa.Integer),
    sa.Index("audit_project", "project", "sequence"),
    sqlite_autoincrement=True,
)

# Every append rewrites its monitor's row, so whatever is large has a table of its own.
monitors = sa.Table(
    "monitors",
    metadata,
    _sequence(),
    _project(),
    sa.Column("id", Key(32), nullable=False),
    # Null once it is deleted, while its rows are removed a few at a time.
    sa.Column("name", Key(100)),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("last_append_at", Moment),
    # Counts of its definitions, of those and its batches together, and of its compactions.
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("changes", sa.BigInteger, nullable=False),
    sa.Column("generation", sa.BigInteger, nullable=False),
    sa.Column("pending_batches", sa.BigInteger, nullable=False),
    sa.Column("pending_rows", sa.BigInteger, nullable=False),
    # Truths without a prediction at the last compaction, and the first day that was open then.
    sa.Column("waiting_rows", sa.BigInteger, nullable=False),
    sa.Column("settled_from", sa.Integer, nullable=False),
    # In microseconds since 1970. Windows before it have only their answers left.
    sa.Column("expired_before", sa.BigInteger, nullable=False),
    # When its stored state stops being current; and the earliest start of the next refresh.
    sa.Column("stale_at", Moment, nullable=False),
    sa.Column("rests_until", Moment, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("inventory", sa.Text, nullable=False),
    sa.Column("state", sa.Text),
    sa.UniqueConstraint("id", name="monitors_id"),
    sa.UniqueConstraint("project", "name", name="monitors_name"),
    sqlite_autoincrement=True,
)


def _monitor(table: str) -> sa.Column[str]:
    owner = sa.ForeignKey("monitors.id", name=f"{table}_monitor", ondelete="CASCADE")
    return sa.Column("monitor", Key(32), owner, primary_key=True)


# Batches that wait for compaction, each one Arrow file.
monitor_batches = sa.Table(
    "monitor_batches",
    metadata,
    _monitor("monitor_batches"),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("rows", sa.BigInteger, nullable=False),
    sa.Column("received_at", Moment, nullable=False),
    # The first day that was open to it.
    sa.Column("open_from", sa.Integer, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
    # Which rule for ids it was acknowledged under.
    sa.Column("format", sa.Integer, nullable=False, server_default="1"),
)

# A day's rows as Parquet, and a hash of each id. A part counts only while a day points to it.
monitor_parts = sa.Table(
    "monitor_parts",
    metadata,
    _monitor("monitor_parts"),
    sa.Column("id", Key(32), primary_key=True),
    sa.Column("generation", sa.BigInteger, nullable=False),
    sa.Column("hashes", sa.LargeBinary, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# Days count from 1970, in UTC. Day -1 has the truths that wait for their predictions.
monitor_days = sa.Table(
    "monitor_days",
    metadata,
    _monitor("monitor_days"),
    sa.Column("day", sa.Integer, primary_key=True),
    sa.Column("part", Key(32), nullable=False),
    sa.Column("marks", sa.LargeBinary, nullable=False),
    # The values of its rows' slicings, as JSON. Null while only the monitor's inventory has them.
    sa.Column("slices", sa.Text),
)

monitor_references = sa.Table(
    "monitor_references",
    metadata,
    _monitor("monitor_references"),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# Answers, each good while its stamp is its window's. Those of expired windows are all that is left.
monitor_windows = sa.Table(
    "monitor_windows",
    metadata,
    _monitor("monitor_windows"),
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("kind", sa.String(32), primary_key=True),
    sa.Column("stamp", sa.String(32), nullable=False),
    sa.Column("document", sa.Text, nullable=False),
)

# The alerts that were open when webhooks were last told. Slices' values are hashed.
monitor_announcements = sa.Table(
    "monitor_announcements",
    metadata,
    _monitor("monitor_announcements"),
    sa.Column("document", sa.Text, nullable=False),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    _sequence(),
    _project(),
    sa.Column("id", Key(32), nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("events", sa.JSON, nullable=False),
    sa.Column("format", sa.String(16), nullable=False),
    # Not hashed, as signing needs it.
    sa.Column("secret", sa.String(100)),
    sa.Column("created_at", Moment, nullable=False),
    sa.Column("disabled_at", Moment),
    # One sender serves a webhook at a time. New with each claim, as a job's is.
    sa.Column("holder", sa.String(32)),
    # When its lease ends, or the pause that its receiver asked for.
    sa.Column("claimable_at", Moment, nullable=False),
    sa.UniqueConstraint("id", name="webhooks_id"),
    sqlite_autoincrement=True,
)

# An event on its way to one webhook. It is deleted once it has arrived.
deliveries = sa.Table(
    "deliveries",
    metadata,
    _sequence(),
    sa.Column("webhook", Key(32), nullable=False),
    sa.Column("event", sa.String(32), nullable=False),
    sa.Column("type", sa.String(32), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    # Null once it is given up.
    sa.Column("due_at", Moment),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("attempted_at", Moment),
    sa.Column("status", sa.Integer),
    sa.Column("error", sa.Text),
    sa.Column("data", sa.Text, nullable=False),
    sa.ForeignKeyConstraint(["webhook"], ["webhooks.id"], "deliveries_webhook", ondelete="CASCADE"),
    sa.Index("deliveries_due", "webhook", "due_at"),
    sqlite_autoincrement=True,
)


def _of_evaluation(name: str) -> sa.ForeignKeyConstraint:
    owner = ["evaluations.project", "evaluations.name"]
    return sa.ForeignKeyConstraint(["project", "evaluation"], owner, name, ondelete="CASCADE")


evaluations = sa.Table(
    "evaluations",
    metadata,
    _sequence(),
    _project(),
    sa.Column("name", Key(100), nullable=False),
    sa.Column("created_at", Moment, nullable=False),
    # The greatest version that was a number, so that a deleted run's is not given again.
    sa.Column("last_number", sa.BigInteger, nullable=False),
    sa.Column("baseline", Key(100)),
    sa.UniqueConstraint("project", "name", name="evaluations_name"),
    sqlite_autoincrement=True,
)

runs = sa.Table(
    "runs",
    metadata,
    _sequence(),
    _project(),
    sa.Column("evaluation", Key(100), nullable=False),
    sa.Column("version", Key(100), nullable=False),
    # Its rows, in a file beside the datasets'. Null for a confusion matrix.
    sa.Column("file", Key(32)),
    # A hash of its ids and truths.
    sa.Column("test_set", Key(32)),
    sa.Column("passed", sa.Boolean),
    # Three JSON documents, so that a list reads only the first.
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("options", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.UniqueConstraint("project", "evaluation", "version", name="runs_version"),
    sa.UniqueConstraint("file", name="runs_file"),
    sa.Index("runs_order", "project", "evaluation", "sequence"),
    _of_evaluation("runs_evaluation"),
    sqlite_autoincrement=True,
)

# Answers, each under a hash of the runs ranked, the score and the release. A write clears them.
leaderboards = sa.Table(
    "leaderboards",
    metadata,
    _project(primary_key=True),
    sa.Column("evaluation", Key(100), primary_key=True),
    sa.Column("stamp", Key(32), primary_key=True),
    sa.Column("document", sa.Text, nullable=False),
    _of_evaluation("leaderboards_evaluation"),
)
