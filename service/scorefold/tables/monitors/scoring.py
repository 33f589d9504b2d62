"""A monitor's rows in the form that scoring takes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.compute.metrics.rows import Predictions, focus_class
from scorefold.deferred import pl
from scorefold.tables.columns import Outputs
from scorefold.tables.costs import read_costs
from scorefold.tables.labels import Classes, positions_of
from scorefold.tables.lists import ListColumn
from scorefold.tables.monitors.cells import UNKNOWN
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import SLICE, hash_texts
from scorefold.tables.outputs import as_probabilities, decide
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.sampling import Sampling
from scorefold.tables.slices import Slicing
from scorefold_schemas.costs import Costs
from scorefold_schemas.metrics import Abstention


@dataclass(frozen=True)
class Form:
    """How a monitor's predictions are read."""

    classes: Classes
    threshold: float | None
    abstain: Abstention | None
    ordinal: bool
    extra: tuple[str, ...] = ()
    costs: Costs | None = None


def _marked(rows: pl.DataFrame, mark: str) -> Bools:
    if mark not in rows.columns:
        return np.zeros(len(rows), bool)
    return rows[mark].is_not_null().to_numpy()


def to_table(rows: pl.DataFrame, form: Form, held: Inventory) -> PredictionTable:
    """The rows as `/metrics` would read them. The class of a row without truth is UNKNOWN."""
    classes, threshold = form.classes, form.threshold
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
        narrow = _marked(rows, "narrow")
        predicted, threshold = decide(ranking, probabilities, classes, threshold, narrow)
    fixed, sampling = form.costs, Sampling(len(rows))
    costs = None if fixed is None else read_costs(fixed, classes, None, sampling)
    predictions = Predictions(
        n_classes=len(classes),
        positive=classes.positive,
        true=rows["truth"].fill_null(UNKNOWN).to_numpy().astype(np.intp),
        predicted=predicted,
        ranking=ranking,
        probabilities=probabilities,
        positions=positions_of(classes, declared=True) if form.ordinal else None,
        extra=form.extra,
        costs=costs,
    )
    if form.abstain is not None:
        answered, skip = ~_marked(rows, "unanswered"), form.abstain.count_as == "skip"
        unranked = skip or bool(_marked(rows, "unscored").any())
        predictions = replace(predictions, answered=answered, skip=skip, unranked=unranked)
    # Doubts about the scores ask only which outputs were sent.
    y_pred, y_score = (ListColumn([]) if n in rows.columns else None for n in ("y_pred", "y_score"))
    given = Outputs.of({}, y_pred, y_score, None)
    return PredictionTable(classes, predictions, threshold=threshold, given=given)


def to_slicing(rows: pl.DataFrame, name: str, inventory: Inventory) -> Slicing | None:
    """A slicing, or None if no row has a value. Values are in order, with missing last."""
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
