"""Stored keys. Only a key's hash is kept: it is too random to be guessed from that."""

from dataclasses import dataclass, fields
from datetime import datetime
from hashlib import sha256
from secrets import token_urlsafe

from sqlalchemy import ColumnElement, select

from scorefold.callers import Caller
from scorefold.errors import ConflictError, NotFoundError
from scorefold.storage.database import Database
from scorefold.storage.project import Project
from scorefold.storage.schema import api_keys, share_links
from scorefold.wording import show
from scorefold_schemas.codes import Code


@dataclass(frozen=True)
class KeyRecord:
    name: str
    project: str
    role: str
    digest: str
    created_at: datetime
    revoked_at: datetime | None


_COLUMNS = [api_keys.c[field.name] for field in fields(KeyRecord)]


def digest_of(key: bytes) -> str:
    return sha256(key).hexdigest()


class KeyStore:
    """The API keys of all projects, for the operator. Changes are recorded as `actor`'s."""

    def __init__(self, database: Database, actor: str) -> None:
        self._database, self._actor = database, actor

    def create(self, name: str, project_name: str, role: str) -> str:
        """Makes a key and returns it. It cannot be had again."""
        # The prefix lets scanners find a leaked key, and keeps it from starting with a dash.
        key, project = f"sf_{token_urlsafe(32)}", self._project(project_name)
        with project.writing() as connection:
            if connection.scalar(select(api_keys.c.name).where(*_in_use(name))):
                cause = f"A key named {show(name)} is in use."
                raise ConflictError(
                    Code.KEY_EXISTS, cause, "Choose another name, or revoke it first."
                )
            made = {"digest": digest_of(key.encode()), "created_at": project.now(connection)}
            connection.execute(project.insert(api_keys, name=name, role=role, **made))
            project.record(connection, "create_key", name)
        return key

    def revoke(self, name: str) -> None:
        with self._database.writing() as connection:
            owner = connection.scalar(select(api_keys.c.project).where(*_in_use(name)))
            if owner is None:
                cause = f"No key named {show(name)} is in use."
                raise NotFoundError(Code.KEY_NOT_FOUND, cause, "`scorefold keys list` lists them.")
            project = self._project(owner)
            revoked = project.update(api_keys).values(revoked_at=project.now(connection))
            connection.execute(revoked.where(*_in_use(name)))
            # They open nothing without their key, and should not be listed as if they did.
            connection.execute(project.delete(share_links).where(share_links.c.key == name))
            project.record(connection, "revoke_key", name)

    def all(self) -> list[KeyRecord]:
        """Every key, oldest first, revoked ones too."""
        with self._database.reading() as connection:
            rows = connection.execute(select(*_COLUMNS).order_by(api_keys.c.sequence))
            return [KeyRecord(*row) for row in rows]

    def _project(self, name: str) -> Project:
        return Project(self._database, Caller(self._actor, name))


def _in_use(name: str) -> tuple[ColumnElement[bool], ...]:
    return api_keys.c.name == name, api_keys.c.revoked_at.is_(None)
