"""Sign-ins and share links: random tokens that stand in for a key. Only their hashes are kept."""

import hmac
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from secrets import token_urlsafe
from uuid import uuid4

from sqlalchemy import Connection, Table, delete, select

from scorefold.errors import NotFoundError
from scorefold.storage.columns import AnyRow
from scorefold.storage.database import Database
from scorefold.storage.keys import digest_of
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project
from scorefold.storage.schema import share_links, sign_ins
from scorefold_schemas.codes import Code


def new_token() -> str:
    return token_urlsafe(32)


def seal(token: str, text: str) -> str:
    """A value that only the token's holder can make, and that tells nobody else of `text`.

    A key of the settings may be weak, so its own hash must not reach the database.
    """
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


@dataclass(frozen=True)
class ShareLink:
    id: str
    project: str
    key: str
    address: str
    seal: str
    created_at: datetime
    expires_at: datetime


def _link(row: AnyRow) -> ShareLink:
    return ShareLink(*(getattr(row, field.name) for field in fields(ShareLink)))


def _find(database: Database, table: Table, token: str) -> AnyRow | None:
    with database.reading() as connection:
        query = select(table).where(table.c.expires_at > database.now(connection))
        return connection.execute(query.filter_by(digest=digest_of(token.encode()))).first()


def seal_of_sign_in(database: Database, token: str) -> str | None:
    row = _find(database, sign_ins, token)
    return None if row is None else str(row.seal)


def find_share_link(database: Database, token: str) -> ShareLink | None:
    row = _find(database, share_links, token)
    return None if row is None else _link(row)


def sign_out(database: Database, token: str) -> None:
    # Anyone may ask, and only a sign-in is worth the write lock.
    if _find(database, sign_ins, token) is not None:
        with database.writing() as connection:
            connection.execute(delete(sign_ins).filter_by(digest=digest_of(token.encode())))


class TokenStore:
    """Makes the tokens of the caller, whose key has the hash `key_digest`."""

    def __init__(self, project: Project, key_digest: str = "") -> None:
        self._project, self._key_digest = project, key_digest

    def _add(self, connection: Connection, table: Table, lifetime: timedelta, **more: str) -> str:
        project, token = self._project, new_token()
        now = project.now(connection)
        connection.execute(delete(table).where(table.c.expires_at <= now))
        hashes = {"digest": digest_of(token.encode()), "seal": seal(token, self._key_digest)}
        times = {"created_at": now, "expires_at": now + lifetime}
        connection.execute(project.insert(table, key=project.key, **hashes, **times, **more))
        return token

    def sign_in(self, lifetime: timedelta) -> str:
        with self._project.writing() as connection:
            return self._add(connection, sign_ins, lifetime)

    def share(self, address: str, lifetime: timedelta) -> str:
        link_id = uuid4().hex
        with self._project.writing() as connection:
            self._project.record(connection, "create_share_link", link_id)
            return self._add(connection, share_links, lifetime, id=link_id, address=address)

    def links(self, before: int | None, limit: int) -> tuple[list[ShareLink], int | None]:
        """A page of the links that have not expired, newest first, and the next `before`."""
        with self._project.reading() as connection:
            query = self._project.select(share_links)
            query = query.where(share_links.c.expires_at > self._project.now(connection))
            rows, last = newest_first(connection, query, share_links, before, limit)
        return list(map(_link, rows)), last

    def revoke(self, link_id: str) -> None:
        with self._project.writing() as connection:
            removal = self._project.delete(share_links).where(share_links.c.id == link_id)
            if not connection.execute(removal).rowcount:
                cause = "There is no such share link. It may have been revoked already."
                raise NotFoundError(Code.SHARE_LINK_NOT_FOUND, cause)
            self._project.record(connection, "revoke_share_link", link_id)
