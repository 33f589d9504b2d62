"""`make bench`: prints the tables of docs/methods/speed.md. Arguments choose among the tables."""

import platform
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import version
from itertools import chain
from types import ModuleType

import psutil

from benchmarks.speed import (
    command,
    console,
    cross_validation,
    evaluations,
    fairness,
    files,
    fitting,
    intervals,
    labels,
    neighbours,
    package,
    parts,
    planning,
    ranking,
    routes,
    servers,
    slices,
    tasks,
)
from benchmarks.speed.monitors import history, peers
from benchmarks.speed.race import Growth, Result, best_seconds, measure_growth, run_race

Row = tuple[str, ...]

_COMPUTE = (ranking, labels, fitting)
_MOST_GROWTH = 1.5
_LIBRARIES = (
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "rapidstats",
    "pycm",
    "duckdb",
    "sliceline",
    "fastapi",
    "uvicorn",
)


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{float(f'{seconds * 1000:.3g}'):g} ms"


def _times(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,g}x"


def _target(result: Result) -> str:
    if result.target is None:
        return "none"
    return _times(result.target) + ("" if result.ratio >= result.target else ", **missed**")


def _races(*modules: ModuleType) -> Iterator[Row]:
    return _results(run_race(race) for module in modules for race in module.races())


def _results(results: Iterable[Result]) -> Iterator[Row]:
    yield "work", "peer", "Scorefold", "peer's time", "faster by", "target"
    for result in results:
        seconds = _time(result.our_seconds), _time(result.their_seconds)
        yield result.work, result.peer, *seconds, _times(result.ratio), _target(result)


def _growth_row(growth: Growth, body: str = "") -> Row:
    return (
        f"{growth.work}, {growth.size:,} rows",
        _time(growth.seconds[1]),
        _times(growth.time_ratio),
        f"{growth.peak_bytes[1] / 1e6:,.0f} MB{body}",
        _times(growth.memory_ratio),
    )


def _growth() -> Iterator[Row]:
    yield "work", "time at 10x", "grew by", "peak memory at 10x", "grew by"
    for growth, size in routes.growths():
        yield _growth_row(growth, f", {growth.peak_bytes[1] / size:.1f} bodies")
    yield _growth_row(slices.growth())
    for load in chain(*(module.loads() for module in _COMPUTE)):
        yield _growth_row(measure_growth(load))


def _history() -> Iterator[Row]:
    yield "work", "time at 10x", "grew by", "added memory at 10x", "grew by", "target"
    for growth in history.growths():
        is_met = max(growth.time_ratio, growth.memory_ratio) <= _MOST_GROWTH
        yield (
            growth.work,
            _time(growth.seconds[1]),
            _times(growth.time_ratio),
            f"{growth.peak_bytes[1] / 1e6:,.1f} MB",
            _times(growth.memory_ratio),
            _times(_MOST_GROWTH) + ("" if is_met else ", **missed**"),
        )


def _console() -> Iterator[Row]:
    yield "page", "answer with ten", "with many", "load with ten", "with many", "grew by", "target"
    for page, answers, loads in console.timings():
        few, many = loads or answers
        target = _times(_MOST_GROWTH) + ("" if many <= _MOST_GROWTH * few else ", **missed**")
        loaded = list(map(_time, loads)) or ["", ""]
        yield page, *map(_time, answers), *loaded, _times(many / few), target


def _costs() -> Iterator[Row]:
    yield "work", "time", "added memory"
    for work, seconds, memory in files.costs():
        yield work, _time(seconds), memory


def _evaluations() -> Iterator[Row]:
    yield "work", "time", "beside", "its time", "ratio", "at most"
    for work, beside, seconds, other, most in evaluations.costs():
        target = (
            "none" if most is None else _times(most) + ", **missed**" * (seconds > most * other)
        )
        yield work, _time(seconds), beside, _time(other), _times(seconds / other), target


def _neighbours() -> Iterator[Row]:
    def ratio(found: float, target: float, *, least: bool = False) -> str:
        return _times(found) + ", **missed**" * (found < target if least else found > target)

    def row(name: str, load: neighbours.Load, gain: str) -> Row:
        appends = f"{load.rate:,.0f}", gain, _time(load.median), _time(load.tail)
        predictions = _time(load.alone), _time(load.beside), ratio(load.beside / load.alone, 3)
        return name, *appends, ratio(load.tail / load.median, 5), *predictions

    yield (
        *("database", "appends a second", "gain (3x)", "median", "99th percentile", "ratio (5x)"),
        *("`/predict` alone", "beside them", "ratio (3x)"),
    )
    for database in neighbours.DATABASES:
        ours, theirs = neighbours.loads(database)
        yield row(database, ours, ratio(ours.rate / theirs.rate, 3, least=True) if theirs else "")
        if theirs:
            yield row(f"{database}, baseline", theirs, "")


def _shapes() -> Iterator[Row]:
    yield "work", "time"
    for work, run in chain(labels.shapes(), fitting.shapes()):
        yield work, _time(*best_seconds(run))


def _start() -> Iterator[Row]:
    def seconds_to_ready() -> float:
        with servers.scorefold() as server:
            return server.seconds_to_ready

    arguments = [sys.executable, "-m", "scorefold", "--help"]
    show_help = partial(subprocess.run, arguments, capture_output=True, check=True)
    yield "work", "time", "target"
    yield (
        "`scorefold serve`, until `/ready`",
        _time(min(seconds_to_ready() for _ in range(3))),
        "2 s",
    )
    yield "`scorefold --help`", _time(*best_seconds(show_help)), "500 ms"


_TABLES: dict[str, Callable[[], Iterator[Row]]] = {
    "races": partial(_races, routes, *_COMPUTE),
    "python": partial(_races, package),
    "tasks": partial(_races, tasks),
    "waits": partial(_races, command, cross_validation),
    "intervals": partial(_races, intervals),
    "fairness": partial(_races, fairness),
    "planning": partial(_races, planning),
    "files": partial(_races, files),
    "slices": partial(_races, slices),
    "parts": parts.results,
    "costs": _costs,
    "growth": _growth,
    "monitors": lambda: _results(peers.results()),
    "history": _history,
    "neighbours": _neighbours,
    "console": _console,
    "evaluations": _evaluations,
    "shapes": _shapes,
    "start": _start,
}


def main(chosen: list[str]) -> None:
    if not set(chosen) <= _TABLES.keys():
        sys.exit(f"Choose among: {', '.join(_TABLES)}.")
    machine = (
        f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    )
    print(", ".join([machine, *(f"{name} {version(name)}" for name in _LIBRARIES)]))
    for name in chosen or _TABLES:
        print()
        for number, row in enumerate(_TABLES[name]()):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")


if __name__ == "__main__":
    main(sys.argv[1:])
