"""What a monitor must hold after a stream of batches, with none of the product's code."""

from collections import Counter, defaultdict
from datetime import timedelta
from zoneinfo import ZoneInfo


class ByHand:
    """One batch after another, in dictionaries, by the rule in docs/monitoring.md."""

    def __init__(self, clock, open_days):
        self.clock, self.open_days, self.rows, self.number = clock, open_days, [], 0
        # Both by id and time. A truth is (0, number, label), or if lent (-lender's time, ...).
        self.waiting, self.truths = {}, {}

    def is_open(self, time):
        return (self.clock.now.date() - time.date()).days <= self.open_days

    def lapse(self):
        self.waiting = {k: each for k, each in self.waiting.items() if self.is_open(each[0])}

    def of(self, key):
        return [row for row in self.rows if row["id"] == key]

    def sharing(self, key, time):
        day = [row for row in self.of(key) if row["time"].date() == time.date()]
        is_reused = max(Counter(row["model_version"] for row in day).values()) > 1
        return {time} if is_reused else {row["time"] for row in day}

    def give(self, key, time, truth):
        for each in self.sharing(key, time):
            self.truths[key, each] = max(self.truths.get((key, each), truth), truth)

    def predict(self, rows, version):
        self.number += 1
        beside, repeats = {}, Counter()
        for key, sent, value, truth, region in rows:
            own = [row for row in self.of(key) if row["model_version"] == version]
            twins = [r["time"] for r in own if r["value"] == value and self.is_open(r["time"])]
            now = self.clock.now + timedelta(microseconds=repeats[key])
            repeats[key] += 1
            if sent is None and twins:
                time = max(twins)
            else:
                corrected = [id(row) for row in own if sent and row["sent"] == sent]
                self.rows = [row for row in self.rows if id(row) not in corrected]
                row = {"id": key, "sent": sent, "time": (time := sent or now)}
                self.rows.append(row | {"value": value, "region": region, "model_version": version})
            if truth is not None:
                beside[key, time] = truth
        for (key, time), truth in list(self.truths.items()):
            self.give(key, time, truth)
        for (key, time), truth in beside.items():
            self.give(key, time, (0, self.number, truth))
        self.match()

    def label(self, rows):
        self.number += 1
        for key, time, truth in rows:
            self.waiting[key, time] = (self.clock.now, self.number, truth)
        self.match()

    def match(self):
        for (key, time), (_, number, truth) in list(self.waiting.items()):
            rows = [row for row in self.of(key) if time in (None, row["time"])]
            if rows or truth is None:
                del self.waiting[key, time]
            if not rows:
                continue
            latest, label = max(row["time"] for row in rows), -1 if truth is None else truth
            self.give(key, latest, (0, number, label))
            for version in {row["model_version"] for row in rows}:
                own = max(row["time"] for row in rows if row["model_version"] == version)
                if (latest.date() - own.date()).days <= 90:
                    self.give(key, own, (-latest.timestamp(), number, label))

    def erase(self, key):
        self.rows = [row for row in self.rows if row["id"] != key]
        self.waiting = {k: each for k, each in self.waiting.items() if k[0] != key}
        self.truths = {k: each for k, each in self.truths.items() if k[0] != key}

    def truth_of(self, row):
        """A class's place, or -1."""
        return self.truths.get((row["id"], row["time"]), [-1])[-1]

    def windows(self, window, zone):
        found = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (row["time"], row["id"])):
            row["truth"] = self.truth_of(row)
            start = (
                row["time"].astimezone(ZoneInfo(zone)).replace(minute=0, second=0, microsecond=0)
            )
            if window != "hour":
                back = {"day": 0, "week": start.weekday(), "month": start.day - 1}[window]
                start = start.replace(hour=0) - timedelta(days=back)
            found[start].append(row)
        return found
