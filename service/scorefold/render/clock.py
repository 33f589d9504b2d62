"""A monitor's times as a reader sees them: in its zone, and no finer than its windows."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from scorefold_schemas.monitor_results import Episode
from scorefold_schemas.monitors import Monitor


@dataclass(frozen=True)
class Clock:
    zone: ZoneInfo
    is_hourly: bool

    @classmethod
    def of(cls, monitor: Monitor) -> Self:
        return cls(ZoneInfo(monitor.time_zone or "UTC"), monitor.window == "hour")

    def moment(self, moment: datetime) -> str:
        """With the zone's abbreviation, as an hour comes twice when summer time ends."""
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M %Z}"

    def window(self, start: datetime) -> str:
        return self.moment(start) if self.is_hourly else f"{start.astimezone(self.zone):%Y-%m-%d}"

    def span(self, start: datetime, end: datetime) -> str:
        """Days are named up to the last one within, and not the one that begins at `end`."""
        first = self.window(start)
        last = self.window(end if self.is_hourly else end - timedelta(seconds=1))
        return first if first == last else f"{first} to {last}"

    def episode(self, episode: Episode) -> str:
        if episode.end is None:
            return f"open since {self.window(episode.start)}"
        return self.span(episode.start, episode.end)
