"""Multilabel scores: each label against its absence, and each row's set against the truth."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from service.compute.arrays import Floats, divide, lazy
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.rates import RATES
from service.deferred import sparse

# Less than this share of all rows is rounding error.
_ROUNDING = 1e-13


def row_terms(
    true: sparse.csr_array, predicted: sparse.csr_array, zero_division: float, beta: float
) -> sparse.csr_array:
    """From 0/1 matrices (rows, labels) to what each row adds to `LabelSets.of_sums`."""
    tp = true.multiply(predicted)
    fp, fn = predicted - tp, true - tp
    hits, extra, missed = tp.sum(1), fp.sum(1), fn.sum(1)
    # Scoring a row's labels is scoring a class's rows, with the axes exchanged.
    rates = Confusion(hits, extra, missed, 0 * hits, zero_division, beta).per_class.T
    exact = extra + missed == 0
    by_row = np.column_stack([exact, ~exact, np.nan_to_num(rates), ~np.isnan(rates)])
    return sparse.hstack([tp, fp, fn, sparse.csr_array(by_row)], format="csr")


@dataclass(frozen=True)
class LabelSets(Confusion):
    """`by_row` is (..., sums over rows): exact matches, the others, RATES, and RATES defined."""

    by_row: Floats = field(kw_only=True)

    @classmethod
    def of_sums(cls, sums: Floats, zero_division: float, beta: float) -> LabelSets:
        n_labels = (sums.shape[-1] - 2 - 2 * len(RATES)) // 3
        tp, fp, fn, by_row = np.split(sums, [n_labels, 2 * n_labels, 3 * n_labels], axis=-1)
        total = by_row[..., :2].sum(-1, keepdims=True)
        tn = total - tp - fp - fn
        return cls(tp, fp, fn, tn * (tn > _ROUNDING * total), zero_division, beta, by_row=by_row)

    @lazy
    def samples(self) -> Floats:
        """(RATES, ...): each rate within a row, averaged over rows."""
        rates, defined = np.split(np.moveaxis(self.by_row[..., 2:], -1, 0), 2)
        return divide(rates, defined)

    def right_and_wrong(self) -> tuple[Floats, Floats]:
        """A row is right only if its whole set is."""
        return self.by_row[..., 0], self.by_row[..., 1]

    def hamming_loss(self) -> Floats:
        return np.minimum(divide((self.fp + self.fn).mean(-1), self.total), 1)
