"""Scoring predictions."""

from functools import partial
from math import isinf

import numpy as np

from api_schemas.metrics import (
    ClassScores,
    MetricCatalogue,
    MetricDescription,
    MetricsRequest,
    MetricsResponse,
)
from service.compute.metrics.confusion import RATES, count_matrix
from service.compute.metrics.evidence import Evidence, gather, gather_baseline, largest_class
from service.compute.metrics.rows import Predictions
from service.compute.metrics.table import METRICS, score
from service.context import Context
from service.tables.labels import Classes
from service.tables.numbers import LARGEST_EXACT_INTEGER
from service.tables.predictions import PredictionTable, read_request
from service.workflows.answers import amounts, or_null, with_nulls
from service.workflows.assessment import Assessor, Scored
from service.workflows.curves import draw_curves, points_wanted
from service.workflows.datasets import takes_dataset
from service.workflows.metric_warnings import explain_matrix, explain_scores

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
                direction="zero"
                if metric.ideal == 0
                else "higher"
                if metric.higher_is_better
                else "lower",
                tasks=[task.value for task in metric.tasks],
                needs=f"{metric.needs}, with `{metric.option}`"
                if metric.option
                else metric.needs.value,
            )
            for metric in METRICS.values()
        ]
    )


@takes_dataset
def score_predictions(request: MetricsRequest, context: Context) -> MetricsResponse:
    settings = context.settings
    table = read_request(request, settings)
    rows, classes = table.predictions, table.classes
    points = points_wanted(request, rows, settings)
    scorer = partial(score_rows, classes=classes)
    assessor = Assessor(request, rows, table.sampling, scorer, settings)
    answer = report(table, assessor.whole)
    assessor.fill(answer, answer.per_class)
    if points is not None:
        answer.curves = draw_curves(rows, classes, points)
    return answer


def score_table(table: PredictionTable) -> MetricsResponse:
    return report(table, score_rows(table.predictions, table.classes))


def score_rows(rows: Predictions, classes: Classes) -> Scored:
    matrix = None
    if rows.predicted is not None:
        matrix = count_matrix(rows.true, rows.predicted, rows.amounts, rows.n_classes)
    evidence = gather(rows, matrix)
    scores = score(evidence)
    warnings = explain_scores(scores, evidence, classes)
    if rows.repeats is not None:
        warnings += explain_matrix(rows.repeats)
    return Scored(evidence, scores, warnings, matrix)


def report(table: PredictionTable, scored: Scored) -> MetricsResponse:
    rows, classes, evidence = table.predictions, table.classes, scored.evidence
    support = rows.support() if evidence.confusion is None else evidence.confusion.support
    n = len(rows) if rows.repeats is None else min(round(rows.repeats.sum()), LARGEST_EXACT_INTEGER)
    return MetricsResponse(
        n=n,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=table.threshold,
        zero_division=table.zero_division,
        confusion_matrix=None if scored.matrix is None else amounts(scored.matrix),
        scores=with_nulls(scored.scores),
        per_class=per_class(evidence, classes),
        baseline=with_nulls(score(gather_baseline(support, evidence), _BASELINE_SCORES)),
        baseline_label=classes.labels[largest_class(support, classes.positive)],
        warnings=[*scored.warnings, *table.warnings],
    )


def per_class(evidence: Evidence, classes: Classes) -> list[ClassScores]:
    confusion = evidence.confusion
    if confusion is None:
        return []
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
