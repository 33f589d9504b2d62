"""Multilabel scores: each label against its absence, and each row's set against the truth."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from scorefold.compute.arrays import Floats, divide, lazy
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.rates import RATES
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.compute.metrics.tally import Tally, Term

# Less than this share of all rows is rounding error.
_ROUNDING = 1e-13


def label_set_tally(rows: PredictedSets) -> Tally:
    true, predicted, conventions = rows.true, rows.predicted, (rows.zero_division, rows.beta or 1.0)
    tp = true.multiply(predicted)
    fp, fn = predicted - tp, true - tp
    hits, extra, missed = tp.sum(1), fp.sum(1), fn.sum(1)
    # Scoring a row's labels is scoring a class's rows, with the axes exchanged.
    rates = Confusion(hits, extra, missed, 0 * hits, *conventions).per_class
    exact = extra + missed == 0
    by_label = [Term(each, None, true.shape[1]) for each in (tp, fp, fn)]
    by_row = map(Term, [exact, ~exact, *np.nan_to_num(rates), *~np.isnan(rates)])
    return Tally(len(rows), [*by_label, *by_row], lambda s: LabelSets.of_sums(s, *conventions))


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
