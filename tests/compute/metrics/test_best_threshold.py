"""Branch and bound finds the threshold that scoring every cut finds."""

from dataclasses import replace

import numpy as np
import pytest

from scorefold.compute.metrics import best_threshold
from scorefold.compute.metrics.best_threshold import Goal, SortedRows
from scorefold.compute.metrics.table import METRICS, label_scores
from scorefold.compute.metrics.thresholds import Cuts, best_cut, best_score, least_cost

_OBJECTIVES = {name: best_score(METRICS[name]) for name in label_scores(with_beta=True)}
_OBJECTIVES["cost"] = least_cost(1, 7)


def _goal(objective, other, low, high):
    def allowed(evidence):
        value = other(evidence)
        return np.where((low <= value) & (value <= high), objective(evidence), np.nan)

    return Goal(objective, allowed, [(other, low)])


@pytest.mark.parametrize("name", _OBJECTIVES)
def test_no_better_cut_is_passed_over(name, monkeypatch):
    monkeypatch.setattr(best_threshold, "_ROWS_A_BLOCK", 8)
    random, objective = np.random.default_rng(0), _OBJECTIVES[name]
    for _ in range(40):
        is_positive = random.random(200) < random.choice([0.005, 0.1, 0.5, 0.95])
        scores = random.normal(size=200) + random.choice([-2, 0, 1, 9]) * is_positive
        scores = scores.round(random.choice([0, 1, 9]))
        weights = random.lognormal(0, 2, 200) if random.random() < 0.5 else None
        counted = random.random(200) < random.choice([0.1, 0.8, 1])
        other = _OBJECTIVES[random.choice(list(_OBJECTIVES))]
        low, high = [(-9, 2), (-0.1, 2), (0.6, 2), (0.3, 0.6)][random.integers(4)]
        goal = _goal(objective, other, low, high)

        own = None if weights is None else weights[counted]
        cuts = replace(Cuts.of_scores(is_positive[counted], scores[counted], own), beta=2.0)
        best = best_cut(cuts.measure(goal.allowed))

        rows = SortedRows.of(is_positive, scores, weights, 2.0)
        found = rows.best_threshold(goal, counted[rows.order])
        assert found == (None if best is None else cuts.threshold(best))
