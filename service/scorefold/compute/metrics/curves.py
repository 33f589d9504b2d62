"""ROC, precision-recall, lift, gains and calibration curves. Every point sent is an exact one."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take, weighted_counts
from scorefold.compute.metrics.probability import CALIBRATION_BINS, calibration_bins
from scorefold.compute.metrics.ranking import sort_with_order
from scorefold.compute.metrics.thresholds import Cuts

DECILES = np.arange(1, 11) / 10
# So that rounding does not decide about a row that ends just at a decile.
_EARLY = 1 - 1e-11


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


def gains(cuts: Cuts) -> Line | None:
    """The recall in the top tenth, two tenths and so on. Rows that tie there share the credit."""
    flagged = cuts.tp + cuts.fp
    ends = DECILES * (cuts.positives + cuts.negatives)
    cut = flagged.searchsorted(ends * _EARLY)
    # The cuts of one range of a folder hold only some deciles.
    own = (cut > 0) & (cut < len(flagged))
    if cuts.positives == 0 or not own.any():
        return None
    near = np.unique([cut[own] - 1, cut[own]])
    found = np.interp(ends[own], flagged[near], cuts.tp[near])
    return Line(DECILES[own], found / cuts.positives, cuts.scores[cut[own] - 1])


def most_points(draw: object, asked: int) -> int:
    """The gains are a table, which is never thinned."""
    return len(DECILES) if draw is gains else asked


def risk_by_coverage(cuts: Cuts, answered: float = 1.0) -> Line:
    """From cuts of the mistakes, by confidence, among the share of rows that is `answered`."""
    wrong, kept = cuts.tp[1:], cuts.tp[1:] + cuts.fp[1:]
    total = (cuts.positives + cuts.negatives) / answered
    return Line(np.minimum(kept / total, 1), wrong / kept, cuts.scores)


def decile_edges(probabilities: Floats, weights: Floats | None) -> Floats:
    """The highest probability in each of nine bins of equal weight. Ties stay together."""
    if not len(probabilities):
        return np.ones(len(DECILES) - 1)
    if weights is None:
        places = np.ceil(DECILES[:-1] * len(probabilities) * _EARLY).astype(np.intp) - 1
        return np.sort(probabilities)[places]
    order, rising = sort_with_order(probabilities)
    summed = weights[order].cumsum()
    return np.asarray(rising[summed.searchsorted(DECILES[:-1] * summed[-1] * _EARLY)])


def calibration_sums(
    is_member: Bools, probabilities: Floats, weights: Floats | None, edges: Floats
) -> Floats:
    """(2, 4, bins): the members expected and observed, the weight, and the squared weights.

    The bins are those of `ece`, and then those that end at the `edges`.
    """

    def by(bins: Ints) -> list[Floats]:
        def summed(amounts: Floats | None, rows: Ints | slice = slice(None)) -> Floats:
            return weighted_counts(bins[rows], take(amounts, rows), CALIBRATION_BINS)

        totals = summed(weights)
        squares = totals if weights is None else summed(weights**2)
        return [summed(claimed), summed(weights, members), totals, squares]

    claimed = probabilities if weights is None else probabilities * weights
    members = np.flatnonzero(is_member)
    return np.array(
        [by(calibration_bins(probabilities)), by(calibration_bins(probabilities, edges))]
    )
