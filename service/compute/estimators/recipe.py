"""An estimator from start to end: choose, resample, fit, calibrate, and set a threshold."""

from dataclasses import dataclass, replace

from service.compute.estimators.algorithms import ALGORITHMS, Algorithm
from service.compute.estimators.decision import Decision, learn_decision
from service.compute.estimators.resampling import resample
from service.compute.estimators.selection import best_on_average, surest_lead
from service.compute.features import Classifier, Features, Forecast, TrainingSet
from service.compute.metrics.table import METRICS
from service.compute.metrics.thresholds import Objective
from service.compute.naive_bayes.fit import Options


@dataclass(frozen=True)
class Trained:
    """`options` are those fitted. `choice` is their index among the recipe's candidates."""

    classifier: Classifier
    decision: Decision
    options: Options
    choice: int | None = None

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
    # Those of a search, of which one is fitted in this one's place.
    searched: tuple["Recipe", ...] = ()

    @property
    def algorithm(self) -> Algorithm:
        return ALGORITHMS[self.options.algorithm]

    @property
    def candidates(self) -> tuple["Recipe", ...]:
        """Those of `auto` share its seed and its other steps."""
        seeded = (replace(each, seed=self.options.seed) for each in self.algorithm.candidates)
        return self.searched or tuple(replace(self, options=options) for options in seeded)

    @property
    def is_plain(self) -> bool:
        """Whether it learns nothing but each class's moments and counts."""
        extras = self.resampling is not None or self.calibrate or self.objective is not None
        return self.algorithm.plain and not extras and not self.searched

    @property
    def has_inner_folds(self) -> bool:
        """Whether it splits its training rows, which is all that their groups bear on."""
        tunes = self.calibrate or self.objective is not None or bool(self.candidates)
        return tunes or self.options.feature_auc == "out_of_fold"

    def fit(self, data: TrainingSet) -> Trained:
        seed = self.options.seed
        if candidates := self.candidates:
            choose = best_on_average if self.searched else surest_lead
            fits, metric = [each.fit for each in candidates], METRICS[self.options.metric]
            choice = choose(fits, data, metric, seed)
            return replace(fits[choice](data), choice=choice)
        decision = learn_decision(
            data, self._fit_classifier, seed, calibrate=self.calibrate, objective=self.objective
        )
        return Trained(self._fit_classifier(data), decision, self.options)

    def _fit_classifier(self, data: TrainingSet) -> Classifier:
        if self.resampling is not None:
            data = resample(data, self.resampling, self.options.seed)
        return self.algorithm.fit(data, self.options)
