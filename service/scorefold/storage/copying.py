"""Every table's rows, from SQLite to PostgreSQL."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    LargeBinary,
    Table,
    Text,
    column,
    func,
    insert,
    inspect,
    literal,
    select,
    update,
)
from sqlalchemy import table as named_table

from scorefold.storage.columns import AnyRow
from scorefold.storage.schema import cursor_secret, metadata

_BATCH_CHARACTERS = 4 * 2**20
_BATCH_ROWS = 1_000
# Even a new database has a secret, so that tells nothing of what it holds.
_TABLES = [table for table in metadata.sorted_tables if table is not cursor_secret]
_LAST_NUMBERS = named_table("sqlite_sequence", column("name"), column("seq"))


class Contents(NamedTuple):
    rows: int
    # A sum, as the two databases sort text differently.
    digest: int


def _rows(connection: Connection, table: Table) -> Iterator[AnyRow]:
    # One document can take a hundred megabytes.
    has_documents = any(isinstance(each.type, Text | LargeBinary) for each in table.c)
    at_once = 4 if has_documents else _BATCH_ROWS
    with connection.execute(select(table).execution_options(yield_per=at_once)) as rows:
        yield from rows


def contents(connection: Connection) -> dict[str, Contents]:
    found = {}
    for table in _TABLES:
        count = digest = 0
        for row in _rows(connection, table):
            count += 1
            values = [sha256(each).digest() if isinstance(each, bytes) else each for each in row]
            digest += int.from_bytes(sha256(repr(values).encode()).digest())
        found[str(table.name)] = Contents(count, digest)
    return found


def holds_rows(connection: Connection) -> bool:
    """Whether any of our tables has a row, at any revision of the schema."""
    present = set(inspect(connection).get_table_names())
    tables = [table for table in _TABLES if table.name in present]
    return any(connection.scalar(select(literal(1)).select_from(t).limit(1)) for t in tables)


def _batches(connection: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    batch, size = [], 0
    for row in _rows(connection, table):
        batch.append(row._asdict())
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def copy_rows(source: Connection, target: Connection) -> None:
    target.execute(update(cursor_secret).values(secret=source.scalar(select(cursor_secret))))
    for table in _TABLES:
        for batch in _batches(source, table):
            target.execute(insert(table), batch)
        if (counter := table.autoincrement_column) is not None:
            # Past the numbers of deleted rows too, which a caller's cursor may hold.
            given = source.scalar(select(_LAST_NUMBERS.c.seq).filter_by(name=table.name))
            if last := max(given or 0, source.scalar(select(func.max(counter))) or 0):
                sequence = func.pg_get_serial_sequence(table.name, counter.name)
                target.execute(select(func.setval(sequence, last)))
