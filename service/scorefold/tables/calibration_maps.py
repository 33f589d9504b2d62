"""A calibration map as answers carry it, and the outputs that it takes."""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.probability import EPSILON
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.recalibration import LOGITS, TEMPERATURE, Knots, Line, Map
from scorefold.tables.labels import Classes
from scorefold_schemas.calibration import ClassMap, RecalibrationMap


def of_focus(columns: Floats, focus: int | None, form: str) -> Floats:
    """Of two classes' columns, the one number a row that a map takes."""
    if focus is None:
        return columns
    if form != LOGITS:
        return columns[:, focus]
    with np.errstate(over="ignore"):
        return np.asarray(columns[:, focus] - columns[:, 1 - focus])


def write_map(fitted: Map, classes: Classes) -> RecalibrationMap:
    focus = focus_class(len(classes), classes.positive)
    mapped = classes.labels if focus is None else [classes.labels[focus]]
    curves = [
        ClassMap(label=label, **{k: np.asarray(v).tolist() for k, v in curve._asdict().items()})
        for label, curve in zip(mapped, fitted.curves, strict=False)
    ]
    return RecalibrationMap(
        method=fitted.method,
        input=fitted.form,
        labels=classes.labels,
        positive_label=None if focus is None else mapped[0],
        floor=fitted.floor if fitted.takes_logs(is_wide=focus is None) else None,
        temperature=fitted.temperature if fitted.method == TEMPERATURE else None,
        classes=curves or None,
    )


def read_map(written: RecalibrationMap) -> Map:
    curves = [
        Knots(np.array(each.x), np.array(each.y))
        if each.x is not None
        else Line(each.intercept or 0.0, each.slope or 0.0)
        for each in written.classes or ()
    ]
    floor, temperature = written.floor or float(EPSILON), written.temperature or 1.0
    return Map(written.method, written.input, floor, temperature, tuple(curves))
