"""One page of a table's rows."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Column, Connection, Row, Select


def newest_first(
    connection: Connection,
    query: Select[Any],
    sequence: Column[int],
    before: int | None,
    limit: int,
) -> tuple[Sequence[Row[Any]], int | None]:
    """The rows, and the `before` of the next page if there is one."""
    if before is not None:
        query = query.where(sequence < before)
    rows = connection.execute(query.order_by(sequence.desc()).limit(limit + 1)).all()
    return rows[:limit], rows[limit - 1].sequence if len(rows) > limit else None
