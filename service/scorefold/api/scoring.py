"""The scoring calls, written once for this process and for a `Client`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar, Unpack

from scorefold import operations, results
from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.fitting.folds import fit_folds
from scorefold.api.inputs.arrays import plain
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.tokens import by_token
from scorefold.api.inputs.two_tables import Opened, open_table
from scorefold.api.options import (
    CalibrationOptions,
    CompareCvOptions,
    CompareOptions,
    CvOptions,
    DriftOptions,
    MetricsOptions,
    MultilabelOptions,
    NeededOptions,
    PlanOptions,
    RegressionOptions,
    ThresholdOptions,
    WeakSlicesOptions,
)
from scorefold.api.types import Candidate, Column, Data, Estimator, Table
from scorefold.flat.options import with_rules_read
from scorefold.notices import settle
from scorefold.operations import OnRows
from scorefold.results import Result, warn_of
from scorefold.tables.drift_tables import SIDES
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import FoldedRows
from scorefold_schemas.drift import DriftOptions as DriftAsked
from scorefold_schemas.drift import DriftRequest

Answer = TypeVar("Answer", bound=Result)


def keywords_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a method, from its `locals()`, with its `options` among them."""
    given = {name: value for name, value in arguments.items() if name not in ("self", "options")}
    return given | dict(arguments["options"])


