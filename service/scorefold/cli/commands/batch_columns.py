"""The columns of a monitor's batch that no flag names."""

import re
from collections.abc import Sequence
from typing import Any

from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.binding import column_names
from scorefold.tables.files.source import Source
from scorefold.wording import show, show_some
from scorefold_schemas.codes import Code
from scorefold_schemas.roles import Roles

PLAIN_NAMES = {
    "ids": ("ids", "id"),
    "times": ("times", "time", "timestamp"),
    **{role: (role,) for role in (*OUTPUTS, "y_true", "model_version")},
}
_A_DATE = re.compile(
    r"\s*(\d{4}([-/.年]\d\d?){2}|(\d\d?[-/.]){2}\d{4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4})"
)
_NAMES_A_TIME = re.compile(
    r"(?i)date|time|stamp|created|^(ts|dt|day|when)$|[_ ](at|ts|dt)$|时间|日期"
)
# Days as a spreadsheet counts them, and then 20260301 or seconds since 1970: no durations.
_SERIAL_DAYS, _LEAST_STAMP = (40_000, 60_000), 19_700_101


def plainly_named(source: Source, roles: Sequence[str]) -> dict[str, Any]:
    found = {role: next(filter(None, map(source.find, PLAIN_NAMES[role])), None) for role in roles}
    return {role: [name] if role == "y_proba" else name for role, name in found.items() if name}


def lacking(source: Source, flags: str, what: str) -> InvalidInputError:
    cause = f"is needed, as no column is plainly {what}. The columns are {show_some(source.names)}."
    remedy = "If the first row names them, add --header." if "c0" in source.names else ""
    return InvalidInputError(Code.MISSING_FIELD, cause, remedy, subject=flags)


def _is_time(name: str, cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(
            _A_DATE.match(cell) or (_NAMES_A_TIME.search(name) and re.search(r"\d[-/:]\d", cell))
        )
    if not isinstance(cell, int | float) or not _NAMES_A_TIME.search(name):
        return False
    return cell >= _LEAST_STAMP or _SERIAL_DAYS[0] <= cell < _SERIAL_DAYS[1]


def refuse_unused_times(source: Source, roles: dict[str, Any]) -> None:
    """Rows without times count as made now, which would put all of a history into one window."""
    used = set(map(source.find, column_names(Roles(**roles | {"slices": None, "records": None}))))
    for name in source.usable([name for name in source.names if name not in used])[0]:
        cells = source.cells(name)
        try:
            values = cells.values
        except InvalidInputError:
            values = cells.written
        if any(_is_time(name, cell) for cell in values.drop_null()[:5].to_pylist()):
            cause = f"is not given, but the column {show(name)} seems to hold times."
            remedy = "Name it, or add --now if the predictions were all made just now."
            raise invalid(Code.MISSING_FIELD, ("times",), cause, remedy)
