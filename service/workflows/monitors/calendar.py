"""Where a monitor's windows begin and end. Times are microseconds since 1970."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from service.tables.monitors.rows import HOUR, SECOND, micros, moment_at


class Calendar:
    def __init__(self, window: str, time_zone: str) -> None:
        self._zone = ZoneInfo(time_zone)
        self._days = {"hour": 0, "day": 1, "week": 7}[window]

    def local(self, moment: int) -> datetime:
        return moment_at(moment).astimezone(self._zone)

    def around(self, moment: int) -> tuple[int, int]:
        """The start and end of the window that holds `moment`. A day may have 23 or 25 hours."""
        local = self.local(moment)
        if not self._days:
            # By standard time, as one zone's summer time moves its clocks by half an hour.
            offset = (local.utcoffset() or timedelta()) - (local.dst() or timedelta())
            start = moment - (moment + int(offset.total_seconds()) * SECOND) % HOUR
            return start, start + HOUR
        first = local.date() - timedelta(days=local.weekday() % self._days)
        start, end = (
            micros(datetime.combine(day, time(), self._zone))
            for day in (first, first + timedelta(days=self._days))
        )
        return start, end

    def ordinal(self, start: int) -> int:
        """One more for each next window."""
        return (self.local(start).toordinal() - 1) // self._days if self._days else start // HOUR
