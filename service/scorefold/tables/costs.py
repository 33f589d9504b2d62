"""A request's `costs` as a table, with a row's cost of each outcome."""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.errors import invalid
from scorefold.tables.columns import Columns
from scorefold.tables.labels import Classes
from scorefold.tables.numbers import check_length, refuse_where
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code
from scorefold_schemas.costs import LARGEST_COST, OUTCOMES, Costs


def read_costs(
    costs: Costs, classes: Classes, columns: Columns | None, sampling: Sampling
) -> Floats:
    """(rows that count, OUTCOMES). A confusion matrix has no `columns`."""
    if classes.positive is None:
        needed = Words("is needed to tell which mistake is which in {costs}.")
        raise invalid(Code.MISSING_FIELD, ("positive_label",), needed)
    found, n = [], sampling.n_sent
    for outcome in OUTCOMES:
        given, loc = getattr(costs, outcome), ("costs", outcome)
        if outcome not in costs.by_row:
            found.append(given or 0.0)
            continue
        if columns is None or (column := columns.costs.get(outcome)) is None:
            cause = f"is {show(given)}, but there is no table to have such a column."
            remedy = "Give a number" + ("." if columns is None else ", or a list with one a row.")
            raise invalid(Code.INVALID_FIELD, loc, cause, remedy)
        check_length(loc, column, n, "y_true")
        found.append(values := column.numbers(loc))
        least = 0 if outcome in ("fp", "fn") else -LARGEST_COST
        remedy = f"Give a cost from {least:g} to {LARGEST_COST:g}."
        refuse_where(
            (values < least) | (values > LARGEST_COST), values, loc, Code.OUT_OF_RANGE, remedy
        )
    table = np.stack(np.broadcast_arrays(*found), -1)
    kept: Floats = sampling.keep(np.broadcast_to(table, (n, len(OUTCOMES))))
    return kept
