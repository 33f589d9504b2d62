"""Where a monitor's windows begin and end. Times are microseconds since 1970."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from scorefold.tables.monitors.rows import HOUR, SECOND, micros, moment_at


class Calendar:
    def __init__(self, window: str, time_zone: str) -> None:
        self._zone, self._window = ZoneInfo(time_zone), window
        self.most_days = {"hour": 1, "day": 1, "week": 7, "month": 31}[window]

    def local(self, moment: int) -> datetime:
        return moment_at(moment).astimezone(self._zone)

    def around(self, moment: int) -> tuple[int, int]:
        """The start and end of the window that holds `moment`. A day may have 23 or 25 hours."""
        local = self.local(moment)
        if self._window == "hour":
            # By standard time, as one zone's summer time moves its clocks by half an hour.
            offset = (local.utcoffset() or timedelta()) - (local.dst() or timedelta())
            start = moment - (moment + int(offset.total_seconds()) * SECOND) % HOUR
            return start, start + HOUR
        start, end = (
            micros(datetime.combine(day, time(), self._zone)) for day in self._dates(local.date())
        )
        return start, end

    def _dates(self, day: date) -> tuple[date, date]:
        """The first of the window that holds `day`, and of the next."""
        length = timedelta(days=self.most_days)
        if self._window == "month":
            return day.replace(day=1), (day.replace(day=1) + length).replace(day=1)
        first = day - timedelta(days=day.weekday() % self.most_days)
        return first, first + length

    def ordinal(self, start: int) -> int:
        """One more for each next window."""
        if self._window == "hour":
            return start // HOUR
        local = self.local(start)
        if self._window == "month":
            return 12 * local.year + local.month
        return (local.toordinal() - 1) // self.most_days
