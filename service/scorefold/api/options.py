"""The keywords of each scoring call. Their meanings and defaults are in the requests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from scorefold.api.types import (
    Abstention,
    Column,
    Confidence,
    Constraint,
    Costs,
    DriftGate,
    Fairness,
    FilePath,
    FoldGate,
    Folds,
    Gate,
    Label,
    Labels,
    Names,
    PairedGate,
    SearchConfidence,
    Splitter,
    Table,
)


class ReadingOptions(TypedDict, total=False):
    header: bool | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    null_values: Sequence[str] | None
    skip_rows: int | None
    sheet: str | None
    types: Sequence[str] | None


class _Files(ReadingOptions, total=False):
    join: FilePath | None
    on: str | None


class _Rows(TypedDict, total=False):
    labels: Labels | None
    sample_weight: Column | None
    groups: Column | None


class _Running(TypedDict, total=False):
    missing: Literal["refuse", "drop"] | None
    as_is: Sequence[str] | None
    dataset: Mapping[str, Any] | None
    progress: bool | None
    job: bool | None


class _Classes(TypedDict, total=False):
    positive_label: Label | None
    ignore_labels: Labels | None


class _Decisions(TypedDict, total=False):
    threshold: float | None
    y_score_of: Literal["positive", "predicted"] | None
    y_proba_are: Literal["probabilities", "logits"] | None


class _Ratios(TypedDict, total=False):
    zero_division: Literal["zero", "one", "skip"] | None
    beta: float | None


class _Answers(TypedDict, total=False):
    abstain: Abstention | None
    ordinal: bool | None


class _Details(_Answers, total=False):
    extra_scores: Sequence[str] | None
    curves: bool | None
    curve_points: int | None
    top_confusions: int | None
    matrices: bool | None


class _Assessment(TypedDict, total=False):
    confidence: float | Confidence | None
    slices: Names | Table | None
    cross_slices: Sequence[Sequence[str]] | None


class _Features(TypedDict, total=False):
    feature_names: Names | None
    records: Table | None


class _ChosenFeatures(_Features, total=False):
    features: Names | None
    ignore: Names | None
    categorical: Names | None


class _WorstRows(TypedDict, total=False):
    worst_rows: int | None
    ids: Column | None


class _Risk(TypedDict, total=False):
    costs: Costs | None
    fairness: Fairness | None
    prevalence: float | None


class _Scoring(_Rows, _Classes, _Assessment, _Ratios, _Details, _Risk, total=False):
    top_k: int | None


class _Strata(TypedDict, total=False):
    strata: Column | None


class MetricsOptions(_Strata, _Decisions, _Scoring, _WorstRows, _Running, _Files, total=False):
    gates: Sequence[Gate | str] | None
    confusion_matrix: Table | None


class CompareOptions(_Strata, _Scoring, _Features, _Running, _Files, total=False):
    metrics: Sequence[str] | None
    gates: Sequence[PairedGate | str] | None
    against: str | None
    ids: Column | None
    changed_rows: int | None
    multilabel: bool | None
    separator: str | None
    features: Names | None
    categorical: Names | None


class ThresholdOptions(_Rows, _Classes, _Running, _Files, total=False):
    objective: str | None
    prevalence: float | None
    costs: Costs | None
    constraints: Sequence[Constraint | str] | None
    beta: float | None
    confidence: float | Confidence | None


class CalibrationOptions(_Rows, _Classes, _Running, _Files, total=False):
    method: Literal["sigmoid", "isotonic", "temperature"] | None
    y_proba_are: Literal["probabilities", "logits"] | None
    prevalence: float | None
    extra_scores: Sequence[str] | None
    confidence: float | Confidence | None


class WeakSlicesOptions(
    _ChosenFeatures, _Rows, _Classes, _Decisions, _Ratios, _Answers, _Running, _Files, total=False
):
    metric: str | None
    confidence: float | SearchConfidence | None


class _AtOnce(TypedDict, total=False):
    as_is: Sequence[str] | None
    dataset: Mapping[str, Any] | None


class PlanOptions(_Decisions, _AtOnce, _Files, total=False):
    ids: Column | None
    judge: Column | None
    seed: int | None
    labels: Labels | None
    positive_label: Label | None


class NeededOptions(
    _Rows, _Strata, _Classes, _Decisions, _Ratios, _Answers, _AtOnce, _Files, total=False
):
    missing: Literal["refuse", "drop"] | None
    confidence: float | Confidence | None
    top_k: int | None


class DriftOptions(TypedDict, total=False):
    features: Names | None
    ignore: Names | None
    categorical: Names | None
    gates: Sequence[DriftGate | str] | None


class RegressionOptions(_Assessment, _WorstRows, _Running, _Files, total=False):
    sample_weight: Column | None
    groups: Column | None
    gates: Sequence[Gate | str] | None


class MultilabelOptions(_Rows, _Assessment, _Ratios, _Running, _Files, total=False):
    separator: str | None
    threshold: float | None
    gates: Sequence[Gate | str] | None


class _Training(_Rows, _Classes, _ChosenFeatures, _Running):
    pass


class _Folded(_Training, _Details, _Risk, _Files, total=False):
    cv: int | Folds | Splitter | Iterable[tuple[Any, Any]] | None
    slices: Names | Table | None
    cross_slices: Sequence[Sequence[str]] | None
    return_predictions: bool | None
    n_jobs: int | None


class CvOptions(_Folded, total=False):
    gates: Sequence[FoldGate | str] | None


class CompareCvOptions(_Folded, total=False):
    metrics: Sequence[str] | None


class TrainOptions(_Training, total=False):
    tags: Mapping[str, str] | None
    validate: bool | None
