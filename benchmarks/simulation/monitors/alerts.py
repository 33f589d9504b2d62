"""False alerts in years when nothing is wrong, and the delay until a drop is caught."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from benchmarks.simulation.monitors.days import (
    HEALTHY,
    KINDS,
    LARGE_DROP,
    SMALL_DROP,
    YEAR,
    Stream,
    ThreeClasses,
    TwoClasses,
    draw_counts,
    draw_moves,
    scored,
    scores,
)
from benchmarks.simulation.monitors.rules import NANNYML, OURS, RULES, Reference, openings
from benchmarks.simulation.worlds import Random
from service.compute.arrays import Bools, Floats

DROPS = {"small": SMALL_DROP, "large": LARGE_DROP}
PREVALENCES, WINDOWS, REFERENCES = (0.02, 0.3), (200, 5000), (2000, 50_000)
YEARS = 400
_LEAST_CHUNKS = 10
# Healthy windows before a drop, windows after it, and those of them in which it counts as caught.
_BEFORE, _AFTER, _IN_TIME = 120, 60, 30

Rule = Callable[[Floats, Reference], Bools]


@dataclass(frozen=True)
class Setting:
    """By kind of day or size of drop. Days are (score, low and high; names; years; days)."""

    label: str
    days: dict[str, Floats]
    references: dict[str, Reference]

    def in_alert(self, rule: Rule, kind: str) -> Bools:
        return rule(self.days[kind], self.references[kind])

    def false_alerts(self, rule: Rule, kind: str) -> Floats:
        """A year, for each score."""
        return np.asarray(openings(self.in_alert(rule, kind)).mean(1))

    def delays(self, rule: Rule, drop: str) -> Floats:
        """Windows until the first in alert, from 1; (names, years)."""
        after = self.in_alert(rule, drop)[..., _BEFORE:]
        return np.where(after.any(-1), after.argmax(-1) + 1, np.inf)


@dataclass(frozen=True)
class Pool:
    """Scored days to deal years from, since finding intervals is what takes the time."""

    moves: Floats
    days: Floats

    @classmethod
    def of(
        cls, stream: Stream, random: Random, size: int, rows: int, kind: str, separation: float
    ) -> "Pool":
        moves = draw_moves(stream, random, (size, 1), kind)[:, 0]
        return cls(moves, scored(stream, draw_counts(stream, random, moves, rows, separation)))

    def at_random(self, random: Random, length: int) -> Floats:
        return self.days[..., random.integers(len(self.moves), size=(YEARS, length))]

    def nearest(self, moves: Floats) -> Floats:
        return np.asarray(self.days[..., KDTree(self.moves).query(moves)[1]])


def draw_reference(stream: Stream, random: Random, rows: int, window: int, kind: str) -> Reference:
    """One for each year: a run of days of the same kind, each day a chunk."""
    chunks = max(rows // window, _LEAST_CHUNKS)
    moves = draw_moves(stream, random, (YEARS, chunks), kind)
    counts = draw_counts(stream, random, moves, rows // chunks)
    score, low, _ = scored(stream, counts.sum(1, keepdims=True))
    population = stream.chances(draw_moves(stream, random, (10_000, 1), kind), HEALTHY).sum(0)
    return Reference(score, low, scores(stream, counts), scores(stream, population)[..., None])


def draw_settings(
    stream: Stream, random: Random, pool_size: int, window: int, label: str, *, every_kind: bool
) -> Iterator[Setting]:
    """One for each size of reference, on the same days."""
    varying = Pool.of(stream, random, pool_size, window, "varying", HEALTHY)
    days = {"varying": varying.at_random(random, YEAR)}
    if every_kind:
        steady = Pool.of(stream, random, pool_size, window, "steady", HEALTHY)
        days["steady"] = steady.at_random(random, YEAR)
        days["sticky"] = varying.nearest(draw_moves(stream, random, (YEARS, YEAR), "sticky"))
    for drop, separation in DROPS.items():
        dropped = Pool.of(stream, random, pool_size // 4, window, "varying", separation)
        parts = [days["varying"][..., :_BEFORE], dropped.at_random(random, _AFTER)]
        days[drop] = np.concatenate(parts, axis=-1)
    for rows in REFERENCES:
        kinds = (kind for kind in KINDS if kind in days)
        references = {kind: draw_reference(stream, random, rows, window, kind) for kind in kinds}
        references |= dict.fromkeys(DROPS, references["varying"])
        yield Setting(f"{label} | {window:,} | {rows:,}", days, references)


def two_classes(seed: int) -> list[Setting]:
    random, settings = np.random.default_rng([seed, 0]), list[Setting]()
    for share, window in product(PREVALENCES, WINDOWS):
        label = f"{share:.0%} positive"
        settings += draw_settings(TwoClasses(share), random, 6000, window, label, every_kind=True)
    return settings


def three_classes(seed: int) -> list[Setting]:
    random = np.random.default_rng([seed, 1])
    return list(draw_settings(ThreeClasses(), random, 2000, 1000, "3 classes", every_kind=False))


def mixed_sizes(settings: Sequence[Setting]) -> Iterator[Setting]:
    """As hours are: in every 24 windows, 8 large ones and then 16 small. From `two_classes`."""
    for small, large in zip(settings[1::4], settings[3::4], strict=True):
        days = {
            kind: np.where(np.arange(each.shape[-1]) % 24 < 8, each, small.days[kind])
            for kind, each in large.days.items()
        }
        yield Setting(large.label.replace(f"| {WINDOWS[1]:,}", "| mixed"), days, large.references)


def rate(value: float) -> str:
    return f"{value:.2f}" if value < 1 else f"{value:.1f}" if value < 10 else f"{value:.0f}"


def _median(delays: Floats) -> str:
    median = np.quantile(delays, 0.5, method="higher")
    return f"{median:.0f}" if median <= _AFTER else f"over {_AFTER}"


def rule_cells(settings: Sequence[Setting], rule: Rule) -> Iterator[str]:
    for kind in (kind for kind in KINDS if kind in settings[0].days):
        rates = np.array([setting.false_alerts(rule, kind) for setting in settings])
        yield f"{rate(rates.mean())} ({rate(rates.max())})"
    yield rate(YEAR * np.mean([each.in_alert(rule, "varying").mean() for each in settings]))
    for drop in DROPS:
        delays = np.array([setting.delays(rule, drop) for setting in settings])
        yield f"{(delays <= _IN_TIME).mean():.0%}, {_median(delays)}"
    yield f"{np.mean([each.in_alert(rule, 'large')[..., -1].mean() for each in settings]):.0%}"


def rule_table(settings: Sequence[Setting]) -> Iterator[list[str]]:
    kinds = [f"false alerts: {kind}" for kind in KINDS if kind in settings[0].days]
    yield ["rule", *kinds, "days in false alert", "small drop", "large drop", "still open"]
    for name, rule in RULES.items():
        yield [name, *rule_cells(settings, rule)]


def setting_table(settings: Sequence[Setting]) -> Iterator[list[str]]:
    drops = [f"{drop} drop: {what}" for drop in DROPS for what in ("caught", "delay")]
    yield ["population", "window", "reference", "false alerts: varying", *drops]
    rules = RULES[OURS], RULES[NANNYML]
    for setting in settings:
        cells = [[rate(setting.false_alerts(rule, "varying").mean()) for rule in rules]]
        for drop in DROPS:
            delays = [setting.delays(rule, drop) for rule in rules]
            cells.append([f"{(each <= _IN_TIME).mean():.0%}" for each in delays])
            cells.append([_median(each) for each in delays])
        yield [setting.label, *(" / ".join(pair) for pair in cells)]
