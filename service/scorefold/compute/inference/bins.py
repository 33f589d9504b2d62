"""Scores of order as sums over bins of rank, so that a resample costs the same for any rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, mean_one
from scorefold.compute.inference.logit_bins import logit_edges, logit_tally
from scorefold.compute.metrics.evidence import talliers
from scorefold.compute.metrics.points import Running
from scorefold.compute.metrics.ranking import CachedSweep, ClassRankings, Sweep
from scorefold.compute.metrics.regression import ErrorSizes, weighted_median
from scorefold.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows
from scorefold.compute.metrics.table import points_of
from scorefold.compute.metrics.tally import Tallier, Tally, Term
from scorefold.deferred import sparse

# Of each class, to place the edges.
SAMPLED_ROWS = 8000
# Up to this many rows, or that many positives, every step of the sweep is a bin.
_FEW_ROWS, _FEW_POSITIVES = 1024, 62
# A strong model's mistakes lie in the tails of each class, which even shares would lump together.
_SHARES = 1 / (1 + np.exp(-np.linspace(-8, 8, 41)))
# An operating point reads one place of the sweep. So its bins are half as wide, and among the
# highest and lowest rows of each class, which a sample cannot resolve, they are placed by rank.
_FINE_SHARES = 1 / (1 + np.exp(-np.linspace(-5, 5, 51)))
_TAIL_GROWTH = 1.25


@dataclass(frozen=True)
class _BinnedSweep(CachedSweep):
    """`spread` marks the steps that hold more than one score."""

    spread: Bools

    def running(self) -> Running:
        return super().running()._replace(spread=self.spread)


def tallier_for(component: str, rows: Rows) -> Tallier:
    """For any component of the evidence. `rows` may be a sample of those that it will tally."""
    if isinstance(rows, Estimates):
        if len(rows) > SAMPLED_ROWS:
            rows = replace(rows.take(_sample_of(len(rows), rows.weights)), weights=None)
        if component == "error_sizes":
            sizes = np.abs(rows.predicted - rows.true)
            return partial(_median_tally, median=weighted_median(sizes, mean_one(rows.weights)))
    if isinstance(rows, Predictions) and component in ("sweep", "rankings"):
        ranked = rows.among(component)
        classes = (
            [rows.focus] if rows.focus is not None else np.bincount(rows.true).nonzero()[0].tolist()
        )
        fine = component == "sweep" and bool(points_of(rows.extra))
        edges = {c: _edges(ranked.true == c, ranked.scores_of(c), fine=fine) for c in classes}
        return partial(rank_tally, edges=edges)
    if isinstance(rows, Predictions) and component == "logits":
        return partial(logit_tally, edges=logit_edges(rows.among(component)))
    if isinstance(rows, PredictedSets) and component == "sweep":
        return partial(_pooled_tally, of_pairs=tallier_for("sweep", rows.pooled()))
    if isinstance(rows, PredictedSets) and component == "rankings":
        held = np.flatnonzero(rows.true.sum(0)).tolist()
        edges = {c: _edges(rows.members_of(c), rows.scores_of(c), fine=False) for c in held}
        return partial(rank_tally, edges=edges)
    return talliers(rows)[component]


def _sample_of(n_rows: int, weights: Floats | None = None) -> Ints:
    """A random sample, drawn by weight. A stride would follow any period in the rows."""
    chances = None if weights is None else weights / weights.sum()
    return np.random.default_rng(0).choice(n_rows, SAMPLED_ROWS, p=chances)


def _edges(is_positive: Bools, scores: Floats, *, fine: bool) -> Floats:
    """Ascending edges. A bin runs from one up to the next, which it leaves out."""
    members = np.flatnonzero(is_positive)
    if len(scores) <= _FEW_ROWS or len(members) <= _FEW_POSITIVES:
        with np.errstate(over="ignore"):
            return np.union1d(scores[members], np.nextafter(scores[members], np.inf))
    cuts = []
    for side in filter(len, (members, np.flatnonzero(~is_positive))):
        sample = np.sort(scores[side if len(side) <= SAMPLED_ROWS else side[_sample_of(len(side))]])
        if fine:
            cuts.append(_fine_cuts(scores[side], sample))
        else:
            cuts.append(sample[(_SHARES * len(sample)).astype(np.intp)])
    edges, times = np.unique(np.concatenate(cuts), return_counts=True)
    # A score that many rows share gets a bin to itself.
    with np.errstate(over="ignore"):
        return np.union1d(edges, np.nextafter(edges[times > 1], np.inf))


def _fine_cuts(scores: Floats, sample: Floats) -> Floats:
    """Of one class's `scores`, of which `sample` is a sorted sample."""
    inner = sample[np.unique((_FINE_SHARES * len(sample)).astype(np.intp))]
    cuts = [inner]
    for tail in (np.sort(scores[scores < inner[0]]), -np.sort(-scores[scores > inner[-1]])):
        ranks = _TAIL_GROWTH ** np.arange(0, np.log(max(len(tail), 1)) / np.log(_TAIL_GROWTH))
        cuts.append(tail[np.unique(ranks.astype(np.intp)) - 1])
    return np.concatenate(cuts)


