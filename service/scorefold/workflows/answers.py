"""Computed values in the form that answers carry them."""

from collections.abc import Callable, Sequence
from math import isnan
from typing import Any, TypeVar

import numpy as np

from scorefold.compute.arrays import Bools, Floats
from scorefold.compute.inference.results import Bounds
from scorefold.notices import Worded
from scorefold.tables.labels import Classes
from scorefold.tables.numbers import LARGEST_EXACT_INTEGER
from scorefold.wording import Text, Words, show
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.uncertainty import Interval

MOST_WARNINGS_OF_A_KIND = 20

Subject = TypeVar("Subject")


def or_null(value: float) -> float | None:
    return None if isnan(value) else value


def with_nulls(scores: dict[str, float]) -> Scores:
    return {name: None if isnan(value) else value for name, value in scores.items()}


def to_interval(bounds: Bounds) -> Interval:
    return Interval(low=or_null(bounds.low), high=or_null(bounds.high), method=bounds.method)


def amounts(values: Floats, *, counted: bool = False) -> Any:
    """Nested lists, of integers if every value is whole, as those `counted` from rows are."""
    whole = counted or (values.max() <= LARGEST_EXACT_INTEGER and (values == values.round()).all())
    return (values.astype(np.int64) if whole else values).tolist()


def warn_of_each(subjects: Sequence[Subject], warn: Callable[[Subject], Notice]) -> list[Notice]:
    """One warning a subject, but not one for each of 2,000 classes."""
    warnings = [warn(subject) for subject in subjects[:MOST_WARNINGS_OF_A_KIND]]
    if len(subjects) > len(warnings):
        last = warnings[-1]
        message = f"The same holds for {len(subjects) - len(warnings):,} more."
        warnings.append(Notice(code=last.code, message=message, metric=last.metric))
    return warnings


def warn_of_features(code: Code, names: Sequence[str], message: str) -> list[Notice]:
    """A warning for each feature, whose place in `message` is {}."""
    return warn_of_each(
        names, lambda name: Notice(code=code, message=message.format(show(name)), feature=name)
    )


def warn_of_classes(
    code: Code, classes: Classes, marked: Bools, fact: Text, metric: str | None = None
) -> list[Notice]:
    return warn_of_each(
        [classes.labels[index] for index in marked.nonzero()[0]],
        lambda c: Worded(
            code, Words("Class {c} {fact}.", c=show(c), fact=fact), metric=metric, label=c
        ),
    )
