"""scikit-learn's and imbalanced-learn's estimators, on our tables, to compare the family with."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide
from scorefold.compute.estimators.resampling import medians
from scorefold.compute.features import MISSING, Features, TrainingSet
from scorefold.compute.naive_bayes.fit import Options
from scorefold.compute.naive_bayes.posterior import IMPOSSIBLE, log_of

# Only a feature's commonest categories get a column; a dense table could not hold them all.
MOST_CATEGORIES = 100
# A test value can lie any number of a tiny spread's deviations out; its square must stay finite.
_FARTHEST = 1e100


@dataclass(frozen=True)
class _Encoder:
    """Fills, centres and scales numbers, then adds a 0/1 column for each kept category."""

    fill: Floats
    centre: Floats | float
    scale: Floats | float
    categories: list[Ints]

    @classmethod
    def of(cls, features: Features, standard: "Standard") -> "_Encoder":
        missing = np.isnan(features.numeric)
        fill = medians(features.numeric)
        if not standard.imputes:
            fill = np.where(missing.all(1, keepdims=True), fill, np.nan)
        categories = []
        for codes in features.categorical:
            seen, counts = np.unique(codes[codes != MISSING], return_counts=True)
            categories.append(np.sort(seen[(-counts).argsort(kind="stable")[:MOST_CATEGORIES]]))
        if not standard.standardises:
            return cls(fill, 0.0, 1.0, categories)
        filled = np.where(missing, fill, features.numeric)
        # A constant's standard deviation is rounding error, not always 0.
        spread = filled.std(1, keepdims=True) * (np.ptp(filled, axis=1, keepdims=True) > 0)
        return cls(fill, filled.mean(1, keepdims=True), divide(1.0, spread, 1.0), categories)

    def __call__(self, features: Features) -> Floats:
        filled = np.where(np.isnan(features.numeric), self.fill, features.numeric)
        pairs = zip(features.categorical, self.categories, strict=True)
        indicators = [codes == kept[:, None] for codes, kept in pairs]
        scaled = ((filled - self.centre) * self.scale).clip(-_FARTHEST, _FARTHEST)
        table = np.vstack([scaled, *indicators]).T
        return table if table.shape[1] else np.zeros((features.n_rows, 1))


@dataclass(frozen=True)
class StandardClassifier:
    estimator: Any
    encoder: _Encoder
    n_classes: int
    converged: bool

    def joint(self, features: Features) -> Floats:
        table = self.encoder(features)
        # Margins where there are any: probabilities that round to 0 or 1 would tie.
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(table)
        elif hasattr(self.estimator, "predict_joint_log_proba"):
            scores = self.estimator.predict_joint_log_proba(table)
        else:
            scores = log_of(self.estimator.predict_proba(table))
        joint = np.full((self.n_classes, len(table)), IMPOSSIBLE)
        joint[self.estimator.classes_] = scores.T if scores.ndim == 2 else [0 * scores, scores]
        return joint


@dataclass(frozen=True)
class Standard:
    """A library's classifier. Callers may set `defaults`, not `fixed`, by the library's names."""

    class_path: str
    defaults: Mapping[str, Any]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    standardises: bool = False
    imputes: bool = True
    converges: bool = False  # It should stop before `max_iter`.

    def fit(self, data: TrainingSet, options: Options) -> StandardClassifier:
        varies = len(np.unique(data.y)) > 1
        return (self if varies else DUMMY)._fit(data, options.given)

    def _fit(self, data: TrainingSet, given: Mapping[str, Any]) -> StandardClassifier:
        arguments = {name: given.get(name, default) for name, default in self.defaults.items()}
        if "seed" in arguments:
            arguments["random_state"] = arguments.pop("seed")
        if arguments.get("class_weight") == "none":
            del arguments["class_weight"]
        if "n_neighbors" in arguments:
            arguments["n_neighbors"] = min(arguments["n_neighbors"], len(data.y))
        estimator = resolve_name(self.class_path)(**arguments, **self.fixed)
        encoder = _Encoder.of(data.features, self)
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        with warnings.catch_warnings():
            # It warns of many small classes and of not converging; the answer does that itself.
            warnings.simplefilter("ignore", UserWarning)
            estimator.fit(encoder(data.features), data.y, **weights)
        stopped = self.converges and estimator.n_iter_.max() >= estimator.max_iter
        return StandardClassifier(estimator, encoder, data.n_classes, converged=not stopped)


DUMMY = Standard("sklearn.dummy:DummyClassifier", {})
