"""Ties with the best among equal versions, and the search for the slices that changed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.simulation import weak_slices
from benchmarks.simulation.weak_slices import GROUP_SIZE, POSITIVES, ROWS, USUAL_ERRORS, Features
from scorefold.compute.arrays import Bools
from scorefold.context import Context
from scorefold.operations import COMPARE
from scorefold.settings import Settings
from scorefold.tables.lists import columns_of
from scorefold.workflows.scoring.ranking import rank_candidates
from scorefold_schemas.changes import ChangedSlice
from scorefold_schemas.compare import CompareRequest

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "comparisons.md"
# Tune on other seeds, so that these figures stay a test.
SEED = 7
VERSIONS, WORSE_RUNS = 20, 100
# How far apart a version puts the two classes, in deviations of the noise that all share.
_APART, _WORSE_APART = 2.0, 1.4
# The share of rows on which the new model decides afresh, and a planted slice's errors.
_CHURN, _PLANTED_ERRORS = 0.3, 0.25
# How far apart the classes are in a slice whose ranking is weak.
_WEAK_APART = 0.8


@dataclass(frozen=True)
class Field:
    """Versions that share most of their noise, as those of one model do."""

    metric: str
    rows: int
    runs: int
    positives: float = 0.3

    def tied(self, random: np.random.Generator, context: Context, *, worse: bool) -> list[bool]:
        """Whether each version is tied with the best. Only the last may be `worse`."""
        true = random.random(self.rows) < self.positives
        apart = np.full((VERSIONS, 1), _APART)
        apart[-1] = _WORSE_APART if worse else _APART
        noise = random.normal(size=self.rows) + 0.5 * random.normal(size=(VERSIONS, self.rows))
        scores = expit(apart * (true - 0.5) + noise).tolist()
        candidates = [{"name": f"{n:02}", "y_score": own} for n, own in enumerate(scores)]
        request = CompareRequest.model_validate(
            {"y_true": true.tolist(), "candidates": candidates, "metrics": [self.metric]}
        )
        _, ranking = rank_candidates(request, columns_of(request), context)
        return [each.tied_with_best for each in sorted(ranking, key=lambda each: each.name)]


FIELDS = {
    "`accuracy`, 2,000 rows": Field("accuracy", 2000, 1000),
    "`f1`, 2,000 rows": Field("f1", 2000, 500),
    "`roc_auc`, 2,000 rows": Field("roc_auc", 2000, 1000),
    "`log_loss`, 2,000 rows": Field("log_loss", 2000, 300),
    "`f1`, 300 rows": Field("f1", 300, 300),
    "`roc_auc`, 300 rows": Field("roc_auc", 300, 1000),
    "`roc_auc`, 2,000 rows, 1.5% positive": Field("roc_auc", 2000, 1000, 0.015),
}


def tie_row(name: str, field: Field) -> str:
    context, random = Context(Settings()), np.random.default_rng([SEED, *name.encode()])
    equal = np.mean([all(field.tied(random, context, worse=False)) for _ in range(field.runs)])
    worse = np.mean([field.tied(random, context, worse=True)[-1] for _ in range(WORSE_RUNS)])
    return f"| {name} | {field.runs:,} | {equal:.1%} | {1 - worse:.0%} |"


def _corner(features: Features) -> Bools:
    inside: Bools = (features["c2"] == 1) & (features["x0"] >= 0.8)
    return inside


@dataclass(frozen=True)
class Update:
    """The new model is worse only in the `spot`, or by `everywhere` in all rows.

    In a `restless` part it decides every row afresh, and in a `hard` one both models are weak.
    """

    runs: int
    spot: Callable[[Features], Bools] | None = None
    metric: str = "accuracy"
    everywhere: float = 0.0
    restless: bool = False
    hard: bool = False
    grouped: bool = False

    def draw(self, random: np.random.Generator) -> tuple[CompareRequest, Features, Bools]:
        features = weak_slices.draw_features(random, grouped=self.grouped)
        spot = np.zeros(ROWS, dtype=bool) if self.spot is None else self.spot(features)
        usual = np.where(_corner(features) & self.hard, 0.35, USUAL_ERRORS)
        churn = np.where(_corner(features) & self.restless, 1, _CHURN)
        fresh = np.where(spot, _PLANTED_ERRORS, usual + self.everywhere)
        # So that the rows decided afresh bring the new model's errors to `fresh`.
        fresh = usual + (fresh - usual) / churn
        body: dict[str, Any] = {}
        if self.grouped:
            fresh = random.beta(0.5, 4.5, ROWS // GROUP_SIZE).repeat(GROUP_SIZE)
            body["groups"] = (np.arange(ROWS) // GROUP_SIZE).tolist()
        true, old = random.random(ROWS) < POSITIVES, random.random(ROWS) < usual
        new = np.where(random.random(ROWS) < churn, random.random(ROWS) < fresh, old)
        wrong = {"old": old, "new": new}
        body["candidates"] = [{"name": n, "y_pred": (true ^ w).tolist()} for n, w in wrong.items()]
        body |= {"y_true": true.tolist(), "against": "old", "metrics": [self.metric]}
        return CompareRequest(**body, **weak_slices.as_fields(features)), features, spot


@dataclass(frozen=True)
class Reranking:
    """As `Update`, for two versions that give scores and are compared by ROC AUC.

    A `rescaled` one gives the squares of its scores, which keeps their order.
    """

    runs: int
    spot: Callable[[Features], Bools] | None = None
    apart: float = _APART
    restless: bool = False
    hard: bool = False
    rescaled: bool = False

    def draw(self, random: np.random.Generator) -> tuple[CompareRequest, Features, Bools]:
        features = weak_slices.draw_features(random, grouped=False)
        spot = np.zeros(ROWS, dtype=bool) if self.spot is None else self.spot(features)
        true, hard = random.random(ROWS) < POSITIVES, _corner(features) & self.hard
        shared, afresh, *own = random.normal(size=(4, ROWS))
        old = np.where(hard, _WEAK_APART, _APART) * (true - 0.5) + shared + 0.5 * own[0]
        new = np.where(hard | spot, _WEAK_APART, self.apart) * (true - 0.5) + 0.5 * own[1]
        new += np.where(_corner(features) & self.restless, afresh, shared)
        scores = {"old": expit(old), "new": expit(new) ** (2 if self.rescaled else 1)}
        candidates = [{"name": name, "y_score": each.tolist()} for name, each in scores.items()]
        body = {"y_true": true.tolist(), "candidates": candidates, "metrics": ["roc_auc"]}
        body |= {"against": "old", **weak_slices.as_fields(features)}
        return CompareRequest.model_validate(body), features, spot


Case = Update | Reranking
UNCHANGED: dict[str, Case] = {
    "as good, by `accuracy`": Update(200),
    "as good, by `f1`": Update(200, metric="f1"),
    "as good, in groups": Update(200, grouped=True),
    "as good, and both weak in one slice": Update(200, hard=True),
    "as good, but deciding one slice afresh": Update(200, restless=True),
    "3 points worse everywhere": Update(200, everywhere=0.03),
    "as good, by `roc_auc`": Reranking(200),
    "as good by `roc_auc`, on another scale": Reranking(200, rescaled=True),
    "as good by `roc_auc`, and both weak in one slice": Reranking(200, hard=True),
    "as good by `roc_auc`, but ranking one slice afresh": Reranking(200, restless=True),
    "0.04 of `roc_auc` worse everywhere": Reranking(200, apart=1.7),
}
REGRESSED: dict[str, Case] = {
    "one category of 20, by `accuracy`": Update(100, lambda f: f["c7"] == 3),
    "one category of 20, by `f1`": Update(100, lambda f: f["c7"] == 3, "f1"),
    "a category and a tail, by `accuracy`": Update(100, _corner),
    "one category of 20, by `roc_auc`": Reranking(100, lambda f: f["c7"] == 3),
    "a category and a tail, by `roc_auc`": Reranking(100, _corner),
}


def _searches(name: str, update: Case) -> Iterator[tuple[list[ChangedSlice], Features, Bools]]:
    context, random = Context(Settings()), np.random.default_rng([SEED, *name.encode()])
    for _ in range(update.runs):
        request, features, spot = update.draw(random)
        yield COMPARE(request, context).changed_slices or [], features, spot


def unchanged_row(name: str, update: Case) -> str:
    alarms = np.mean([bool(slices) for slices, _, _ in _searches(name, update)])
    return f"| {name} | {update.runs:,} | {alarms:.1%} |"


def regressed_row(name: str, update: Case) -> str:
    found, others = [], []
    for slices, features, spot in _searches(name, update):
        insides = (weak_slices.members(each.conditions, features) for each in slices)
        hits = [
            each.change == "worse" and (inside & spot).sum() >= (inside | spot).sum() / 2
            for each, inside in zip(slices, insides, strict=True)
        ]
        found.append(any(hits))
        others.append(not all(hits))
    return f"| {name} | {update.runs:,} | {np.mean(found):.0%} | {np.mean(others):.0%} |"


def rewrite_ties() -> None:
    header = "| score and rows | runs | all 20 tied | the worse one is not tied |"
    weak_slices.rewrite_table(PAGE, "tie_table", header, FIELDS, tie_row)


def rewrite_changes() -> None:
    header = "| the new model is | runs | runs that report a slice |"
    weak_slices.rewrite_table(PAGE, "unchanged_table", header, UNCHANGED, unchanged_row)
    header = "| planted regression | runs | found | runs with another slice |"
    weak_slices.rewrite_table(PAGE, "regressed_table", header, REGRESSED, regressed_row)
