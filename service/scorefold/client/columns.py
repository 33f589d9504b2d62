"""Columns that were read from files in this process, as a call that can be sent."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import estimators_in
from scorefold.deferred import pa, pl
from scorefold.tables.columns import PLAIN_COLUMNS, Columns, Outputs
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.columns import FileColumn, FileMatrix, to_numpy
from scorefold.tables.files.features import FileFeatures
from scorefold_schemas.codes import Code
from scorefold_schemas.roles import roles_taken


def options_in(request: BaseModel) -> dict[str, Any]:
    """The keywords that would give this request again."""
    return request.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)


def call_of(request: BaseModel, columns: Columns) -> Call:
    """Each column is as its role had it read, and holds only the rows that a join paired."""
    kind, keywords = type(request), options_in(request)
    taken = roles_taken(kind)
    keywords["target" if "target" in taken else "y_true"] = _values(columns.truth)
    keywords |= {role: _values(getattr(columns, role)) for role in PLAIN_COLUMNS if role in taken}
    keywords |= {"model_version": getattr(request, "model_version", None)}
    # A call pairs named probabilities with `labels` by name, and a file by their order.
    insists = Code.SCORES_LOOK_INVERTED in keywords.get("as_is", ())
    outputs_of = partial(_outputs, by_order="labels" in keywords and insists)
    keywords |= outputs_of(columns.outputs)
    keywords["slices"] = {name: _values(each) for name, each in columns.slices.items()} or None
    for outcome, column in columns.costs.items():
        keywords["costs"][outcome] = _values(column)
    if columns.candidates is not None:
        keywords["candidates"] = [_options(each) | outputs_of(each) for each in columns.candidates]
    for index, repeats in columns.externals.items():
        outputs = list(map(outputs_of, repeats))
        estimators_in(keywords)[index] |= {r: [each[r] for each in outputs] for r in outputs[0]}
    if isinstance(columns.features, FileFeatures):
        keywords |= _features(request, columns, columns.features)
    call = Call(kind, keywords)
    if keywords.get("features") is None:
        # Nobody chose them, so the server is to leave out ids and copies of the truth.
        call.roles.pop("features", None)
    return call


def _values(column: object) -> Any:
    if isinstance(column, FileMatrix):
        return pa.table({each.name: each.values for each in column.columns})
    if isinstance(column, FileColumn):
        return column.values
    return None if column is None else column.cells()  # type: ignore[attr-defined]


def _outputs(outputs: Outputs, by_order: bool) -> dict[str, Any]:
    found = {role: _values(getattr(outputs, role)) for role in OUTPUTS}
    if by_order and isinstance(outputs.y_proba, FileMatrix):
        found["y_proba"] = np.column_stack([to_numpy(c.values) for c in outputs.y_proba.columns])
    if outputs.y_score is not None:
        # Its name may tell whose score it is.
        found["y_score"] = pl.Series(outputs.y_score.name, found["y_score"])
    return {role: values for role, values in found.items() if values is not None}


def _options(outputs: Outputs) -> dict[str, Any]:
    options = ("name", "model", "threshold", "y_score_of", "y_proba_are")
    return {name: value for name in options if (value := getattr(outputs, name)) is not None}


def _features(request: BaseModel, columns: Columns, found: FileFeatures) -> Mapping[str, Any]:
    kind = type(request)
    if "X" not in kind.model_fields:
        # A monitor is told of categories only by their being text.
        records = {
            each.name: each.values.cast(pa.string())
            if each.name in found.categorical
            else each.values
            for each in (found.columns if found.chosen else ())
        }
        return {"records": records or None}
    runs_models = any(each.model for each in columns.candidates or ())
    is_searched = found.chosen or getattr(request, "against", None) is not None
    if columns.candidates is not None and not runs_models and not is_searched:
        return {}
    # A stored model takes whichever columns it was trained on.
    chooses = "features" in roles_taken(kind) and not runs_models
    in_roles = (each for each in columns.by_location().values() if each is not found)
    named = {getattr(c, "name", "") for each in in_roles for c in getattr(each, "columns", [each])}
    # Only a comparison's default features include the columns that have a role.
    taken = named if columns.candidates is not None else set()

    def is_feature(each: FileColumn) -> bool:
        is_other = chooses and (each.name in each.source.index or each.name in taken)
        return found.chosen or (bool(each.source.usable([each.name])[0]) and not is_other)

    table = {each.name: each.values for each in found.columns if is_feature(each)}
    categorical = [name for name in columns.categorical if name in table]
    if not table and columns.candidates is not None:
        return {}
    return {
        "X": table,
        "features": list(table) if found.chosen else None,
        "categorical": (categorical or None) if "categorical" in kind.model_fields else None,
    }
