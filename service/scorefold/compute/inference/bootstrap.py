"""Resampling the units of a table, and reading bounds off the results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, weighted_counts
from scorefold.compute.inference.samples import MOST_CELLS, Table
from scorefold.compute.inference.samples import MOST_UNITS as MOST_UNITS
from scorefold.compute.inference.sizes import Sizes
from scorefold.compute.metrics.evidence import FITTED_SCORES, Evidence
from scorefold.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows
from scorefold.deferred import special

# Sums drawn and scored at once. The draws that a seed gives depend on it, so it must not change.
_CHUNK_VALUES = 2**18
# For bundles: few enough sums to stay in the cache, but enough resamples for a quick product.
_BUNDLED_VALUES, _LEAST_CHUNK, _MOST_VALUES = 2**16, 64, 2**21
# Bins of a sweep, for positives and negatives together.
_BINS = 170
_ITERATIONS = 20


@dataclass(frozen=True)
class Confidence:
    level: float = 0.95
    resamples: int = 1000
    seed: int = 0


def _draw(occurrences: Floats, size: int, random: np.random.Generator) -> Floats:
    """(size, units): how often each unit is in each resample."""
    count, total = len(occurrences), int(occurrences.sum())
    if total > 4 * count:
        return random.multinomial(total, occurrences / total, size).astype(np.float64)
    picks = random.integers(total, size=(total, size))
    if total > count:
        picks = np.repeat(np.arange(count), occurrences.astype(np.intp))[picks]
    picks *= size
    picks += np.arange(size)
    return weighted_counts(picks.ravel(), None, count * size).reshape(count, size).T


@lru_cache(maxsize=2)
def _bundle_draws(bundles: int, resamples: int, seed: int) -> Floats:
    """The draws that all slices, windows and components with as many bundles share."""
    return _draw(np.ones(bundles), resamples, np.random.default_rng([seed, 1]))


def _totals(drawn: Floats, sums: Any) -> Floats:
    """(resamples, width), with the longer axis contiguous, as numpy's loops are slow if short."""
    if len(drawn) > sums.shape[1]:
        return np.asarray(sums.T @ drawn.T).T
    return np.ascontiguousarray(drawn @ sums)


def resample(tables: Sequence[Table], confidence: Confidence) -> Iterator[list[Evidence]]:
    """Chunks of resamples: batched evidence for each of one or two tables, on the same draws."""
    random, first = np.random.default_rng(confidence.seed), tables[0]
    n_units, widest = first.sums.shape[0], max(max(table.sums.shape) for table in tables)
    occurrences = np.ones(n_units) if first.occurrences is None else first.occurrences
    shared, chunk = None, _CHUNK_VALUES // widest
    if first.is_bundled and confidence.resamples * n_units <= _MOST_VALUES:
        shared = _bundle_draws(n_units, confidence.resamples, confidence.seed)
        chunk = max(_BUNDLED_VALUES // widest, min(_LEAST_CHUNK, _MOST_VALUES // widest))
    for start in range(0, confidence.resamples, chunk := max(chunk, 1)):
        size = min(chunk, confidence.resamples - start)
        drawn = _draw(occurrences, size, random) if shared is None else shared[start : start + size]
        totals = [_totals(drawn, table.sums) for table in tables]
        if first.pseudo_rows is not None:
            kinds = first.pseudo_rows.shape[0]
            gained = random.poisson(first.pseudo_count / kinds, (kinds, size)).T.astype(np.float64)
            for total, table in zip(totals, tables, strict=True):
                np.add(total, _totals(gained, table.pseudo_rows), out=total)
        yield [table.read(total) for table, total in zip(tables, totals, strict=True)]


def effective_size(rows: Rows, among: Bools | None = None) -> float:
    """Kish's effective sample size of the rows, or of those `among`."""
    own = rows if among is None else rows.take(np.flatnonzero(among))
    return Sizes.of_rows(own).effective() if len(own) else 0.0


def degrees_of_freedom(size: float) -> float:
    return max(size - 1, 1)


def student_margin(level: float, size: float) -> float:
    """A margin in bootstrap deviations, which run low by sqrt((n - 1) / n) and are uncertain."""
    freedom = degrees_of_freedom(size)
    return sqrt((freedom + 1) / freedom) * float(special.stdtrit(freedom, (1 + level) / 2))


def resampled_size(sizes: Sizes, table: Table) -> float:
    """The independent units that the resamples' spread rests on."""
    return min(sizes.informative, table.n_units)


def tail_share(level: float, size: float) -> float:
    """Hesterberg's expanded percentile: the tail that gives Student's width, not the normal's."""
    return float(special.ndtr(-student_margin(level, size)))


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Quantiles along the first axis, ignoring NaN. Sorts `values` in place."""
    values.sort(axis=0)
    last = np.maximum((~np.isnan(values)).sum(0, keepdims=True) - 1, 0)
    # Rounding outwards keeps a bound on the safe side of a discrete distribution's step.
    places = [(np.floor if share < 0.5 else np.ceil)(last * share) for share in shares]
    return [np.take_along_axis(values, place.astype(np.intp), 0)[0] for place in places]


def steps_a_resample(rows: Rows, subsets: int = 1) -> float:
    """Roughly what one resample of every score costs, in the steps of `max_work`.

    That is for the rows as a whole, or for all of so many `subsets` of them.
    """
    units = min(len(rows), subsets * MOST_UNITS)
    if isinstance(rows, Estimates):
        return 5.0 * units
    if isinstance(rows, PredictedSets):
        labels = rows.true.shape[1]
        held = min(rows.true.nnz + rows.predicted.nnz, units * labels)
        # Each label's sweep is resampled in the averages, and again for its own interval.
        ranked = 0 if rows.ranking is None else labels * (12 * subsets * _BINS + 4 * units)
        return float(3 * units + 50 * labels + held / 5 + ranked)
    assert isinstance(rows, Predictions)
    k = rows.n_classes
    steps = 50.0 * k
    if rows.are_counts and (k**2 <= MOST_CELLS or rows.repeats is not None):
        steps += 8 * min(len(rows), subsets * k**2)
    else:
        steps += units + min(len(rows), units * k) / 5
    if rows.positions is not None:
        steps += steps + k**2 / 10
    if rows.ranking is not None:
        sweeps = 1 if rows.focus is not None else k
        bins = min(len(rows), subsets * sweeps * _BINS) + units
        steps += 3 * units + 6 * bins + units * sweeps
        # An operating point reads every bin once, and a calibration fit does so at each iteration.
        fits = len(FITTED_SCORES.intersection(rows.extra))
        steps += (len(rows.extra) + _ITERATIONS * fits) * min(bins, subsets * _BINS)
    return float(steps)
