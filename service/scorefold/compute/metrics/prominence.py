"""Which scores the terminal and the reports show first."""

from collections.abc import Collection, Mapping

from scorefold.compute.metrics.rates import RATES
from scorefold.compute.metrics.table import METRICS

# Of those with one place, the first that an answer has: a class's own score before an average.
_HEADLINES = sorted(
    (metric for metric in METRICS.values() if metric.headline is not None),
    key=lambda metric: (metric.headline, metric.over_classes is not None),
)
_MINOR = {name for name, metric in METRICS.items() if metric.minor}


def headline_scores(scores: Mapping[str, float | None], *, brief: bool = False) -> list[str]:
    """The few that fit side by side. If `brief`, f1 speaks for precision and recall."""
    by_place: dict[int | None, str] = {}
    for metric in _HEADLINES:
        if scores.get(metric.name) is not None:
            by_place.setdefault(metric.headline, metric.name)
    left_out = ("precision", "recall") if brief else ()
    return [name for name in by_place.values() if name not in left_out]


def main_scores(names: Collection[str]) -> list[str]:
    """The scores to show first. With a positive class, its rates stand in for the averages."""
    averages = tuple(f"{rate}_" for rate in RATES if rate in names)
    return [name for name in names if name not in _MINOR and not name.startswith(averages)]
