"""Which scores the terminal and the reports show first."""

import re
from collections.abc import Collection, Mapping

from service.compute.metrics.rates import RATES

# Of each group, the first that an answer has.
_HEADLINES = (
    ("accuracy",),
    ("balanced_accuracy",),
    ("coverage",),
    ("cohen_kappa_quadratic",),
    ("precision",),
    ("recall",),
    ("f1", "f1_macro"),
    ("roc_auc", "roc_auc_ovr"),
    ("average_precision", "average_precision_macro"),
)
# Each repeats another score, or is seldom read.
_MINOR = re.compile(r"error_rate|fnr|jaccard.*|specificity_.*|.*_micro")


def headline_scores(scores: Mapping[str, float | None], *, brief: bool = False) -> list[str]:
    """The few that fit side by side. If `brief`, f1 speaks for precision and recall."""
    defined = ([name for name in group if scores.get(name) is not None] for group in _HEADLINES)
    left_out = ("precision", "recall") if brief else ()
    return [names[0] for names in defined if names and names[0] not in left_out]


def main_scores(names: Collection[str]) -> list[str]:
    """With a positive class, its own rates stand in for their averages."""
    averages = tuple(f"{rate}_" for rate in RATES if rate in names)
    return [name for name in names if not _MINOR.fullmatch(name) and not name.startswith(averages)]
