"""Comparisons, as tables."""

from collections.abc import Sequence

from api_schemas.base import Notice, Scores
from api_schemas.compare import CompareResponse
from api_schemas.cv import CvCompareResponse
from api_schemas.metrics import MetricsResponse
from api_schemas.uncertainty import Interval
from service.cli.views import mistakes
from service.cli.views.page import Page, number, span
from service.cli.views.scores import describe_classes, describe_splits, estimate
from service.compute.metrics.prominence import headline_scores
from service.reports import caveats
from service.reports.confusion import count_compared

# A name, its scores, their intervals, and its warnings.
Entrant = tuple[str, Scores, dict[str, Interval] | None, list[Notice]]


def predictions(page: Page, answer: CompareResponse) -> None:
    first = answer.candidates[0]
    classes = describe_classes(first.labels, first.positive_label)
    page.line(f"{count_compared(answer.candidates)} rows, {classes}")
    entrants = [(c.name, c.scores, c.intervals, c.warnings) for c in answer.candidates]
    _comparison(page, answer, entrants, answer.confidence.level or 0.95, answer.candidates)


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
    for (name, *_), each in zip(entrants, scored, strict=True):
        mistakes.lists(page, each, name)

    page.warnings(warnings)
    page.line()
    if answer.winner is None:
        page.line(f"No clear winner on {names[0]}.", "bold")
    else:
        page.line(f"Winner on {names[0]}: {answer.winner}", "bold")
