"""Scores at one operating point of a sweep.

A bound on a rate is met by a real threshold, which flags tied rows together. A place in the
ranking may fall among tied rows, which then share the credit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide

# 7 of 100 negatives keep a bound of 0.07, however the sums were rounded.
SLACK = 1e-12


class Running(NamedTuple):
    """Some steps of a sweep, (..., steps), with the sums after each and over all rows, (..., 1).

    A step that is `spread` is a bin of many scores, within which a threshold may lie.
    """

    positives: Floats
    negatives: Floats
    found: Floats
    false_alarms: Floats
    all_positives: Floats
    all_negatives: Floats
    spread: Bools | None = None

    def step(self, place: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """The positives and negatives of one step, and those ahead of it."""
        own = (self.positives, self.negatives, self.found, self.false_alarms)
        positives, negatives, found, false_alarms = (_at(each, place) for each in own)
        return positives, negatives, found - positives, false_alarms - negatives

    def is_spread(self, place: Ints) -> Bools | bool:
        return False if self.spread is None else self.spread[place]


class Point(NamedTuple):
    """`term` reads some steps at the `level`. Those of all steps `merge` to the score.

    The level is a share, unless it `is_count` of rows, whose weights then have a mean of 1.
    """

    term: Callable[[Running, "Point"], Floats]
    level: float
    is_count: bool
    merge: np.ufunc

    def in_units(self, mean_weight: float) -> "Point":
        """For rows whose weights have another mean."""
        return self._replace(level=self.level * mean_weight) if self.is_count else self


def _at(values: Floats, place: Ints) -> Floats:
    return np.take_along_axis(values, place, -1)


def _first_past(rising: Floats, limit: Floats | float) -> Ints:
    """The first step whose sum is over `limit`, or else the last: (..., 1)."""
    if rising.ndim == 1:
        return np.atleast_1d(rising[:-1].searchsorted(limit, "right"))
    return np.asarray((rising[..., :-1] <= limit).sum(-1, keepdims=True))


def _share(part: Floats, whole: Floats) -> Floats:
    return np.clip(divide(part, whole, part >= 0), 0, 1)


def _of_both_classes(sweep: Running, value: Floats) -> Floats:
    return np.where(sweep.all_positives * sweep.all_negatives > 0, value, np.nan)[..., 0]


def recall_at_fpr(sweep: Running, point: Point) -> Floats:
    allowed = point.level * (1 + SLACK) * sweep.all_negatives
    place = _first_past(sweep.false_alarms, allowed)
    positives, negatives, found, false_alarms = sweep.step(place)
    share = _share(allowed - false_alarms, negatives)
    found = found + positives * np.where(sweep.is_spread(place), share, share == 1)
    # Steps that begin past the bound have no threshold that keeps it.
    found = np.where((place > 0) | (false_alarms <= allowed), found, 0)
    return _of_both_classes(sweep, divide(found, sweep.all_positives))


def recall_at_precision(sweep: Running, point: Point) -> Floats:
    odds = (least := point.level * (1 - SLACK)) / (1 - least)
    is_kept = sweep.found >= odds * sweep.false_alarms
    last = is_kept.shape[-1] - 1
    place = last - is_kept[..., ::-1].argmax(-1, keepdims=True)
    found = _at(sweep.found, place)
    if sweep.spread is not None:
        following = np.minimum(place + 1, last)
        positives, negatives, ahead, false_alarms = sweep.step(following)
        share = _share(ahead - odds * false_alarms, odds * negatives - positives)
        found = found + positives * share * (sweep.spread[following] & (place < last))
    found = np.where(np.take_along_axis(is_kept, place, -1), found, 0)
    return divide(found, sweep.all_positives)[..., 0]


def precision_at_recall(sweep: Running, point: Point) -> Floats:
    needed = point.level * (1 - SLACK) * sweep.all_positives
    place = _first_past(sweep.found, needed)
    found, false_alarms = (each[..., place.min() :] for each in (sweep.found, sweep.false_alarms))
    flagged = np.maximum(found + false_alarms, np.finfo(np.float64).tiny)
    best = (found / flagged).max(-1, keepdims=True, where=found >= needed, initial=0)
    if sweep.spread is not None:
        positives, negatives, ahead, false_alarms = sweep.step(place)
        flagged = needed + false_alarms + negatives * _share(needed - ahead, positives)
        best = np.maximum(best, divide(needed, flagged, 0) * sweep.spread[place])
    return np.where(sweep.all_positives > 0, best, np.nan)[..., 0]


def _found_in_top(sweep: Running, places: Floats) -> Floats:
    """Of these steps' own positives."""
    place = _first_past(sweep.found + sweep.false_alarms, places)
    positives, negatives, found, false_alarms = sweep.step(place)
    own = found - (sweep.found[..., :1] - sweep.positives[..., :1])
    return own + positives * _share(places - found - false_alarms, positives + negatives)


def _places(sweep: Running, point: Point) -> Floats:
    """NaN if there are fewer rows."""
    rows = sweep.all_positives + sweep.all_negatives
    places = np.full_like(rows, point.level) if point.is_count else point.level * rows
    return np.where(places <= rows * (1 + 1e-9), places, np.nan)


def precision_at_top(sweep: Running, point: Point) -> Floats:
    places = _places(sweep, point)
    return divide(_found_in_top(sweep, places), places)[..., 0]


def recall_at_top(sweep: Running, point: Point) -> Floats:
    places = _places(sweep, point)
    found = np.where(np.isnan(places), np.nan, _found_in_top(sweep, places))
    return divide(found, sweep.all_positives)[..., 0]


def partial_area(sweep: Running, point: Point) -> Floats:
    """The mean recall over false positive rates up to the level."""
    allowed = point.level * sweep.all_negatives
    place = _first_past(sweep.false_alarms, allowed)
    head = slice(int(place.max()))
    areas = (sweep.found[..., head] - sweep.positives[..., head] / 2) * sweep.negatives[..., head]
    area = areas.sum(-1, keepdims=True, where=np.arange(head.stop) < place)
    positives, negatives, found, false_alarms = sweep.step(place)
    share = _share(allowed - false_alarms, negatives)
    area += (found + positives * share / 2) * negatives * share
    return _of_both_classes(sweep, divide(area, allowed * sweep.all_positives))
