"""ROC, precision-recall, lift and calibration curves. Every point sent is an exact one."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Bools, Floats, take, weighted_counts
from service.compute.metrics.probability import CALIBRATION_BINS, calibration_bins
from service.compute.metrics.thresholds import Cuts


@dataclass(frozen=True)
class Line:
    """Points by falling threshold. A threshold of NaN is above every score."""

    x: Floats
    y: Floats
    thresholds: Floats

    def thinned(self, most: int) -> "Line":
        """Both ends, and points evenly spaced along the line, so that its steep parts survive."""
        if len(self.x) <= most:
            return self
        steps = np.abs(np.diff(self.x)) + np.abs(np.diff(self.y)) / max(self.y.max(), 1)
        travelled = np.append(0, steps.cumsum())
        kept = travelled.searchsorted(np.linspace(0, travelled[-1], most)[:-1])
        kept = np.unique(np.append(kept, len(self.x) - 1))
        return Line(self.x[kept], self.y[kept], self.thresholds[kept])


def roc(cuts: Cuts) -> Line | None:
    """x is the false positive rate and y the true one. None with one class."""
    if cuts.tp[-1] == 0 or cuts.fp[-1] == 0:
        return None
    return Line(cuts.fp / cuts.fp[-1], cuts.tp / cuts.tp[-1], np.append(np.nan, cuts.scores))


def precision_recall(cuts: Cuts) -> Line | None:
    """x is recall and y precision. None with no positives."""
    if cuts.tp[-1] == 0:
        return None
    tp, fp = cuts.tp[1:], cuts.fp[1:]
    return Line(tp / tp[-1], tp / (tp + fp), cuts.scores)


def lift(cuts: Cuts) -> Line | None:
    """x is the share of rows flagged, and y their precision over the share of positives."""
    if cuts.tp[-1] == 0:
        return None
    tp, flagged = cuts.tp[1:], cuts.tp[1:] + cuts.fp[1:]
    share = flagged / flagged[-1]
    return Line(share, tp / tp[-1] / share, cuts.scores)


def risk_by_coverage(cuts: Cuts, total: float) -> Line:
    """From cuts of the mistakes, by confidence. x is the share of `total` that is kept."""
    wrong, kept = cuts.tp[1:], cuts.tp[1:] + cuts.fp[1:]
    return Line(np.minimum(kept / total, 1), wrong / kept, cuts.scores)


def calibration(
    is_member: Bools, probabilities: Floats, weights: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """Mean probability, observed rate and weight, for each occupied bin of `ece`."""
    bins = calibration_bins(probabilities)
    totals = weighted_counts(bins, weights, CALIBRATION_BINS)
    claimed = probabilities if weights is None else probabilities * weights
    expected = weighted_counts(bins, claimed, CALIBRATION_BINS)
    observed = weighted_counts(bins[is_member], take(weights, is_member), CALIBRATION_BINS)
    used = totals > 0
    return expected[used] / totals[used], observed[used] / totals[used], totals[used]
