"""Resampling rows, or whole groups, in chunks; and reading bounds off the results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import sqrt

import numpy as np

from service.compute.arrays import Bools, Floats, mean_one, renumber, weighted_counts
from service.compute.inference.tallies import Tally
from service.compute.metrics.confusion import Confusion, count_matrix
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows
from service.deferred import sparse, special

# More units than this are dealt at random into this many bundles, which are as independent as the
# units were. Drawing bundles is an equally valid bootstrap, and costs the same for any number of
# rows; it adds about 2% of noise to an interval's width.
MOST_UNITS = 1024
# Sums drawn and scored at once. The order of the random draws depends on it.
_CHUNK_VALUES = 2**18
# A sparse product costs far less a resample when it has several, so small chunks share one.
_PRODUCT_RESAMPLES, _PRODUCT_VALUES = 32, 2**21
# Sums in a band of that product, which is turned on its side while it is still in the cache.
_BAND = 2048


@dataclass(frozen=True)
class Confidence:
    level: float = 0.95
    resamples: int = 1000
    seed: int = 0


def merge_labels(rows: Rows, confusion: Confusion) -> Rows:
    """One row for each pair of a true and a predicted class, if those are the units anyway.

    For label scores it resamples just as `rows` would, and spares many passes over them.
    """
    if not isinstance(rows, Predictions) or not rows.are_counts or rows.n_classes**2 > len(rows):
        return rows
    if rows.answered is not None or rows.merged is not None:
        return rows
    assert rows.predicted is not None
    if rows.n_classes == 2:
        # A class's misses can only have gone to the other one.
        matrix = np.where(np.eye(2), confusion.tp, confusion.fn[:, None])
    else:
        matrix = count_matrix(rows.true, rows.predicted, rows.repeats, rows.n_classes)
    true, predicted = matrix.nonzero()
    if len(true) > MOST_UNITS:
        return rows
    labels = replace(rows, ranking=None, probabilities=None)
    return replace(labels, true=true, predicted=predicted, repeats=matrix[true, predicted])


def _units(
    rows: Rows, tallies: Sequence[Tally], random: np.random.Generator
) -> tuple[Floats, list[sparse.sparray]]:
    """How often each unit occurs, and for each tally what one such unit adds, (width, units).

    Rows that add the same are one unit, so drawing them is a multinomial draw over cells.
    """
    repeats = rows.repeats if isinstance(rows, Predictions) else None
    if rows.are_counts:
        kinds = tallies[0].cells
        for other in tallies[1:]:
            kinds = kinds * other.table.shape[0] + other.cells
        kinds = renumber(kinds)[1]
        if kinds.max() < MOST_UNITS or repeats is not None:
            example = np.empty(kinds.max() + 1, dtype=np.intp)
            example[kinds] = np.arange(len(kinds))
            sums = [tally.table[tally.cells[example]].T for tally in tallies]
            return np.bincount(kinds, repeats).astype(np.float64), sums

    units = np.arange(len(rows)) if rows.groups is None else renumber(rows.groups)[1]
    if rows.merged is not None:
        units = renumber(rows.merged.bundles)[1]
    if units.max() >= MOST_UNITS:
        units = (random.permutation(units.max() + 1) % MOST_UNITS)[units]
    weights = np.ones(len(rows)) if rows.weights is None else mean_one(rows.weights)
    count, sums = units.max() + 1, []
    for tally in tallies:
        members = sparse.csr_array((weights, (tally.cells, units)), (tally.table.shape[0], count))
        # This way round, the product reads the cells in order.
        sums.append(tally.table.T.tocsr() @ members)
    return np.ones(count), sums


def _draw(occurrences: Floats, size: int, random: np.random.Generator) -> Floats:
    """(units, size): how often each unit is in each resample."""
    count, total = len(occurrences), int(occurrences.sum())
    if total > 4 * count:
        drawn = random.multinomial(total, occurrences / total, size).T
    else:
        members = np.repeat(np.arange(count) * size, occurrences.astype(np.intp))
        picks = members[random.integers(total, size=(total, size))] + np.arange(size)
        drawn = np.bincount(picks.ravel(), minlength=count * size).reshape(count, size)
    return np.ascontiguousarray(drawn, dtype=np.float64)


def _draw_chunks(
    occurrences: Floats,
    tallies: Sequence[Tally],
    sizes: Sequence[int],
    random: np.random.Generator,
) -> Iterator[Floats]:
    """As `_draw`, with the imaginary rows after the units."""
    for size in sizes:
        drawn = _draw(occurrences, size, random)
        if tallies[0].imaginary is not None:
            kinds = tallies[0].imaginary.shape[0]
            mean = tallies[0].imaginary_count / kinds / len(tallies) ** 2
            drawn = np.concatenate([drawn, random.poisson(mean, (kinds, size))])
        yield drawn


def _bands(sums: sparse.sparray, tally: Tally, *, swapped: bool) -> list[sparse.sparray]:
    """What each unit and imaginary row adds, `swapped` if right and wrong ones change places."""
    if (imaginary := tally.imaginary) is not None:
        if swapped:
            kinds = imaginary.shape[0]
            imaginary = imaginary[np.roll(np.arange(kinds), kinds // 2)]
        sums = sparse.hstack([sums, imaginary.T.asformat(sums.format)])
    if sums.shape[0] <= _BAND:
        return [sums]
    sums = sums.tocsr()
    return [sums[start : start + _BAND] for start in range(0, sums.shape[0], _BAND)]


def _totals(bands: list[sparse.sparray], drawn: Floats) -> Floats:
    """(resamples, width), with the longer axis contiguous, as numpy's loops are slow if short."""
    width, size = sum(band.shape[0] for band in bands), drawn.shape[1]
    totals = np.empty((size, width), order="C" if width > size else "F")
    for index, band in enumerate(bands):
        totals[:, index * _BAND : (index + 1) * _BAND] = (band @ drawn).T
    return totals


