"""docs/reference/scores.md, from the table that declares the scores."""

from itertools import groupby

from scorefold.workflows.scoring.metrics import list_metrics
from scorefold_schemas.metrics import MetricDescription

_INTRODUCTION = """\
# Every score

`GET /metrics` serves this table, and `make generated` writes this page from it.
[Scoring](../scoring.md) has the options, the undefined cases and the differences from scikit-learn.
"""


def _range(score: MetricDescription) -> str:
    if score.min is None:
        return "any" if score.max is None else f"up to {score.max:g}"
    return f"{score.min:g} or more" if score.max is None else f"{score.min:g} to {score.max:g}"


def _row(score: MetricDescription) -> str:
    best = {"zero": "near 0", "one": "near 1"}.get(score.direction, score.direction)
    meaning = score.meaning.replace("|", r"\|")
    return f"| `{score.name}` | {meaning} | {_range(score)} | {best} | {', '.join(score.tasks)} |"


def render() -> str:
    scores = list_metrics().items
    inputs = [score.needs for score in scores]
    lines = [_INTRODUCTION]
    in_order = sorted(scores, key=lambda score: inputs.index(score.needs))
    for needs, group in groupby(in_order, lambda score: score.needs):
        heading = "| score | meaning | range | better | tasks |\n|---|---|---|---|---|"
        lines += [f"## From {needs}\n", heading, *map(_row, group), ""]
    return "\n".join(lines)
