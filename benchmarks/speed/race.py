"""Timing one piece of work against a peer, and against itself at ten times the size."""

import gc
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import Any

GROWTH = 10
_LEAST_ROUNDS, _MOST_ROUNDS = 3, 7
# Rounds go on for this long, so slow work gets few.
_SECONDS = 20.0
_SECONDS_A_TURN = 0.5


@dataclass(frozen=True)
class Race:
    """`agree` takes our answer and theirs, and raises if they differ.

    `clock` is wall time, unless it is `process_time` for the CPU time of work in this process.
    """

    work: str
    peer: str
    target: float | None
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], None]
    clock: Callable[[], float] = perf_counter


@dataclass(frozen=True)
class Result:
    work: str
    peer: str
    target: float | None
    our_seconds: float
    their_seconds: float

    @property
    def ratio(self) -> float:
        """How many times faster we are."""
        return self.their_seconds / self.our_seconds


@dataclass(frozen=True)
class Load:
    """`prepare` builds the input for a size, untimed, and returns the work."""

    work: str
    size: int
    prepare: Callable[[int], Callable[[], Any]]


@dataclass(frozen=True)
class Growth:
    """Each pair is at `size`, and at GROWTH times that."""

    work: str
    size: int
    seconds: tuple[float, float]
    peak_bytes: tuple[int, int]

    @property
    def time_ratio(self) -> float:
        return self.seconds[1] / self.seconds[0]

    @property
    def memory_ratio(self) -> float:
        return self.peak_bytes[1] / self.peak_bytes[0]


def run_race(race: Race) -> Result:
    """The runs whose answers are compared also warm both sides up."""
    race.agree(race.ours(), race.theirs())
    ours, theirs = best_seconds(race.ours, race.theirs, clock=race.clock)
    return Result(race.work, race.peer, race.target, ours, theirs)


def measure_growth(load: Load) -> Growth:
    small, large = (_cost(load.prepare(size)) for size in (load.size, GROWTH * load.size))
    return Growth(load.work, load.size, (small[0], large[0]), (small[1], large[1]))


def best_seconds(
    *sides: Callable[[], Any], clock: Callable[[], float] = perf_counter
) -> list[float]:
    """The best turn of each. They take turns, so that a busy moment slows them alike."""
    start = perf_counter()
    timings: list[list[float]] = [[] for _ in sides]
    for done in range(_MOST_ROUNDS):
        if done >= _LEAST_ROUNDS and perf_counter() - start > _SECONDS:
            break
        for side, taken in zip(sides, timings, strict=True):
            taken.append(_turn(side, clock))
    return [min(taken) for taken in timings]


def _turn(work: Callable[[], Any], clock: Callable[[], float]) -> float:
    """The median time. Quick work is repeated: its first run finds the caches the peer's."""
    # Neither side should pay for collecting the other's garbage.
    gc.collect()
    taken: list[float] = []
    while sum(taken) < _SECONDS_A_TURN:
        start = clock()
        work()
        taken.append(clock() - start)
    return median(taken)


def _cost(work: Callable[[], Any]) -> tuple[float, int]:
    """Tracing slows the work, so it has a run of its own. It sees Python and numpy, not polars."""
    (seconds,) = best_seconds(work)
    tracemalloc.start()
    try:
        work()
        return seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
