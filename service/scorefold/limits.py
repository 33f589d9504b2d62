"""What one request may cost. Each limit is checked before the work that it foretells."""

from collections.abc import Iterable
from math import inf
from typing import Any, Self

from scorefold.errors import InvalidInputError, TooBigError, TooSlowError
from scorefold.wording import Location, Text, Words
from scorefold_schemas.codes import Code

_ERRORS: dict[str, type[InvalidInputError]] = {"max_work": TooSlowError, "max_cells": TooBigError}


class Limits:
    def __init__(self, settings: Iterable[tuple[str, Any]]) -> None:
        self._most = dict(settings)

    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        """Refuse the request if `count` is past the named limit."""
        if count > (limit := self._most[setting]):
            kind = _ERRORS.get(setting, InvalidInputError)
            cause = Words(
                "{n:,.0f} {what} exceed the limit of {most:,}.", n=count, what=what, most=limit
            )
            remedy = f"Send fewer, or raise SCOREFOLD_{setting.upper()}."
            raise kind(Code.LIMIT_EXCEEDED, cause, remedy, loc, subject=loc)

    def only(self, *names: str) -> Self:
        """The named limits alone, to send to another machine: the settings hold secrets too."""
        return type(self)((name, most) for name, most in self._most.items() if name in names)

    def check_rows(self, rows: int, cells_a_row: int) -> None:
        """Refuse rows to score whose working values would not fit in `max_cells`."""
        self.check("max_cells", cells_a_row * rows, f"cells ({cells_a_row} x rows)", ("y_true",))

    def allow_slow_step(self) -> None:
        """Call before a step whose cost no limit measures."""


class JobLimits(Limits):
    """A job may work for longer than a request."""

    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        super().check("max_job_work" if setting == "max_work" else setting, count, what, loc)


class NoLimits(Limits):
    """For a caller's own process, where nobody else waits."""

    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        pass


# Within these, a small body takes tens of milliseconds at the very most.
_BUDGET = {
    "max_classes": 32,
    "max_slices": 4,
    "max_resamples": 0,
    "max_cells": 200_000,
    "max_answer_values": 4_600,
    "max_answer_bytes": 500_000,
    "max_work": 400_000,
}


class NotQuickError(Exception):
    """The request is to start again, in a worker process."""


class QuickLimits(Limits):
    """What a request may cost in the server's own process, where it holds up all others."""

    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        super().check(setting, count, what, loc)
        if count > _BUDGET.get(setting, inf):
            raise NotQuickError

    def allow_slow_step(self) -> None:
        raise NotQuickError
