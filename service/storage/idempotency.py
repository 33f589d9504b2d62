"""Answers kept under the caller's key, so that a repeated request creates nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, select

from service.errors import ConflictError
from service.storage.database import Database, Write
from service.storage.schema import idempotency_keys as keys
from service.wording import show

KEY_LIFETIME = timedelta(hours=24)


@dataclass(frozen=True)
class Attempt:
    """The caller's key, and a digest of the request that came with it."""

    key: str
    fingerprint: str


def _first_answer(connection: Connection, attempt: Attempt, now: datetime) -> str | None:
    query = select(keys).where(keys.c.key == attempt.key, keys.c.expires_at > now)
    row = connection.execute(query).first()
    if row is None:
        return None
    if row.fingerprint != attempt.fingerprint:
        cause = f"Idempotency-Key {show(attempt.key)} came with a different request before."
        raise ConflictError("idempotency_key_reused", cause, "Send a new key for a new request.")
    return str(row.answer)


def recall(database: Database, attempt: Attempt) -> str | None:
    with database.reading() as connection:
        return _first_answer(connection, attempt, database.now(connection))


def write_once(database: Database, attempt: Attempt | None, write: Write) -> str:
    """The answer of `write`, committed with the key; or that of a repeat that came in first."""
    with database.writing() as connection:
        now = database.now(connection)
        connection.execute(delete(keys).where(keys.c.expires_at <= now))
        if attempt is None:
            return write(connection)
        answer = _first_answer(connection, attempt, now)
        if answer is None:
            answer = write(connection)
            kept = {**vars(attempt), "expires_at": now + KEY_LIFETIME, "answer": answer}
            connection.execute(insert(keys).values(kept))
        return answer
