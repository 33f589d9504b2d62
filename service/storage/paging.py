"""One page of a table's rows."""

from collections.abc import Sequence

from sqlalchemy import BigInteger, Connection, Table, literal

from service.storage.columns import AnyRow, AnySelect


def newest_first(
    connection: Connection, query: AnySelect, table: Table, before: int | None, limit: int
) -> tuple[Sequence[AnyRow], int | None]:
    """The rows, and the `before` of the next page if there is one."""
    if before is not None:
        query = query.where(table.c.sequence < literal(before, BigInteger))
    rows = connection.execute(query.order_by(table.c.sequence.desc()).limit(limit + 1)).all()
    return rows[:limit], rows[limit - 1].sequence if len(rows) > limit else None
