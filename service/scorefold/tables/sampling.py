"""Weights and groups: which of a request's rows count, how much, and with which others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.metrics.rows import Design
from scorefold.tables.columns import Column, Columns
from scorefold.tables.labels import read_labels
from scorefold.tables.numbers import check_amounts, check_length
from scorefold.tables.stratum_names import sizes_in


@dataclass(frozen=True)
class Sampling:
    """Weights and groups of the `counted` rows: those of weight above 0, or None for all."""

    n_sent: int
    counted: Bools | None = None
    weights: Floats | None = None
    groups: Ints | None = None
    strata: Ints | None = None
    design: Design | None = None

    def keep(self, column: Any) -> Any:
        return column if self.counted is None else column[self.counted]


def read_weights(values: Column | None, rows: int, reference: str) -> Floats | None:
    if values is None:
        return None
    check_length(("sample_weight",), values, rows, reference)
    weights = values.numbers(("sample_weight",))
    check_amounts("sample_weight", weights)
    return weights


def are_unequal(values: Column | None) -> bool:
    """Whether some of the rows that count weigh more than others."""
    if values is None:
        return False
    # The first rows usually tell, which saves reading a million again.
    for rows in (values.take(np.arange(min(len(values), 100))), values):
        weights = rows.numbers(("sample_weight",))
        if weights.min(where=weights > 0, initial=np.inf) < weights.max():
            return True
    return False


def read_sampling(columns: Columns, n: int) -> Sampling:
    weights = read_weights(columns.sample_weight, n, "y_true")
    sent = Sampling(n, None if weights is None or weights.all() else weights > 0)
    if columns.strata is not None:
        strata = read_labels("strata", columns.strata)
        drawn = np.array([sizes_in(name)[0] for name in sorted(strata.distinct)], np.float64)
        return Sampling(n, weights=weights, strata=strata.sorted_codes(), design=Design(drawn))
    groups = None
    if columns.groups is not None:
        check_length(("groups",), columns.groups, n, "y_true")
        groups = sent.keep(read_labels("groups", columns.groups).sorted_codes())
    return Sampling(n, sent.counted, None if weights is None else sent.keep(weights), groups)
