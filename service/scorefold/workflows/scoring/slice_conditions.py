"""A run of a feature's bins as a condition on its values, and conditions in words."""

from collections.abc import Sequence

from scorefold.compute.weak_slices.bins import Condition
from scorefold.tables.search_features import SearchFeature
from scorefold.wording import show
from scorefold_schemas.weak_slices import SliceCondition


def to_condition(features: Sequence[SearchFeature], condition: Condition) -> SliceCondition:
    feature, start, stop = features[condition.feature], condition.start, condition.stop
    name, bins = feature.name, feature.bins
    if start == bins.n_values:
        return SliceCondition(feature=name, missing=True)
    if feature.categories is not None:
        return SliceCondition(feature=name, equal_to=feature.categories[int(bins.keys[start])])
    if (start, stop) == (0, bins.n_values):
        return SliceCondition(feature=name, missing=False)
    assert feature.numbers is not None
    values = feature.numbers[(bins.codes >= start) & (bins.codes < stop)]
    if values.min() == values.max():
        return SliceCondition(feature=name, equal_to=_plain(float(values[0])))
    least = float(bins.keys[start - 1]) if start else None
    below = float(bins.keys[stop - 1]) if stop < bins.n_values else None
    return SliceCondition(feature=name, min=least, below=below)


def _plain(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _in_words(condition: SliceCondition) -> str:
    name, least, below = condition.feature, condition.min, condition.below
    if condition.missing is not None:
        return f"{name} is {'missing' if condition.missing else 'not missing'}"
    if below is not None:
        return f"{'' if least is None else f'{_plain(least)} <= '}{name} < {_plain(below)}"
    return f"{name} = {show(condition.equal_to)}" if least is None else f"{name} >= {_plain(least)}"


def describe(conditions: Sequence[SliceCondition]) -> str:
    return " and ".join(map(_in_words, conditions))