def resample(
    rows: Rows, tallies: Sequence[Tally], confidence: Confidence
) -> Iterator[list[Evidence]]:
    """Chunks of resamples: batched evidence for each of one or two tallies, on the same draws.

    Of two tallies, the second gets wrong the imaginary rows that the first gets right. Each
    then moves their difference twice as far as it moves one score, so a quarter as many are drawn.
    """
    random = np.random.default_rng(confidence.seed)
    occurrences, unit_sums = _units(rows, tallies, random)
    widest = max(len(occurrences), *(sums.shape[0] for sums in unit_sums))
    chunk = max(_CHUNK_VALUES // widest, 1)
    sizes = np.diff([*range(0, confidence.resamples, chunk), confidence.resamples]).tolist()
    draws = _draw_chunks(occurrences, tallies, sizes, random)
    banded = [_bands(unit_sums.pop(0), t, swapped=place > 0) for place, t in enumerate(tallies)]
    together = max(min(_PRODUCT_RESAMPLES, _PRODUCT_VALUES // widest) // chunk, 1)
    while chunks := list(islice(draws, together)):
        drawn = np.concatenate(chunks, axis=1)
        totals = [_totals(bands, drawn) for bands in banded]
        for start in range(0, drawn.shape[1], chunk):
            yield [
                tally.read(total[start : start + chunk])
                for tally, total in zip(tallies, totals, strict=True)
            ]


def can_resample(rows: Rows) -> bool:
    """One group resamples to itself, which would pass for certainty."""
    return rows.groups is None or bool(np.ptp(rows.groups) > 0)


def effective_size(rows: Rows, among: Bools | None = None) -> float:
    """How many equal, independent units the rows, or those `among`, are worth (Kish)."""
    amounts = np.ones(len(rows)) if among is None else among.astype(np.float64)
    if isinstance(rows, Predictions) and rows.repeats is not None:
        return float(amounts @ rows.repeats)
    if rows.weights is not None:
        amounts = amounts * rows.weights
    if not amounts.any():
        return 0.0
    if rows.groups is not None:
        amounts = weighted_counts(renumber(rows.groups)[1], amounts, 0)
    amounts = amounts / amounts.max()
    each = amounts if rows.merged is None else amounts / rows.merged.worth
    return float(amounts.sum() ** 2 / (amounts @ each))


def informative_size(rows: Rows) -> float:
    """The effective size of the rows outside the largest class, which bounds what can be known."""
    if not isinstance(rows, Predictions):
        return effective_size(rows)
    if len(answered := rows.among("confusion")):
        rows = answered
    counts = rows.repeats if rows.merged is None else rows.merged.counts
    outside = rows.true != np.bincount(rows.true, counts).argmax()
    return effective_size(rows, outside if outside.any() else None)


def degrees_of_freedom(size: float) -> float:
    return max(size - 1, 1)


def student_margin(level: float, size: float) -> float:
    """In bootstrap standard deviations, which run low by sqrt((n - 1) / n) and are uncertain."""
    freedom = degrees_of_freedom(size)
    return sqrt((freedom + 1) / freedom) * float(special.stdtrit(freedom, (1 + level) / 2))


def tail_share(level: float, rows: Rows) -> float:
    """Hesterberg's expanded percentile: the tail that gives Student's width, not the normal's."""
    return float(special.ndtr(-student_margin(level, informative_size(rows))))


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Along the first axis, over the values that are not NaN. Sorts `values` in place."""
    values.sort(axis=0)
    last = np.maximum((~np.isnan(values)).sum(0, keepdims=True) - 1, 0)
    # Rounding outwards keeps a bound on the safe side of a discrete distribution's step.
    places = [(np.floor if share < 0.5 else np.ceil)(last * share) for share in shares]
    return [np.take_along_axis(values, place.astype(np.intp), 0)[0] for place in places]


def steps_a_resample(rows: Rows) -> float:
    """Roughly what one resample of every score costs, in the steps of `max_work`."""
    n = len(rows)
    drawing = min(n, MOST_UNITS)
    if isinstance(rows, Estimates):
        return 3 * drawing + 2 * n
    if isinstance(rows, PredictedSets):
        return float(
            3 * drawing + 50 * rows.true.shape[1] + (rows.true.nnz + rows.predicted.nnz) / 5
        )
    assert isinstance(rows, Predictions)
    steps = 50.0 * rows.n_classes
    if rows.are_counts:
        steps += 8 * min(n, rows.n_classes**2)
    else:
        steps += drawing + min(n, drawing * rows.n_classes) / 5
    if rows.positions is not None:
        steps += steps + rows.n_classes**2 / 10
    if rows.ranking is not None and rows.focus is not None:
        steps += 3 * drawing + n / 5 + 12 * np.count_nonzero(rows.true == rows.focus)
    elif rows.ranking is not None:
        steps += 3 * drawing + n * (12 + rows.n_classes)
    return float(steps)
