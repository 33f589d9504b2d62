"""What some rows add to the scores that do not depend on their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from service.compute.arrays import Floats, Ints, renumber, weighted_counts
from service.compute.inference.bootstrap import MOST_UNITS
from service.compute.metrics import regression
from service.compute.metrics.probability import RowLosses, Share, sum_losses, top_k_credits
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Estimates, Merged, Predictions, Rows

R = TypeVar("R", Predictions, Estimates)


def scrambled(numbers: Ints, seed: int) -> Ints:
    """Random bits for each row's number, and so the same in whichever part it is (SplitMix64)."""
    bits = numbers.astype(np.uint64)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits += np.random.SeedSequence(seed).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return (bits >> np.uint64(11)).view(np.intp)


def deal(numbers: Ints, seed: int) -> Ints:
    """Each row's bundle. The bootstrap draws whole bundles, as it does of many rows in memory."""
    return (scrambled(numbers, seed) >> 32) % MOST_UNITS


def _by_cell(cells: Ints, amounts: Sequence[Floats | None]) -> tuple[Ints, Floats]:
    distinct, places = renumber(cells)
    return distinct, np.array([weighted_counts(places, each, 0) for each in amounts])


def _padded(sums: Floats) -> Floats:
    return np.pad(sums, ((0, MOST_UNITS - len(sums)), (0, 0)))


@dataclass(frozen=True)
class Counts:
    """A cell is a pair of a true and a predicted class, in one bundle if the rows have weights.

    For estimates it tells only whether the truth is 0. `amounts` has each cell's rows, and then any
    sums of their weights and of the squares. `sums` are as in `Merged`, about the `centres`.
    """

    cells: Ints
    amounts: Floats
    sums: Mapping[str, Floats]
    centres: Floats | None = None

    @classmethod
    def of_rows(cls, rows: Predictions | Estimates, bundles: Ints | None) -> "Counts":
        weights, centres = rows.weights, None
        if isinstance(rows, Estimates):
            centres = regression.centres_of(rows.true, rows.predicted, weights)
            pairs, sums = (rows.true != 0).astype(np.intp), _residuals(rows, centres, bundles)
        else:
            pairs = rows.true * rows.n_classes + (0 if rows.predicted is None else rows.predicted)
            sums = _losses(rows, bundles)
        if weights is not None and bundles is not None:
            cells, amounts = _by_cell(pairs * MOST_UNITS + bundles, [None, weights, weights**2])
            return cls(cells, amounts, sums, centres)
        pairs, amounts = _by_cell(pairs, [None] if weights is None else [None, weights, weights**2])
        return cls(pairs * MOST_UNITS, amounts, sums, centres)

    @property
    def _weights(self) -> Floats:
        weights: Floats = self.amounts[min(len(self.amounts) - 1, 1)]
        return weights

    def __add__(self, other: "Counts") -> "Counts":
        light, heavy = sorted((other, self), key=lambda each: each._weights.sum())
        added = dict(light.sums)
        if light.centres is not None and heavy.centres is not None:
            moved = regression.recentred(added["residuals"], light.centres, heavy.centres)
            added["residuals"] = moved
        both = np.hstack([self.amounts, other.amounts])
        cells, amounts = _by_cell(np.append(self.cells, other.cells), list(both))
        sums = {part: own + added[part] for part, own in heavy.sums.items()}
        return Counts(cells, amounts, sums, heavy.centres)

    def stand_ins(
        self,
        like: R,
        sweeps: Mapping[int, Sweep],
        error_sizes: regression.ErrorSizes | None,
        slices: Mapping[str, Sequence[Rows]],
    ) -> R:
        """A row a cell, with the options of the rows that these are `like`."""
        pairs, bundles = np.divmod(self.cells, MOST_UNITS)
        counts, weights = self.amounts[0], self._weights
        worth = weights**2 / self.amounts[-1]
        # At a mean weight of 1, as in memory.
        sums = {part: own * (counts.sum() / weights.sum()) for part, own in self.sums.items()}
        merged = Merged(counts, worth, bundles, sums, sweeps, error_sizes, slices)
        if isinstance(like, Estimates):
            true = pairs.astype(np.float64)
            return Estimates(true=true, predicted=true, weights=weights, merged=merged)
        classes, predicted = np.divmod(pairs, like.n_classes)
        return replace(
            like,
            true=classes,
            predicted=None if like.predicted is None else predicted,
            ranking=None,
            probabilities=None,
            weights=None if like.weights is None else weights,
            repeats=counts if like.weights is None else None,
            merged=merged,
        )


def _losses(rows: Predictions, bundles: Ints | None) -> dict[str, Floats]:
    if rows.probabilities is None:
        return {}
    if bundles is None:
        sums = {"losses": np.hstack(sum_losses(rows, rows.weights))[None]}
    else:
        losses = RowLosses.of_predictions(rows).summed_by(bundles, rows.weights)
        sums = {"losses": _padded(np.column_stack(losses))}
    if rows.top_k is not None:
        parts = np.zeros_like(rows.true) if bundles is None else bundles
        share = Share.of_parts(top_k_credits(rows), rows.weights, parts)
        credits = np.column_stack([share.hits, share.misses])
        sums["top_k"] = credits if bundles is None else _padded(credits)
    return sums


def _residuals(rows: Estimates, centres: Floats, bundles: Ints | None) -> dict[str, Floats]:
    terms = regression.row_terms(rows.true, rows.predicted, centres)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    if bundles is None:
        return {"residuals": (weights @ terms)[None]}
    by_term = [weighted_counts(bundles, weights * each, MOST_UNITS) for each in terms.T]
    return {"residuals": np.column_stack(by_term)}
