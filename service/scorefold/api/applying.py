"""Applying a calibration map to a caller's own arrays."""

from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.arrays import as_numpy, without_tensors
from scorefold.api.inputs.frames import columns_of, has_names
from scorefold.compute.arrays import Floats
from scorefold.compute.recalibration import LOGITS, PROBABILITIES, SCORES
from scorefold.tables.calibration_maps import of_focus, read_map
from scorefold.tables.class_names import classes_in
from scorefold.tables.numbers import finite, refuse_where
from scorefold_schemas.calibration import RecalibrationMap
from scorefold_schemas.codes import Code


def apply_map(written: RecalibrationMap, scores: Any) -> Floats:
    labels, form = written.labels, written.input
    focus = labels.index(written.positive_label) if len(labels) == 2 else None
    given = _numbers(scores, labels)
    is_column = given.shape[1:] in ((), (1,)) and focus is not None and form != LOGITS
    if not is_column and (given.shape[1:] != (len(labels),) or form == SCORES):
        wanted = "one score a row" if form == SCORES else f"rows x {len(labels)} {form}"
        message = f"scores: has the shape {given.shape}, but the map was fitted on {wanted}."
        raise RefusedError(message, Code.SHAPE_MISMATCH)
    if not len(given):
        return given
    with as_value_errors():
        finite(given, ("scores",))
        if form == PROBABILITIES:
            remedy = "The map was fitted on probabilities, which lie in [0, 1]."
            refuse_where((given < 0) | (given > 1), given, ("scores",), Code.OUT_OF_RANGE, remedy)
    if is_column:
        return read_map(written)(given.ravel()).reshape(given.shape)
    mapped = read_map(written)(of_focus(given, focus, form))
    if focus is None:
        return mapped
    return np.column_stack([1 - mapped, mapped] if focus else [mapped, 1 - mapped])


def _numbers(scores: Any, labels: list[Any]) -> Floats:
    """Columns that are named after the classes are put in the classes' order."""
    try:
        if not has_names(scores):
            is_series = hasattr(scores, "to_list") and str(getattr(scores, "dtype", "")) == "object"
            cells = as_numpy(without_tensors(scores.to_list() if is_series else scores))
            return np.atleast_1d(cells).astype(np.float64)
        columns = columns_of(scores, "scores")
        cells = np.column_stack([as_numpy(each) for each in columns.values()]).astype(np.float64)
    except (TypeError, ValueError) as error:
        message = f"scores: must be an array of numbers ({error})."
        raise RefusedError(message, Code.NOT_A_NUMBER) from None
    named = classes_in(list(columns), labels) if len(columns) == len(labels) else None
    return cells if named is None else cells[:, list(map(named.index, labels))]
