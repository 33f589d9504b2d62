"""How often the intervals of operating points and of calibration hold the population's value."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import optimize, special, stats

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.metrics.curves import calibration_sums, decile_edges
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.probability import calibration_bins
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, on_request
from scorefold.workflows.scoring.curves import Bands

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "points.md"
RUNS, TARGET = 1000, 0.93
# The model's log-odds are too extreme by 1 / _SLOPE, and then shifted.
_SLOPE, _SHIFT = 0.8, -0.5
_BANDS = "calibration bands"


@dataclass(frozen=True)
class World:
    """Scores are normal in each class, `apart` deviations apart, on a grid with that `step`.

    Only the share `kept` of the negatives is drawn, and they are weighted to make up for that.
    """

    rows: int
    prevalence: float
    apart: float
    step: float = 0.001
    kept: float = 1.0

    def population(self) -> tuple[Floats, Floats, Floats]:
        """The claimed log-odds, falling, and the share of rows there that is of each class."""
        grid = np.arange(self.apart + 7, -7, -self.step)
        sides = (stats.norm.pdf(grid - centre) for centre in (self.apart, 0))
        shares = self.prevalence, 1 - self.prevalence
        positives, negatives = (a * b / a.sum() for a, b in zip(sides, shares, strict=True))
        return np.log(positives / negatives) / _SLOPE + _SHIFT, positives, negatives


WORLDS = {
    "200 rows, 20%": World(200, 0.2, 2),
    "2,000 rows, 30%": World(2000, 0.3, 1.5),
    "2,000 rows, 30%, tied": World(2000, 0.3, 1.5, step=0.25),
    "10,000 rows, 0.3%": World(10_000, 0.003, 3),
    "3,000 weighted rows, 1%": World(3000, 0.01, 3, kept=0.1),
    "100,000 rows, 0.3%": World(100_000, 0.003, 3),
}


def true_scores(world: World) -> dict[str, float]:
    claimed, positives, negatives = world.population()
    found, alarms = (np.append(0, side.cumsum()) for side in (positives, negatives))
    recall, fpr, flagged = found / found[-1], alarms / alarms[-1], found + alarms
    precision, top = np.append(0, found[1:] / flagged[1:]), 100 / world.rows
    rates = np.linspace(0, 0.1, 10**5)
    area = float(np.trapezoid(np.interp(rates, fpr, recall), rates))

    def surplus(shift: float) -> float:
        return float((positives + negatives) @ special.expit(claimed + shift) - found[-1])

    return {
        "recall@fpr=0.01": recall[fpr <= 0.01].max(),
        "recall@fpr=0.0001": recall[fpr <= 0.0001].max(),
        "recall@precision=0.9": recall[precision >= 0.9].max(),
        "precision@recall=0.8": precision[recall >= 0.8].max(),
        "precision@top=100": np.interp(top, flagged, found) / top,
        "recall@top=5%": np.interp(0.05, flagged, recall),
        "roc_auc@fpr=0.1": (1 + (area - 0.005) / 0.095) / 2,
        "gini": 2 * float(np.trapezoid(recall, fpr)) - 1,
        "selection_rate": (positives + negatives)[claimed >= 0].sum(),
        "observed_over_expected": found[-1] / (surplus(0) + found[-1]),
        "calibration_slope": _SLOPE,
        "calibration_intercept": optimize.brentq(surplus, -10, 10),
    }


def coverage(world: World, runs: int) -> dict[str, float]:
    """Over the samples in which a score is defined."""
    truth, (claimed, positives, negatives) = true_scores(world), world.population()
    chances = np.append(negatives * world.kept, positives)
    metrics, held = [METRICS[name] for name in truth], {name: [] for name in (*truth, _BANDS)}  # type: ignore[var-annotated]
    for run in range(runs):
        random = np.random.default_rng([world.rows, run])
        cells = np.arange(len(chances)).repeat(
            random.multinomial(world.rows, chances / chances.sum())
        )
        true, place = np.divmod(random.permutation(cells), len(claimed))
        said, weights = special.expit(claimed[place]), None
        if world.kept < 1:
            weights = np.where(true, 1, 1 / world.kept)
        rows = Predictions(
            n_classes=2,
            positive=1,
            true=true,
            predicted=(claimed[place] >= 0).astype(np.intp),
            ranking=claimed[place],
            probabilities=np.column_stack([1 - said, said]),
            weights=weights,
            extra=on_request(truth),
        )
        found = find_intervals(rows, gather(rows), metrics, Confidence(seed=run), per_class=False)
        for name, bounds in found.scores.items():
            if not np.isnan(bounds.low):
                held[name].append(bounds.low - 1e-9 <= truth[name] <= bounds.high + 1e-9)
        edges = decile_edges(said, weights)
        curve = Bands(0.95, 1).curve(calibration_sums(true == 1, said, weights, edges)[1])
        bins, used = (calibration_bins(each, edges) for each in (special.expit(claimed), said))
        members, everyone = (np.bincount(bins, each) for each in (positives, positives + negatives))
        rates = members[np.unique(used)] / everyone[np.unique(used)]
        held[_BANDS] += ((np.array(curve.low) <= rates) & (rates <= np.array(curve.high))).tolist()
    return {name: float(np.mean(each)) for name, each in held.items()}


def rewrite() -> None:
    found = []
    for name, world in WORLDS.items():
        found.append(coverage(world, RUNS))
        print(name, {score: round(held, 3) for score, held in found[-1].items()}, flush=True)
    lines = [f"| score | {' | '.join(WORLDS)} |", "|---" * (1 + len(WORLDS)) + "|"]
    for score in found[0]:
        cells = (f"{h[score]:.1%}" if h[score] >= TARGET else f"**{h[score]:.1%}**" for h in found)
        lines.append(f"| {score if score == _BANDS else f'`{score}`'} | {' | '.join(cells)} |")
    table = "<!-- point_table -->\n" + "\n".join(lines) + "\n<!-- end -->"
    PAGE.write_text(re.sub(r"(?s)<!-- point_table -->.*?<!-- end -->", table, PAGE.read_text()))
