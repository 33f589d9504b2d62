"""Rules that say on which days a score is in alert: ours, and our readings of other tools'."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from service.compute.arrays import Bools, Floats, divide
from service.compute.monitoring.alerts import watch


@dataclass(frozen=True)
class Reference:
    """Each broadcasts against the days. `chunks` has the scores of its parts on its last axis."""

    score: Floats
    low: Floats
    chunks: Floats
    population: Floats


def _mean(values: Floats) -> Floats:
    """Over the last axis, without NaN."""
    return divide(np.nansum(values, -1), np.isfinite(values).sum(-1))


def _three_deviations(days: Floats, reference: Reference) -> Bools:
    mean = _mean(reference.chunks)[..., None]
    return np.asarray(
        days[0] < mean - 3 * np.sqrt(_mean((reference.chunks - mean) ** 2))[..., None]
    )


def _under_last_week(days: Floats, _reference: Reference) -> Bools:
    padded = np.concatenate([np.full((*days[0].shape[:-1], 7), np.nan), days[0][..., :-1]], -1)
    return np.asarray(days[0] < 0.9 * _mean(sliding_window_view(padded, 7, -1)))


def _watch(days: Floats, bound: Floats) -> Bools:
    return watch(days[0], days[1], days[2], bound).is_open


OURS, NANNYML = "**Scorefold**", "3 deviations under the reference's chunks (NannyML)"
# `days` holds scores, lows and highs.
RULES: dict[str, Callable[[Floats, Reference], Bools]] = {
    OURS: lambda days, reference: _watch(days, reference.low),
    "Scorefold, with `min` at the true score": lambda days, reference: _watch(
        days, reference.population
    ),
    NANNYML: _three_deviations,
    "20% under the reference (Evidently)": lambda days, reference: days[0] < 0.8 * reference.score,
    "10% under the last 7 days (WhyLabs)": _under_last_week,
    "whole interval under the reference": lambda days, reference: days[2] < reference.score,
    "score under the reference": lambda days, reference: days[0] < reference.score,
}


def openings(is_open: Bools) -> Floats:
    """How many alerts open, over the last axis."""
    return np.asarray((np.diff(is_open.astype(np.int8), prepend=0) > 0).sum(-1), dtype=np.float64)
