"""The search for weak slices, on models with no weak spot and with a planted one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtr

from scorefold.compute.arrays import Bools, Floats
from scorefold.context import Context
from scorefold.operations import FIND_WEAK_SLICES
from scorefold.settings import Settings
from scorefold_schemas.weak_slices import SliceCondition, WeakSlice, WeakSlicesRequest

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "slices.md"
ROWS, GROUP_SIZE = 10_000, 20
USUAL_ERRORS, PLANTED_ERRORS, POSITIVES = 0.1, 0.35, 0.2
_NUMBERS, _LEVELS = 12, (2, 3, 4, 4, 5, 8, 12, 20)
# Of the union of a reported slice and the planted one.
_SAME_SPOT = 0.5
# Tune on other seeds, so that these figures stay a test.
SEED = 7

Features = dict[str, Floats]


def draw_features(random: np.random.Generator, *, grouped: bool) -> Features:
    """`x0` and `x1` are uniform and independent. The other numbers are skewed and correlated."""
    normal = random.normal(size=(_NUMBERS, ROWS))
    skewed = np.exp(0.8 * normal[2:] + 0.6 * random.normal(size=ROWS))
    features = {f"x{i}": each for i, each in enumerate([*ndtr(normal[:2]), *skewed])}
    for name in ("x2", "x3"):
        features[name][random.random(ROWS) < 0.2] = np.nan
    features |= {f"c{i}": random.integers(n, size=ROWS) * 1.0 for i, n in enumerate(_LEVELS)}
    if grouped:
        for name in list(features)[::2]:
            features[name] = features[name][::GROUP_SIZE].repeat(GROUP_SIZE)
    return features


def as_fields(features: Features) -> dict[str, Any]:
    table = np.column_stack(list(features.values()))
    return {
        "X": np.where(np.isnan(table), np.array(None), table).tolist(),
        "feature_names": list(features),
        "categorical": [name for name in features if name.startswith("c")],
    }


@dataclass(frozen=True)
class Model:
    """`spot` picks the weak rows. Groups differ in their errors, but no feature tells how."""

    runs: int
    spot: Callable[[Features], Bools] | None = None
    metric: str = "accuracy"
    weighted: bool = False
    grouped: bool = False

    def draw(self, random: np.random.Generator) -> tuple[WeakSlicesRequest, Features, Bools]:
        features = draw_features(random, grouped=self.grouped)
        weak = np.zeros(ROWS, dtype=bool) if self.spot is None else self.spot(features)
        chances = np.where(weak, PLANTED_ERRORS, USUAL_ERRORS)
        body: dict[str, Any] = {}
        if self.grouped:
            chances = random.beta(0.5, 4.5, ROWS // GROUP_SIZE).repeat(GROUP_SIZE)
            body["groups"] = (np.arange(ROWS) // GROUP_SIZE).tolist()
        if self.weighted:
            body["sample_weight"] = random.lognormal(size=ROWS).tolist()
        true = random.random(ROWS) < POSITIVES
        predicted = true ^ (random.random(ROWS) < chances)
        sure = random.uniform(0.51, 0.999, ROWS)
        request = WeakSlicesRequest(
            y_true=true.tolist(),
            y_score=np.where(predicted, sure, 1 - sure).tolist(),
            metric=self.metric,
            **as_fields(features),
            **body,
        )
        return request, features, weak


def _between(values: Floats, least: float, below: float) -> Bools:
    return (values >= least) & (values < below)


SOUND = {
    "`accuracy`": Model(1000),
    "`accuracy`, weighted": Model(400, weighted=True),
    "`accuracy`, in groups": Model(400, grouped=True),
    "`f1`": Model(400, metric="f1"),
    "`log_loss`": Model(400, metric="log_loss"),
}
# Each holds 5% of the rows.
PLANTED = {
    "a category and a tail": Model(200, lambda f: (f["c2"] == 1) & (f["x0"] >= 0.8)),
    "two categories": Model(200, lambda f: (f["c2"] == 1) & (f["c4"] == 3)),
    "a missing value and a tail": Model(200, lambda f: np.isnan(f["x2"]) & (f["x0"] < 0.25)),
    "two tails": Model(200, lambda f: (f["x0"] >= 0.78) & (f["x1"] < 0.227)),
    "two inner ranges": Model(
        200, lambda f: _between(f["x0"], 0.31, 0.53) & _between(f["x1"], 0.44, 0.667)
    ),
}


def members(conditions: list[SliceCondition], features: Features) -> Bools:
    inside = np.ones(ROWS, dtype=bool)
    for each in conditions:
        values = features[each.feature]
        if each.missing is not None:
            inside &= np.isnan(values) == each.missing
        elif each.equal_to is not None:
            inside &= values == each.equal_to
        else:
            least = -np.inf if each.min is None else each.min
            inside &= _between(values, least, np.inf if each.below is None else each.below)
    return inside


def _searches(name: str, model: Model) -> Iterator[tuple[list[WeakSlice], Features, Bools]]:
    context, random = Context(Settings()), np.random.default_rng([SEED, *name.encode()])
    for _ in range(model.runs):
        request, features, weak = model.draw(random)
        yield FIND_WEAK_SLICES(request, context).slices, features, weak


def sound_row(name: str, model: Model) -> str:
    alarms = np.mean([bool(slices) for slices, _, _ in _searches(name, model)])
    return f"| {name} | {model.runs:,} | {alarms:.1%} |"


def planted_row(name: str, model: Model) -> str:
    overlaps, held, several = [], [], []
    for slices, features, weak in _searches(name, model):
        overlap = 0.0
        for found in slices:
            inside = members(found.conditions, features)
            overlap = max(overlap, (inside & weak).sum() / (inside | weak).sum())
            accuracy = 1 - np.where(weak[inside], PLANTED_ERRORS, USUAL_ERRORS).mean()
            held.append(found.low <= accuracy <= found.high)
        overlaps.append(overlap)
        several.append(len(slices) > 1)
    cells = [
        f"{np.mean(np.array(overlaps) >= _SAME_SPOT):.1%}",
        f"{np.median(overlaps):.2f}",
        f"{np.mean(several):.1%}",
        f"{np.mean(held):.1%}",
    ]
    return f"| {name} | {model.runs:,} | {' | '.join(cells)} |"


_TABLES = {
    "sound_table": ("| score | runs | runs that report a slice |", SOUND, sound_row),
    "planted_table": (
        "| planted slice | runs | found | median overlap | runs with a second slice "
        "| interval holds |",
        PLANTED,
        planted_row,
    ),
}


def rewrite_table(
    page: Path,
    table: str,
    header: str,
    cases: Mapping[str, Any],
    measure: Callable[[str, Any], str],
) -> None:
    lines = [header, "|---" * header.count(" |") + "|"]
    for name, case in cases.items():
        lines.append(measure(name, case))
        print(lines[-1], flush=True)
    start, end = f"<!-- {table} -->\n", "<!-- end -->"
    before, rest = page.read_text().split(start)
    page.write_text(before + start + "\n".join(lines) + "\n" + end + rest.split(end, 1)[1])


def rewrite() -> None:
    for table, (header, models, measure) in _TABLES.items():
        rewrite_table(PAGE, table, header, models, measure)
