"""Column types that behave alike in SQLite and PostgreSQL."""

import re
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import DateTime, Dialect, Row, Select, String, TypeDecorator

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# PostgreSQL refuses a NUL. Both refuse the surrogate that stands for an argument's stray byte.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class Moment(TypeDecorator[datetime]):
    """A time, stored as UTC without a zone: PostgreSQL would convert to its session's."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Key(TypeDecorator[str]):
    """A name or id that callers look up. One that could not be stored finds nothing."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
