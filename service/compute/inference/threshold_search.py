"""The best threshold under constraints, and what it is worth on rows that did not choose it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from service.compute.arrays import Bools, Floats, Ints
from service.compute.cross_validation.inner import deal_folds
from service.compute.inference.bootstrap import (
    Confidence,
    informative_size,
    quantiles,
    resample,
    tail_share,
)
from service.compute.inference.proportions import is_proportion, proportion_bounds
from service.compute.inference.requirements import Requirement
from service.compute.inference.tallies import ordered_tally
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Predictions
from service.compute.metrics.thresholds import Cuts, Objective, best_cut

# A bootstrap holds resamples x cuts values, so it is run on this many cuts at most.
MOST_RESAMPLED_CUTS = 200


@dataclass(frozen=True)
class Search:
    objective: Objective
    constraints: Sequence[Requirement]
    confidence: Confidence

    def resampled(self, rows: Predictions) -> list[Requirement]:
        """The constraints whose intervals have no closed form."""
        return [
            constraint
            for constraint in self.constraints
            if constraint.on_interval
            and not (rows.are_counts and is_proportion(constraint.metric.name, rows.task))
        ]

    def best_threshold(self, rows: Predictions) -> float | None:
        assert rows.ranking is not None
        cuts = Cuts.of_scores(rows.true == rows.positive, rows.ranking, rows.weights)
        cuts = replace(cuts, beta=rows.beta or 1.0)
        resampled = self.resampled(rows)
        values = cuts.measure(partial(self._value_if_allowed, resampled))
        if resampled and (best := best_cut(values)) is not None:
            tried = np.union1d(_spread_out(np.flatnonzero(~np.isnan(values))), [best])
            kept = tried[self._bounds_hold(rows, cuts, tried, resampled)]
            values = np.where(np.isin(np.arange(len(values)), kept), values, np.nan)
        best = best_cut(values)
        return None if best is None else cuts.threshold(best)

    def _value_if_allowed(self, resampled: list[Requirement], evidence: Evidence) -> Floats:
        values = self.objective(evidence)
        for constraint in self.constraints:
            low = high = constraint.metric.measure(evidence)
            if constraint.on_interval and constraint not in resampled:
                name = constraint.metric.name
                low, high = proportion_bounds(name, evidence, self.confidence.level)
            values = np.where(constraint.holds(low, high), values, np.nan)
        return values

    def _bounds_hold(
        self, rows: Predictions, cuts: Cuts, tried: Ints, constraints: list[Requirement]
    ) -> Bools:
        assert rows.ranking is not None
        # Step 0 and the last are the imaginary rows'; cut j flags steps up to j + 1.
        steps = 1 + tried.searchsorted((-cuts.scores).searchsorted(-rows.ranking), "right")

        def read(sweep: Sweep) -> Evidence:
            batch = replace(Cuts.of_steps(cuts.scores, sweep), beta=cuts.beta)
            return batch.evidence(slice(2, 2 + len(tried)))

        is_positive = rows.true == rows.positive
        counted = ordered_tally(is_positive, steps, len(tried) + 3, rows.weights, read)
        chunks = [
            [constraint.metric.measure(batch).copy() for constraint in constraints]
            for (batch,) in resample(rows, [counted], self.confidence)
        ]
        tail = tail_share(self.confidence.level, informative_size(rows))
        holds = np.ones(len(tried), dtype=bool)
        for place, constraint in enumerate(constraints):
            drawn = np.concatenate([chunk[place] for chunk in chunks])
            holds &= constraint.holds(*quantiles(drawn, tail, 1 - tail))
        return holds

    def cross_fit(self, rows: Predictions) -> tuple[Predictions | None, int, int]:
        """Each fold's rows, cut where the others chose; the folds, and how many had no choice."""
        assignments = deal_folds(rows.true, rows.groups, self.confidence.seed)
        if assignments is None:
            return None, 0, 0
        thresholds = np.array(
            [
                self.best_threshold(rows.take(np.flatnonzero(assignments != fold)))
                for fold in range(assignments.max() + 1)
            ],
            dtype=np.float64,
        )
        scored = np.flatnonzero(~np.isnan(thresholds[assignments]))
        pooled = cut_at(rows.take(scored), thresholds[assignments[scored]]) if len(scored) else None
        return pooled, len(thresholds), int(np.isnan(thresholds).sum())


def _spread_out(allowed: Ints) -> Ints:
    """Geometrically from the highest threshold down, since rare positives crowd the top."""
    if len(allowed) < MOST_RESAMPLED_CUTS:
        return allowed
    half = MOST_RESAMPLED_CUTS // 2
    places = np.append(np.geomspace(1, len(allowed), half), np.linspace(1, len(allowed), half))
    return allowed[np.unique(places.round().astype(np.intp)) - 1]


def cut_at(rows: Predictions, threshold: float | Floats) -> Predictions:
    """`rows` as predicted labels alone."""
    assert rows.ranking is not None and rows.positive is not None
    predicted = np.where(rows.ranking >= threshold, rows.positive, 1 - rows.positive)
    return replace(rows, predicted=predicted, ranking=None, probabilities=None)
