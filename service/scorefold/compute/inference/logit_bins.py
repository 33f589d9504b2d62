"""Log-odds as sums over bins, so that the calibration fits can be resampled and merged."""

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.compute.metrics.logits import Logits, log_odds
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term

_SHARES = 1 / (1 + np.exp(-np.linspace(-6, 6, 25)))
# Beyond a sample's range, rows that it lacks still find narrow bins.
_MARGIN = 3
# Below this, a bin's third moment is rounding error.
_NO_VARIANCE = 1e-8


def logit_edges(sample: Predictions) -> tuple[Floats, Floats]:
    """For positives and for negatives: where each bin starts. The first has no lower end."""

    def of_class(own: Floats) -> Floats:
        own = np.sort(own) if len(own) else np.zeros(1)
        whole = np.arange(np.floor(own[0]) - _MARGIN, own[-1] + _MARGIN)
        return np.union1d(own[(_SHARES * len(own)).astype(np.intp)], whole)

    claimed, is_positive = log_odds(sample), sample.true == sample.focus
    return of_class(claimed[is_positive]), of_class(claimed[~is_positive])


def logit_tally(rows: Predictions, edges: tuple[Floats, Floats]) -> Tally:
    """A bin is read as two points that have its weight and first three moments (Gauss's rule)."""
    claimed, starts = log_odds(rows), np.concatenate(edges)
    cells = edges[1][1:].searchsorted(claimed, "right") + len(edges[0])
    positives = np.flatnonzero(rows.true == rows.focus)
    cells[positives] = edges[0][1:].searchsorted(claimed[positives], "right")
    within, is_positive = (
        claimed - starts[cells],
        np.tile(np.arange(len(starts)) < len(edges[0]), 2),
    )

    def read(sums: Floats) -> Logits:
        weights, *powers = np.split(sums, 4, axis=-1)
        mean, square, cube = (divide(each, weights, 0.0) for each in powers)
        variance = np.maximum(square - mean**2, 0)
        third = cube - 3 * mean * variance - mean * mean * mean
        lean = divide(third, 2 * variance * (variance > _NO_VARIANCE), 0.0)
        spread, middle = np.sqrt(variance + lean**2), starts + mean + lean
        lower = weights * (1 + divide(lean, spread, 0.0)) / 2
        points = np.concatenate([middle - spread, middle + spread], axis=-1)
        shares = np.concatenate([lower, weights - lower], axis=-1)
        return Logits(points, shares * is_positive, shares * ~is_positive)

    terms = [
        Term(values, cells, len(starts)) for values in (None, within, within**2, within**2 * within)
    ]
    return Tally(len(rows), terms, read)
