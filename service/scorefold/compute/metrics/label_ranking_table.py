"""The rows of the table of scores that rank rows for each label of a set."""

from collections.abc import Iterator
from functools import partial

from scorefold.compute.metrics.metric import Metric, Needs
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Task


def label_ranking_metrics() -> Iterator[Metric]:
    """`average_precision_macro` is declared with the scores of classes, which share it."""
    metric = partial(Metric, needs=Needs.LABEL_SCORES, tasks=(Task.MULTILABEL,))
    unranked = "no label is in some rows of the truth and not in others"
    yield metric(
        "average_precision_micro",
        "The average precision of all pairs of a row and a label.",
        formula=Sweep.average_precision,
        reads="sweep",
        title="micro average precision",
    )
    yield metric(
        "average_precision_weighted",
        "Each label's average precision, averaged by support.",
        formula=lambda rankings: rankings.average(rankings.average_precision, weighted=True),
        title="weighted average precision",
        bias_factor=3.0,
        over_classes="weighted",
    )
    yield metric(
        "roc_auc_macro",
        "Each label's ROC AUC, averaged over the labels that have one.",
        formula=lambda rankings: rankings.average(rankings.roc_auc),
        title="macro ROC AUC",
        gloss="how well it ranks the rows that have a label above the others",
        over_classes="true",
        undefined=unranked,
    )
    yield metric(
        "roc_auc_micro",
        "The ROC AUC of all pairs of a row and a label.",
        formula=Sweep.roc_auc,
        reads="sweep",
        title="micro ROC AUC",
    )
    yield metric(
        "roc_auc_weighted",
        "Each label's ROC AUC, averaged by support.",
        formula=lambda rankings: rankings.average(rankings.roc_auc, weighted=True),
        title="weighted ROC AUC",
        over_classes="weighted",
        undefined=unranked,
    )
