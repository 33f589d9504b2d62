"""An estimator from start to end: choose, resample, fit, calibrate, and set a threshold."""

from dataclasses import dataclass, replace

from service.compute.estimators.algorithms import ALGORITHMS, Algorithm
from service.compute.estimators.decision import Decision, learn_decision
from service.compute.estimators.resampling import resample
from service.compute.estimators.selection import choose
from service.compute.features import Classifier, Features, Forecast, TrainingSet
from service.compute.metrics.table import METRICS
from service.compute.metrics.thresholds import Objective
from service.compute.naive_bayes.fit import Options


@dataclass(frozen=True)
class Trained:
    """`options` are those fitted, and so tell what `auto` chose."""

    classifier: Classifier
    decision: Decision
    options: Options

    def forecast(self, features: Features) -> Forecast:
        forecast = self.decision.forecast(self.classifier.joint(features))
        if ALGORITHMS[self.options.algorithm].votes and self.decision.focus is None:
            # Equal shares of a vote must tie, but their log-odds can differ by rounding.
            return replace(forecast, ranking=forecast.probabilities.round(12))
        return forecast


@dataclass(frozen=True)
class Recipe:
    """Every step learns from the training set given to `fit`, and from nothing else."""

    options: Options
    resampling: str | None = None
    calibrate: bool = False
    objective: Objective | None = None

    @property
    def algorithm(self) -> Algorithm:
        return ALGORITHMS[self.options.algorithm]

    @property
    def is_plain(self) -> bool:
        """Whether it learns nothing but each class's moments and counts."""
        extras = self.resampling is not None or self.calibrate or self.objective is not None
        return self.algorithm.plain and not extras

    @property
    def has_inner_folds(self) -> bool:
        """Whether it splits its training rows, which is all that their groups bear on."""
        tunes = self.calibrate or self.objective is not None or bool(self.algorithm.candidates)
        return tunes or self.options.feature_auc == "out_of_fold"

    def fit(self, data: TrainingSet) -> Trained:
        seed = self.options.seed
        if candidates := self.algorithm.candidates:
            metric = METRICS[self.options.metric]
            return self._fit_as(choose(candidates, data, self._fit_as, metric, seed), data)
        decision = learn_decision(
            data, self._fit_classifier, seed, calibrate=self.calibrate, objective=self.objective
        )
        return Trained(self._fit_classifier(data), decision, self.options)

    def _fit_as(self, options: Options, data: TrainingSet) -> Trained:
        return replace(self, options=replace(options, seed=self.options.seed)).fit(data)

    def _fit_classifier(self, data: TrainingSet) -> Classifier:
        if self.resampling is not None:
            data = resample(data, self.resampling, self.options.seed)
        return self.algorithm.fit(data, self.options)
