"""The scores of money, and those of fairness, which compare groups."""

from collections.abc import Iterator
from math import inf

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.compute.metrics.metric import Metric, Needs
from scorefold.compute.metrics.money import Money

GROUP_RATES = ("selection_rate", "true_positive_rate", "false_positive_rate", "precision")
SELECTED, ERROR_RATES = 0, slice(1, 3)


def money_metrics() -> Iterator[Metric]:
    for size, extent in (("total", "in all"), ("mean", "a row")):
        yield Metric(
            f"{size}_cost",
            f"What the decisions cost {extent}, in the units of `costs`.",
            Needs.LABELS,
            getattr(Money, f"{size}_cost"),
            *(-inf, inf),
            higher_is_better=False,
            reads="money",
            option="costs",
            undefined="no row has a decision",
        )
    for size, extent in (("total", "in all"), ("mean", "a row")):
        yield Metric(
            f"{size}_saving",
            f"How much less it would cost {extent} to decide each row by its expected cost.",
            Needs.PROBABILITIES,
            getattr(Money, f"{size}_saving"),
            *(-inf, inf),
            is_neutral=True,
            reads="money",
            option="costs",
            undefined="no row has a decision",
        )


def _extremes(rates: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest along the groups, of which two must have the rate."""
    enough = np.where(np.isfinite(rates).sum(-1) > 1, 1, np.nan)
    return np.fmin.reduce(rates, -1) * enough, np.fmax.reduce(rates, -1) * enough


def _widest_gap(rates: Floats) -> Floats:
    lowest, highest = _extremes(rates[ERROR_RATES])
    return np.asarray(np.fmax.reduce(highest - lowest))


# Their formulas take (GROUP_RATES, groups), with NaN for a 0/0.
PARITY_RATIO = Metric(
    "demographic_parity_ratio",
    "The lowest selection rate of any group over the highest.",
    Needs.LABELS,
    lambda rates: divide(*_extremes(rates[SELECTED])),
    option="fairness",
    gloss="the least favoured group's chance, as a share of the most favoured one's",
    undefined="it takes two groups, and a favourable decision in one",
)
ODDS_DIFFERENCE = Metric(
    "equalized_odds_difference",
    "The widest gap between groups in the true or the false positive rate.",
    Needs.LABELS,
    _widest_gap,
    higher_is_better=False,
    option="fairness",
    gloss="the widest gap between groups in how often it errs",
    undefined="no two groups have rows of the same true class",
)
OF_GROUPS = {metric.name: metric for metric in (PARITY_RATIO, ODDS_DIFFERENCE)}
