"""Scores and cross-validation, as tables."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby

from scorefold.cli.views import mistakes
from scorefold.cli.views.page import MOST_ROWS, Page, amount, label, number, span
from scorefold.compute.inference.intervals import CLASS_RATES
from scorefold.compute.metrics.prominence import headline_scores, main_scores
from scorefold.reports import Origin
from scorefold.reports.confusion import rows_scored
from scorefold.reports.text import choice
from scorefold.wording import show, show_some
from scorefold_schemas.assessment import Assessment, GateResult
from scorefold_schemas.cv import CvOptions, CvResponse
from scorefold_schemas.metrics import ClassScores, MetricsResponse
from scorefold_schemas.uncertainty import Interval

_LARGEST_MATRIX = 15
_WIDEST_HEADERS = 60
_CONFUSIONS_SHOWN = 15


def estimate(value: float | None, intervals: dict[str, Interval] | None, name: str) -> str:
    return f"{number(value)} {span((intervals or {}).get(name))}".strip()


def describe_classes(labels: Sequence[object], positive: object) -> str:
    return f"{len(labels):,} classes" + ("" if positive is None else f", positive {show(positive)}")


def describe_splits(cv: CvOptions) -> str:
    return ", ".join(f"{key} {label(value)}" for key, value in cv.model_dump().items())


def describe_gate(gate: GateResult) -> str:
    rule = f">={gate.min}" if gate.max is None else f"<={gate.max}"
    rule += " on interval" if gate.on_interval else ""
    rule += "" if gate.slice is None else f" in each {gate.slice}"
    rule += " skipping small" if gate.skip_small else ""
    rule += " if significant" if gate.only_if_significant else ""
    return gate.metric + ("" if gate.label is None else f" of {label(gate.label)}") + rule


def _describe_cut(answer: MetricsResponse) -> str:
    if answer.threshold is None:
        return ""
    if answer.scores.get("log_loss") is not None:
        return f", threshold {answer.threshold:g}"
    # In full, as a rounded copy would cut elsewhere.
    return f", threshold {answer.threshold} on scores that are not probabilities"


def metrics(page: Page, answer: MetricsResponse, origin: Origin) -> None:
    cut = _describe_cut(answer)
    classes = describe_classes(answer.labels, answer.positive_label)
    page.line(f"{answer.n:,} {rows_scored(answer).lower()}, {classes}{cut}")
    page.line("; ".join(f"{key}: {fact}" for key, fact in origin.facts(answer.labels).items()))
    page.weighting(answer)
    page.doubts(answer.warnings)
    _matrix(page, answer, "Confusion matrix")
    per_class(page, answer.per_class, "Per class")
    level = answer.confidence and answer.confidence.level
    rows = [
        [
            name,
            number(answer.scores[name]),
            span((answer.intervals or {}).get(name)),
            number(answer.baseline[name]) if name in answer.baseline else "",
        ]
        for name in main_scores(answer.scores)
        if answer.per_class or answer.scores[name] is not None
    ]
    baseline = f"always {show(answer.baseline_label)}"
    page.table("Scores", ["score", "value", f"{(level or 0) * 100:g}% interval", baseline], rows)
    slices(page, answer, headline_scores(answer.scores))
    mistakes.lists(page, answer)
    page.warnings(answer.warnings)
    gates(page, answer.gates or [])


def cross_validation(page: Page, answer: CvResponse) -> None:
    classes = describe_classes(answer.labels, answer.positive_label)
    page.line(f"{answer.estimator.name or answer.estimator.algorithm}: {classes}")
    page.line(describe_splits(answer.cv))
    page.weighting(answer)
    page.doubts(answer.warnings + answer.pooled.warnings)
    pooled = f"{answer.pooled.n:,} held-out rows"
    pooled += " of the first repeat" if (answer.cv.repeats or 1) > 1 else ""
    _matrix(page, answer.pooled, f"Confusion matrix of {pooled}")
    per_class(page, answer.pooled.per_class, "Per class, on the same rows")
    several = len(answer.folds) > 1
    rows = [
        [
            name,
            number(answer.mean[name]),
            number(answer.std[name]) if several else "",
            span((answer.intervals or {}).get(name)),
        ]
        for name in main_scores(answer.mean)
    ]
    title = f"Scores over {len(answer.folds):,} folds" if several else "Scores"
    page.table(title, ["score", "mean" if several else "value", "std", "95% interval"], rows)
    chosen = [[str(c.folds), choice(c.estimator, answer.estimator)] for c in answer.choices or ()]
    page.table(
        "Chosen within the training rows", ["folds", "options"], chosen, left=2, complete=True
    )
    mistakes.lists(page, answer.pooled)
    page.warnings(answer.warnings)


def gated_folds(page: Page, answer: CvResponse) -> None:
    cross_validation(page, answer)
    gates(page, answer.gates or [])


def gates(page: Page, results: Sequence[GateResult]) -> None:
    rows = [
        [
            gate.status,
            describe_gate(gate),
            number(gate.value),
            span(gate.interval),
            "" if gate.p_adjusted is None else number(gate.p_adjusted),
            show_some(gate.not_passed or [], 4),
            f"{len(gate.skipped):,}" if gate.skipped else "",
        ]
        for gate in results
    ]
    headers = ["status", "gate", "value", "interval", "p (Holm)", "slices at fault", "skipped"]
    page.table("Gates", headers, rows, left=2, complete=True)


def _matrix(page: Page, answer: MetricsResponse, title: str) -> None:
    matrix, names = answer.confusion_matrix, list(map(label, answer.labels))
    if matrix is None or (len(names) > _LARGEST_MATRIX and answer.top_confusions is not None):
        return
    title += " of the answered rows" if answer.non_answers else ""
    if len(names) > _LARGEST_MATRIX:
        errors = (
            (count, true, predicted)
            for true, row in enumerate(matrix)
            for predicted, count in enumerate(row)
            if count and true != predicted
        )
        worst = nlargest(_CONFUSIONS_SHOWN, errors, key=lambda error: error[0])
        rows = [[names[true], names[predicted], amount(count)] for count, true, predicted in worst]
        title += ": its largest errors (--json has the whole)"
        page.table(title, ["true", "predicted", "rows"], rows, left=2)
        return
    headers = names
    if sum(map(len, names)) > _WIDEST_HEADERS:
        headers = [f"#{place}" for place in range(1, len(names) + 1)]
        names = [f"{header} {name}" for header, name in zip(headers, names, strict=True)]
    rows = [[name, *map(amount, row)] for name, row in zip(names, matrix, strict=True)]
    page.table(title, ["true \\ predicted", *headers], rows)


def per_class(page: Page, classes: Sequence[ClassScores], title: str) -> None:
    if len(classes) > MOST_ROWS:
        classes, title = sorted(classes, key=lambda c: c.f1 or 0), f"{title}, lowest f1 first"
    rows = [
        [
            label(scores.label),
            *(estimate(getattr(scores, rate), scores.intervals, rate) for rate in CLASS_RATES),
            amount(scores.support),
        ]
        for scores in classes
    ]
    page.table(title, ["class", *CLASS_RATES, "support"], rows)


def slices(page: Page, answer: Assessment, main: list[str]) -> None:
    for slicing, members in groupby(answer.slices or (), key=lambda part: part.name):
        # A slice's scores are not those of a gate's own class.
        gated = [g.metric for g in answer.gates or () if g.slice == slicing and g.label is None]
        names = list(dict.fromkeys(gated + main))
        parts, title = list(members), f"By {slicing}"
        if len(parts) > MOST_ROWS:
            parts, title = sorted(parts, key=lambda part: -part.n), f"{title}, largest first"
        if any(part.too_small for part in parts):
            title += " (* too small to judge)"
        rows = [
            [
                ("(missing)" if part.value is None else label(part.value)) + " *" * part.too_small,
                f"{part.n:,}",
                # Only the first score has room for its interval.
                *(estimate(part.scores.get(name), part.intervals, name) for name in names[:1]),
                *(number(part.scores.get(name)) for name in names[1:]),
            ]
            for part in parts
        ]
        page.table(title, [slicing, "rows", *names], rows)
