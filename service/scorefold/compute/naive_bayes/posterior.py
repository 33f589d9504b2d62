"""From joint log-likelihoods, (classes, rows), to log-odds and probabilities."""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.features import Forecast

# Stands for log 0, and stays finite under subtraction.
IMPOSSIBLE = -1e300


def log_of(probabilities: Floats) -> Floats:
    return np.log(
        probabilities, out=np.full(probabilities.shape, IMPOSSIBLE), where=probabilities > 0
    )


def log_odds(joint: Floats) -> Floats:
    """Each class against the rest, (classes, rows), exact where probabilities round to 1."""
    rows, best = np.arange(joint.shape[1]), joint.argmax(0)
    top = joint[best, rows]
    relative = np.exp(joint - top)
    # The best class makes every other class's rest at least 1, so the subtraction is safe.
    rest = np.log(np.maximum(relative.sum(0) - relative, 1)) + top
    others = joint.copy()
    others[best, rows] = -np.inf
    second = others.max(0)
    rest[best, rows] = np.log(np.exp(others - second).sum(0)) + second
    odds: Floats = joint - rest
    return odds


def softmax(joint: Floats) -> Floats:
    relative = np.exp(joint - joint.max(0))
    probabilities: Floats = relative / relative.sum(0)
    return probabilities


def to_forecast(joint: Floats, focus: int | None) -> Forecast:
    """`focus` is the class to rank by when there are two."""
    ranking = log_odds(joint).T if focus is None else joint[focus] - joint[1 - focus]
    return Forecast(joint.argmax(0), ranking, softmax(joint).T)
