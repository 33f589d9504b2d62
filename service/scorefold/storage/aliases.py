"""Aliases: movable names for one version of a model."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection

from scorefold.errors import ConflictError, NotFoundError
from scorefold.storage.columns import AnySelect
from scorefold.storage.project import Project
from scorefold.storage.schema import aliases, models
from scorefold.wording import Words, show
from scorefold_schemas.aliases import Alias
from scorefold_schemas.codes import Code

# The `expected_version` of an alias that does not exist.
_UNSET = 0


def is_alias(name: str, alias: str) -> ColumnElement[bool]:
    return (aliases.c.name == name) & (aliases.c.alias == alias)


def _not_found(name: str, alias: str) -> NotFoundError:
    cause = f"Model {show(name)} has no alias {show(alias)}."
    return NotFoundError(Code.ALIAS_NOT_FOUND, cause, Words("{list_aliases} lists them."))


class AliasStore:
    def __init__(self, project: Project) -> None:
        self._project = project

    def _records(self) -> AnySelect:
        return self._project.select(aliases, aliases, models.c.id.label("model_id")).join(models)

    def _remove(
        self, connection: Connection, name: str, alias: str, expected: int | None
    ) -> int | None:
        """Removes an alias and returns its version, which must be the one `expected`."""
        removal = self._project.delete(aliases).where(is_alias(name, alias))
        current: int | None = connection.scalar(removal.returning(aliases.c.version))
        if expected not in (None, current or _UNSET):
            state = "is not set" if current is None else f"points to version {current}"
            found = f"Alias {show(alias)} {state}"
            cause = Words("{found}, but {expected_version} is {n}.", found=found, n=expected)
            remedy = f"To change it all the same, send {current or _UNSET}."
            raise ConflictError(Code.ALIAS_MOVED, cause, remedy)
        return current

    def point(self, name: str, alias: str, version: int, expected: int | None) -> Alias:
        project = self._project
        target = project.select(models, models.c.id).filter_by(name=name, version=version)
        with project.writing() as connection:
            model_id = connection.scalar(target)
            if model_id is None:
                cause = f"There is no version {version} of a model named {show(name)}."
                raise NotFoundError(Code.MODEL_NOT_FOUND, cause, Words("{list_models} lists them."))
            old = self._remove(connection, name, alias, expected)
            connection.execute(project.insert(aliases, name=name, alias=alias, version=version))
            moved = {"old_version": old, "new_version": version}
            project.record(connection, "set_alias", f"{name}@{alias}", **moved)
        return Alias(name=name, alias=alias, version=version, model_id=model_id)

    def get(self, name: str, alias: str) -> Alias:
        with self._project.reading() as connection:
            row = connection.execute(self._records().where(is_alias(name, alias))).first()
        if row is None:
            raise _not_found(name, alias)
        return Alias(**row._asdict())

    def of_name(self, name: str) -> list[Alias]:
        return self.of_names([name])

    def of_names(self, names: Collection[str]) -> list[Alias]:
        with self._project.reading() as connection:
            rows = connection.execute(self._records().where(aliases.c.name.in_(names)))
            # PostgreSQL's order would depend on its locale.
            return sorted((Alias(**row._asdict()) for row in rows), key=lambda record: record.alias)

    def delete(self, name: str, alias: str, expected: int | None) -> None:
        with self._project.writing() as connection:
            if (old := self._remove(connection, name, alias, expected)) is None:
                raise _not_found(name, alias)
            self._project.record(connection, "delete_alias", f"{name}@{alias}", old_version=old)
