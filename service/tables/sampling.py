"""Weights and groups: which of a request's rows count, how much, and with which others."""

from dataclasses import dataclass
from typing import Any

from api_schemas.assessment import SampledRows
from service.compute.arrays import Bools, Floats, Ints
from service.tables.labels import read_labels
from service.tables.numbers import check_length, read_weights


@dataclass(frozen=True)
class Sampling:
    """`counted` marks the rows of weight above 0, unless all are; the rest covers only those."""

    n_sent: int
    counted: Bools | None = None
    weights: Floats | None = None
    groups: Ints | None = None

    def keep(self, column: Any) -> Any:
        return column if self.counted is None else column[self.counted]


def read_sampling(request: SampledRows, n: int) -> Sampling:
    if request.sample_weight is None and request.groups is None:
        return Sampling(n)
    weights = read_weights(request.sample_weight, n, "y_true")
    sent = Sampling(n, None if weights is None or weights.all() else weights > 0)
    groups = None
    if request.groups is not None:
        check_length(("groups",), request.groups, n, "y_true")
        groups = sent.keep(read_labels("groups", request.groups).sorted_codes())
    return Sampling(n, sent.counted, None if weights is None else sent.keep(weights), groups)
