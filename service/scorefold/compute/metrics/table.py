"""Every score, declared once. The catalogue, the answers and the tests all read this table."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import inf
from operator import methodcaller
from typing import Any

import numpy as np

from scorefold.compute.metrics.calibration_table import calibration_metrics
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.label_ranking_table import label_ranking_metrics
from scorefold.compute.metrics.label_table import ONE_TRUE_CLASS, label_metrics, multilabel_metrics
from scorefold.compute.metrics.metric import ON_REQUEST, Metric, Needs
from scorefold.compute.metrics.point_table import FORMS, point_metric
from scorefold.compute.metrics.points import Point
from scorefold.compute.metrics.probability import Losses, Share
from scorefold.compute.metrics.proportion import Proportion
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.risk_table import OF_GROUPS, money_metrics
from scorefold.compute.metrics.rows import Task


def _ranking_metrics() -> Iterator[Metric]:
    yield Metric(
        "roc_auc",
        "The chance that a positive outranks a negative, ties counting half.",
        Needs.BINARY_SCORES,
        Sweep.roc_auc,
        title="ROC AUC",
        gloss="how well it ranks real cases above the others",
        delong=True,
        in_baseline=True,
        headline=8,
        undefined=ONE_TRUE_CLASS,
    )
    yield Metric(
        "gini",
        "The Gini coefficient, or accuracy ratio, of credit scoring: 2 roc_auc - 1.",
        Needs.BINARY_SCORES,
        lambda sweep: 2 * sweep.roc_auc() - 1,
        low=-1.0,
        title="Gini coefficient",
        delong=True,
        option=ON_REQUEST,
        undefined=ONE_TRUE_CLASS,
    )
    yield Metric(
        "average_precision",
        "The area under the precision-recall curve, summed step-wise.",
        Needs.BINARY_SCORES,
        lambda sweep, _positive: sweep.average_precision(),
        gloss="how few false alarms rank among the real cases",
        of_positive=True,
        undefined="the truth holds no positive",
        in_baseline=True,
        headline=9,
    )
    yield Metric(
        "ks",
        "The widest gap between the two classes' score distributions (Kolmogorov-Smirnov).",
        Needs.BINARY_SCORES,
        Sweep.ks,
        title="KS statistic",
        gaps=Sweep.gaps,
        norm=inf,
        undefined=ONE_TRUE_CLASS,
    )
    yield Metric(
        "roc_auc_ovr",
        "Each class's ROC AUC against the rest, averaged over the classes in y_true.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.roc_auc),
        title="macro ROC AUC",
        gloss="how well it ranks each class above the others",
        in_baseline=True,
        headline=8,
        over_classes="true",
        undefined=ONE_TRUE_CLASS,
    )
    yield Metric(
        "roc_auc_ovr_weighted",
        "Each class's ROC AUC against the rest, averaged by support.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.roc_auc, weighted=True),
        title="weighted ROC AUC",
        over_classes="weighted",
        undefined=ONE_TRUE_CLASS,
    )
    yield Metric(
        "average_precision_macro",
        "Each class's average precision against the rest, averaged over the classes in y_true.",
        Needs.CLASS_SCORES,
        lambda rankings: rankings.average(rankings.average_precision),
        title="macro average precision",
        tasks=(Task.CLASSIFICATION, Task.MULTILABEL),
        # Its bias comes from high scores of other classes, which the sample lacks.
        bias_factor=3.0,
        in_baseline=True,
        headline=9,
        over_classes="true",
    )


def _probability_metrics() -> Iterator[Metric]:
    def loss(name: str, meaning: str, high: float, **traits: Any) -> Metric:
        formula = getattr(Losses, name)
        return Metric(
            name, meaning, Needs.PROBABILITIES, formula, 0, high, higher_is_better=False, **traits
        )

    mean = {"is_mean": True, "in_baseline": True}
    yield loss(
        "log_loss",
        "The mean negative log of the true class's probability.",
        inf,
        gloss="how far off its probabilities are",
        **mean,
    )
    yield loss(
        "brier_score",
        "The mean squared error of probabilities; at most 1 for two classes.",
        2.0,
        title="Brier score",
        gloss="how far off its probabilities are",
        **mean,
    )
    yield loss(
        "ece",
        "Expected calibration error over 10 equal bins: of the positive class's probability for "
        "two classes, of the highest probability for more.",
        1.0,
        title="calibration error",
        gloss="the gap between stated chances and what happened",
        gaps=Losses.gaps,
    )
    yield Metric(
        "top_k_accuracy",
        "The share of rows whose class is among the `top_k` most probable; ties share the credit.",
        Needs.PROBABILITIES,
        Share.value,
        title="top-k accuracy",
        reads="top_k",
        option="top_k",
        proportion=Proportion("top_k"),
    )


def _answer_metrics() -> Iterator[Metric]:
    def ordinal(name: str, meaning: str, **traits: Any) -> Metric:
        formula = methodcaller(name)
        return Metric(
            name, meaning, Needs.LABELS, formula, reads="steps", option="ordinal", **traits
        )

    yield Metric(
        "selection_rate",
        "The share of rows that are called positive.",
        Needs.POSITIVE,
        Confusion.selection_rate,
        gloss="the share of rows flagged",
        of_positive=True,
        is_neutral=True,
        option=ON_REQUEST,
        proportion=Proportion("selection_rate"),
    )
    yield Metric(
        "coverage",
        "The share of rows that got an answer.",
        Needs.ANY,
        Share.value,
        option="abstain",
        proportion=Proportion("coverage"),
        mcnemar=lambda rows: rows.answered,
        is_mean=True,
        headline=3,
    )
    for name, cost in (("linear", "its steps"), ("quadratic", "the square of its steps")):
        yield ordinal(
            f"cohen_kappa_{name}",
            f"Agreement beyond chance, where a mistake costs {cost}.",
            title=f"{name} kappa",
            low=-1.0,
            undefined="truth and predictions are all one class",
            headline=4 if name == "quadratic" else None,
        )
    yield ordinal(
        "mean_step_error",
        "The mean number of steps between the true and the predicted class.",
        high=inf,
        higher_is_better=False,
    )
    yield ordinal(
        "within_one_accuracy",
        "The share of rows that are at most one step off.",
        title="accuracy within one step",
        proportion=Proportion("steps"),
    )


def _regression_metrics() -> Iterator[Metric]:
    def metric(name: str, meaning: str, **traits: Any) -> Metric:
        traits = {"high": inf, "higher_is_better": False, "tasks": (Task.REGRESSION,), **traits}
        return Metric(name, meaning, Needs.ERRORS, methodcaller(name), **traits)

    share: dict[str, Any] = {"low": -inf, "high": 1.0, "higher_is_better": True}
    share["undefined"] = "y_true varies too little to divide by"
    yield metric("r2", "1 - mse / the variance of y_true.", title="R\N{SUPERSCRIPT TWO}", **share)
    yield metric("explained_variance", "As r2, but forgiving a constant offset.", **share)
    yield metric("mae", "The mean absolute error.", title="mean absolute error")
    yield metric("mse", "The mean squared error.", title="mean squared error")
    yield metric("rmse", "The root of the mean squared error.", title="root mean squared error")
    yield metric(
        "mape",
        "The mean absolute error relative to y_true, as a fraction.",
        title="mean relative error",
        undefined="y_true holds a 0, which it would divide by. Use mae instead",
    )
    yield metric("mean_error", "The mean of y_pred - y_true: the bias.", low=-inf, ideal=0.0)
    yield metric("median_absolute_error", "The median absolute error.", reads="error_sizes")
    # A resample's largest error is never above the sample's, though the population's is.
    yield metric(
        "max_error",
        "The largest absolute error.",
        title="largest error",
        reads="error_sizes",
        has_interval=False,
    )


_OF_CLASSES = (*label_metrics(), *_ranking_metrics(), *_probability_metrics())
_OF_CLASSES += (*calibration_metrics(), *_answer_metrics(), *money_metrics())
_ALL = (*_OF_CLASSES, *multilabel_metrics(), *label_ranking_metrics(), *_regression_metrics())
_FIXED = {metric.name: metric for metric in _ALL}


class _Table(Mapping[str, Metric]):
    """Lists the fixed names. It also finds those of groups, and those that carry a point."""

    def __getitem__(self, name: str) -> Metric:
        if (found := _FIXED.get(name) or OF_GROUPS.get(name) or point_metric(name)) is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(_FIXED)

    def __len__(self) -> int:
        return len(_FIXED)


METRICS = _Table()


def catalogue() -> list[Metric]:
    """Every fixed score, and an example of each form that carries a point."""
    examples = (METRICS[form.example] for form in FORMS.values())
    return [*METRICS.values(), *examples, *OF_GROUPS.values()]


def on_request(names: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that are computed only where a request names them, each once."""
    found = map(METRICS.get, dict.fromkeys(names))
    return tuple(metric.name for metric in found if metric and metric.option == ON_REQUEST)


