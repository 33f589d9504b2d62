"""How often windows are skipped for uneven truth, and the false alerts that this spares."""

from collections.abc import Iterator

import numpy as np

from benchmarks.simulation.monitors.alerts import PREVALENCES, WINDOWS, rate
from benchmarks.simulation.monitors.days import YEAR, TwoClasses, draw_counts, draw_moves
from benchmarks.simulation.worlds import Random
from service.compute.arrays import Floats
from service.compute.inference.proportions import Proportions
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.table import METRICS
from service.compute.monitoring.alerts import watch
from service.compute.monitoring.truth import is_uneven

# The labelled shares of flagged rows, and of the rest.
SHARES = [(0.5, 0.5), (0.98, 0.99), (0.95, 0.99), (0.9, 0.99), (0.8, 1.0), (0.5, 1.0), (0.9, 0.05)]
_NAMES = ("accuracy", "recall", "f1")
_YEARS, _REFERENCE_DAYS, _REFERENCE_ROWS = 100, 10, 5000
_WINDOWS = (*WINDOWS, 10**6)


def _matrices(stream: TwoClasses, random: Random, shape: tuple[int, int], rows: int) -> Floats:
    counts = draw_counts(stream, random, draw_moves(stream, random, shape, "varying"), rows)
    return np.asarray(counts.reshape(*shape, 2, 2, -1).sum(-1)[..., ::-1])


def _scored(matrices: Floats) -> Floats:
    """(score, low and high; names; ...)."""
    evidence = Evidence(1, Confusion.of_matrix(matrices))
    wilson = Proportions(evidence, 0.95)
    found = [[METRICS[name].measure(evidence), *wilson.of_score(name)] for name in _NAMES]
    return np.array(found).swapaxes(0, 1)


def _trials(random: Random, prevalence: float, rows: int, pool_size: int) -> Iterator[list[float]]:
    """For each pair of shares: the share skipped, and days in alert without skipping and with."""
    stream = TwoClasses(prevalence)
    references = _matrices(stream, random, (_YEARS, _REFERENCE_DAYS), _REFERENCE_ROWS)
    bounds = _scored(references.sum(1, keepdims=True))[1]
    pool = _matrices(stream, random, (pool_size, 1), rows)[:, 0].astype(np.intp)
    for flagged, rest in SHARES:
        labelled = random.binomial(pool, [rest, flagged])
        skipped = np.array(list(map(is_uneven, pool.sum(1), labelled.sum(1))))
        every = _scored(labelled.astype(np.float64))
        dealt = random.integers(pool_size, size=(_YEARS, YEAR))
        found = [float(skipped.mean())]
        for days in (every[..., dealt], np.where(skipped, np.nan, every)[..., dealt]):
            found.append(YEAR * float(watch(days[0], days[1], days[2], bounds).is_open.mean()))
        yield found


def uneven_table(seed: int, pool_size: int = 2000) -> Iterator[list[str]]:
    random = np.random.default_rng([seed, 3])
    found = np.array(
        [[list(_trials(random, p, rows, pool_size)) for rows in _WINDOWS] for p in PREVALENCES]
    ).mean(0)
    yield ["labelled: flagged, others", *(f"{rows:,} rows" for rows in _WINDOWS)]
    for (flagged, rest), row in zip(SHARES, found.swapaxes(0, 1), strict=True):
        cells = [f"{skipped:.1%}; {rate(every)} to {rate(kept)}" for skipped, every, kept in row]
        yield [f"{flagged:.0%}, {rest:.0%}", *cells]
