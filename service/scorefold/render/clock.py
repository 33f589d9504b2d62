"""Times as a reader sees them. A monitor's are in its zone, and no finer than its windows."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Self
from zoneinfo import ZoneInfo

from scorefold_schemas.monitor_results import Episode
from scorefold_schemas.monitors import Monitor


def readable(moment: datetime, zone: tzinfo = UTC) -> str:
    """With the zone's abbreviation, as an hour comes twice when summer time ends."""
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"


@dataclass(frozen=True)
class Clock:
    zone: ZoneInfo
    is_hourly: bool

    @classmethod
    def of(cls, monitor: Monitor) -> Self:
        return cls(ZoneInfo(monitor.time_zone or "UTC"), monitor.window == "hour")

    def moment(self, moment: datetime) -> str:
        return readable(moment, self.zone)

    def day(self, start: datetime) -> str:
        """A window within a sentence."""
        return self.moment(start) if self.is_hourly else self.moment(start).partition(",")[0]

    def window(self, start: datetime) -> str:
        """A window in a table, where its digits line up and sort."""
        return start.astimezone(self.zone).strftime("%Y-%m-%d" + " %H:%M %Z" * self.is_hourly)

    def span(self, start: datetime, end: datetime) -> str:
        """Days are named up to the last one within, and not the one that begins at `end`."""
        first = self.day(start)
        last = self.day(end if self.is_hourly else end - timedelta(seconds=1))
        return first if first == last else f"{first} to {last}"

    def episode(self, episode: Episode) -> str:
        if episode.end is None:
            return f"open since {self.day(episode.start)}"
        return self.span(episode.start, episode.end)
