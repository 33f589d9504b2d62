"""scikit-learn classifiers: one for the whole naive Bayes family, and one for `ga2m`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from scorefold.api.docstrings import documented
from scorefold.api.errors import PythonTerms, as_value_errors, warn
from scorefold.api.inputs.arrays import plain, without_tensors
from scorefold.api.types import Table
from scorefold.compute.arrays import Floats, Ints, mean_one, take
from scorefold.compute.estimators.algorithms import ALGORITHMS, Storable
from scorefold.compute.estimators.constant import log_losses
from scorefold.compute.estimators.explanation import explain
from scorefold.compute.estimators.recipe import Trained
from scorefold.compute.features import Features, Forecast, TrainingSet
from scorefold.compute.ga2m.model import pairs_of
from scorefold.compute.naive_bayes.fit import Statistics
from scorefold.compute.naive_bayes.posterior import log_odds
from scorefold.estimators.inputs import find_categorical, split_columns, to_table
from scorefold.tables.features import find_numbers_as_text, learn_features, match_features
from scorefold.tables.id_features import blank_features, find_ids, is_named_as_id
from scorefold.tables.labels import Classes, read_labels
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length
from scorefold.tables.positive_class import default_positive
from scorefold.tables.sampling import read_weights
from scorefold.wording import Location, show_some
from scorefold.workflows.experiments.estimators import candidates_of, resolve_estimator, to_recipe
from scorefold.workflows.experiments.training_warnings import (
    cap_warnings,
    constant_warnings,
    signal_warnings,
)
from scorefold.workflows.models.documents import terms_of
from scorefold_schemas.estimators import Estimator

FAMILY = [name for name, algorithm in ALGORITHMS.items() if algorithm.storable]


class _ClassifierTerms(PythonTerms):
    def location(self, loc: Location) -> str:
        return super().location(("importance", *loc[1:]) if loc[:1] == ("sample_weight",) else loc)


_TERMS = _ClassifierTerms()


def _read_groups(groups: ArrayLike, n_rows: int) -> Ints:
    column = ListColumn(list(map(plain, column_or_1d(np.asarray(groups, dtype=object)))))
    check_length(("groups",), column, n_rows, "X")
    return read_labels("groups", column).sorted_codes()


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """All but the parameters, which scikit-learn reads from each subclass's signature."""

    algorithm: str
    categorical: Sequence[str | int] | None
    positive_label: str | int | None
    # The columns that `fit` left out for their type.
    _unsupported: tuple[int, ...] = ()

    # Without a default, routing `groups` to a splitter alone would be an error.
    __metadata_request__fit: ClassVar = {"groups": False}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    @documented(
        y="Each row's class.",
        importance="Each row's weight. Only the ratios matter, and 0 drops a row, unlike "
        "scikit-learn's `sample_weight`, which counts repeated rows.",
        groups="Marks rows that inner folds keep together, such as one patient's.",
    )
    @as_value_errors(_TERMS)
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        importance: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the classifier. Numbers are amounts; strings, booleans and dates are categories.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> model = scorefold.NaiveBayesClassifier().fit(X, y)
        """
        # A refused fit must not leave the last model behind this table's names and classes.
        self.__dict__.pop("_model", None)
        given = self._read_options()
        columns, named = split_columns(X)
        y, importance, groups = map(without_tensors, (y, importance, groups))
        validate_data(self, named, y, skip_check_array=True)
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None)
        check_classification_targets(labels)
        check_consistent_length(columns[0], labels)

        sent = None if importance is None else ListColumn(np.asarray(importance, float).tolist())
        weights = read_weights(sent, len(labels), "X")
        rows = np.arange(len(labels)) if weights is None else weights.nonzero()[0]
        self.classes_, codes = np.unique(labels[rows], return_inverse=True)
        classes = self._find_classes(codes)
        features = self._learn_features(columns, rows)
        weights = mean_one(take(weights, rows))

        names = self._schema.names
        estimator = resolve_estimator(given, classes, names, loc=())
        if ALGORITHMS[self.algorithm].capped:
            for notice in cap_warnings(estimator, self._schema, features):
                warn(notice.message)
        units = None if groups is None else _read_groups(groups, len(labels))[rows]
        data = TrainingSet(features, codes, weights, len(classes), classes.positive, units)
        recipe = to_recipe(estimator, classes, self._schema)
        trained = recipe.fit(data)
        assert isinstance(trained.classifier, Storable)
        doubts = signal_warnings(trained.classifier)
        if not doubts and (losses := log_losses(recipe, trained, data)):
            doubts = constant_warnings(estimator, *losses)
        for notice in doubts:
            warn(notice.message)
        self.positive_label_ = classes.positive_label
        self._keep(trained, estimator, candidates_of(estimator, classes, names))
        return self

    @documented()
    def predict(self, X: Table) -> NDArray[Any]:
        """Predict each row's class.

        Examples
        --------
        >>> model.predict(X[:2]).tolist()
        [0, 0]
        """
        predicted = self._forecast(X).predicted
        labels: NDArray[Any] = self.classes_[predicted]
        return labels

    @documented()
    def predict_proba(self, X: Table) -> Floats:
        """Predict each class's probability, with columns in the order of `classes_`.

        Examples
        --------
        >>> model.predict_proba(X).shape
        (150, 3)
        """
        return self._forecast(X).probabilities

    @documented()
    def decision_function(self, X: Table) -> Floats:
        """Compute the log-odds of `classes_[1]`; with more classes, of each against the rest.

        The threshold is subtracted, so that the sign, or the largest, agrees with `predict`.

        Examples
        --------
        >>> model.decision_function(X[:2]).argmax(axis=1).tolist()
        [0, 0]
        """
        features = self._match_features(X)
        joint = self._model.joint(features)
        if self._decision.focus is None:
            return log_odds(self._decision.votes(joint)).T
        margins = self._decision.forecast(joint).ranking - (self.threshold_ or 0)
        return -margins if self._decision.focus == 0 else margins

    @documented()
    def explain(self, X: Table) -> dict[str, Any]:
        """Break each prediction down by feature, as arrays with an entry a row.

        `base` and the arrays in `contributions` sum to the log-odds of `label` against `against`.

        Examples
        --------
        >>> list(model.explain(X)["contributions"])
        ['x0', 'x1', 'x2', 'x3']
        """
        features = self._match_features(X)
        terms = terms_of(self._model, self._schema)
        found = explain(self._model, self._decision, features)
        return {
            "label": self.classes_[found.label],
            "against": self.classes_[found.rival],
            "base": found.base,
            "contributions": {name: found.contributions[place] for name, place in terms.items()},
        }

    def _read_options(self) -> Estimator:
        if self.algorithm not in FAMILY:
            raise ValueError(f"algorithm: is {self.algorithm!r}. Choose from {show_some(FAMILY)}.")
        options = {"algorithm": self.algorithm, **self.get_params(deep=False)}.items()
        return Estimator(**{k: plain(v) for k, v in options if k in Estimator.model_fields})

    def _find_classes(self, codes: Ints) -> Classes:
        labels = self.classes_.tolist()
        if len(labels) < 2:
            raise ValueError(f"y: holds one class, {labels[0]!r}. Give rows of two or more.")
        if self.positive_label is not None:
            if self.positive_label not in labels:
                message = f"is {self.positive_label!r}, but the classes are {show_some(labels)}."
                raise ValueError(f"positive_label: {message}")
            return Classes(labels, labels.index(self.positive_label))
        if len(labels) > 2:
            return Classes(labels, None)
        return Classes(labels, default_positive(labels, np.bincount(codes)))

    def _learn_features(self, columns: list[Any], rows: Ints) -> Features:
        unnamed = (f"x{index}" for index in range(len(columns)))
        names = list(getattr(self, "feature_names_in_", unnamed))
        categorical = find_categorical(self.categorical, columns, names)
        table = to_table(columns, names, categorical)
        self._unsupported = tuple(names.index(each.feature) for each in table.warnings)
        for notice in table.warnings:
            warn(notice.message)
        self._schema, features = learn_features(table, categorical, rows)
        found = find_ids(self._schema, features, categorical)
        # A training fold has gaps in its row numbers, so here only its name tells a numeric id.
        texts = self._schema.categories.keys() - set(find_numbers_as_text(self._schema, []))
        ids = [name for name in found if name in texts or is_named_as_id(name)]
        if 0 < len(ids) < len(names):
            self._schema, features = blank_features(self._schema, features, ids)
            warn(
                f"Ids were not used as features: {show_some(ids)}. To use one, rename it if it "
                "holds amounts, or else name it in `categorical`."
            )
        if quoted := find_numbers_as_text(self._schema, categorical):
            warn(
                f"Numbers held as strings were treated as categories in {show_some(quoted)}. "
                "Convert them, or name the features in `categorical` if that is meant."
            )
        return features

    def _keep(self, trained: Trained, estimator: Estimator, candidates: list[Estimator]) -> None:
        fitted, schema = trained.classifier, self._schema
        assert isinstance(fitted, Storable)
        positions = schema.positions
        self.feature_weights_ = fitted.weights[positions]
        self._keep_aucs(fitted.statistics)
        self.selected_ = fitted.selected()[positions]
        self.is_categorical_ = np.array([name in schema.categories for name in schema.names])
        self.options_ = estimator.model_dump()
        self.chosen_ = None if trained.choice is None else candidates[trained.choice].model_dump()
        self.threshold_ = trained.decision.cut
        # `fitted` holds the training rows, which have no place in a pickled model.
        self._model, self._decision = fitted.model, trained.decision

    def _keep_aucs(self, statistics: Statistics) -> None:
        self.feature_aucs_ = statistics.aucs[self._schema.positions]

    @as_value_errors(_TERMS)
    def _match_features(self, X: Table) -> Features:
        check_is_fitted(self)
        (columns, named), schema = split_columns(X), self._schema
        validate_data(self, named, reset=False, skip_check_array=True)
        for place in self._unsupported:
            columns[place] = np.full(len(columns[place]), np.nan)
        return match_features(to_table(columns, schema.names, schema), schema).features

    def _forecast(self, X: Table) -> Forecast:
        features = self._match_features(X)
        return self._decision.forecast(self._model.joint(features))


_with_parameters = documented(
    Estimator,
    algorithm=f"One of {', '.join(FAMILY)}.",
    categorical="Names or indices of columns to treat as categories. Strings, booleans, dates and "
    "columns of a category type always are.",
    positive_label="The class that thresholds, costs and `metric` are about. Default: the one that "
    'affirms, such as 1, True or "yes", or else the rarer of two.',
)


@_with_parameters
class NaiveBayesClassifier(_Classifier):
    """Weighted naive Bayes for imbalanced classes, on numbers, categories and missing values.

    None takes the algorithm's default, and an option that the algorithm does not use is refused.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    feature_weights_, feature_aucs_, selected_, is_categorical_ : arrays in column order
        Each feature's weight and own AUC, whether it is used, and how it was read.
    options_ : dict
        The options used, defaults filled in.
    chosen_ : dict or None
        The member of the family that `auto` chose.
    positive_label_
        None with more than two classes, unless given.
    threshold_ : float or None
        The threshold on the positive class's log-odds: tuned, or else those of its share.

    Examples
    --------
    >>> X, y = [[1.0, "web"], [1.2, "web"], [3.1, "shop"], [2.9, None]] * 10, [0, 0, 1, 1] * 10
    >>> scorefold.NaiveBayesClassifier("nb").fit(X, y).predict([[3.0, "shop"]]).tolist()
    [1]
    """

    # For pickles that were made before this parameter.
    variant: str | None = None

    def __init__(
        self,
        algorithm: str = "da_wnb",
        *,
        variant: str | None = None,
        form: str | None = None,
        sharpening: str | None = None,
        feature_auc: str | None = None,
        weights: Sequence[float] | Mapping[str, float] | None = None,
        priors: str | Sequence[float] | None = None,
        var_smoothing: float | None = None,
        metric: str | None = None,
        resampling: str | None = None,
        calibrate: bool | None = None,
        threshold_objective: str | None = None,
        threshold_costs: Mapping[str, float] | None = None,
        seed: int | None = None,
        categorical: Sequence[str | int] | None = None,
        positive_label: str | int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.variant = variant
        self.form = form
        self.sharpening = sharpening
        self.feature_auc = feature_auc
        self.weights = weights
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.metric = metric
        self.resampling = resampling
        self.calibrate = calibrate
        self.threshold_objective = threshold_objective
        self.threshold_costs = threshold_costs
        self.seed = seed
        self.categorical = categorical
        self.positive_label = positive_label


@_with_parameters
class Ga2mClassifier(_Classifier):
    """A shape for each feature, fitted jointly, and a few terms for pairs of features.

    None takes the default. It has the attributes of `NaiveBayesClassifier`, and one more.

    Attributes
    ----------
    pairs_ : dict
        The weight of each pair term, by the names of its two features; the heaviest first.

    Examples
    --------
    >>> X, y = [[1.0, "web"], [1.2, "web"], [3.1, "shop"], [2.9, None]] * 10, [0, 0, 1, 1] * 10
    >>> scorefold.Ga2mClassifier().fit(X, y).predict([[3.0, "shop"]]).tolist()
    [1]
    """

    algorithm = "ga2m"

    def __init__(
        self,
        *,
        max_pairs: int | None = None,
        priors: str | Sequence[float] | None = None,
        resampling: str | None = None,
        calibrate: bool | None = None,
        threshold_objective: str | None = None,
        threshold_costs: Mapping[str, float] | None = None,
        seed: int | None = None,
        categorical: Sequence[str | int] | None = None,
        positive_label: str | int | None = None,
    ) -> None:
        self.max_pairs = max_pairs
        self.priors = priors
        self.resampling = resampling
        self.calibrate = calibrate
        self.threshold_objective = threshold_objective
        self.threshold_costs = threshold_costs
        self.seed = seed
        self.categorical = categorical
        self.positive_label = positive_label

    def _keep_aucs(self, statistics: Statistics) -> None:
        # The fit does not need them, and they would add a tenth to its time.
        self.__dict__.pop("feature_aucs_", None)
        self._statistics: Statistics | None = statistics

    @cached_property
    def feature_aucs_(self) -> Floats:  # type: ignore[override]
        check_is_fitted(self)
        assert self._statistics is not None
        aucs, self._statistics = self._statistics.aucs[self._schema.positions], None
        return aucs

    def __getstate__(self) -> dict[str, Any]:
        """With the AUCs in place of the training rows."""
        aucs = {"feature_aucs_": self.feature_aucs_} if self.__sklearn_is_fitted__() else {}
        return {**super().__getstate__(), **aucs, "_statistics": None}

    @property
    def pairs_(self) -> dict[tuple[str, str], float]:
        """The weight of each pair term, by the names of its two features."""
        check_is_fitted(self)
        names = self._schema.computed_order
        return {(names[p.first], names[p.second]): p.weight for p in pairs_of(self._model)}
