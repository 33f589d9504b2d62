"""Comparisons, as tables."""

from collections.abc import Sequence
from itertools import groupby

from scorefold.cli.views import mistakes
from scorefold.cli.views.page import Page, label, number, span
from scorefold.cli.views.scores import describe_classes, describe_splits, estimate
from scorefold.compute.metrics.prominence import headline_scores
from scorefold.reports import caveats
from scorefold.reports.confusion import count_compared
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.compare import CompareResponse, PairedGateResult
from scorefold_schemas.cv import CvCompareResponse
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.uncertainty import Interval

# A name, its scores, their intervals, and its warnings.
Entrant = tuple[str, Scores, dict[str, Interval] | None, list[Notice]]


def predictions(page: Page, answer: CompareResponse) -> None:
    first = answer.candidates[0]
    classes = describe_classes(first.labels, first.positive_label)
    page.line(f"{count_compared(answer.candidates)} rows, {classes}")
    entrants = [(c.name, c.scores, c.intervals, c.warnings) for c in answer.candidates]
    _comparison(page, answer, entrants, answer.confidence.level or 0.95, answer.candidates)
    rows = [
        [gate.status, describe_paired_gate(gate), number(gate.difference), span(gate)]
        for gate in answer.gates or ()
    ]
    page.table("Gates", ["status", "gate", "difference", "interval"], rows, left=2, complete=True)


def describe_paired_gate(gate: PairedGateResult) -> str:
    margin = f" by {gate.margin:g}" if gate.margin else ""
    return f"{gate.metric} of {gate.candidate} no worse than {gate.against}{margin}"


def _slices(page: Page, names: list[str], scored: Sequence[MetricsResponse], metric: str) -> None:
    alike = zip(*(each.slices or () for each in scored), strict=True)
    for slicing, members in groupby(alike, key=lambda parts: parts[0].name):
        found = sorted(members, key=lambda parts: -parts[0].n)
        rows = [
            [
                ("(missing)" if parts[0].value is None else label(parts[0].value))
                + " *" * parts[0].too_small,
                f"{parts[0].n:,}",
                *(number(part.scores.get(metric)) for part in parts),
            ]
            for parts in found
        ]
        note = " (* too small to judge)" * any(parts[0].too_small for parts in found)
        page.table(f"{metric} by {slicing}{note}", [slicing, "rows", *names], rows)


def estimators(page: Page, answer: CvCompareResponse) -> None:
    first = answer.results[0]
    page.line(
        f"{describe_classes(first.labels, first.positive_label)}; {describe_splits(first.cv)}"
    )
    entrants = [(str(r.estimator.name), r.mean, r.intervals, r.warnings) for r in answer.results]
    _comparison(page, answer, entrants, 0.95, [each.pooled for each in answer.results])


def _comparison(
    page: Page,
    answer: CompareResponse | CvCompareResponse,
    entrants: list[Entrant],
    level: float,
    scored: Sequence[MetricsResponse],
) -> None:
    warnings = caveats.of_comparison(answer.warnings, ((e[0], e[3]) for e in entrants))
    page.weighting(answer)
    page.doubts(warnings)
    names = list(dict.fromkeys(answer.metrics + headline_scores(entrants[0][1])))
    rows = [
        [
            entrant,
            estimate(scores.get(names[0]), intervals, names[0]),
            *(number(scores.get(name)) for name in names[1:]),
        ]
        for entrant, scores, intervals, _ in entrants
    ]
    page.table("Scores", ["name", *names], rows)
    rows = [
        [c.metric, c.a, c.b, c.test or "none", number(c.difference), span(c), number(c.p_adjusted)]
        for c in answer.comparisons
    ]
    headers = ["score", "a", "b", "test", "a - b", f"{level * 100:g}% interval", "p (Holm)"]
    page.table("Differences", headers, rows, left=4)
    _slices(page, [name for name, *_ in entrants], scored, names[0])
    for (name, *_), each in zip(entrants, scored, strict=True):
        mistakes.lists(page, each, name)

    page.warnings(warnings)
    page.line()
    if answer.winner is None:
        page.line(f"No clear winner on {names[0]}.", "bold")
    else:
        page.line(f"Winner on {names[0]}: {answer.winner}", "bold")
