"""Times, as the console's lists say them."""

from datetime import datetime

from scorefold.render.words import counted

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= size:
            return counted(round(seconds / size), unit)
    return "under a second"


def relative(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    if abs(seconds) < 60:
        return "just now"
    return f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(-seconds)}"
