"""Answers kept under the caller's key, so that a repeated request creates nothing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, insert

from scorefold.errors import ConflictError
from scorefold.storage.database import Write
from scorefold.storage.project import Project
from scorefold.storage.schema import idempotency_keys as keys
from scorefold.wording import show
from scorefold_schemas.codes import Code

KEY_LIFETIME = timedelta(hours=24)
# Built once, as every append runs it.
_FORGET = delete(keys).where(keys.c.expires_at <= bindparam("now"))


@dataclass(frozen=True)
class Attempt:
    """The caller's key, and a digest of the request that came with it."""

    key: str
    fingerprint: str


def _first_answer(
    project: Project, connection: Connection, attempt: Attempt, now: datetime
) -> str | None:
    query = project.select(keys).where(keys.c.key == attempt.key, keys.c.expires_at > now)
    row = connection.execute(query).first()
    if row is None:
        return None
    if row.fingerprint != attempt.fingerprint:
        cause = f"Idempotency-Key {show(attempt.key)} came with a different request before."
        raise ConflictError(Code.IDEMPOTENCY_KEY_REUSED, cause, "Send a new key for a new request.")
    return str(row.answer)


def recall(project: Project, attempt: Attempt) -> str | None:
    with project.reading() as connection:
        return _first_answer(project, connection, attempt, project.now(connection))


def forget_expired(project: Project, connection: Connection) -> datetime:
    """Frees the keys that have expired, and returns the time."""
    connection.execute(_FORGET, {"now": (now := project.now(connection))})
    return now


def keys_in_use(project: Project, connection: Connection, among: Collection[str]) -> set[str]:
    if not among:
        return set()
    return set(connection.scalars(project.select(keys, keys.c.key).where(keys.c.key.in_(among))))


def keep_answers(
    project: Project, connection: Connection, answers: Mapping[Attempt, str], now: datetime
) -> None:
    if answers:
        alike = {"project": project.name, "expires_at": now + KEY_LIFETIME}
        kept = [{**vars(attempt), **alike, "answer": answer} for attempt, answer in answers.items()]
        connection.execute(insert(keys), kept)


def write_once(project: Project, attempt: Attempt | None, write: Write) -> str:
    """The answer of `write`, committed with the key; or that of a repeat that came in first."""
    with project.writing() as connection:
        now = forget_expired(project, connection)
        if attempt is None:
            return write(connection)
        answer = _first_answer(project, connection, attempt, now)
        if answer is None:
            answer = write(connection)
            keep_answers(project, connection, {attempt: answer}, now)
        return answer
