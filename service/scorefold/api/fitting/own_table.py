"""The features of a caller's own classifier, under the same checks as those of our estimators."""

from typing import TYPE_CHECKING, Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.fitting.wrappers import addresses_columns
from scorefold.api.inputs.arrays import is_from, to_arrow
from scorefold.api.inputs.frames import columns_of, is_table, select
from scorefold.compute.arrays import Ints
from scorefold.compute.features import MISSING, Features
from scorefold.deferred import pa, pc, pl
from scorefold.tables.feature_schema import Schema
from scorefold.tables.id_features import find_ids, is_named_as_id, judge_ids
from scorefold.tables.leaks import repeated_rows, target_copies
from scorefold_schemas.base import Notice

if TYPE_CHECKING:
    from scorefold.api.fitting.folds import Layout


class OwnTable:
    """The features for a caller's own classifier. Id columns stay only if `keeps_ids`."""

    def __init__(self, X: Any, names: list[str], layout: "Layout", keeps_ids: bool) -> None:
        self._X, self._ids, self.warnings = X, list[str](), list[Notice]()
        if not is_table(X):
            return
        columns = columns_of(X, "X")
        schema, features = _encode(dict(zip(names, columns.values(), strict=True)), layout.rows)
        # Texts that all differ are what a vectoriser takes.
        texts = [name for name in schema.categories if not is_named_as_id(name)]
        y, classes = layout.table.data.y, layout.table.classes
        found = find_ids(schema, features, texts, y)
        ids, of_ids = judge_ids(found, len(names), is_meant=keeps_ids)
        self._ids = [key for name, key in zip(names, columns, strict=True) if name in ids]
        self.warnings += [*target_copies(schema, features, y), *of_ids]
        # Rows that agree in the columns that were read may differ in the others.
        if layout.splitting.scatters_copies and len(schema.names) == len(names):
            self.warnings += repeated_rows(features, y, classes, may_memorise=True)

    def for_model(self, model: Any) -> Any:
        """The table without ids, or with constant ones if the model may look for its columns."""
        if not self._ids:
            return self._X
        if addresses_columns(model):
            return _blanked(self._X, self._ids)
        return select(self._X, [name for name in columns_of(self._X, "X") if name not in self._ids])


def _encode(columns: dict[str, Any], rows: Ints) -> tuple[Schema, Features]:
    """Only the categories' number is of use, so the schema does not list them."""
    numeric, categorical, levels = {}, {}, []
    for name, column in columns.items():
        try:
            values = to_arrow(column, name).take(rows)
            if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
                numbers = values.cast(pa.float64(), safe=False).to_numpy()
                numeric[name] = np.where(np.isfinite(numbers), numbers, np.nan)
            else:
                distinct = pc.unique(values).drop_null()
                categorical[name] = pc.index_in(values, distinct).fill_null(MISSING).to_numpy()
                levels.append(len(distinct))
        except (RefusedError, pa.ArrowException):
            # A caller's own model may take columns that Arrow cannot hold, or cannot count.
            continue
    return Schema([*numeric, *categorical], {name: {} for name in categorical}), Features(
        np.array([*numeric.values()], np.float64).reshape(-1, len(rows)),
        np.array([*categorical.values()], np.intp).reshape(-1, len(rows)),
        tuple(levels),
    )


def _blanked(X: Any, names: list[str]) -> Any:
    """A copy of `X` in which those columns hold 0, or the empty text."""
    columns = columns_of(X, "X")
    blanks = {
        name: "" if isinstance(to_arrow(columns[name], name).drop_null()[0].as_py(), str) else 0
        for name in names
    }
    places = {place: blanks[name] for place, name in enumerate(columns) if name in blanks}
    if is_from("pandas", X):
        X = X.copy()
        for place, blank in places.items():
            X.isetitem(place, blank)
    elif is_from("polars", X):
        X = X.with_columns(pl.lit(blank).alias(name) for name, blank in blanks.items())
    elif is_from("pyarrow", X):
        X = pa.table(columns | {name: pa.repeat(blank, len(X)) for name, blank in blanks.items()})
    elif isinstance(X, list | tuple):
        X = [{**record, **blanks} for record in X]
    else:
        X = np.array(X)
        for place, name in zip(places, blanks, strict=True):
            X[name if X.dtype.names else np.s_[:, place]] = blanks[name]
    return X
