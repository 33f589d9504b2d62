"""A model's terms as figures to plot. They are read from its parameters, and never imported."""

from collections.abc import Container

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.ga2m.model import Ga2m, Pair
from scorefold.compute.naive_bayes.bins import bin_codes
from scorefold.compute.naive_bayes.model import Curve
from scorefold.limits import Limits
from scorefold.render.text import label
from scorefold.workflows.answer_size import check_shapes
from scorefold.workflows.models.documents import Predictor, pair_names, to_predictor
from scorefold_schemas.models import ModelSummary
from scorefold_schemas.parameters import Parameters
from scorefold_schemas.shapes import Axis, PairShape, Shape

# Every listing of models repeats these figures, so they are few and short.
_MOST_SHAPES = 100
_MOST_BINNED_SHAPES = 24
_MOST_CLASSES = 10
_MOST_CATEGORIES = 20
_MOST_CELLS_A_SIDE = 12
_LONGEST_CATEGORY = 60
_DECIMALS = 3


def add_shapes(summary: ModelSummary, parameters: Parameters, limits: Limits) -> None:
    """Sets the `shapes` of a `ga2m` or a binned `da_wnb`, and the former's `pairs`."""
    if parameters.pairs is None and (summary.chosen or summary.estimator).variant != "binned":
        return
    predictor = to_predictor(summary, parameters)
    most = _MOST_BINNED_SHAPES if parameters.pairs is None else _MOST_SHAPES
    heaviest = sorted(summary.features, key=lambda f: (not f.selected, -f.weight))[:most]
    shown = {feature.name for feature in heaviest}
    check_shapes(limits, summary.labels, [*shown, *pair_names(predictor.model, predictor.schema)])
    summary.shapes = describe_shapes(predictor, shown)
    if parameters.pairs is not None:
        summary.pairs = describe_pairs(predictor)


def describe_shapes(predictor: Predictor, shown: Container[str]) -> list[Shape]:
    model, schema = predictor.model, predictor.schema
    terms = model.shapes if isinstance(model, Ga2m) else model
    shapes = []
    for name, position in zip(schema.names, schema.positions, strict=True):
        if name not in shown:
            continue
        if (curve := terms.curves.get(position)) is not None:
            points = _points(curve)
            axis, term = Axis(feature=name, values=points.tolist()), curve.term(points)
        elif (table := terms.tables.get(position - len(schema.numeric))) is not None:
            axis, levels = _categories(predictor, name, table, _MOST_CATEGORIES)
            term = table[:, levels]
        else:
            continue
        classes, effects = _effects(predictor, term)
        shapes.append(
            Shape(
                axis=axis,
                labels=predictor.classes.decode(classes[:_MOST_CLASSES]),
                effects=effects[:_MOST_CLASSES].tolist(),
            )
        )
    return shapes


def describe_pairs(predictor: Predictor) -> list[PairShape]:
    model = predictor.model
    assert isinstance(model, Ga2m)
    named = zip(pair_names(model, predictor.schema), model.pairs, strict=True)
    return [_describe_pair(predictor, model, name, pair) for name, pair in named]


def _describe_pair(predictor: Predictor, model: Ga2m, name: str, pair: Pair) -> PairShape:
    def side(position: int) -> tuple[Axis, Ints]:
        feature = predictor.schema.computed_order[position]
        if (curve := model.shapes.curves.get(position)) is None:
            return _categories(predictor, feature, model.bases[position], _MOST_CELLS_A_SIDE)
        points = _points(curve)
        spaced = np.linspace(0, len(points) - 1, _MOST_CELLS_A_SIDE).round().astype(np.intp)
        points = points[np.unique(spaced)]
        return Axis(feature=feature, values=points.tolist()), bin_codes(points, curve.edges)

    (rows, down), (columns, across) = side(pair.first), side(pair.second)
    term = model.pair_term(pair, down.repeat(len(across)), np.tile(across, len(down)))
    classes, effects = _effects(predictor, term)
    strongest = (effects**2).sum(1).argmax()
    return PairShape(
        name=name,
        weight=pair.weight,
        rows=rows,
        columns=columns,
        label=predictor.classes.labels[classes[strongest]],
        effects=effects[strongest].reshape(len(down), len(across)).tolist(),
    )


def _points(curve: Curve) -> Floats:
    """A value in each bin: the ends of the line, and the middles of the bins between."""
    middles = curve.edges[:-1] / 2 + curve.edges[1:] / 2
    points: Floats = np.concatenate([[curve.low], middles, [curve.high]])
    return points


def _categories(predictor: Predictor, name: str, table: Floats, most: int) -> tuple[Axis, Ints]:
    """The categories where `table` is farthest from 0, in their own order."""
    categories = list(predictor.schema.categories[name])
    levels = np.sort((-np.abs(table[:, :-1]).max(0)).argsort(kind="stable")[:most])
    shown = [label(categories[level], _LONGEST_CATEGORY) for level in levels]
    return Axis(feature=name, categories=shown, left_out=len(categories) - len(shown)), levels


def _effects(predictor: Predictor, term: Floats) -> tuple[Ints, Floats]:
    """A term's effects: the positive class against the other, or else each against their mean."""
    if (focus := predictor.decision.focus) is not None:
        classes, effects = np.array([focus]), (term[focus] - term[1 - focus])[None]
    else:
        classes = predictor.model.priors.nonzero()[0]
        effects = term[classes] - term[classes].mean(0)
    return classes, effects.round(_DECIMALS) + 0.0
