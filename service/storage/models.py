"""Stored models, found by ref."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from service.errors import ConflictError, NotFoundError
from service.storage.aliases import AliasStore, is_alias
from service.storage.columns import AnyRow, AnySelect
from service.storage.database import Database, newest_first
from service.storage.schema import aliases, model_names, models
from service.wording import Words, show, show_some

_VERSIONED = re.compile(r"(?P<name>[^:]+):(?P<version>[0-9]{1,9})")
_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class ModelRecord:
    id: str
    name: str | None
    version: int
    created_at: datetime
    tags: dict[str, str]
    format_version: int
    summary: str


_RECORD_COLUMNS = [models.c[field.name] for field in fields(ModelRecord)]
_SIZE = func.length(models.c.parameters)


def _matching(ref: str) -> ColumnElement[bool]:
    if _ID.fullmatch(ref):
        return models.c.id == ref
    if versioned := _VERSIONED.fullmatch(ref):
        name, number = versioned.groups()
        return (models.c.name == name) & (models.c.version == int(number))
    if "@" in ref:
        name, _, alias = ref.partition("@")
        version = select(aliases.c.version).where(is_alias(name, alias)).scalar_subquery()
        return (models.c.name == name) & (models.c.version == version)
    return models.c.name == ref


@lru_cache(maxsize=256)
def _newest(ref: str, *columns: ColumnElement[Any]) -> AnySelect:
    """Only the query is kept: building it takes longer than running it."""
    return select(*columns).where(_matching(ref)).order_by(models.c.version.desc()).limit(1)


def _find(connection: Connection, ref: str, *columns: ColumnElement[Any]) -> AnyRow:
    row = connection.execute(_newest(ref, *columns)).first()
    if row is None:
        mend = Words(
            "Refer to one by id, `name`, `name:3` or `name@alias`; {list_models} lists them."
        )
        raise NotFoundError("model_not_found", f"There is no model {show(ref)}.", mend)
    return row


def _next_version(connection: Connection, name: str) -> int:
    version: int | None = connection.scalar(
        update(model_names)
        .where(model_names.c.name == name)
        .values(last_version=model_names.c.last_version + 1)
        .returning(model_names.c.last_version)
    )
    if version is None:
        connection.execute(insert(model_names).values(name=name, last_version=1))
    return version or 1


def insert_model(
    connection: Connection,
    *,
    name: str | None,
    tags: dict[str, str],
    format_version: int,
    summary: str,
    parameters: str,
    answer: Callable[[ModelRecord], str],
) -> str:
    """Stores a name's next version in the caller's transaction, and returns its `answer`."""
    version = 1 if name is None else _next_version(connection, name)
    now = datetime.now(UTC)
    record = ModelRecord(uuid4().hex, name, version, now, tags, format_version, summary)
    connection.execute(insert(models).values(**vars(record), parameters=parameters))
    return answer(record)


class ModelStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.aliases = AliasStore(database)

    def resolve(self, ref: str) -> str:
        """The id that `ref` means now."""
        with self.database.reading() as connection:
            return str(_find(connection, ref, models.c.id).id)

    def get(self, ref: str) -> ModelRecord:
        with self.database.reading() as connection:
            return ModelRecord(*_find(connection, ref, *_RECORD_COLUMNS))

    def size(self, ref: str) -> int:
        """The length of its `parameters`."""
        with self.database.reading() as connection:
            return int(_find(connection, ref, _SIZE)[0])

    def parameters(self, ref: str) -> str:
        with self.database.reading() as connection:
            return str(_find(connection, ref, models.c.parameters).parameters)

    def page(
        self,
        name: str | None,
        tags: Sequence[tuple[str, str | None]],
        before: int | None,
        limit: int,
    ) -> tuple[list[ModelRecord], int | None]:
        """Newest first, and the `before` of the next page if there is one.

        A model must have all of `tags`; a value of None stands for any.
        """
        query = select(models.c.sequence, *_RECORD_COLUMNS)
        if name is not None:
            query = query.where(models.c.name == name)
        for key, value in tags:
            stored = models.c.tags[key].as_string()
            query = query.where(stored.is_not(None) if value is None else stored == value)
        with self.database.reading() as connection:
            rows, last = newest_first(connection, query, models, before, limit)
        return [ModelRecord(*row[1:]) for row in rows], last

    def delete(self, ref: str) -> None:
        with self.database.writing() as connection:
            model_id = _find(connection, ref, models.c.id).id
            pointing = select(aliases.c.alias).join(models).where(models.c.id == model_id)
            if held := sorted(connection.scalars(pointing)):
                aliased = f"an alias points to it: {show_some(held)}"
                cause = f"Model {show(ref)} cannot be deleted while {aliased}."
                raise ConflictError("model_in_use", cause, "Move or delete the alias first.")
            connection.execute(delete(models).where(models.c.id == model_id))

    def check(self) -> None:
        """Raises unless the store answers."""
        with self.database.reading() as connection:
            connection.execute(select(models.c.id).limit(1))
