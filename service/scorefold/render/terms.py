"""A model's terms: how much each matters, and which of its values point to which class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from scorefold.render.sections import Name, Phrase
from scorefold.render.words import joined
from scorefold_schemas.base import Label
from scorefold_schemas.models import Feature, Model
from scorefold_schemas.shapes import Axis, PairShape, Shape

# Noise earns terms of about this size, in log-odds or as a share of the largest.
_LEAST_EFFECT = _LEAST_SHARE = 0.1
# A value points to a class from this share of its shape's largest effect.
_POINTING = 0.2


@dataclass(frozen=True)
class Term:
    """`effect` is how far it typically moves the log-odds, which is known only with a shape."""

    of: Feature | PairShape
    effect: float | None
    matters: bool
    shape: Shape | None


def heaviest_terms(model: Model) -> list[Term]:
    """Those that matter, then the features of such pairs, and then the rest."""
    shapes = {each.axis.feature: each for each in model.shapes or ()}

    def effect(term: Feature | PairShape) -> float | None:
        if model.pairs is not None:
            return term.weight
        # Naive Bayes weighs noise about as much as a signal: what differs is its shape.
        shape = shapes.get(term.name)
        return float(np.std(shape.effects, axis=1).mean()) if shape and shape.effects[0] else None

    sized = [(each, effect(each)) for each in (*model.features, *(model.pairs or ()))]
    least = max(_LEAST_EFFECT, _LEAST_SHARE * max((size or 0 for _, size in sized), default=0))
    terms = [Term(each, size, (size or 0) >= least, shapes.get(each.name)) for each, size in sized]
    paired = partners(terms)

    def place(term: Term) -> tuple[bool, bool, float, float, float]:
        is_alone = not term.matters and term.of.name not in paired
        auc = getattr(term.of, "auc", 0)
        return not term.matters, is_alone, -(term.effect or 0), -term.of.weight, -auc

    return sorted(terms, key=place)


def pairs_that_matter(terms: Sequence[Term]) -> list[PairShape]:
    return [each.of for each in terms if each.matters and isinstance(each.of, PairShape)]


def partners(terms: Sequence[Term]) -> dict[str, list[str]]:
    """By feature, those with which it makes a pair that matters."""
    found: dict[str, list[str]] = {}
    for pair in pairs_that_matter(terms):
        found.setdefault(pair.rows.feature, []).append(pair.columns.feature)
        found.setdefault(pair.columns.feature, []).append(pair.rows.feature)
    return found


def places(axis: Axis) -> list[str]:
    """Numbers get the fewest digits that tell them apart."""
    if axis.values is None:
        return axis.categories or []
    for digits in range(3, 18):
        written = [f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}" for value in axis.values]
        if len(set(written)) == len(set(axis.values)):
            break
    return written


def directions(shape: Shape, labels: Sequence[Label]) -> list[Phrase]:
    """A line for each class that some values point to."""
    classes, effects = list(shape.labels), np.array(shape.effects)
    if len(labels) == 2:
        classes += [each for each in labels if each != classes[0]]
        effects = np.vstack([effects, -effects])
    is_clear = effects.max(0) > _POINTING * effects.max()
    favoured, written = np.where(is_clear, effects.argmax(0), -1).tolist(), places(shape.axis)
    by_class: dict[int, list[Phrase]] = {}
    for index, members in groupby(range(len(favoured)), favoured.__getitem__):
        run = list(members)
        values: list[Phrase] = [Name(written[place], 30) for place in run]
        if shape.axis.values is not None:
            values = [_stretch(written, run[0], run[-1])]
        by_class.setdefault(index, []).extend(values)
    by_class.pop(-1, None)
    return [
        (joined(values), " \N{RIGHTWARDS ARROW} ", Name(classes[index], 30))
        for index, values in by_class.items()
    ]


def _stretch(written: Sequence[str], first: int, last: int) -> str:
    if first == last:
        return written[first]
    if last == len(written) - 1:
        return f"{written[first]} or more"
    return f"up to {written[last]}" if first == 0 else f"{written[first]} to {written[last]}"
