"""Drawing a stratified sample of rows to label. It goes by ranks, which need no calibration."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, renumber
from scorefold.compute.metrics.ranking import sort_with_order

_STRATA = 20
# A stratum's variance takes two rows.
_LEAST_DRAWN = 2
# Shares are worked out for this many runs of a cell's rows, and not for each row.
_RUNS = 400
_SELDOM = 0.1


@dataclass(frozen=True)
class Plan:
    """The `rows` drawn, shuffled, and their `strata`. The rest is by stratum."""

    rows: Ints
    strata: Ints
    sizes: Ints
    drawn: Ints

    @property
    def weights(self) -> Floats:
        weights: Floats = (self.sizes / self.drawn)[self.strata]
        return weights


@dataclass(frozen=True)
class Cells:
    """Sets of rows that no stratum crosses. `order` has one after another, the least sure first.

    `wanted` is each one's share of the labels that are spent on cells, and not on rows.
    """

    order: Ints
    sizes: Ints
    wanted: Floats
    is_ranked: bool
    is_judged: bool

    @classmethod
    def of(
        cls, predicted: Ints, sureness: Floats | None, judged: Ints | None, positive: int | None
    ) -> "Cells":
        """By `predicted` class, and by the judge's answer. `positive` is for two classes."""
        cells = predicted
        if judged is not None and positive is not None:
            cells = predicted + 2 * judged
        elif judged is not None:
            # Every pair of classes would be too many. A class's misses hide among the rows that
            # the judge gives to it, whatever the model took them for.
            # One that is seldom predicted or confirmed keeps its rows, or the sample might have
            # only a confirmed few, and be sure of its precision.
            sizes, agrees = np.bincount(predicted), judged == predicted
            keeps = sizes < _SELDOM * sizes.mean()
            keeps |= np.bincount(predicted, agrees) < _SELDOM * sizes
            cells = np.where(agrees | keeps[predicted], predicted, len(sizes) + judged)
        kinds, cells = renumber(cells)
        # Small integers are sorted by radix.
        cells = cells.astype(np.min_scalar_type(len(kinds)))
        if sureness is None:
            order = cells.argsort(kind="stable")
        else:
            order = sort_with_order(sureness)[0]
            order = order[cells[order].argsort(kind="stable")]
        is_wanted = np.ones(len(kinds))
        if judged is None and positive in kinds:
            is_wanted = (kinds == positive).astype(np.float64)
        wanted = is_wanted / is_wanted.sum()
        return cls(order, np.bincount(cells), wanted, sureness is not None, judged is not None)

    @property
    def least_labels(self) -> int:
        return int(np.minimum(self.sizes, _LEAST_DRAWN).sum())

    def draw(self, n: int, seed: int) -> Plan:
        """`n` is from `least_labels` to the number of rows."""
        sizes, shares = self._strata(n)
        drawn = _apportion(n, shares, np.minimum(sizes, _LEAST_DRAWN), sizes)
        random, starts = np.random.default_rng(seed), sizes.cumsum() - sizes
        places = [
            start + random.choice(size, count, replace=False)
            for start, size, count in zip(starts, sizes, drawn, strict=True)
        ]
        shuffled = random.permutation(n)
        rows, strata = self.order[np.concatenate(places)], np.arange(len(sizes)).repeat(drawn)
        return Plan(rows[shuffled], strata[shuffled], sizes, drawn)

    def _runs(self) -> tuple[Ints, Ints, Floats]:
        """Each run's cell, its rows, and its share of the labels."""
        edges = [
            np.unique(np.append(0, np.geomspace(1, size, _RUNS).round().astype(np.intp)))
            for size in self.sizes
        ]
        cells = np.arange(len(edges)).repeat([len(each) - 1 for each in edges])
        rows = np.concatenate([np.diff(each) for each in edges])
        by_cell = rows * (self.wanted / self.sizes)[cells]
        by_rank = by_cell
        if not self.is_judged:
            # Mistakes are thickest by the threshold, over about as many rows as a small class has.
            reach = max((self.sizes.sum() - self.sizes.max()) / max(len(self.sizes) - 1, 1), 1)
            by_rank = np.concatenate([np.diff(np.log(each + reach / 2)) for each in edges])
        # Half go evenly, which bounds the weights, and so what a hidden mistake may weigh.
        return cells, rows, rows / rows.sum() / 2 + (by_cell + by_rank / by_rank.sum()) / 4

    def _strata(self, n: int) -> tuple[Ints, Floats]:
        """The rows of each stratum, in `order`, and the labels that it should get."""
        cells, rows, shares = self._runs()
        labels = _scaled_to(n, shares, np.zeros(len(rows)), rows)
        of_cell = np.bincount(cells, labels)
        wanted = min(max(_STRATA, 2 * len(of_cell)), (n - self.least_labels) // (2 * _LEAST_DRAWN))
        counts = np.maximum((of_cell * (wanted * self.is_ranked / n)).round(), 1).astype(np.intp)
        before = labels.cumsum() - labels / 2 - (of_cell.cumsum() - of_cell)[cells]
        within = (before * (counts / of_cell)[cells]).astype(np.intp)
        strata = renumber((counts.cumsum() - counts)[cells] + within)[1]
        sizes, due = (np.bincount(strata, each).astype(np.float64) for each in (rows, labels))
        return sizes.astype(np.intp), due


def _scaled_to(total: int, shares: Floats, least: Floats | Ints, most: Ints) -> Floats:
    """Amounts that follow the `shares` as far as their bounds allow, and sum to `total`."""
    # The sum is linear in the scale, between the scales at which an amount meets a bound.
    bends = np.concatenate([least / shares, most / shares])
    order = bends.argsort()
    slopes = np.concatenate([shares, -shares])[order].cumsum()
    sums = least.sum() + np.append(0, (np.diff(bends[order]) * slopes[:-1].clip(0)).cumsum())
    amounts: Floats = (np.interp(total, sums, bends[order]) * shares).clip(least, most)
    return amounts


def _apportion(total: int, shares: Floats, least: Ints, most: Ints) -> Ints:
    """As `_scaled_to`, in whole numbers, by the largest remainders."""
    exact = _scaled_to(total, shares, least, most)
    whole = exact.astype(np.intp)
    whole[np.where(whole < most, whole - exact, 1).argsort()[: total - whole.sum()]] += 1
    return whole
