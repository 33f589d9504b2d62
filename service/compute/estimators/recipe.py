"""An estimator from start to end: choose, resample, fit, calibrate, and set a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from service.compute.estimators.decision import Decision, learn_decision
from service.compute.estimators.resampling import resample
from service.compute.estimators.selection import choose
from service.compute.estimators.standard import STANDARD, VOTING, fit_standard
from service.compute.features import Classifier, Features, Forecast, TrainingSet
from service.compute.metrics.table import METRICS
from service.compute.metrics.thresholds import Objective
from service.compute.naive_bayes.fit import Options, fit_naive_bayes


@dataclass(frozen=True)
class Trained:
    """`options` are those fitted, and so tell what `auto` chose."""

    classifier: Classifier
    decision: Decision
    options: Options

    def forecast(self, features: Features) -> Forecast:
        forecast = self.decision.forecast(self.classifier.joint(features))
        if self.options.algorithm in VOTING and self.decision.focus is None:
            # Equal shares of a vote must tie, but their log-odds can differ by rounding.
            return replace(forecast, ranking=forecast.probabilities.round(12))
        return forecast


@dataclass(frozen=True)
class Recipe:
    """Every step learns from the training set given to `fit`, and from nothing else."""

    options: Options
    standard_options: Mapping[str, Any] = field(default_factory=dict)
    metric: str = "balanced_accuracy"
    resampling: str | None = None
    calibrate: bool = False
    objective: Objective | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it learns nothing but each class's moments and counts."""
        extras = self.resampling is not None or self.calibrate or self.objective is not None
        return self.options.algorithm in ("nb", "gaussian_nb") and not extras

    def fit(self, data: TrainingSet) -> Trained:
        seed = self.options.seed
        if self.options.algorithm == "auto":
            return self._fit_as(choose(data, self._fit_as, METRICS[self.metric], seed), data)
        decision = learn_decision(
            data, self._fit_classifier, seed, calibrate=self.calibrate, objective=self.objective
        )
        return Trained(self._fit_classifier(data), decision, self.options)

    def _fit_as(self, options: Options, data: TrainingSet) -> Trained:
        return replace(self, options=replace(options, seed=self.options.seed)).fit(data)

    def _fit_classifier(self, data: TrainingSet) -> Classifier:
        if self.resampling is not None:
            data = resample(data, self.resampling, self.options.seed)
        if self.options.algorithm in STANDARD:
            return fit_standard(data, self.options.algorithm, self.standard_options)
        return fit_naive_bayes(data, self.options)
