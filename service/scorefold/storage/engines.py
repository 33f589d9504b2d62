"""What differs between SQLite and PostgreSQL."""

import json
import re
import sqlite3
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes

from sqlalchemy import URL, Connection, LargeBinary, Select, create_engine, event, func, select
from sqlalchemy.exc import OperationalError

from scorefold.errors import InvalidInputError, UnavailableError
from scorefold_schemas.codes import Code

LOCK_WAIT_SECONDS = 30
# "Scorefol" in ASCII. Any number would do that other programs in the database do not use.
_WRITE_LOCK = 0x53636F7265666F6C
# The first with RETURNING.
_OLDEST_SQLITE = (3, 35)
# A password may hold a question mark, but does not look like a port.
_OPTIONS = re.compile(r"((?:[^/]*//[^:/?\[]*:(?!\d+[/?,])[^@]*@)?+.*?)(?:\?(\w+=.*))?")
# With a bare @ in the password, its tail would be taken for the host, and shown in errors.
_ADDRESS = re.compile(
    r"postgres(ql)?(\+\w+)?://((?P<user>[^:/]*)(:(?P<password>[^@]*))?@)?(?P<place>[^@]*)"
)
_COMMON: dict[str, Any] = {
    # Older SQLite does not find a JSON key that was written with escapes.
    "json_serializer": partial(json.dumps, ensure_ascii=False),
    "hide_parameters": True,
}


class Sqlite:
    # The setting to check when it fails.
    setting = "SCOREFOLD_DATA_DIR"
    begin_snapshot = "BEGIN"

    def __init__(self, data_dir: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            needed = ".".join(map(str, _OLDEST_SQLITE))
            cause = f"This Python has SQLite {sqlite3.sqlite_version}, and {needed} is needed."
            remedy = "Use a Python with a newer one, or set SCOREFOLD_DATABASE_URL to PostgreSQL."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, remedy)
        self.engine = create_engine(
            URL.create("sqlite", database=str(data_dir / "scorefold.db")),
            connect_args={"timeout": LOCK_WAIT_SECONDS},
            # No cap on connections: a reader must not queue behind writers that wait for the lock.
            max_overflow=-1,
            **_COMMON,
        )
        event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: object) -> None:
        # `lock` begins transactions itself; the driver would begin them too late.
        connection.isolation_level = None
        # A model is on disk before its 201 is sent.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        # An erased id would otherwise stay in the pages that earlier compactions freed.
        connection.execute("PRAGMA secure_delete = ON")

    def prepare(self, connection: Connection) -> None:
        """Turns on the write-ahead log. Called once, before the migrations."""
        # The file keeps the mode. To change it SQLite does not wait for another writer, as it
        # otherwise does, and processes that start together all try.
        deadline = monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
                return
            except OperationalError as error:
                if "locked" not in str(error.orig) or monotonic() > deadline:
                    raise
                sleep(0.01)

    def lock(self, connection: Connection) -> None:
        """Begins a transaction that no other writer overlaps."""
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def now(self, connection: Connection) -> datetime:
        return datetime.now(UTC)

    def drop_deleted_bytes(self, connection: Connection) -> None:
        """Empties the log. That waits for readers and holds up writers, so each try is short."""
        deadline = monotonic() + LOCK_WAIT_SECONDS
        connection.exec_driver_sql("PRAGMA busy_timeout = 100").close()
        try:
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                if monotonic() > deadline:
                    return
                sleep(0.5)
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}").close()


