"""What every comparison shares: the scores asked for, all pairs, and a winner if there is one."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from scorefold.compute.inference.results import Difference, holm
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Rows
from scorefold.errors import invalid
from scorefold.wording import show
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.metric_names import check_directed, find_metric
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.uncertainty import Comparison


def check_distinct(names: Sequence[str], field: str) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            cause = f"repeats {show(name)}."
            raise invalid(Code.DUPLICATE_NAME, (field, index), cause, "Use it once.")


def find_metrics(names: Sequence[str], available: Collection[str]) -> list[Metric]:
    check_distinct(names, "metrics")
    places = (("metrics", index) for index in range(len(names)))
    return [
        check_directed(find_metric(name, available, loc), loc)
        for name, loc in zip(names, places, strict=True)
    ]


def compare_pairs(
    names: Sequence[str],
    metrics: Sequence[Metric],
    differences: Mapping[tuple[int, int], Mapping[str, Difference]],
    level: float,
    unlisted: int = 0,
) -> tuple[list[Comparison], str | None]:
    """The pairs on every score, and the name that beats all others on the first score.

    If the rows decided which pairs are listed, the `unlisted` ones count in the adjustment too.
    """
    cases = [(a, b, metric) for metric in metrics for a, b in differences]
    found = [differences[a, b][metric.name] for a, b, metric in cases]
    p_values = [difference.p_value for difference in found] + [1.0] * unlisted * len(metrics)
    adjusted = holm(np.array(p_values))[: len(found)].tolist()
    comparisons, wins = [], [0] * len(names)
    for (a, b, metric), difference, p_adjusted in zip(cases, found, adjusted, strict=True):
        if metric is metrics[0] and p_adjusted < 1 - level:
            wins[a if (difference.value > 0) == metric.higher_is_better else b] += 1
        comparisons.append(
            Comparison(
                a=names[a],
                b=names[b],
                metric=metric.name,
                difference=or_null(difference.value),
                low=or_null(difference.low),
                high=or_null(difference.high),
                test=difference.test,
                p_value=or_null(difference.p_value),
                p_adjusted=or_null(p_adjusted),
            )
        )
    return comparisons, names[wins.index(max(wins))] if max(wins) == len(names) - 1 else None


def different_rows(rows: Sequence[Rows], metrics: Sequence[Metric]) -> list[Notice]:
    if all(each.counted_in(metric.component) is None for each in rows for metric in metrics):
        return []
    message = (
        "Each candidate is scored on the rows that it answered, so one that skips the hard "
        "rows looks better. Compare `coverage` too, or count no answer as wrong."
    )
    return [Notice(code=Code.DIFFERENT_ROWS, message=message)]
