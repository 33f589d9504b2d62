"""Stored models, found by ref."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import lru_cache
from math import inf
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, func

from scorefold.errors import ConflictError, NotFoundError
from scorefold.storage.aliases import AliasStore, is_alias
from scorefold.storage.columns import AnyRow, AnySelect
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project, select_in
from scorefold.storage.schema import aliases, model_names, models
from scorefold.wording import Words, show, show_some
from scorefold_schemas.codes import Code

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


@lru_cache(maxsize=256)
def _newest(project: str, ref: str, *columns: ColumnElement[Any]) -> AnySelect:
    """The query for the model that `ref` means, cached as it is slower to build than to run."""
    query = select_in(project, models, *columns)
    if _ID.fullmatch(ref):
        return query.where(models.c.id == ref)
    if versioned := _VERSIONED.fullmatch(ref):
        return query.where(models.c.name == versioned[1], models.c.version == int(versioned[2]))
    if "@" in ref:
        name, _, alias = ref.partition("@")
        return query.join(aliases).where(is_alias(name, alias))
    return query.where(models.c.name == ref).order_by(models.c.version.desc()).limit(1)


def _ref(name: str | None, version: int, model_id: str) -> str:
    return model_id if name is None else f"{name}:{version}"


class ModelStore:
    def __init__(self, project: Project) -> None:
        self._project, self.aliases = project, AliasStore(project)

    def _find(self, connection: Connection, ref: str, *columns: ColumnElement[Any]) -> AnyRow:
        row = connection.execute(_newest(self._project.name, ref, *columns)).first()
        if row is None:
            remedy = "Refer to one by id, `name`, `name:3` or `name@alias`"
            listing = Words("{remedy}; {list_models} lists them.", remedy=remedy)
            raise NotFoundError(Code.MODEL_NOT_FOUND, f"There is no model {show(ref)}.", listing)
        return row

    def _read(self, ref: str, *columns: ColumnElement[Any]) -> AnyRow:
        with self._project.reading() as connection:
            return self._find(connection, ref, *columns)

    def _next_version(self, connection: Connection, name: str) -> int:
        version: int | None = connection.scalar(
            self._project.update(model_names)
            .where(model_names.c.name == name)
            .values(last_version=model_names.c.last_version + 1)
            .returning(model_names.c.last_version)
        )
        if version is None:
            connection.execute(self._project.insert(model_names, name=name, last_version=1))
        return version or 1

    def insert(
        self,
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
        version = 1 if name is None else self._next_version(connection, name)
        now = datetime.now(UTC)
        record = ModelRecord(uuid4().hex, name, version, now, tags, format_version, summary)
        stored = {**vars(record), "parameters": parameters, "parameters_size": len(parameters)}
        connection.execute(self._project.insert(models, **stored))
        self._project.record(connection, "create_model", _ref(name, version, record.id))
        return answer(record)

    def resolve(self, ref: str) -> str:
        """The id that `ref` means now."""
        return str(self._read(ref, models.c.id).id)

    def get(self, ref: str) -> ModelRecord:
        return ModelRecord(*self._read(ref, *_RECORD_COLUMNS))

    def size(self, ref: str) -> float:
        """The length of its `parameters`, without reading them; infinite if it is not known."""
        return float(self._read(ref, models.c.parameters_size)[0] or inf)

    def parameters(self, ref: str) -> str:
        return str(self._read(ref, models.c.parameters).parameters)

    def page(
        self,
        name: str | None,
        tags: Sequence[tuple[str, str | None]],
        before: int | None,
        limit: int,
    ) -> tuple[list[ModelRecord], int | None]:
        """A page of models, newest first, and the `before` of any next page.

        A model must have all of `tags`; a value of None stands for any.
        """
        query = self._project.select(models, models.c.sequence, *_RECORD_COLUMNS)
        if name is not None:
            query = query.where(models.c.name == name)
        for key, value in tags:
            stored = models.c.tags[key].as_string()
            query = query.where(stored.is_not(None) if value is None else stored == value)
        with self._project.reading() as connection:
            rows, last = newest_first(connection, query, models, before, limit)
        return [ModelRecord(*row[1:]) for row in rows], last

    def newest_versions(
        self, containing: str, before: int | None, limit: int
    ) -> tuple[list[ModelRecord], list[int], int | None]:
        """A page with each name's newest version, how many each has, and the next `before`."""
        known_as = func.coalesce(models.c.name, models.c.id)
        summed = func.max(models.c.sequence).label("newest"), func.count().label("versions")
        names = self._project.select(models, *summed).group_by(known_as)
        groups = names.where(known_as.icontains(containing, autoescape=True)).subquery()
        query = self._project.select(models, models.c.sequence, groups.c.versions, *_RECORD_COLUMNS)
        query = query.join(groups, groups.c.newest == models.c.sequence)
        with self._project.reading() as connection:
            rows, last = newest_first(connection, query, models, before, limit)
        return [ModelRecord(*row[2:]) for row in rows], [row.versions for row in rows], last

    def delete(self, ref: str) -> None:
        with self._project.writing() as connection:
            name, version, model_id = self._find(
                connection, ref, models.c.name, models.c.version, models.c.id
            )
            pointing = self._project.select(aliases, aliases.c.alias).join(models)
            pointing = pointing.where(models.c.id == model_id)
            if held := sorted(connection.scalars(pointing)):
                aliased = f"an alias points to it: {show_some(held)}"
                cause = f"Model {show(ref)} cannot be deleted while {aliased}."
                raise ConflictError(Code.MODEL_IN_USE, cause, "Move or delete the alias first.")
            connection.execute(self._project.delete(models).where(models.c.id == model_id))
            self._project.record(connection, "delete_model", _ref(name, version, model_id))

    def check(self) -> None:
        """Raises unless the store answers."""
        with self._project.reading() as connection:
            connection.execute(self._project.select(models, models.c.id).limit(1))
