"""Streams of daily windows, drawn as counts and scored by the service's own code."""

from dataclasses import dataclass
from functools import cache
from math import sqrt
from typing import ClassVar, Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.simulation.worlds import Random
from service.compute.arrays import Floats
from service.compute.inference import delong
from service.compute.inference.bootstrap import Confidence
from service.compute.inference.intervals import find_intervals
from service.compute.inference.proportions import Proportions
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence, gather
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Predictions
from service.compute.metrics.table import METRICS

YEAR = 365
# How far positives lie above negatives, in deviations, for a ROC AUC of 0.92, 0.88 and 0.80.
HEALTHY, SMALL_DROP, LARGE_DROP = (sqrt(2) * float(ndtri(auc)) for auc in (0.92, 0.88, 0.8))
# The size of the moves between days, and their correlation from one day to the next.
KINDS = {"steady": (0.0, 0.0), "varying": (1.0, 0.0), "sticky": (1.0, 0.7)}
_STEPS_A_SIDE = 24


class Stream(Protocol):
    names: ClassVar[tuple[str, ...]]
    n_moves: ClassVar[int]

    def chances(self, moves: Floats, separation: float) -> Floats:
        """From each day's moves to its shares of rows, (..., true classes, outputs)."""

    def evidence(self, counts: Floats) -> Evidence: ...

    def bounds(self, counts: Floats) -> Floats:
        """(low and high, names, ...)."""


def draw_moves(stream: Stream, random: Random, shape: tuple[int, int], kind: str) -> Floats:
    """Standard normal, for `shape`, which is (runs, days)."""
    moves, memory = random.normal(size=(*shape, stream.n_moves)), KINDS[kind][1]
    for day in range(1, shape[1]):
        moves[:, day] = memory * moves[:, day - 1] + sqrt(1 - memory**2) * moves[:, day]
    return moves * KINDS[kind][0]


def draw_counts(
    stream: Stream, random: Random, moves: Floats, rows: int, separation: float = HEALTHY
) -> Floats:
    chances = stream.chances(moves, separation)
    counts = random.multinomial(rows, chances.reshape(*moves.shape[:-1], -1))
    return counts.reshape(chances.shape).astype(np.float64)


def scores(stream: Stream, counts: Floats) -> Floats:
    """(names, ...)."""
    evidence = stream.evidence(counts)
    return np.array([METRICS[name].measure(evidence) for name in stream.names])


def scored(stream: Stream, counts: Floats) -> Floats:
    """(score, low and high; names; ...)."""
    return np.array([scores(stream, counts), *stream.bounds(counts)])


@cache
def best_threshold(prevalence: float) -> float:
    """For F1, while the model is healthy."""
    cuts = np.linspace(0, 4, 401)
    found, false_alarms = prevalence * ndtr(HEALTHY - cuts), (1 - prevalence) * ndtr(-cuts)
    return float(cuts[(found / (found + false_alarms + prevalence)).argmax()])


@dataclass(frozen=True)
class TwoClasses:
    """Outputs are steps of a normal score, highest first. The first half of them is flagged."""

    names: ClassVar[tuple[str, ...]] = ("accuracy", "recall", "precision", "f1", "roc_auc")
    n_moves: ClassVar[int] = 3
    prevalence: float

    def chances(self, moves: Floats, separation: float) -> Floats:
        threshold = best_threshold(self.prevalence)
        above = np.linspace(4.5, threshold, _STEPS_A_SIDE)
        below = np.linspace(threshold, -2, _STEPS_A_SIDE)[1:]
        edges = np.array([np.inf, *above, *below, -np.inf])
        means = moves[..., :2] * [0.05, 0.1] + [0, separation]
        share = self.prevalence * np.exp(0.1 * moves[..., 2])
        shares = np.stack([1 - share, share], axis=-1)
        return np.asarray(shares[..., None] * np.diff(ndtr(means[..., None] - edges)))

    def evidence(self, counts: Floats) -> Evidence:
        matrix = counts.reshape(*counts.shape[:-1], 2, -1).sum(-1)[..., ::-1]
        return Evidence(1, Confusion.of_matrix(matrix), Sweep(counts[..., 1, :], counts[..., 0, :]))

    def bounds(self, counts: Floats) -> Floats:
        # What `find_intervals` picks for these scores, called on all the days at once.
        wilson = Proportions(self.evidence(counts), 0.95)
        days = counts.reshape(-1, *counts.shape[-2:])
        areas = [delong.auc_bounds(Sweep(day[1], day[0]), 0.95) for day in days]
        of_area = np.array([(each.low, each.high) for each in areas]).T
        of_labels = [wilson.of_score(name) for name in self.names[:-1]]
        return np.stack([*of_labels, of_area.reshape(2, *counts.shape[:-2])], axis=1)


@dataclass(frozen=True)
class ThreeClasses:
    """Each class has a normal score, raised for the true one. Outputs are predicted classes."""

    names: ClassVar[tuple[str, ...]] = (
        "accuracy",
        "balanced_accuracy",
        "f1_macro",
        "matthews_corrcoef",
    )
    n_moves: ClassVar[int] = 6
    shares: ClassVar[Floats] = np.array([0.6, 0.3, 0.1])

    def chances(self, moves: Floats, separation: float) -> Floats:
        raised = (separation + 0.1 * moves[..., :3, None]) * np.eye(3)
        means = raised + np.log(self.shares) / HEALTHY
        leads = means[..., :, None] - means[..., None, :]
        # The chance that a class's score beats both others, integrated over that score.
        points, weights = np.polynomial.hermite_e.hermegauss(16)
        wins = (ndtr(leads[..., None] + points).prod(-2) / ndtr(points)) @ weights
        chances = wins * (self.shares * np.exp(0.1 * moves[..., 3:]))[..., None]
        return np.asarray(chances / chances.sum((-2, -1), keepdims=True))

    def evidence(self, counts: Floats) -> Evidence:
        return Evidence(confusion=Confusion.of_matrix(counts))

    def bounds(self, counts: Floats) -> Floats:
        metrics, found = [METRICS[name] for name in self.names], []
        for matrix in counts.reshape(-1, 3, 3):
            true, predicted = matrix.nonzero()
            rows = Predictions(
                n_classes=3, true=true, predicted=predicted, repeats=matrix[true, predicted]
            )
            day = find_intervals(rows, gather(rows), metrics, Confidence(), per_class=False)
            found.append([(each.low, each.high) for each in day.scores.values()])
        return np.array(found).T.reshape(2, len(metrics), *counts.shape[:-2])
