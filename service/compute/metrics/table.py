"""Every score, declared once. The catalogue, the answers and the tests all read this table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from math import inf, nan
from types import MappingProxyType
from typing import Any

import numpy as np

from service.compute.arrays import Floats
from service.compute.metrics.confusion import RATES, Confusion
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.probability import Losses
from service.compute.metrics.ranking import Sweep


class Needs(StrEnum):
    LABELS = "predicted labels"
    POSITIVE = "predicted labels and a positive label"
    BINARY_SCORES = "y_score or y_proba, for two classes"
    CLASS_SCORES = "y_proba, for more than two classes"
    PROBABILITIES = "y_proba, or y_score within [0, 1]"


_EVIDENCE_PART = {
    Needs.LABELS: "confusion",
    Needs.POSITIVE: "confusion",
    Needs.BINARY_SCORES: "sweep",
    Needs.CLASS_SCORES: "rankings",
    Needs.PROBABILITIES: "losses",
}


@dataclass(frozen=True)
class Metric:
    """`formula` takes the part of the evidence that `needs` names.

    It also takes the positive class's index if the score is `of_positive` class.
    """

    name: str
    meaning: str
    needs: Needs
    formula: Callable[..., Floats]
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True
    of_positive: bool = False
    undefined: str = "it is 0/0 for these rows"

    def compute(self, evidence: Evidence) -> Floats:
        part = getattr(evidence, _EVIDENCE_PART[self.needs])
        if part is None or (self.of_positive and evidence.positive is None):
            return np.array(nan)
        return self.formula(part, evidence.positive) if self.of_positive else self.formula(part)


_RATE_MEANINGS = {
    "precision": "The share of a class's predictions that are right",
    "recall": "The share of a class's rows that are found",
    "f1": "The harmonic mean of a class's precision and recall",
    "jaccard": "The overlap of a class's rows and its predictions, over their union",
    "specificity": "The share of other classes' rows that are kept out of a class",
    "npv": "The share of rows kept out of a class that truly are not in it",
}
_AVERAGE_MEANINGS = {
    "macro": "averaged over classes",
    "micro": "from counts summed over classes",
    "weighted": "averaged over classes by their support",
}
_ONE_TRUE_CLASS = "y_true holds one class only"


def _averaged(rate: str, average: str) -> Metric:
    row = RATES.index(rate)
    meaning = f"{_RATE_MEANINGS[rate]}, {_AVERAGE_MEANINGS[average]}."
    return Metric(f"{rate}_{average}", meaning, Needs.LABELS, lambda c: getattr(c, average)[row])


def _of_positive(rate: str) -> Metric:
    row = RATES.index(rate)
    return Metric(
        rate,
        f"{_RATE_MEANINGS[rate]}, for the positive class.",
        Needs.POSITIVE,
        lambda confusion, positive: confusion.per_class[row, ..., positive],
        of_positive=True,
    )


def _complement(name: str, meaning: str, rate: str) -> Metric:
    formula = _of_positive(rate).formula
    return Metric(
        name,
        f"{meaning}: 1 - {rate}.",
        Needs.POSITIVE,
        lambda confusion, positive: 1 - formula(confusion, positive),
        higher_is_better=False,
        of_positive=True,
    )


def _label_metrics() -> Iterator[Metric]:
    def metric(name: str, meaning: str, **traits: Any) -> Metric:
        return Metric(name, meaning, Needs.LABELS, getattr(Confusion, name), **traits)

    yield metric("accuracy", "The share of rows predicted right.")
    yield metric("error_rate", "The share of rows predicted wrong.", higher_is_better=False)
    yield metric("balanced_accuracy", "The mean recall of the classes in y_true.")
    yield metric(
        "matthews_corrcoef",
        "The correlation between true and predicted classes.",
        low=-1.0,
        undefined=_ONE_TRUE_CLASS,
    )
    yield metric(
        "cohen_kappa",
        "Agreement beyond what chance would give.",
        low=-1.0,
        undefined="truth and predictions are all one class",
    )
    yield metric("g_mean", "The geometric mean of the recalls of the classes in y_true.")
    for rate in ("precision", "recall", "f1", "jaccard", "specificity"):
        yield from (_averaged(rate, average) for average in _AVERAGE_MEANINGS)
    yield from map(_of_positive, _RATE_MEANINGS)
    yield _complement("fpr", "The share of negatives called positive", "specificity")
    yield _complement("fnr", "The share of positives missed", "recall")


def _ranking_metrics() -> Iterator[Metric]:
    yield Metric(
        "roc_auc",
        "The chance that a positive outranks a negative, ties counting half.",
        Needs.BINARY_SCORES,
        Sweep.roc_auc,
        undefined=_ONE_TRUE_CLASS,
    )
    yield Metric(
        "average_precision",
        "The area under the precision-recall curve, summed step-wise.",
        Needs.BINARY_SCORES,
        lambda sweep, _positive: sweep.average_precision(),
        of_positive=True,
        undefined="y_true holds no positive",
    )
    yield Metric(
        "ks",
        "The widest gap between the two classes' score distributions (Kolmogorov-Smirnov).",
        Needs.BINARY_SCORES,
        Sweep.ks,
        undefined=_ONE_TRUE_CLASS,
    )
    yield Metric(
        "roc_auc_ovr",
        "Each class's ROC AUC against the rest, averaged over the classes in y_true.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.roc_auc),
        undefined=_ONE_TRUE_CLASS,
    )
    yield Metric(
        "roc_auc_ovr_weighted",
        "Each class's ROC AUC against the rest, averaged by support.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.roc_auc, weighted=True),
        undefined=_ONE_TRUE_CLASS,
    )
    yield Metric(
        "average_precision_macro",
        "Each class's average precision against the rest, averaged over the classes in y_true.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.average_precision),
    )


def _probability_metrics() -> Iterator[Metric]:
    def loss(name: str, meaning: str, high: float) -> Metric:
        formula = getattr(Losses, name)
        return Metric(name, meaning, Needs.PROBABILITIES, formula, 0, high, higher_is_better=False)

    yield loss("log_loss", "The mean negative log of the true class's probability.", inf)
    yield loss(
        "brier_score", "The mean squared error of probabilities; at most 1 for two classes.", 2.0
    )
    yield loss(
        "ece",
        "Expected calibration error over 10 equal bins: of the positive class's probability for "
        "two classes, of the highest probability for more.",
        1.0,
    )


METRICS = MappingProxyType(
    {m.name: m for m in (*_label_metrics(), *_ranking_metrics(), *_probability_metrics())}
)


def applicable(evidence: Evidence, among: Iterable[str] = METRICS) -> list[Metric]:
    """The scores that an answer lists. Label scores always are, if only as undefined."""
    met = {
        Needs.LABELS: True,
        Needs.POSITIVE: evidence.positive is not None,
        Needs.BINARY_SCORES: evidence.sweep is not None,
        Needs.CLASS_SCORES: evidence.rankings is not None,
        Needs.PROBABILITIES: evidence.losses is not None,
    }
    return [METRICS[name] for name in among if met[METRICS[name].needs]]


def score(evidence: Evidence, among: Iterable[str] = METRICS) -> dict[str, float]:
    """Every applicable score of unbatched evidence; NaN where undefined."""
    return {m.name: float(m.compute(evidence)) for m in applicable(evidence, among)}


def label_scores() -> list[str]:
    """The scores that a decision threshold moves."""
    return [m.name for m in METRICS.values() if m.needs in (Needs.LABELS, Needs.POSITIVE)]


def available_from_model(n_classes: int, positive: int | None) -> list[str]:
    """The scores of a model's predictions, which have labels and probabilities."""
    unmet = {Needs.CLASS_SCORES if n_classes == 2 else Needs.BINARY_SCORES}
    if positive is None:
        unmet.add(Needs.POSITIVE)
    return [metric.name for metric in METRICS.values() if metric.needs not in unmet]