class Postgres:
    setting = "SCOREFOLD_DATABASE_URL"
    begin_snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: str) -> None:
        # A server that vanishes is noticed within a lease. The URL may say otherwise.
        patience = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
        # Behind a pooler each transaction may get another session, which has prepared nothing.
        fixed = {"client_encoding": "utf8", "prepare_threshold": None}
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args=patience | read_url(url) | fixed,
            # What was read before the lock was held could otherwise be stale after it.
            isolation_level="READ COMMITTED",
            # A restart of the server then costs no request that comes after it.
            pool_pre_ping=True,
            pool_size=5,
            max_overflow=10,
            **_COMMON,
        )
        event.listen(self.engine, "do_execute", self._read_blobs_as_binary)

    @staticmethod
    def _read_blobs_as_binary(cursor: Any, _sql: str, _values: object, context: Any) -> None:
        """As text a blob takes twice its size, and the server sends no value over a gigabyte."""
        from psycopg.pq import Format

        query = context and context.invoked_statement
        columns = query.selected_columns if isinstance(query, Select) else ()
        if any(isinstance(each.type, LargeBinary) for each in columns):
            cursor.format = Format.BINARY

    def prepare(self, connection: Connection) -> None:
        # Any other would serve until the first name or label that it cannot hold.
        encoding = connection.scalar(select(func.current_setting("server_encoding")))
        if encoding != "UTF8":
            cause = f"the database's encoding is {encoding}, and must be UTF8."
            remedy = "Make one with `createdb --encoding=UTF8 --template=template0`."
            raise InvalidInputError(Code.INVALID_SETTING, cause, remedy, subject=self.setting)

    def lock(self, connection: Connection) -> None:
        """Takes the write lock. Writes are few and short, so one serves all, as in SQLite."""
        # The second frees the lock from a replica that froze while holding it. The limits and
        # the lock end with the transaction, as a pooler then lends the session to someone else.
        limits = {
            "lock_timeout": LOCK_WAIT_SECONDS,
            "idle_in_transaction_session_timeout": LOCK_WAIT_SECONDS // 2,
        }
        connection.execute(select(*(func.set_config(k, f"{v}s", True) for k, v in limits.items())))
        connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))

    def now(self, connection: Connection) -> datetime:
        """The time, by one clock for all who share the database."""
        # The driver reads a time with a zone only under the server's default DateStyle.
        in_utc = select(func.timezone("UTC", func.clock_timestamp()))
        moment: datetime = connection.execute(in_utc).scalar_one()
        return moment.replace(tzinfo=UTC)

    def drop_deleted_bytes(self, connection: Connection) -> None:
        """Does nothing: that is the work of the server's vacuum."""


def read_url(url: str) -> dict[str, Any]:
    """The parameters that libpq finds in it. A refusal quotes none of it, as libpq's would."""
    # Imported here: SQLite's users need not wait for it.
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    # A NUL would cut the address short, and so lead to another server.
    halves = _OPTIONS.fullmatch(url) if url.isprintable() else None
    if not (halves and (parts := _ADDRESS.fullmatch(halves[1]))):
        raise _malformed_url()
    # Encoded, and always ended by an @, so that libpq takes no part of a password for a host.
    account = (quote(unquote_to_bytes(parts[key] or ""), safe="") for key in ("user", "password"))
    plain = f"postgresql://{':'.join(account)}@{parts['place']}"
    if halves[2]:
        plain += f"?{_in_libpq_form(halves[2])}"
    try:
        parameters = conninfo_to_dict(plain)
    except (ProgrammingError, UnicodeError):
        raise _malformed_url() from None
    # Where the host was forgotten, the password stands in the port's place.
    if not re.fullmatch(r"[0-9,]*", str(parameters.get("port", ""))):
        raise _malformed_url()
    return parameters


def _in_libpq_form(query: str) -> str:
    """A URL's query for libpq, also from SQLAlchemy's bare `=` or space, or `host=a:1&host=b:2`."""
    pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
    # A second `?` was meant as `&`. libpq would quote the value, and any password in it.
    if any(re.search(r"\?\w+=", value) for _, value in pairs):
        raise _malformed_url()
    options = dict(pairs)
    if "options" in options:
        options["options"] = options["options"].replace("+", " ")
    hosts = [unquote(value) for key, value in pairs if key == "host"]
    if len(hosts) > 1 or (hosts and hosts[0].count(":") == 1 and "," not in hosts[0]):
        names, ports = zip(*(host.partition(":")[::2] for host in hosts), strict=True)
        options |= {"host": ",".join(names)} | ({"port": ",".join(ports)} if any(ports) else {})
    return "&".join(f"{key}={quote(value, safe='%')}" for key, value in options.items())


def _malformed_url() -> InvalidInputError:
    url = "postgresql://user:password@host:5432/database?option=value"
    cause = f"should read {url}, with only libpq's options, and each part percent-encoded."
    remedy = "For SQLite, leave it unset."
    return InvalidInputError(Code.INVALID_SETTING, cause, remedy, subject="SCOREFOLD_DATABASE_URL")
