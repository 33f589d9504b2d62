"""ROC, precision-recall, lift and calibration curves. Every point sent is an exact one."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take, weighted_counts
from scorefold.compute.metrics.probability import CALIBRATION_BINS, calibration_bins
from scorefold.compute.metrics.thresholds import Cuts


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
        travelled = self.travelled(max(self.y.max(), 1))
        kept = travelled.searchsorted(milestones(travelled[-1], most))
        return self.take(np.unique(np.append(kept, len(self.x) - 1)))

    def travelled(self, height: float) -> Floats:
        """The way to each point, where `height` up or down counts as 1."""
        steps = np.abs(np.diff(self.x)) + np.abs(np.diff(self.y)) / height
        return np.append(0, steps.cumsum())

    def take(self, points: Ints | slice) -> "Line":
        return Line(self.x[points], self.y[points], self.thresholds[points])


def milestones(length: float, most: int) -> Floats:
    """A little early, so that rounding does not decide about a point that is exactly on one."""
    return np.linspace(0, length * (1 - 1e-10), most)[:-1]


def roc(cuts: Cuts) -> Line | None:
    """The ROC curve: x is the false positive rate and y the true one. None with one class."""
    if cuts.positives == 0 or cuts.negatives == 0:
        return None
    return Line(cuts.fp / cuts.negatives, cuts.tp / cuts.positives, np.append(np.nan, cuts.scores))


def precision_recall(cuts: Cuts) -> Line | None:
    """The curve whose x is recall and y precision. None with no positives."""
    if cuts.positives == 0:
        return None
    tp, fp = cuts.tp[1:], cuts.fp[1:]
    return Line(tp / cuts.positives, tp / (tp + fp), cuts.scores)


def lift(cuts: Cuts) -> Line | None:
    """The lift curve: x is the share flagged, and y its precision over the share of positives."""
    if cuts.positives == 0:
        return None
    tp, flagged = cuts.tp[1:], cuts.tp[1:] + cuts.fp[1:]
    share = flagged / (cuts.positives + cuts.negatives)
    return Line(share, tp / cuts.positives / share, cuts.scores)


def risk_by_coverage(cuts: Cuts, answered: float = 1.0) -> Line:
    """From cuts of the mistakes, by confidence, among the share of rows that is `answered`."""
    wrong, kept = cuts.tp[1:], cuts.tp[1:] + cuts.fp[1:]
    total = (cuts.positives + cuts.negatives) / answered
    return Line(np.minimum(kept / total, 1), wrong / kept, cuts.scores)


def calibration_sums(is_member: Bools, probabilities: Floats, weights: Floats | None) -> Floats:
    """(3, bins of `ece`): the members expected and observed, and the weight."""
    bins = calibration_bins(probabilities)
    totals = weighted_counts(bins, weights, CALIBRATION_BINS)
    claimed = probabilities if weights is None else probabilities * weights
    expected = weighted_counts(bins, claimed, CALIBRATION_BINS)
    observed = weighted_counts(bins[is_member], take(weights, is_member), CALIBRATION_BINS)
    return np.array([expected, observed, totals])


def calibration(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean probability, observed rate and weight, for each occupied bin."""
    expected, observed, totals = sums
    used = totals > 0
    return expected[used] / totals[used], observed[used] / totals[used], totals[used]
