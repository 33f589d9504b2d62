"""An estimator from start to end: choose, resample, fit, calibrate, and set a threshold."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scorefold.compute.arrays import divide
from scorefold.compute.estimators.algorithms import ALGORITHMS, Algorithm, Storable, find_algorithm
from scorefold.compute.estimators.decision import Decision, learn_decision
from scorefold.compute.estimators.resampling import resample
from scorefold.compute.estimators.selection import best_on_average, surest_lead
from scorefold.compute.features import Classifier, Features, Forecast, TrainingSet
from scorefold.compute.metrics.table import METRICS
from scorefold.compute.metrics.thresholds import Objective
from scorefold.compute.naive_bayes.binned import fit_binned
from scorefold.compute.naive_bayes.fit import Options, class_priors
from scorefold.compute.naive_bayes.posterior import log_of, softmax
from scorefold.errors import InvalidInputError


@dataclass(frozen=True)
class Trained:
    """A fitted recipe. `choice` is the index of its `options` among the recipe's candidates."""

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
    """An algorithm and the steps around it, which all learn only from the rows given to `fit`."""

    options: Options
    resampling: str | None = None
    calibrate: bool = False
    objective: Objective | None = None
    # Those of a search, of which one is fitted in this one's place.
    searched: tuple["Recipe", ...] = ()

    @property
    def algorithm(self) -> Algorithm:
        return find_algorithm(self.options.algorithm, self.options.variant)

    @property
    def candidates(self) -> tuple["Recipe", ...]:
        """The recipes that it chooses among. Those of `auto` share its seed and other steps."""
        seeded = (replace(each, seed=self.options.seed) for each in self.algorithm.candidates)
        return self.searched or tuple(replace(self, options=options) for options in seeded)

    @property
    def fits_once(self) -> bool:
        """Whether it is its algorithm alone, with no step around it."""
        extras = self.resampling is not None or self.calibrate or self.objective is not None
        return not extras and not self.candidates

    @property
    def is_plain(self) -> bool:
        """Whether it learns nothing but each class's moments and counts."""
        return self.algorithm.plain and self.fits_once

    @property
    def has_inner_folds(self) -> bool:
        """Whether it may split its training rows, which is all that their groups bear on."""
        tunes = self.calibrate or self.objective is not None or bool(self.candidates)
        return tunes or self.algorithm.binned or self.options.feature_auc == "out_of_fold"

    def fit(self, data: TrainingSet) -> Trained:
        seed, at_shares = self.options.seed, self.options.priors is None
        if candidates := self.candidates:
            choose = best_on_average if self.searched else surest_lead
            fits, metric = [each.fit for each in candidates], METRICS[self.options.metric]
            choice = choose(fits, data, metric, seed)
            trained = replace(fits[choice](data), choice=choice)
            if at_shares and not self.searched:
                return candidates[choice]._at_class_shares(trained, data)
            return trained
        if at_shares and self.algorithm.balanced:
            uniform = replace(self, options=replace(self.options, priors="uniform"))
            return uniform._at_class_shares(uniform.fit(data), data)
        decision = learn_decision(
            data, self._fit_classifier, seed, calibrate=self.calibrate, objective=self.objective
        )
        if self.algorithm.binned and self.objective is None:
            decision = decision.at_shares(data.support())
        return Trained(self._fit_classifier(data), decision, self.options)

    def _fit_classifier(self, data: TrainingSet) -> Classifier:
        if self.resampling is None:
            return self.algorithm.fit(data, self.options)
        draw = partial(resample, method=self.resampling, seed=self.options.seed)
        if self.algorithm.binned:
            return fit_binned(data, self.options, draw)
        return self.algorithm.fit(draw(data), self.options)

    def _at_class_shares(self, trained: Trained, data: TrainingSet) -> Trained:
        """`trained` with the same labels, and probabilities that hold for rows like `data`."""
        if self.calibrate:
            return trained
        if not self.algorithm.balanced:
            return self._calibrated(trained, data)
        if self.options.priors == "empirical" and self.resampling is None:
            return trained
        fitted, support = trained.classifier, data.support()
        assert isinstance(fitted, Storable)
        assumed = class_priors(fitted.statistics.data.support(), self.options.priors)
        shifts = np.log(divide(support / support.sum(), assumed, 1.0))
        priors = softmax((log_of(fitted.model.priors) + shifts)[:, None])[:, 0]
        decision = trained.decision.offset_by(-shifts, support)
        return replace(trained, classifier=fitted.with_priors(priors), decision=decision)

    def _calibrated(self, trained: Trained, data: TrainingSet) -> Trained:
        """`trained`, calibrated: no shift of the priors would mend overconfident Gaussians."""
        seed, support = self.options.seed, data.support()
        # Among equally common classes, the label should still be the likeliest.
        alike = np.allclose(support[support > 0], support.max())
        try:
            found = learn_decision(
                data, self._fit_classifier, seed, calibrate=True, objective=None, alike=alike
            )
        except InvalidInputError:
            # A class of one row or group cannot be calibrated.
            return trained
        return replace(trained, decision=found.with_labels_of(trained.decision, support))
