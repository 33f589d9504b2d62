"""Log-odds as sums over bins, so that the calibration fits can be resampled and merged."""

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.compute.metrics.logits import Logits, log_odds
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term

_SHARES = 1 / (1 + np.exp(-np.linspace(-6, 6, 25)))
# Beyond a sample's range, rows that it lacks still find narrow bins.
_MARGIN = 3


def logit_edges(sample: Predictions) -> tuple[Floats, Floats]:
    """For positives and for negatives: where each bin starts. The first has no lower end."""

    def of_class(own: Floats) -> Floats:
        own = np.sort(own) if len(own) else np.zeros(1)
        whole = np.arange(np.floor(own[0]) - _MARGIN, own[-1] + _MARGIN)
        return np.union1d(own[(_SHARES * len(own)).astype(np.intp)], whole)

    claimed, is_positive = log_odds(sample), sample.true == sample.focus
    return of_class(claimed[is_positive]), of_class(claimed[~is_positive])


def logit_tally(rows: Predictions, edges: tuple[Floats, Floats]) -> Tally:
    """A bin is read as two points that have its weight, its mean and its variance."""
    claimed, starts = log_odds(rows), np.concatenate(edges)
    cells = edges[1][1:].searchsorted(claimed, "right") + len(edges[0])
    positives = np.flatnonzero(rows.true == rows.focus)
    cells[positives] = edges[0][1:].searchsorted(claimed[positives], "right")
    within, is_positive = (
        claimed - starts[cells],
        np.tile(np.arange(len(starts)) < len(edges[0]), 2),
    )

    def read(sums: Floats) -> Logits:
        weights, first, second = np.split(sums, 3, axis=-1)
        mean = divide(first, weights, 0.0)
        spread = np.sqrt(np.maximum(divide(second, weights, 0.0) - mean**2, 0))
        points = np.concatenate([starts + mean - spread, starts + mean + spread], axis=-1)
        halves = np.concatenate([weights, weights], axis=-1) / 2
        return Logits(points, halves * is_positive, halves * ~is_positive)

    terms = [Term(values, cells, len(starts)) for values in (None, within, within**2)]
    return Tally(len(rows), terms, read)
