"""Aliases: movable names for one version of a model."""

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from api_schemas.aliases import Alias
from service.errors import ConflictError, NotFoundError
from service.storage.database import Database
from service.storage.schema import aliases, models
from service.wording import Words, show

# The `expected_version` of an alias that does not exist.
_UNSET = 0
_RECORDS = select(aliases, models.c.id.label("model_id")).join(models)


def is_alias(name: str, alias: str) -> ColumnElement[bool]:
    return (aliases.c.name == name) & (aliases.c.alias == alias)


def _not_found(name: str, alias: str) -> NotFoundError:
    cause = f"Model {show(name)} has no alias {show(alias)}."
    return NotFoundError("alias_not_found", cause, Words("{list_aliases} lists them."))


def _check_unmoved(connection: Connection, name: str, alias: str, expected: int | None) -> None:
    current = connection.scalar(select(aliases.c.version).where(is_alias(name, alias))) or _UNSET
    if expected not in (None, current):
        state = "is not set" if current == _UNSET else f"points to version {current}"
        found = f"Alias {show(alias)} {state}"
        cause = Words("{found}, but {expected_version} is {n}.", found=found, n=expected)
        raise ConflictError("alias_moved", cause, f"To change it all the same, send {current}.")


class AliasStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def point(self, name: str, alias: str, version: int, expected: int | None) -> Alias:
        target = select(models.c.id).where(models.c.name == name, models.c.version == version)
        with self._database.writing() as connection:
            model_id = connection.scalar(target)
            if model_id is None:
                cause = f"There is no version {version} of a model named {show(name)}."
                raise NotFoundError("model_not_found", cause, Words("{list_models} lists them."))
            _check_unmoved(connection, name, alias, expected)
            connection.execute(delete(aliases).where(is_alias(name, alias)))
            connection.execute(insert(aliases).values(name=name, alias=alias, version=version))
        return Alias(name=name, alias=alias, version=version, model_id=model_id)

    def get(self, name: str, alias: str) -> Alias:
        with self._database.reading() as connection:
            row = connection.execute(_RECORDS.where(is_alias(name, alias))).first()
        if row is None:
            raise _not_found(name, alias)
        return Alias(**row._asdict())

    def of_name(self, name: str) -> list[Alias]:
        with self._database.reading() as connection:
            rows = connection.execute(_RECORDS.where(aliases.c.name == name))
            # PostgreSQL's order would depend on its locale.
            return sorted((Alias(**row._asdict()) for row in rows), key=lambda record: record.alias)

    def delete(self, name: str, alias: str, expected: int | None) -> None:
        with self._database.writing() as connection:
            _check_unmoved(connection, name, alias, expected)
            if not connection.execute(delete(aliases).where(is_alias(name, alias))).rowcount:
                raise _not_found(name, alias)
