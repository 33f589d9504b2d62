"""The columns that hold a probability or a logit for each class, and which class each is for."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.tables.class_names import classes_in
from scorefold.tables.labels import Label
from scorefold.tables.roles.evidence import is_in_order
from scorefold.tables.roles.names import Sense
from scorefold.tables.roles.profiles import Profile

Group = list[Profile]

_ROUNDING_ERROR = 0.05
_MOST_TRIES = 20


def _matrix(group: Group) -> Floats:
    return np.column_stack([column.numbers for column in group if column.numbers is not None])


def _gap(group: Group) -> float:
    """How far most rows are from summing to 1. A few bad ones are for scoring to refuse."""
    gaps = np.abs(_matrix(group).sum(1) - 1)
    gaps = gaps[np.isfinite(gaps)]
    return round(float(np.quantile(gaps, 0.9)), 9) if len(gaps) else np.inf


def _runs(columns: Group) -> Iterator[Group]:
    """Neighbours whose means add up to 1."""
    totals = np.cumsum([0, *(column.present.mean() for column in columns)])
    for start in range(len(columns) - 1):
        gaps = np.abs(totals[start + 2 :] - totals[start] - 1)
        if gaps.min() <= _ROUNDING_ERROR:
            yield columns[start : start + 2 + int(gaps.argmin())]


def _alike(columns: Group, classes: Sequence[Label]) -> Iterator[Group]:
    """Columns whose names differ only where one of them has the first class."""
    first = re.escape(str(classes[0]).casefold()) if classes else "$^"
    names = [column.name.casefold() for column in columns]
    around = ((n[: f.start()], n[f.end() :]) for n in names for f in re.finditer(first, n))
    for before, after in sorted(set(around), key=lambda p: (len("".join(p)), p))[:_MOST_TRIES]:
        alike = [
            (column, name.removeprefix(before).removesuffix(after))
            for column, name in zip(columns, names, strict=True)
            if name.startswith(before) and name.endswith(after)
        ]
        known = {str(label).casefold() for label in classes}
        yield [column for column, _ in alike]
        yield [column for column, middle in alike if middle in known]


def find_probabilities(columns: Group, classes: Sequence[Label]) -> list[Group]:
    """Each set of columns that sums to 1, or else each set of logits. Several leave it open."""
    unit = [column for column in columns if column.is_numeric and column.is_within_unit]
    groups = [
        *([column] for column in columns if column.width and column.is_within_unit),
        *(group for group in _alike(unit, classes) if len(group) > 1),
        *_runs([column for column in unit if column.has_fractions]),
    ]
    # Indicators of the true class sum to 1 too.
    groups = [g for g in groups if any(c.has_fractions or c.said.is_output for c in g)]
    found: list[Group] = []
    for gap, group in sorted(((_gap(g), g) for g in groups), key=lambda e: (e[0], -len(e[1]))):
        if gap <= _ROUNDING_ERROR and all({*group}.isdisjoint(other) for other in found):
            found.append(group)
    if not found:
        logits = [column for column in columns if column.said.says(Sense.LOGIT)]
        apart = [column for column in logits if column.is_numeric]
        found = [[column] for column in logits if column.width]
        found += [apart] if len(apart) > 1 and _differ_in_class(apart, classes) else []
    return [group for group in found if (group[0].width or len(group)) >= len(classes)]


def _differ_in_class(group: Group, classes: Sequence[Label]) -> bool:
    return _are_numbered(group) or classes_in([c.name for c in group], classes) is not None


def are_logits(group: Group) -> bool:
    return _gap(group) > _ROUNDING_ERROR


def _are_numbered(group: Group) -> bool:
    numbers = [re.findall(r"\d{1,9}", column.name)[-1:] for column in group]
    found = [int(each[0]) for each in numbers if each]
    return found in (list(range(len(group))), list(range(1, len(group) + 1)))


def pair_with_classes(
    group: Group, truth: Profile, predicted: Profile | None
) -> list[Label] | None:
    """Each column's class: by name, or else in sorted order where the values bear that out."""
    classes = truth.proper_classes
    seen = classes
    if predicted is not None and type(predicted.classes[0]) is type(classes[0]):
        seen = sorted({*classes, *predicted.proper_classes})
    for known in (seen, classes):
        if (named := classes_in([column.name for column in group], known)) is not None:
            return _in_one_type(named, classes[0])
    width = group[0].width
    if (width or len(group)) != len(seen) or not (width or _are_numbered(group)):
        return None
    return seen if is_in_order(_matrix(group), predicted or truth, seen) else None


def _in_one_type(labels: list[Label], example: Label) -> list[Label] | None:
    """The labels in `example`'s type, as one that only a column's name tells comes as text."""
    if isinstance(example, str):
        return labels
    booleans = {"false": False, "true": True} if isinstance(example, bool) else {}
    try:
        return [
            type(example)(int(booleans.get(each.lower(), each))) if isinstance(each, str) else each
            for each in labels
        ]
    except ValueError:
        return None
