"""Lists in pages, newest first.

A table's `sequence` counts the rows of all projects, so a cursor has it enciphered. It must fit 18
digits, which no library's cipher does, and so this is a Feistel network on a keyed hash.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from sqlalchemy import BigInteger, Connection, Table, literal, select

from scorefold.storage.columns import AnyRow, AnySelect
from scorefold.storage.schema import cursor_secret

_HALF = 2**29
_ROUNDS = range(10)
# Every cursor then has 18 digits.
_LEAST = 10**17
_SECRET = select(cursor_secret.c.secret)


def _permute(connection: Connection, table: Table, number: int, rounds: Iterable[int]) -> int:
    """The rounds in reverse undo it."""
    secret = bytes.fromhex(connection.execute(_SECRET).scalar_one())
    left, right = divmod(number % _HALF**2, _HALF)
    for step in rounds:
        mask = blake2b(f"{table.name} {step} {right}".encode(), key=secret, digest_size=8)
        left, right = right, left ^ int.from_bytes(mask.digest()) % _HALF
    return right * _HALF + left


def newest_first(
    connection: Connection, query: AnySelect, table: Table, cursor: int | None, limit: int
) -> tuple[Sequence[AnyRow], int | None]:
    """One page of rows, and the cursor of the next if there is one.

    A cursor that was never given out stands for a vast number, and so for the first page.
    """
    if cursor is not None:
        before = _permute(connection, table, cursor - _LEAST, reversed(_ROUNDS))
        query = query.where(table.c.sequence < literal(before, BigInteger))
    rows = connection.execute(query.order_by(table.c.sequence.desc()).limit(limit + 1)).all()
    if len(rows) <= limit:
        return rows, None
    return rows[:limit], _LEAST + _permute(connection, table, rows[limit - 1].sequence, _ROUNDS)
