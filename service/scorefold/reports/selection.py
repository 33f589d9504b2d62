"""What a report shows first, and what it leaves out of a long list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import Generic, TypeVar

from scorefold.compute.metrics import prominence
from scorefold_schemas.assessment import SliceGap, SliceScores
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.metrics import ClassScores, MetricsResponse
from scorefold_schemas.models import Feature
from scorefold_schemas.uncertainty import Comparison

_MOST_CLASSES = 100
_MOST_SLICINGS = 20
_MOST_SLICES = 50
_MOST_FEATURES = 100
_MOST_WARNINGS = 50
_MOST_MISTAKES = 200
_MOST_COMPARISONS = 200

T = TypeVar("T")


@dataclass(frozen=True)
class Some(Generic[T]):
    shown: list[T]
    total: int


def some(items: Sequence[T], most: int, rank: Callable[[T], float] = lambda _: 0) -> Some[T]:
    """The `most` items of lowest rank, in their own order."""
    kept = sorted(range(len(items)), key=lambda index: rank(items[index]))[:most]
    return Some([items[index] for index in sorted(kept)], len(items))


def headline_scores(scores: Scores) -> list[str]:
    return prominence.headline_scores(scores, brief=True)


def main_scores(scores: Scores) -> list[str]:
    return prominence.main_scores([name for name in scores if scores[name] is not None])


def classes(per_class: Sequence[ClassScores]) -> Some[ClassScores]:
    return some(per_class, _MOST_CLASSES, lambda each: inf if each.f1 is None else each.f1)


def mistakes(given: Sequence[T]) -> Some[T]:
    return some(given, _MOST_MISTAKES)


def features(given: Sequence[Feature]) -> Some[Feature]:
    return some(sorted(given, key=lambda each: (-each.weight, -each.auc)), _MOST_FEATURES)


def warnings(given: Sequence[Notice]) -> Some[Notice]:
    """Every kind gets a place before any kind gets a second."""
    distinct = list({each.message: each for each in given}.values())
    by_kind: dict[str, list[str]] = {}
    for each in distinct:
        by_kind.setdefault(each.code, []).append(each.message)
    return some(distinct, _MOST_WARNINGS, lambda each: by_kind[each.code].index(each.message))


def comparisons(given: Sequence[Comparison], metrics: list[str]) -> Some[Comparison]:
    return some(given, _MOST_COMPARISONS, lambda each: metrics.index(each.metric))


# A name, its slices, and their gap on each score.
Slicing = tuple[str, Some[SliceScores], dict[str, SliceGap]]


def slicings(answer: MetricsResponse, metrics: Sequence[str]) -> Some[Slicing]:
    """Where slices must go, those that are large enough to judge and score worst stay."""

    def rank(part: SliceScores) -> float:
        score = part.scores.get(metrics[0]) if metrics else None
        return inf if score is None else score + part.too_small

    gaps: dict[str, dict[str, SliceGap]] = {}
    for gap in answer.slice_gaps or ():
        gaps.setdefault(gap.name, {})[gap.metric] = gap
    found = [
        (name, some(list(parts), _MOST_SLICES, rank), gaps.get(name, {}))
        for name, parts in groupby(answer.slices or (), lambda part: part.name)
    ]
    return some(found, _MOST_SLICINGS)
