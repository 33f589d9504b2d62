"""How often the intervals of money and of fairness hold the truth."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import scorefold
from benchmarks.simulation.pages import Table
from scorefold.compute.metrics.risk_table import GROUP_RATES, OF_GROUPS

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "risk.md"
RUNS = 1000
_POPULATION = 400_000
# Rows, each group's share and shift of score, the spread of log weights and of log amounts.
WORLDS = {
    "2 equal groups, 200 rows": (200, (0.5, 0.5), (0, 0), 0, 1),
    "2 unequal groups, 2,000 rows": (2000, (0.9, 0.1), (0, 0.6), 0, 1),
    "6 groups, nearly alike, 600 rows": (600, (1 / 6,) * 6, (0, 0, 0, 0.1, 0.1, 0.2), 0, 1),
    "3 groups, weighted, 400 rows": (400, (0.5, 0.3, 0.2), (0, 0.3, 0.6), 0.5, 1),
    "heavy-tailed amounts, 200 rows": (200, (0.5, 0.5), (0, 0.3), 0, 2),
}
_HEADER = (
    "| population | cost | saving | ratios | differences | parity ratio | odds difference |\n"
    "|---|---|---|---|---|---|---|"
)


def _score(world: str, n: int, seed: int, **options: Any) -> Any:
    _, shares, shifts, weights, amounts = WORLDS[world]
    random = np.random.default_rng(seed)
    group = random.choice(len(shares), n, p=shares)
    chance = 1 / (1 + np.exp(1 - 1.5 * random.normal(size=n) - np.take(shifts, group)))
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        return scorefold.metrics(
            (random.random(n) < chance).astype(int),
            y_score=chance,
            sample_weight=random.lognormal(0, weights, n) if weights else None,
            costs={"fp": 1, "fn": 3 * random.lognormal(0, amounts, n)},
            slices={"group": group},
            fairness={"slice": "group", "reference": 0},
            **options,
        )


def _figures(result: Any) -> Iterator[tuple[tuple[Any, ...], float, Any]]:
    """Each one's key, which starts with its column's name; its value; and its interval."""
    fairness = result.fairness
    for name in ("mean_cost", "mean_saving"):
        yield (name,), result.scores[name], (result.intervals or {}).get(name)
    for kind in ("ratio", "difference"):
        for group in fairness.groups[1:]:
            for name in GROUP_RATES:
                rate = getattr(group, name)
                interval = (rate.intervals or {}).get(kind)
                yield (kind, group.group, name), getattr(rate, kind), interval
    for name in OF_GROUPS:
        yield (name,), getattr(fairness, name), (fairness.intervals or {}).get(name)


@cache
def _truth(world: str) -> dict[tuple[Any, ...], float]:
    truth = {key: value for key, value, _ in _figures(_score(world, _POPULATION, 10**6))}
    if not any(WORLDS[world][2]):
        # Even so large a sample would put these extremes a little off parity.
        truth |= {("demographic_parity_ratio",): 1.0, ("equalized_odds_difference",): 0.0}
    return truth


def coverage(world: str, runs: int = RUNS) -> dict[str, float]:
    """By column. Ratios and differences are pooled over the rates and groups that have one."""
    held, tried = Counter[str](), Counter[str]()
    for seed in range(runs):
        result = _score(world, WORLDS[world][0], seed, confidence={"resamples": 400, "seed": seed})
        for key, _, interval in _figures(result):
            if interval.low is not None:
                high = np.inf if interval.high is None else interval.high
                held[key[0]] += interval.low <= _truth(world)[key] <= high
                tried[key[0]] += 1
    return {column: held[column] / tried[column] for column in tried}


def _row(world: str) -> Iterator[str]:
    cells = (f"**{s:.1%}**" if s < 0.93 else f"{s:.1%}" for s in coverage(world).values())
    yield f"| {world} | {' | '.join(cells)} |"


TABLE = Table(PAGE, "coverage", _HEADER, WORLDS, _row)
