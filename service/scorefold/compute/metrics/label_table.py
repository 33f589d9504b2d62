"""The rows of the table of scores that read a confusion matrix."""

from collections.abc import Iterator
from dataclasses import replace
from operator import methodcaller
from typing import Any

from scorefold.compute.metrics.metric import Metric, Needs, OverClasses
from scorefold.compute.metrics.proportion import COMPLEMENT, Proportion
from scorefold.compute.metrics.rates import RATES, ROW
from scorefold.compute.metrics.rows import Task

_SINGLE, _MULTIPLE = (Task.CLASSIFICATION,), (Task.MULTILABEL,)
_AVERAGE_MEANINGS = {
    "macro": "averaged over classes",
    "micro": "from counts summed over classes",
    "weighted": "averaged over classes by their support",
}
_OVER_CLASSES: dict[str, OverClasses] = {"macro": "occurring", "weighted": "weighted"}
ONE_TRUE_CLASS = "the truth holds one class only"


def _averaged(name: str, average: str) -> Metric:
    rate, row, by_row = RATES[name], ROW[name], average == "samples"
    # Weighted by support, the recalls add up to a share of all true labels.
    is_pooled = average == "micro" or (name, average) == ("recall", "weighted")
    how = "with a row's labels in place of a class's rows, averaged over rows"
    return Metric(
        f"{name}_{average}",
        f"{rate.meaning}, {how if by_row else _AVERAGE_MEANINGS[average]}.",
        Needs.SETS if by_row else Needs.LABELS,
        lambda confusion: getattr(confusion, average)[row],
        higher_is_better=rate.higher_is_better,
        tasks=_MULTIPLE if by_row else rate.averaged_in,
        option=rate.option,
        over_classes=None if is_pooled else _OVER_CLASSES.get(average),
        proportion=rate.micro if is_pooled else None,
        headline=rate.headline[1] if average == "macro" else None,
        minor=rate.minor or rate.minor_averages or average == "micro",
        title=f"{'per-row' if by_row else average} {rate.title or name}",
        gloss=rate.gloss and f"{rate.gloss}, over all classes",
    )


def _of_positive(name: str) -> Metric:
    rate, row = RATES[name], ROW[name]
    return Metric(
        name,
        f"{rate.meaning}, for the positive class.",
        Needs.POSITIVE,
        lambda confusion, positive: confusion.per_class[row, ..., positive],
        higher_is_better=rate.higher_is_better,
        of_positive=True,
        option=rate.option,
        tested_on=rate.tested_on,
        proportion=rate.proportion,
        headline=rate.headline[0],
        minor=rate.minor,
        title=rate.title,
        gloss=rate.gloss,
    )


def _complement(name: str, title: str, meaning: str, rate: str, *, minor: bool = False) -> Metric:
    other = _of_positive(rate)
    return replace(
        other,
        name=name,
        meaning=f"{meaning}: 1 - {rate}.",
        formula=lambda confusion, positive: 1 - other.formula(confusion, positive),
        higher_is_better=not other.higher_is_better,
        proportion=Proportion(rate, COMPLEMENT),
        headline=None,
        minor=minor,
        title=title,
        gloss=meaning.lower(),
    )


def label_metrics() -> Iterator[Metric]:
    def metric(name: str, meaning: str, **traits: Any) -> Metric:
        return Metric(name, meaning, Needs.LABELS, methodcaller(name), **traits)

    both = _SINGLE + _MULTIPLE
    yield metric(
        "accuracy",
        "The share of rows predicted right, in every label.",
        tasks=both,
        proportion=Proportion("accuracy"),
        mcnemar=lambda rows: rows.is_right(),
        headline=1,
        gloss="the share of answers that are right",
    )
    yield metric(
        "error_rate",
        "The share of rows predicted wrong.",
        higher_is_better=False,
        tasks=both,
        proportion=Proportion("accuracy", COMPLEMENT),
        mcnemar=lambda rows: ~rows.is_right(),
        minor=True,
    )
    yield metric(
        "balanced_accuracy",
        "The mean recall of the classes in y_true.",
        over_classes="true",
        headline=2,
        gloss="the share of a class that is found, on average",
    )
    yield metric(
        "matthews_corrcoef",
        "The correlation between true and predicted classes.",
        title="Matthews correlation",
        low=-1.0,
        undefined=ONE_TRUE_CLASS,
    )
    yield metric(
        "cohen_kappa",
        "Agreement beyond what chance would give.",
        title="Cohen's kappa",
        low=-1.0,
        undefined="truth and predictions are all one class",
    )
    yield metric(
        "g_mean",
        "The geometric mean of the recalls of the classes in y_true.",
        title="G-mean",
        over_classes="true",
    )
    for name, rate in RATES.items():
        yield from (_averaged(name, average) for average in _AVERAGE_MEANINGS if rate.averaged_in)
    yield from map(_of_positive, RATES)
    yield _complement(
        "fpr", "false positive rate", "The share of negatives called positive", "specificity"
    )
    yield _complement(
        "fnr", "false negative rate", "The share of positives missed", "recall", minor=True
    )


def multilabel_metrics() -> Iterator[Metric]:
    for name, rate in RATES.items():
        if Task.MULTILABEL in rate.averaged_in:
            yield _averaged(name, "samples")
    yield Metric(
        "hamming_loss",
        "The share of all pairs of a row and a label that are wrong.",
        Needs.SETS,
        methodcaller("hamming_loss"),
        higher_is_better=False,
        tasks=_MULTIPLE,
        title="Hamming loss",
    )
