"""The last step of a model: from joint log-likelihoods to probabilities and a class."""

from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.estimators.calibration import Calibration, fit_calibration
from scorefold.compute.features import Fit, Forecast, TrainingSet
from scorefold.compute.folds.splits import inner_splits
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.metrics.thresholds import Cuts, Objective, best_cut
from scorefold.compute.naive_bayes.posterior import IMPOSSIBLE, log_odds, to_forecast
from scorefold.errors import invalid
from scorefold_schemas.codes import Code

# In log-odds: more than rounding error, so that a tie goes to the commonest class.
_TIE = 1e-9


@dataclass(frozen=True)
class Decision:
    """How scores become probabilities and labels.

    With two classes, all is about class `focus`: one calibration, and a `cut` on its log-odds. With
    more, there is a calibration a class; None for a class with no training rows. The label is then
    the class that leads once `offsets` are added to its log-probability, or with
    `uncalibrated_labels` the one that led before calibration.
    """

    focus: int | None
    calibrations: tuple[Calibration | None, ...] = ()
    cut: float | None = None
    offsets: Floats | None = None
    uncalibrated_labels: bool = False

    def at_shares(self, support: Floats) -> "Decision":
        """The decision that picks the class whose probability is the most times its share."""
        return self.offset_by(-np.log(np.where(support > 0, support / support.sum(), 1)), support)

    def offset_by(self, offsets: Floats, support: Floats) -> "Decision":
        """The decision that labels as if `offsets` were added to the log-probabilities."""
        offsets = offsets + _TIE * (np.arange(len(offsets)) == support.argmax())
        if self.focus is None:
            return replace(self, offsets=offsets)
        cut = (self.cut or 0) + offsets[1 - self.focus] - offsets[self.focus]
        return replace(self, cut=float(cut))

    def with_labels_of(self, uncalibrated: "Decision", support: Floats) -> "Decision":
        """These calibrations, changing no label."""
        if self.focus is None:
            return replace(self, uncalibrated_labels=True)
        (calibration,), cut = self.calibrations, uncalibrated.offset_by(np.zeros(2), support).cut
        assert calibration is not None
        return replace(self, cut=float(calibration(np.array([cut]))[0]))

    @property
    def picks_likeliest(self) -> bool:
        return self.cut is None and self.offsets is None and not self.uncalibrated_labels

    def votes(self, joint: Floats) -> Floats:
        """What classes are ranked by for a label, when there are more than two."""
        votes = joint if self.uncalibrated_labels else self.calibrate(joint)
        return votes if self.offsets is None else votes + self.offsets[:, None]

    def calibrate(self, joint: Floats) -> Floats:
        if not self.calibrations:
            return joint
        calibrated = np.full(joint.shape, IMPOSSIBLE if self.focus is None else 0.0)
        odds = log_odds(joint)
        classes = range(len(joint)) if self.focus is None else [self.focus]
        for index, calibration in zip(classes, self.calibrations, strict=True):
            if calibration is not None:
                honest = calibration(odds[index])
                calibrated[index] = -np.logaddexp(0, -honest) if self.focus is None else honest
        return calibrated

    def forecast(self, joint: Floats) -> Forecast:
        forecast = to_forecast(self.calibrate(joint), self.focus)
        if self.picks_likeliest:
            return forecast
        if self.cut is None or self.focus is None:
            return replace(forecast, predicted=self.votes(joint).argmax(0))
        predicted = np.where(forecast.ranking >= self.cut, self.focus, 1 - self.focus)
        return replace(forecast, predicted=predicted)


def learn_decision(
    data: TrainingSet,
    fit: Fit,
    seed: int,
    *,
    calibrate: bool,
    objective: Objective | None,
    alike: bool = False,
) -> Decision:
    """Learns the calibration and the cut out of fold: a model flatters its training rows.

    With `alike`, all classes get one calibration, which keeps the likeliest class the likeliest.
    """
    decision = Decision(focus_class(data.n_classes, data.positive))
    if not calibrate and objective is None:
        return decision
    sizes = np.bincount(data.y, minlength=data.n_classes)
    splits = inner_splits(data, seed) if np.count_nonzero(sizes) > 1 else []
    # A model that never saw a class rules it out, which would turn the lesson upside down.
    if not splits or any(len(np.unique(data.y[s.train])) < np.count_nonzero(sizes) for s in splits):
        raise invalid(
            Code.TOO_FEW_ROWS,
            ("estimator",),
            "needs two classes or more in training, each in several rows (and groups, if any), to "
            "calibrate or to tune a threshold.",
            "Give more of the rarest, or leave that option out.",
        )
    joint = np.empty((data.n_classes, len(data.y)))
    for split in splits:
        joint[:, split.test] = fit(data.take(split.train)).joint(data.features.take(split.test))

    if calibrate:
        odds = log_odds(joint)
        shared = _fit_shared_calibration(data, odds) if alike else None
        calibrations = tuple(
            (shared or fit_calibration(data.y == index, odds[index], data.weights))
            if sizes[index]
            else None
            for index in (range(data.n_classes) if decision.focus is None else [decision.focus])
        )
        decision = replace(decision, calibrations=calibrations)
    if objective is not None:
        ranking = decision.forecast(joint).ranking
        cuts = Cuts.of_scores(data.y == decision.focus, ranking, data.weights)
        decision = replace(decision, cut=cuts.midpoint(best_cut(cuts.measure(objective)) or 0))
    return decision


def _fit_shared_calibration(data: TrainingSet, odds: Floats) -> Calibration:
    present = np.unique(data.y)
    weights = None if data.weights is None else np.tile(data.weights, len(present))
    found = fit_calibration((data.y == present[:, None]).ravel(), odds[present].ravel(), weights)
    if data.n_classes > 2:
        return found
    # Of two classes only one is calibrated, so even odds must stay even.
    knots = np.union1d(found.knots, -found.knots)
    rising = np.interp(knots, found.knots, found.log_odds)
    return Calibration(knots, (rising - rising[::-1]) / 2)