def points_of(names: Iterable[str]) -> list[Point]:
    return [point for name in names if (point := METRICS[name].point) is not None]


def applicable(evidence: Evidence, among: Iterable[str] = METRICS) -> list[Metric]:
    """The scores that an answer lists. Label scores always are, if only as undefined."""
    optional = (evidence.positive, evidence.sweep, evidence.rankings, evidence.losses)
    given = tuple([each is not None for each in optional])
    names = None if among is METRICS else tuple(among)
    return list(_listed(evidence.task, evidence.options, given, names, evidence.extra))


@lru_cache(maxsize=256)
def _listed(
    task: Task,
    options: tuple[str, ...],
    given: tuple[bool, ...],
    among: tuple[str, ...] | None,
    extra: tuple[str, ...],
) -> tuple[Metric, ...]:
    optional = (Needs.POSITIVE, Needs.BINARY_SCORES, Needs.CLASS_SCORES, Needs.PROBABILITIES)
    met = dict(zip(optional, given, strict=True))
    met[Needs.POSITIVE_PROBABILITIES] = all(met[n] for n in optional if n != Needs.CLASS_SCORES)
    met[Needs.LABEL_SCORES] = met[Needs.CLASS_SCORES]
    if among is None:
        among = (*(name for name in METRICS if name not in extra), *extra)
    return tuple(
        metric
        for metric in map(METRICS.__getitem__, among)
        if met.get(metric.needs, True)
        and task in metric.tasks
        and (metric.option is None or metric.option in options or metric.name in extra)
    )


