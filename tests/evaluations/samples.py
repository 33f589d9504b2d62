"""Versions of a model on one test set, and the workflows called on them."""

import numpy as np

from scorefold.operations import adding_to
from scorefold.workflows.evaluations.comparing import compare_runs
from scorefold.workflows.evaluations.leaderboard import leaderboard
from scorefold.workflows.evaluations.registry import list_evaluations
from scorefold_schemas.evaluations import (
    EvaluationQuery,
    LeaderboardQuery,
    RunCompareRequest,
    RunRequest,
)

N = 300
IDS = [f"row-{number}" for number in range(N)]
TRUTH = np.random.default_rng(0).integers(2, size=N).tolist()
REGIONS = ["north", "south", "east"] * (N // 3)


def scores(skill, seed=1):
    logits = skill * (2 * np.array(TRUTH) - 1) + np.random.default_rng(seed).normal(size=N)
    return (1 / (1 + np.exp(-logits))).round(4).tolist()


def version(skill=1.0, seed=1, **more):
    body = {"ids": IDS, "y_true": TRUTH, "y_score": scores(skill, seed)}
    return {name: value for name, value in (body | more).items() if value is not None}


def taken(body, rows):
    """The body with those of its rows, in that order."""

    def take(value):
        if isinstance(value, dict):
            return {name: take(each) for name, each in value.items()}
        return (
            [value[row] for row in rows] if isinstance(value, list) and len(value) == N else value
        )

    return take(body)


def shuffled(body, seed=0):
    return taken(body, np.random.default_rng(seed).permutation(N))


class Runs:
    def __init__(self, context, name):
        self.context, self.name = context, name

    def add(self, body, **more):
        return adding_to(self.name)(RunRequest.model_validate(body | more), self.context)

    def compare(self, candidate, against, **more):
        request = RunCompareRequest(candidate=candidate, against=against, **more)
        return compare_runs(self.name, request, self.context)

    def board(self, **query):
        return leaderboard(self.name, LeaderboardQuery(**query), self.context)


def failing(runs):
    page = list_evaluations(EvaluationQuery(), runs.context, only_failing=True)
    return [each.name for each in page.items]


def codes(answer):
    return [warning.code for warning in answer.warnings]
