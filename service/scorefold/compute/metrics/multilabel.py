"""Multilabel scores: each label against its absence, and each row's set against the truth."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from scorefold.compute.arrays import Floats, divide, lazy, renumber
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.rates import RATES
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.compute.metrics.tally import Tally, Term
from scorefold.deferred import sparse

# Less than this share of all rows is rounding error.
_ROUNDING = 1e-13


def label_set_tally(rows: PredictedSets) -> Tally:
    true, predicted, conventions = rows.true, rows.predicted, (rows.zero_division, rows.beta or 1.0)
    either = true + 2 * predicted
    n_true, n_predicted, n_either = (np.diff(sets.indptr) for sets in (true, predicted, either))
    counts = n_true + n_predicted - n_either, n_either - n_true, n_either - n_predicted
    # Rows have few distinct counts, and each is scored once.
    shape = [int(each.max()) + 1 for each in counts]
    distinct, places = renumber(np.ravel_multi_index(counts, shape))
    hits, extra, missed = np.array(np.unravel_index(distinct, shape), dtype=np.float64)
    # Scoring a row's labels is scoring a class's rows, with the axes exchanged.
    rates = Confusion(hits, extra, missed, 0 * hits, *conventions).per_class
    exact = extra + missed == 0
    by_row = [exact, ~exact, *np.nan_to_num(rates), *~np.isnan(rates)]
    # A cell of `either` is 3 for a tp, 2 for an fp and 1 for an fn, and so lie their sums.
    n_labels = true.shape[1]
    cells = either.indices + n_labels * (3 - either.data).astype(either.indices.dtype)
    marks = sparse.csr_array((np.ones(len(cells)), cells, either.indptr), (len(rows), 3 * n_labels))
    terms = [Term(marks, None, 3 * n_labels), *(Term(each[places]) for each in by_row)]
    return Tally(len(rows), terms, lambda sums: LabelSets.of_sums(sums, *conventions))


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
