"""A monitor's rows in the form that scoring takes."""

from __future__ import annotations

import numpy as np

from service.compute.arrays import Ints
from service.compute.metrics.rows import Predictions, focus_class
from service.deferred import pl
from service.tables.columns import Outputs
from service.tables.labels import Classes
from service.tables.lists import ListColumn
from service.tables.monitors.cells import UNKNOWN
from service.tables.monitors.inventory import Inventory
from service.tables.monitors.rows import SLICE, hash_texts
from service.tables.predictions import PredictionTable, as_probabilities, decide
from service.tables.slices import Slicing


def to_table(
    rows: pl.DataFrame, classes: Classes, threshold: float | None, held: Inventory
) -> PredictionTable:
    """As `/metrics` would read them. The true class of a row without truth is UNKNOWN."""
    ranking = probabilities = None
    if "y_score" in rows.columns:
        assert classes.positive is not None
        ranking = rows["y_score"].to_numpy()
        # A few logits may happen to lie in [0, 1], and are not therefore to be cut at 0.5.
        if held.are_probabilities or threshold is not None or "y_pred" in rows.columns:
            probabilities = as_probabilities(ranking, classes.positive)
    elif "y_proba" in rows.columns:
        probabilities, focus = (
            rows["y_proba"].to_numpy(),
            focus_class(len(classes), classes.positive),
        )
        ranking = probabilities if focus is None else probabilities[:, focus]
    predicted: Ints | None
    if "y_pred" in rows.columns:
        predicted, threshold = rows["y_pred"].to_numpy().astype(np.intp), None
    else:
        narrow = "narrow" in rows.columns and rows["narrow"].is_not_null().to_numpy()
        predicted, threshold = decide(ranking, probabilities, classes, threshold, narrow)
    predictions = Predictions(
        n_classes=len(classes),
        positive=classes.positive,
        true=rows["truth"].fill_null(UNKNOWN).to_numpy().astype(np.intp),
        predicted=predicted,
        ranking=ranking,
        probabilities=probabilities,
    )
    # Doubts about the scores ask only which outputs were sent.
    y_pred, y_score = (ListColumn([]) if n in rows.columns else None for n in ("y_pred", "y_score"))
    given = Outputs.of({}, y_pred, y_score, None)
    return PredictionTable(classes, predictions, threshold=threshold, given=given)


def to_slicing(rows: pl.DataFrame, name: str, inventory: Inventory) -> Slicing | None:
    """None if no row has a value. Values are in order, and rows without one come last."""
    hashes = rows.get_column(SLICE + name, default=None)
    if hashes is None or hashes.null_count() == len(hashes):
        return None
    known = inventory.slices[name]
    values = dict(zip(hash_texts(known).tolist(), (v.value for v in known.values()), strict=True))
    present = hashes.drop_nulls().unique().to_list()
    present.sort(key=lambda each: (isinstance(values[each], str), values[each]))
    codes = hashes.replace_strict(present, range(len(present)), default=len(present))
    listed = [values[each] for each in present] + [None] * hashes.has_nulls()
    return Slicing(listed, codes.to_numpy().astype(np.intp))
