"""What a request may cost in the server's own process, where it holds up all others."""

from math import inf

from service.limits import Limits
from service.wording import Location, Text

# Within these, a small body takes tens of milliseconds at the very most.
_BUDGET = {
    "max_classes": 32,
    "max_slices": 4,
    "max_resamples": 0,
    "max_cells": 200_000,
    "max_answer_values": 4_600,
    "max_work": 400_000,
}


class NotQuickError(Exception):
    """The request is to start again, in a worker process."""


class QuickLimits(Limits):
    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        super().check(setting, count, what, loc)
        if count > _BUDGET.get(setting, inf):
            raise NotQuickError

    def allow_slow_step(self) -> None:
        raise NotQuickError