def score(evidence: Evidence, among: Iterable[str] = METRICS) -> dict[str, float]:
    """Every applicable score of unbatched evidence; NaN where undefined."""
    return {m.name: float(m.compute(evidence)) for m in applicable(evidence, among)}


def tabulate(evidence: Evidence, subsets: int, *, measured: bool = False) -> list[dict[str, float]]:
    """As `score`, for each subset of a batch. If `measured`, no convention fills in a score."""
    metrics = applicable(evidence)
    table = np.empty((len(metrics), subsets))
    for row, metric in zip(table, metrics, strict=True):
        row[:] = metric.measure(evidence) if measured else metric.compute(evidence)
    names = [metric.name for metric in metrics]
    return [dict(zip(names, values, strict=True)) for values in table.T.tolist()]


def label_scores(*, with_beta: bool = False) -> list[str]:
    """The scores that a decision threshold moves."""
    moved = (m for m in _OF_CLASSES if m.component == "confusion" and m.option != ON_REQUEST)
    return [m.name for m in moved if with_beta or m.option is None]


def is_of_one_class(metric: Metric) -> bool:
    """Whether it can be asked of any class against the rest."""
    return metric.needs in (Needs.POSITIVE, Needs.BINARY_SCORES)


def available_from_model(
    n_classes: int, positive: int | None, options: Iterable[str] = (), extra: Iterable[str] = ()
) -> list[str]:
    """The scores of a model's predictions, which have labels and probabilities."""
    unmet = [Needs.CLASS_SCORES if n_classes == 2 else Needs.BINARY_SCORES]
    if positive is None:
        unmet.append(Needs.POSITIVE)
    if positive is None or n_classes != 2:
        unmet.append(Needs.POSITIVE_PROBABILITIES)
    given = {None, *options}
    listed = [*(m for m in _OF_CLASSES if m.option in given), *map(METRICS.__getitem__, extra)]
    return [m.name for m in listed if m.needs not in unmet]
