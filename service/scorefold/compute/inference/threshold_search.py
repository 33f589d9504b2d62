"""The best threshold under constraints, and what it is worth on rows that did not choose it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.folds.splits import assign_folds
from scorefold.compute.inference.bins import rank_tally
from scorefold.compute.inference.bootstrap import (
    Confidence,
    quantiles,
    resample,
    resampled_size,
    tail_share,
)
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.proportions import Proportions, is_proportion
from scorefold.compute.inference.pseudo_rows import LABELS_A_RESAMPLE, pseudo_rows_for
from scorefold.compute.inference.requirements import Requirement
from scorefold.compute.inference.samples import RowSample
from scorefold.compute.metrics.best_threshold import Goal, SortedRows
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.money import cost_of_cuts
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.thresholds import Cuts, Objective, best_cut, best_score

# A bootstrap holds resamples x cuts values, so it is run on this many cuts at most.
MOST_RESAMPLED_CUTS = 200
MOST_CONFIRMATIONS = 10


@dataclass(frozen=True)
class Search:
    """Without an `objective`, it seeks the least of the rows' own costs."""

    objective: Objective | None
    constraints: Sequence[Requirement]
    confidence: Confidence

    def resampled(self, rows: Predictions) -> list[Requirement]:
        """The constraints whose intervals have no closed form."""
        return [
            constraint
            for constraint in self.constraints
            if constraint.on_interval
            and not (rows.are_counts and is_proportion(constraint.metric.name, rows))
        ]

    def best_threshold(self, rows: Predictions) -> float | None:
        """One whose intervals, as an answer or a gate finds them, keep the constraints."""
        if not self.resampled(rows) and self.objective is None:
            return next(iter(self._ranked_thresholds(rows)), None)
        if not self.resampled(rows):
            return self._best_among(_sorted(rows), np.ones(len(rows), dtype=bool))
        ranked = self._ranked_thresholds(rows)
        # The search drew other resamples, so a threshold at the very edge can still fall outside.
        # Ever longer strides down the ranking keep the number of further bootstraps small.
        places = np.unique(np.geomspace(1, max(len(ranked), 1), MOST_CONFIRMATIONS).round())
        tried = (ranked[int(place) - 1] for place in places if ranked)
        return next((threshold for threshold in tried if self._confirm(rows, threshold)), None)

    def _confirm(self, rows: Predictions, threshold: float) -> bool:
        constraints = self.resampled(rows)
        decided, metrics = cut_at(rows, threshold), list({c.metric: 0 for c in constraints})
        found = find_intervals(decided, gather(decided), metrics, self.confidence, per_class=False)
        bounds = [found.scores[constraint.metric.name] for constraint in constraints]
        return all(c.holds(b.low, b.high) for c, b in zip(constraints, bounds, strict=True))

    def _best_among(self, rows: SortedRows, counted: Bools) -> float | None:
        """Where no bound is resampled."""
        floors = [
            (best_score(c.metric), c.least if c.metric.higher_is_better else -c.most)
            for c in self.constraints
            # Putting a mistake right may move any other score either way.
            if c.metric.is_directed
        ]
        assert self.objective is not None
        goal = Goal(self.objective, partial(self._value_if_allowed, []), floors)
        return rows.best_threshold(goal, counted)

    def _ranked_thresholds(self, rows: Predictions) -> list[float]:
        """Those whose resampled bounds keep the constraints, the best first."""
        assert rows.ranking is not None
        cuts = Cuts.of_scores(rows.true == rows.positive, rows.ranking, rows.weights)
        cuts = replace(cuts, beta=rows.beta or 1.0)
        resampled = self.resampled(rows)
        values = cuts.measure(partial(self._value_if_allowed, resampled))
        if self.objective is None:
            values -= cost_of_cuts(rows)
        if (best := best_cut(values)) is None:
            return []
        if not resampled:
            return [cuts.threshold(best)]
        # The pseudo-rows' weights depend on the predicted labels.
        sample = RowSample(cut_at(rows, cuts.threshold(best)))
        if not sample.can_resample:
            return []
        tried = np.union1d(_spread_out(np.flatnonzero(~np.isnan(values))), [best])
        left = np.where(
            self._bounds_hold(sample, rows, cuts, tried, resampled), values[tried], np.nan
        )
        ranked = []
        while (place := best_cut(left)) is not None:
            ranked.append(cuts.threshold(tried[place]))
            left[place] = np.nan
        return ranked

    def _value_if_allowed(self, resampled: list[Requirement], evidence: Evidence) -> Floats:
        assert evidence.confusion is not None
        values = self.objective(evidence) if self.objective else 0 * evidence.confusion.total
        for constraint in self.constraints:
            low = high = constraint.metric.measure(evidence)
            if constraint.on_interval and constraint not in resampled:
                name = constraint.metric.name
                low, high = Proportions(evidence, self.confidence.level).of_score(name)
            values = np.where(constraint.holds(low, high), values, np.nan)
        return values

    def _bounds_hold(
        self,
        sample: RowSample,
        rows: Predictions,
        cuts: Cuts,
        tried: Ints,
        constraints: list[Requirement],
    ) -> Bools:
        assert rows.positive is not None
        # Step 0 and the last are the pseudo-rows'; cut j flags steps up to j + 1.
        edges = np.append(np.inf, cuts.scores)[tried][::-1]
        tallier, seed = partial(rank_tally, edges={rows.positive: edges}), self.confidence.seed
        (table,) = sample.tables([rows], [tallier], "sweep", seed)
        table = table.with_pseudo_rows(tallier, pseudo_rows_for(sample.like, sample.sizes, "sweep"))
        # At any cut the pseudo-rows are one of each cell, as for the label scores' intervals.
        table, chunks = replace(table, pseudo_count=LABELS_A_RESAMPLE), []
        for (batch,) in resample([table], self.confidence):
            assert batch.sweep is not None
            at_cuts = replace(Cuts.of_steps(cuts.scores, batch.sweep), beta=cuts.beta)
            evidence = at_cuts.evidence(slice(2, 2 + len(tried)))
            chunks.append([each.metric.measure(evidence).copy() for each in constraints])
        tail = tail_share(self.confidence.level, resampled_size(sample.sizes, table))
        holds = np.ones(len(tried), dtype=bool)
        for place, constraint in enumerate(constraints):
            drawn = np.concatenate([chunk[place] for chunk in chunks])
            holds &= constraint.holds(*quantiles(drawn, tail, 1 - tail))
        return holds

    def cross_fit(self, rows: Predictions) -> tuple[Predictions | None, int, int]:
        """Each fold's rows, cut where the others chose; the folds, and how many had no choice."""
        assignments = assign_folds(rows.true, rows.groups, self.confidence.seed)
        if assignments is None:
            return None, 0, 0
        thresholds = np.array(self._without_each_fold(rows, assignments), dtype=np.float64)
        is_missing, by_row = np.isnan(thresholds), thresholds[assignments]
        pooled = cut_at(rows, by_row)
        if is_missing.any():
            pooled = pooled.take(np.flatnonzero(~np.isnan(by_row)))
        return pooled if len(pooled) else None, len(thresholds), int(is_missing.sum())

    def _without_each_fold(self, rows: Predictions, assignments: Ints) -> list[float | None]:
        folds = range(assignments.max() + 1)
        if self.resampled(rows) or self.objective is None:
            others = (rows.take(np.flatnonzero(assignments != fold)) for fold in folds)
            return [next(iter(self._ranked_thresholds(each)), None) for each in others]
        ranked = _sorted(rows)
        in_order = assignments.astype(np.uint8)[ranked.order]
        return [self._best_among(ranked, in_order != fold) for fold in folds]


def _sorted(rows: Predictions) -> SortedRows:
    assert rows.ranking is not None
    return SortedRows.of(rows.true == rows.positive, rows.ranking, rows.weights, rows.beta or 1.0)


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
    predicted = ((rows.ranking >= threshold) == bool(rows.positive)).astype(np.intp)
    return replace(rows, predicted=predicted, ranking=None, probabilities=None)
