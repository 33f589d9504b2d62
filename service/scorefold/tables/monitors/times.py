"""Reading the times of a monitor's rows."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pa
from scorefold.tables.columns import Column
from scorefold.tables.monitors.cells import convert_distinct
from scorefold.tables.monitors.rows import micros
from scorefold_schemas.codes import Code
from scorefold_schemas.monitors import TIME_FORM

# Days are counted from 1970, and a clock that was never set shows that year.
EARLIEST = micros(datetime(1971, 1, 1, tzinfo=UTC))

_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY", "AUGUST", "SEPTEMBER"),
    *("OCTOBER", "NOVEMBER", "DECEMBER"),
)
_MONTH_NUMBERS = {name[:n]: at for at, name in enumerate(_MONTHS, 1) for n in (3, 4, None)}
# Only dates that can be read in one way: 01/12/2026 is not among them.
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)[-/ ](?P<month>[A-Z]{3,9})[-/ ](?P<year>\d{4})",
    r"(?P<month>[A-Z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})",
)
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
_CLOCK = r"(?:(?:T|:|,? )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?)?"
# After UTC or GMT, systems disagree on an offset's sign.
_ZONE = r" ?(?:(?P<offset>[-+]\d\d(?::?\d\d)?)|(?P<utc>(?:\+00:?00 )?(?:UTC|GMT|Z)))?"
_FORMS = [re.compile(_WEEKDAY + date + _CLOCK + _ZONE, re.ASCII) for date in _DATES]


def parse_time(cell: Any) -> datetime | None:
    """The moment that a cell names, with its zone if it has one; or None if it names none."""
    if not isinstance(cell, str):
        return None
    text = " ".join(cell.upper().split())
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    with suppress(ValueError):
        return datetime.fromisoformat(text if found is None else _in_iso_form(found))
    return None


def _in_iso_form(found: re.Match[str]) -> str:
    month = _MONTH_NUMBERS.get(found["month"]) or int(found["month"])
    hour = int(found["hour"] or 0)
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "PM")
    clock = f"{hour:02}{found['rest'] or ':00'}{'Z' if found['utc'] else found['offset'] or ''}"
    return f"{found['year']}-{month:02}-{int(found['day']):02}T{clock}"


def _time(cell: Any) -> int:
    if (moment := parse_time(cell)) is None:
        raise ValueError
    if moment.tzinfo is None:
        raise ValueError(", which has no zone")
    return micros(moment)


def read_times(column: Column) -> Ints:
    """The times, in microseconds since 1970."""
    # Arrow reads the usual forms ten times as fast. Python reads the rest, and finds the bad row.
    with suppress(pa.ArrowException, UnicodeError):
        times = pa.array(column.cells(), pa.string()).cast(pa.timestamp("us", "UTC"))
        if not times.null_count:
            return np.asarray(times.cast(pa.int64()))
    return convert_distinct("times", column, _time, Code.INVALID_TIME, f"Write it in {TIME_FORM}.")
