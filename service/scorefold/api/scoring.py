"""The scoring calls, written once for this process and for a `Client`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from scorefold import operations, results
from scorefold.api.errors import as_value_errors
from scorefold.api.fitting.folds import fit_folds
from scorefold.api.inputs.calls import Call
from scorefold.notices import settle
from scorefold.operations import OnRows
from scorefold.results import Result, warn_of
from scorefold_schemas.cv import FoldedRows

# One value a row, as a list, an array or a series; or the name of a column of `data`.
Column = Any
# A pandas or polars frame, an Arrow table, a dict of columns, a 2-D array, or a list of rows.
Table = Any
Labels = Any
Label = str | int | bool
Options = Mapping[str, Any]
# A level such as 0.95, True for the default, or the request's own object.
Confidence = float | Options
# A scikit-learn classifier, an algorithm's name, or a request's `estimator` as a dict.
Estimator = Any
# A number of folds, a request's `cv` as a dict, or a scikit-learn splitter.
Folds = Any
Answer = TypeVar("Answer", bound=Result)


def keywords_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """From a method's `locals()`."""
    given = {name: value for name, value in arguments.items() if name not in ("self", "options")}
    return given | dict(arguments["options"])


class Scoring(ABC):
    """`options` are any other fields of the HTTP request, under their names there."""

    _has_jobs = False

    @abstractmethod
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer: ...

    def _ask(
        self, operation: OnRows[Any, Any], kind: type[Answer], keywords: dict[str, Any]
    ) -> Answer:
        progress = keywords.pop("progress", None)
        # It says how a `Client` is to ask, and is no field of the request.
        job = keywords.pop("job", None) if self._has_jobs and operation.job else None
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

    def metrics(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        y_proba: Table = None,
        data: Table = None,
        labels: Labels = None,
        positive_label: Label | None = None,
        threshold: float | None = None,
        sample_weight: Column = None,
        groups: Column = None,
        slices: Sequence[str] | Table = None,
        confidence: Confidence | None = None,
        gates: Sequence[Options] | None = None,
        **options: Any,
    ) -> results.MetricsResult:
        """Score a classifier's labels, scores or probabilities, as `POST /metrics` does."""
        return self._ask(operations.SCORE, results.MetricsResult, keywords_of(locals()))

    def compare(
        self,
        y_true: Column,
        candidates: Mapping[str, Options] | Sequence[Options],
        *,
        X: Table = None,
        data: Table = None,
        metrics: Sequence[str] | None = None,
        labels: Labels = None,
        positive_label: Label | None = None,
        sample_weight: Column = None,
        groups: Column = None,
        slices: Sequence[str] | Table = None,
        confidence: Confidence | None = None,
        gates: Sequence[Options] | None = None,
        **options: Any,
    ) -> results.CompareResult:
        """Test whether a model beats another: `{"new": {"y_score": a}, "old": {"y_pred": b}}`.

        On a `Client` a candidate may be `{"model": "fraud@production"}`, run on `X` or `data`.
        """
        return self._ask(operations.COMPARE, results.CompareResult, keywords_of(locals()))

    def thresholds(
        self,
        y_true: Column,
        y_score: Column,
        *,
        data: Table = None,
        objective: str | None = None,
        costs: Mapping[str, float] | None = None,
        constraints: Sequence[Options] | None = None,
        positive_label: Label | None = None,
        sample_weight: Column = None,
        groups: Column = None,
        confidence: Confidence | None = None,
        **options: Any,
    ) -> results.ThresholdResult:
        """Find where to cut a score, as `POST /metrics/thresholds` does."""
        return self._ask(operations.FIND_THRESHOLD, results.ThresholdResult, keywords_of(locals()))

    def weak_slices(
        self,
        y_true: Column,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        y_proba: Table = None,
        X: Table = None,
        data: Table = None,
        features: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        metric: str | None = None,
        labels: Labels = None,
        positive_label: Label | None = None,
        sample_weight: Column = None,
        groups: Column = None,
        confidence: Confidence | None = None,
        **options: Any,
    ) -> results.WeakSlicesResult:
        """Find where a model is weak, among the columns of `X`, or the other ones of `data`."""
        keywords = keywords_of(locals())
        return self._ask(operations.FIND_WEAK_SLICES, results.WeakSlicesResult, keywords)

    def regression(
        self,
        y_true: Column,
        y_pred: Column,
        *,
        data: Table = None,
        sample_weight: Column = None,
        groups: Column = None,
        slices: Sequence[str] | Table = None,
        confidence: Confidence | None = None,
        gates: Sequence[Options] | None = None,
        **options: Any,
    ) -> results.RegressionResult:
        """Score numeric estimates, as `POST /metrics/regression` does."""
        keywords = keywords_of(locals())
        return self._ask(operations.SCORE_REGRESSION, results.RegressionResult, keywords)

    def multilabel(
        self,
        y_true: Column,
        y_pred: Column,
        *,
        data: Table = None,
        labels: Labels = None,
        sample_weight: Column = None,
        groups: Column = None,
        slices: Sequence[str] | Table = None,
        confidence: Confidence | None = None,
        gates: Sequence[Options] | None = None,
        **options: Any,
    ) -> results.MultilabelResult:
        """Score sets of labels: a list a row, or a 0/1 matrix with a column a label."""
        keywords = keywords_of(locals())
        return self._ask(operations.SCORE_MULTILABEL, results.MultilabelResult, keywords)

    def cv(
        self,
        estimator: Estimator,
        X: Table = None,
        y: Column = None,
        *,
        data: Table = None,
        cv: Folds = None,
        groups: Column = None,
        sample_weight: Column = None,
        positive_label: Label | None = None,
        gates: Sequence[Options] | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> results.CvResult:
        """Cross-validate an estimator.

        A classifier of your own is cloned and fitted here, on `n_jobs` folds at a time.
        """
        return self._ask(operations.CROSS_VALIDATE, results.CvResult, keywords_of(locals()))

    def compare_cv(
        self,
        estimators: Mapping[str, Estimator] | Sequence[Estimator],
        X: Table = None,
        y: Column = None,
        *,
        data: Table = None,
        metrics: Sequence[str] | None = None,
        cv: Folds = None,
        groups: Column = None,
        sample_weight: Column = None,
        positive_label: Label | None = None,
        n_jobs: int | None = None,
        **options: Any,
    ) -> results.CvCompareResult:
        """Cross-validate estimators on the same folds, and test their differences."""
        keywords = keywords_of(locals())
        return self._ask(operations.COMPARE_ESTIMATORS, results.CvCompareResult, keywords)
