"""Scoring predictions."""

from math import isinf, nan

import numpy as np

from api_schemas.metrics import (
    ClassScores,
    MetricCatalogue,
    MetricDescription,
    MetricsRequest,
    MetricsResponse,
)
from service.compute.arrays import Floats
from service.compute.metrics.confusion import RATES, Confusion, count_matrix
from service.compute.metrics.evidence import Evidence, gather, gather_baseline, largest_class
from service.compute.metrics.table import METRICS, score
from service.context import Context
from service.tables.labels import Classes
from service.tables.numbers import LARGEST_EXACT_INTEGER
from service.tables.predictions import PredictionTable, read_confusion_matrix, read_predictions
from service.workflows.answers import amounts, or_null, with_nulls
from service.workflows.metric_warnings import explain_matrix, explain_scores

_ZERO_DIVISION = {"zero": 0.0, "one": 1.0, "skip": nan}
_BASELINE_SCORES = (
    "accuracy",
    "error_rate",
    "balanced_accuracy",
    "matthews_corrcoef",
    "cohen_kappa",
    "f1_macro",
    "f1_weighted",
    "precision",
    "recall",
    "f1",
    "roc_auc",
    "average_precision",
    "roc_auc_ovr",
    "average_precision_macro",
    "log_loss",
    "brier_score",
)


def list_metrics() -> MetricCatalogue:
    return MetricCatalogue(
        items=[
            MetricDescription(
                name=metric.name,
                meaning=metric.meaning,
                min=None if isinf(metric.low) else metric.low,
                max=None if isinf(metric.high) else metric.high,
                direction="higher" if metric.higher_is_better else "lower",
                needs=metric.needs.value,
            )
            for metric in METRICS.values()
        ]
    )


def score_predictions(request: MetricsRequest, context: Context) -> MetricsResponse:
    zero_division = request.zero_division or "zero"
    if request.confusion_matrix is None:
        return score_table(read_predictions(request, context.settings), zero_division)
    classes, matrix = read_confusion_matrix(request, context.settings)
    confusion = Confusion.of_matrix(matrix, _ZERO_DIVISION[zero_division])
    n = min(round(matrix.sum()), LARGEST_EXACT_INTEGER)
    evidence = Evidence(classes.positive, confusion)
    report = _report(n, classes, matrix, confusion.support, evidence, zero_division)
    report.warnings += explain_matrix(matrix)
    return report


def score_table(table: PredictionTable, zero_division: str = "zero") -> MetricsResponse:
    rows = table.predictions
    if rows.predicted is None:
        matrix, confusion, support = None, None, rows.support()
    else:
        matrix = count_matrix(rows.true, rows.predicted, rows.weights, rows.n_classes)
        confusion = Confusion.of_matrix(matrix, _ZERO_DIVISION[zero_division])
        support = confusion.support
    evidence = gather(rows, confusion)
    report = _report(len(rows.true), table.classes, matrix, support, evidence, zero_division)
    report.threshold = table.threshold
    report.warnings += table.warnings
    return report


def _report(
    n: int,
    classes: Classes,
    matrix: Floats | None,
    support: Floats,
    evidence: Evidence,
    zero_division: str,
) -> MetricsResponse:
    scores = score(evidence)
    return MetricsResponse(
        n=n,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=None,
        zero_division=zero_division,
        confusion_matrix=None if matrix is None else amounts(matrix),
        scores=with_nulls(scores),
        per_class=[] if evidence.confusion is None else _per_class(evidence.confusion, classes),
        baseline=with_nulls(score(gather_baseline(support, evidence), _BASELINE_SCORES)),
        baseline_label=classes.labels[largest_class(support, classes.positive)],
        warnings=explain_scores(scores, evidence, classes),
    )


def _per_class(confusion: Confusion, classes: Classes) -> list[ClassScores]:
    support, tp, fp, fn, tn = amounts(
        np.array([confusion.support, confusion.tp, confusion.fp, confusion.fn, confusion.tn])
    )
    rates = dict(zip(RATES, confusion.per_class.tolist(), strict=True))
    return [
        ClassScores(
            label=label,
            support=support[index],
            tp=tp[index],
            fp=fp[index],
            fn=fn[index],
            tn=tn[index],
            precision=or_null(rates["precision"][index]),
            recall=or_null(rates["recall"][index]),
            f1=or_null(rates["f1"][index]),
        )
        for index, label in enumerate(classes.labels)
    ]
