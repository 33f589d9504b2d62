"""Whether a slice that was fixed beforehand scores worse than the other rows, and how surely."""

from dataclasses import dataclass
from math import exp, inf, nan, sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, renumber, weighted_counts
from scorefold.compute.inference.proportions import wilson
from scorefold.compute.inference.results import Bounds
from scorefold.compute.metrics.rates import RATES
from scorefold.compute.weak_slices.bins import LEAST_ROWS
from scorefold.compute.weak_slices.scorer import NEGLIGIBLE, Scorer
from scorefold.deferred import special

BLOCKS = 200


@dataclass(frozen=True)
class Contrast:
    """`gap` is how much worse `score` is than `rest`. `harm` is what that costs the whole."""

    n: int
    score: float
    rest: float
    gap: float
    harm: float
    bounds: Bounds
    p_value: float


def by_unit(scorer: Scorer, values: Floats) -> Floats:
    """The values summed over each group, as groups are what is independent."""
    groups = scorer.rows.groups
    return values if groups is None else weighted_counts(groups, values, 0)


def effective_count(amounts: Floats) -> float:
    """The effective size of these amounts (Kish)."""
    return float(divide(amounts.sum() ** 2, np.square(amounts).sum(), 0.0))


def has_room(inside: Bools) -> bool:
    return LEAST_ROWS <= int(np.count_nonzero(inside)) <= len(inside) - LEAST_ROWS


def excess_harm(scorer: Scorer, inside: Bools) -> float:
    """The slice's harm in standard errors, were it like the rest.

    The units' own squares are not centred, so k units can never give more than about sqrt(k).
    They fall short where most rows are wrong, and there the usual spread stands in.
    """
    if not has_room(inside) or not scorer.harm.any():
        return 0.0
    harm, mass = scorer.harm, scorer.mass
    lever = inside - (mass * inside).sum() / mass.sum()
    own, levered, all_harm, all_mass = (
        np.square(by_unit(scorer, each)).sum() for each in (harm * lever, mass * lever, harm, mass)
    )
    variance = max(own, levered * all_harm / all_mass)
    return float((harm * lever).sum() / sqrt(variance)) if variance > 0 else 0.0


def gap_of(scorer: Scorer, inside: Bools) -> float:
    """How much worse the slice scores than the rest. NaN if either score is undefined."""
    rest, own = scorer.metric.goodness(scorer.score(scorer.sums(inside.astype(np.intp), 2)))
    return float(rest - own)


def _blocks(scorer: Scorer) -> Ints:
    """Each row's block: rows, which come shuffled, or whole groups go to the blocks in turn."""
    groups = scorer.rows.groups
    return (np.arange(len(scorer)) if groups is None else renumber(groups)[1]) % BLOCKS


def _jackknife_variance(without_each: Floats) -> float:
    return float(without_each.var() * (len(without_each) - 1))


def contrast(scorer: Scorer, inside: Bools, level: float) -> Contrast:
    """The p-value is the larger of two: of the excess harm, and of the gap by a jackknife.

    The first holds for small slices and few groups, the second for the score itself. Both are
    approximate, and taking them two-sided, like the interval, leaves room for that.
    """
    blocks = _blocks(scorer)
    n_blocks = int(blocks.max()) + 1
    sums = scorer.sums(2 * blocks + inside, 2 * n_blocks)
    sums = sums.reshape(n_blocks, 2, -1)
    whole = sums.sum(0)
    rest, score = scorer.score(whole).tolist()
    without_each = scorer.score(whole - sums)
    goodness = scorer.metric.goodness
    gap = goodness(rest) - goodness(score)
    spread = sqrt(_jackknife_variance(without_each[:, 0] - without_each[:, 1]))
    p_value = 1.0
    # NaN fails both: then the score is undefined, or rests on a single block.
    if gap > NEGLIGIBLE and spread >= 0:
        by_gap = special.stdtr(n_blocks - 1, -gap / spread if spread else -inf)
        p_value = min(2 * float(max(by_gap, special.ndtr(-excess_harm(scorer, inside)))), 1.0)
    mass = scorer.mass * inside
    units = effective_count(by_unit(scorer, mass))
    variance = _jackknife_variance(without_each[:, 1])
    if scorer.is_change:
        bounds, p_own = _own_change(scorer, score, variance, units, level)
        p_value = max(p_value, p_own)
    else:
        bounds = _bounds(scorer, score, variance, units, level)
    harm = gap * float(divide(mass.sum(), scorer.mass.sum()))
    return Contrast(int(inside.sum()), score, rest, gap, harm, bounds, p_value)


def _own_change(
    scorer: Scorer, change: float, variance: float, units: float, level: float
) -> tuple[Bounds, float]:
    """Its interval, and a p-value: a slice that stood still differs from a rest that moved, too."""
    if not (variance >= 0 and units > 0):
        return Bounds(nan, nan, "jackknife"), 1.0
    # As if one more unit had changed each way, since a few that all agree show no spread.
    error, freedom = sqrt(variance + 2 / units**2), max(min(units, BLOCKS) - 1, 1)
    margin, metric = float(special.stdtrit(freedom, (1 + level) / 2)) * error, scorer.metric
    bounds = Bounds(change - margin, change + margin, "jackknife").within(metric.low, metric.high)
    return bounds, min(2 * float(special.stdtr(freedom, metric.goodness(change) / error)), 1.0)


def _bounds(scorer: Scorer, score: float, variance: float, units: float, level: float) -> Bounds:
    """On a log scale for a loss. Otherwise Wilson's, for as many trials as give that variance."""
    metric, tail = scorer.metric, (1 + level) / 2
    if not (variance >= 0 and units > 0):
        return Bounds(nan, nan, "jackknife")
    student = float(special.stdtrit(max(min(units, BLOCKS) - 1, 1), tail))
    if metric.component == "losses" or metric.high == inf:
        factor = exp(min(student * sqrt(variance) / score, 100)) if score else 1.0
        return Bounds(score / factor, score * factor, "jackknife").within(metric.low, metric.high)
    width = metric.high - metric.low
    share = (score - metric.low) / width
    trials, proportion = units, metric.proportion
    # As accuracy is, whatever the classes and answers.
    is_share = proportion is not None and proportion.of not in RATES and not proportion.one_label
    if scorer.rows.are_counts and is_share:
        student = float(special.ndtri(tail))
    elif variance > NEGLIGIBLE**2 and 0 < share < 1:
        trials = share * (1 - share) * width**2 / variance
    elif not is_share:
        # There is no spread to go by, and one hit can move a score such as F1 by two rows' worth.
        trials = units / 2
    trials *= (special.ndtri(tail) / student) ** 2
    low, high = metric.low + width * wilson(np.array(share * trials), np.array(trials), level)
    return Bounds(low, high, "jackknife").within(metric.low, metric.high)