def _count_at_or_below(edges: Floats, scores: Floats) -> Ints:
    """A binary search without branches, which takes half the time of `searchsorted`."""
    bits = len(edges).bit_length()
    padded = np.append(edges, np.full(2**bits - len(edges), np.nan))
    places = np.zeros(len(scores), np.int16)
    for step in (2**bit for bit in reversed(range(bits))):
        places += (padded[step - 1 :].take(places) <= scores) * np.int16(step)
    return places  # type: ignore[return-value]


def _pooled_tally(rows: PredictedSets, of_pairs: Tallier) -> Tally:
    """A row adds what all its pairs with a label do, as they are resampled together."""
    tally = of_pairs(pairs := rows.pooled())
    ((_, cells, width),), is_ranked = tally.terms, ~np.isnan(pairs.scores_of(1))
    starts = np.arange(len(rows) + 1) * rows.true.shape[1]
    each = sparse.csr_array((is_ranked.astype(np.float64), cells, starts), (len(rows), width))
    return Tally(len(rows), [Term(each, None, width)], tally.read)


def rank_tally(rows: Predictions | PredictedSets, edges: Mapping[int, Floats]) -> Tally:
    """For each class that has `edges`, its sweep against the rest, with a step a bin.

    The first and last steps are left to the pseudo-rows, whose scores are infinite or NaN.
    """
    terms, is_binary = [], isinstance(rows, Predictions) and rows.focus is not None
    for index, inner in edges.items():
        own = np.concatenate([[np.finfo(np.float64).min], inner, [np.inf]])
        steps = len(own) + 1
        cells = ~rows.members_of(index) * np.int16(steps) + np.int16(steps - 1)
        scores = np.ascontiguousarray(rows.scores_of(index))
        is_ranked = None if is_binary or not np.isnan(scores).any() else ~np.isnan(scores)
        terms.append(Term(is_ranked, cells - _count_at_or_below(own, scores), 2 * steps))
    spans = list(pairwise(np.cumsum([0, *(term.width for term in terms)])))
    spread = np.zeros(spans[-1][1] // 2 if is_binary else 0, dtype=bool)
    if is_binary:
        spread[-2:0:-1] = np.nextafter(own[:-1], own[1:]) < own[1:]

    def read(sums: Floats) -> Sweep | ClassRankings:
        sides = (np.split(sums[..., a:b], 2, axis=-1) for a, b in spans)
        if not is_binary:
            return ClassRankings.of_sweeps(CachedSweep(*each) for each in sides)
        positives, negatives = next(sides)
        return _BinnedSweep(positives, negatives, spread)

    return Tally(len(rows), terms, read)


def error_size_tally(rows: Estimates, sizes: Floats) -> Tally:
    """The weight of the errors at each of the `sizes`, which are all that occur."""
    cells = sizes.searchsorted(np.abs(rows.predicted - rows.true))
    return Tally(len(rows), [Term(None, cells, len(sizes))], partial(ErrorSizes, sizes))


def _median_tally(rows: Estimates, median: float) -> Tally:
    """The weight of the errors below the `median` size, at it, and above it."""
    sizes = np.abs(rows.predicted - rows.true)
    sides = Term(None, np.add(sizes >= median, sizes > median, dtype=np.intp), 3)
    return Tally(len(rows), [sides], partial(ErrorSizes, np.array([0, median, np.inf])))