class Scoring(ABC):
    """The scoring calls. Their keywords are the fields of the HTTP requests."""

    _has_jobs = False

    @abstractmethod
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer: ...

    @abstractmethod
    def _drift(self, tables: Sequence[Opened], options: DriftAsked) -> results.DriftResult: ...

    def _ask(
        self, operation: OnRows[Any, Any], kind: type[Answer], keywords: dict[str, Any]
    ) -> Answer:
        progress = keywords.pop("progress", None)
        # It says how a `Client` is to ask, and is no field of the request.
        job = keywords.pop("job", None)
        if job is not None and not self._has_jobs:
            raise RefusedError("job: has no effect without a `Client`.", Code.NO_EFFECT)
        with as_value_errors():
            if issubclass(operation.request, FoldedRows):
                call = fit_folds(operation.request, keywords, progress)
            else:
                call = Call(operation.request, keywords)
            settle(call.warnings, call.options.get("as_is"))
            if job is not None:
                call.options["job"] = job
            result = self._answer(operation, kind, call, progress)
        return warn_of(result, call.warnings)

    @documented(operations.SCORE.request)
    def metrics(
        self,
        y_true: Column | None = None,
        y_pred: Column | None = None,
        *,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        data: Data | None = None,
        **options: Unpack[MetricsOptions],
    ) -> results.MetricsResult:
        """Score a classifier's labels, scores or probabilities.

        Labels may be of shape rows x tokens. Each token is then scored, and each row is a group.

        Examples
        --------
        >>> result = scorefold.metrics([0, 1, 1, 0], y_score=[0.1, 0.9, 0.4, 0.3])
        >>> result.scores["accuracy"], result.scores["roc_auc"]
        (0.75, 1.0)
        """
        return self._ask(operations.SCORE, results.MetricsResult, by_token(keywords_of(locals())))

    @documented(operations.COMPARE.request)
    def compare(
        self,
        y_true: Column,
        candidates: Mapping[str, Candidate] | Sequence[Candidate],
        *,
        X: Table | None = None,
        data: Data | None = None,
        **options: Unpack[CompareOptions],
    ) -> results.CompareResult:
        """Test whether one model's predictions beat another's on the same rows.

        Examples
        --------
        >>> truth = [0, 1, 1, 0] * 25
        >>> new, old = {"y_pred": [0, 1, 1, 1] * 25}, {"y_pred": [0, 0, 1, 1] * 25}
        >>> result = scorefold.compare(truth, {"new": new, "old": old}, metrics=["accuracy"])
        >>> [each.scores["accuracy"] for each in result.candidates]
        [0.75, 0.5]
        """
        return self._ask(operations.COMPARE, results.CompareResult, keywords_of(locals()))

    @documented(operations.FIND_THRESHOLD.request)
    def thresholds(
        self,
        y_true: Column,
        y_score: Column,
        *,
        data: Data | None = None,
        **options: Unpack[ThresholdOptions],
    ) -> results.ThresholdResult:
        """Find the best threshold for a score or for costs, under constraints.

        Examples
        --------
        >>> truth, scores = [0, 0, 1, 1] * 25, [0.1, 0.2, 0.3, 0.9] * 25
        >>> result = scorefold.thresholds(truth, scores, costs={"fp": 1, "fn": 5})
        >>> 0.2 < result.threshold <= 0.3
        True
        """
        return self._ask(operations.FIND_THRESHOLD, results.ThresholdResult, keywords_of(locals()))

    @documented(operations.RECALIBRATE.request)
    def calibration(
        self,
        y_true: Column,
        y_score: Column | None = None,
        *,
        y_proba: Table | None = None,
        data: Data | None = None,
        **options: Unpack[CalibrationOptions],
    ) -> results.CalibrationResult:
        """Fit a map from a model's scores or probabilities to honest probabilities.

        Examples
        --------
        >>> truth, scores = [0, 0, 0, 1, 0, 1, 1, 1] * 25, [0.01] * 4 + [0.99] * 4
        >>> result = scorefold.calibration(truth, scores * 25, method="isotonic")
        >>> result.apply([0.01, 0.99]).tolist()
        [0.25, 0.75]
        """
        return self._ask(operations.RECALIBRATE, results.CalibrationResult, keywords_of(locals()))

    @documented(operations.FIND_WEAK_SLICES.request)
    def weak_slices(
        self,
        y_true: Column,
        y_pred: Column | None = None,
        *,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        X: Data | None = None,
        data: Data | None = None,
        **options: Unpack[WeakSlicesOptions],
    ) -> results.WeakSlicesResult:
        """Find where a model is weak, among the columns of `X` or the other ones of `data`.

        Examples
        --------
        >>> rows = {"truth": [0, 1, 0, 1] * 100, "predicted": [0, 1, 1, 0] * 100}
        >>> rows["region"] = ["north", "north", "south", "south"] * 100
        >>> len(scorefold.weak_slices("truth", "predicted", data=rows).slices)
        1
        """
        keywords = keywords_of(locals())
        return self._ask(operations.FIND_WEAK_SLICES, results.WeakSlicesResult, keywords)

    @documented(operations.SCORE_REGRESSION.request)
    def regression(
        self,
        y_true: Column,
        y_pred: Column,
        *,
        data: Data | None = None,
        **options: Unpack[RegressionOptions],
    ) -> results.RegressionResult:
        """Score numeric estimates.

        Examples
        --------
        >>> scorefold.regression([3.0, 5.0, 8.0, 4.0], [2.5, 5.0, 7.0, 4.5]).scores["mae"]
        0.5
        """
        keywords = keywords_of(locals())
        return self._ask(operations.SCORE_REGRESSION, results.RegressionResult, keywords)

    @documented(operations.SCORE_MULTILABEL.request)
    def multilabel(
        self,
        y_true: Column | Table,
        y_pred: Column | Table | None = None,
        *,
        y_score: Column | Table | None = None,
        data: Data | None = None,
        **options: Unpack[MultilabelOptions],
    ) -> results.MultilabelResult:
        """Score sets of labels: a list a row, or a 0/1 matrix with a column a label.

        Examples
        --------
        >>> result = scorefold.multilabel([["cat", "dog"], ["dog"]], [["cat"], ["dog"]])
        >>> result.scores["hamming_loss"]
        0.25
        """
        keywords = keywords_of(locals())
        return self._ask(operations.SCORE_MULTILABEL, results.MultilabelResult, keywords)

    @documented(operations.PLAN_LABELS.request)
    def plan_labels(
        self,
        y_pred: Column | None = None,
        *,
        n: int,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        data: Data | None = None,
        **options: Unpack[PlanOptions],
    ) -> results.PlanResult:
        """Choose the `n` rows whose labels tell most about a model's scores.

        Examples
        --------
        >>> plan = scorefold.plan_labels([1] * 20 + [0] * 980, n=100)
        >>> [(each.n, each.rows) for each in plan.strata]
        [(80, 980), (20, 20)]
        """
        return self._ask(operations.PLAN_LABELS, results.PlanResult, keywords_of(locals()))

    @documented(operations.COUNT_LABELS.request)
    def labels_needed(
        self,
        y_true: Column,
        y_pred: Column | None = None,
        *,
        metric: str,
        half_width: float,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        data: Data | None = None,
        **options: Unpack[NeededOptions],
    ) -> results.NeededResult:
        """Say how many random labels it takes to know a score so closely, going by a pilot.

        Examples
        --------
        >>> truth, predicted = [0, 1, 1, 0] * 25, [0, 1, 0, 0] * 25
        >>> found = scorefold.labels_needed(truth, predicted, metric="accuracy", half_width=0.05)
        >>> found.rows_needed
        286
        """
        return self._ask(operations.COUNT_LABELS, results.NeededResult, keywords_of(locals()))

    @documented(DriftRequest)
    def drift(
        self, reference: Data, current: Data, **options: Unpack[DriftOptions]
    ) -> results.DriftResult:
        """Measure how far each column of one table has moved from another's.

        Examples
        --------
        >>> result = scorefold.drift({"age": [20, 30, 40, 50]}, {"age": [40, 50, 60, 70]})
        >>> result.columns[0].distance
        0.5
        """
        given = {name: plain(value) for name, value in options.items()}
        given |= {name: [value] for name, value in given.items() if isinstance(value, str)}
        with as_value_errors(), ExitStack() as files:
            asked = DriftAsked.model_validate(with_rules_read(DriftAsked, given))
            tables = list(map(partial(open_table, files=files), (reference, current), SIDES))
            return warn_of(self._drift(tables, asked))

    @documented(operations.CROSS_VALIDATE.request)
    def cv(
        self,
        estimator: Estimator,
        X: Data | None = None,
        y: Column | None = None,
        *,
        data: Data | None = None,
        **options: Unpack[CvOptions],
    ) -> results.CvResult:
        """Cross-validate an estimator.

        A classifier of your own is cloned and fitted in this process, even on a `Client`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = load_iris(return_X_y=True)
        >>> len(scorefold.cv(GaussianNB(), X, y, cv=3).folds)
        3
        """
        return self._ask(operations.CROSS_VALIDATE, results.CvResult, keywords_of(locals()))

    @documented(operations.COMPARE_ESTIMATORS.request)
    def compare_cv(
        self,
        estimators: Mapping[str, Estimator] | Sequence[Estimator],
        X: Data | None = None,
        y: Column | None = None,
        *,
        data: Data | None = None,
        **options: Unpack[CompareCvOptions],
    ) -> results.CvCompareResult:
        """Cross-validate estimators on the same folds, and test their differences.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = load_iris(return_X_y=True)
        >>> result = scorefold.compare_cv({"mine": GaussianNB(), "built in": "nb"}, X, y, cv=3)
        >>> [each.estimator.name for each in result.results]
        ['mine', 'built in']
        """
        keywords = keywords_of(locals())
        return self._ask(operations.COMPARE_ESTIMATORS, results.CvCompareResult, keywords)
