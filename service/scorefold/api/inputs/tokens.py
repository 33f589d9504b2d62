"""Labels of shape rows x tokens, as a column of tokens whose groups are the rows."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.arrays import as_numpy, plain, to_arrow
from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import collected, columns_of, has_names
from scorefold.api.inputs.keywords import are_names, as_names
from scorefold.compute.arrays import Ints
from scorefold.deferred import pa, pc
from scorefold.flat.options import with_rules_read
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.readings import marked_classes
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset
from scorefold_schemas.metrics import MetricsRequest

# The axes that each output has for one token.
_OUTPUTS = {"y_pred": 0, "y_score": 0, "y_proba": 1}
_BESIDE = ("sample_weight", "groups", "ids")


def depth(values: Any) -> int:
    """Its axes, going by the first item that shows them. A frame counts as none."""
    if isinstance(values, pa.Scalar):
        values = values.as_py()
    if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
        return 0
    if has_names(values) or hasattr(values, "tocsr"):
        return 0
    if len(shape := getattr(values, "shape", (0,))) != 1:
        return len(shape)
    is_full = (each for each in values if each is not None and not _is_empty(each))
    return 1 + depth(next(is_full, None))


def _is_empty(row: Any) -> bool:
    return isinstance(row, list | tuple) and not row


def flatten(values: Any, place: str, inner: int = 0) -> tuple[Any, Ints]:
    """All tokens' values, each of `inner` axes, and how many each row has."""
    if len(getattr(values, "shape", ())) == 2 + inner:
        array = as_numpy(values)
        return array.reshape(-1, *array.shape[2:]), np.full(len(array), array.shape[1])
    is_list = isinstance(values, list | tuple)
    if is_list and depth(values) == 3 + inner:
        parts, lengths = zip(*(flatten(batch, place, inner) for batch in values), strict=True)
        return _joined(parts, place), np.concatenate(lengths)
    if inner and len(getattr(next(iter(values)), "shape", ())) == 2:
        return _joined(list(map(as_numpy, values)), place), np.array(list(map(len, values)))
    if depth(values) != 2 + inner:
        wanted = "rows x tokens" + " x classes" * inner
        message = f"{place}: is not of shape {wanted}, which labels of tokens need."
        raise RefusedError(message, Code.SHAPE_MISMATCH)
    rows = to_arrow(values, place)
    return pc.list_flatten(rows), pc.list_value_length(rows).fill_null(0).to_numpy()


def _joined(parts: Any, place: str) -> Any:
    try:
        if all(isinstance(each, np.ndarray) for each in parts):
            return np.concatenate(parts)
        return pa.chunked_array([c for each in parts for c in to_arrow(each, place).chunks])
    except (ValueError, TypeError) as error:
        message = f"{place}: has parts that do not fit together ({error})."
        raise RefusedError(message, Code.SHAPE_MISMATCH) from None


def by_token(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `metrics` with a row for each token, if its labels are those of tokens."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if isinstance(given.get("y_true"), str) and "data" in given:
        if isinstance(given["data"], str | PathLike | Dataset):
            return keywords
        keywords["data"] = collected(given["data"])
        given = _looked_up(given, columns_of(keywords["data"], "data"))
    if not _are_tokens(given):
        return keywords
    if "strata" in given:
        raise RefusedError("strata: cannot go with labels of tokens.", Code.CONFLICTING_FIELDS)
    given.pop("data", None)
    indexed = CallTable()
    for name, values in given.items():
        if hasattr(values, "iloc") and name not in ("labels", "ignore_labels"):
            indexed.line_up(values, name)
    given["y_true"], lengths = flatten(given["y_true"], "y_true")
    for role in _OUTPUTS.keys() & given.keys():
        given[role], own = flatten(given[role], role, _OUTPUTS[role])
        _check_lengths(own, lengths, role)
    rows, starts = np.arange(len(lengths)).repeat(lengths), lengths.cumsum() - lengths
    for role in given.keys() & _BESIDE:
        given[role] = _spread(given[role], role, lengths, rows)
    slices = given.get("slices")
    if isinstance(getattr(slices, "name", None), str) and not has_names(slices):
        slices = {given["slices"].name: slices}
    if has_names(slices):
        named = columns_of(slices, "slices").items()
        given["slices"] = {n: _spread(v, f"slices[{n!r}]", lengths, rows) for n, v in named}
    with as_value_errors():
        asked = with_rules_read(MetricsRequest, {"gates": plain(given.get("gates", ()))})
    gates = [each for each in asked["gates"] if isinstance(each, dict)]
    is_tested = any(each.get("on_interval") or each.get("only_if_significant") for each in gates)
    if is_tested or given.get("confidence", False) is not False:
        given.setdefault("groups", rows)
    if "worst_rows" in given:
        parts = to_arrow(given.get("ids", rows), "ids"), np.arange(len(rows)) - starts[rows]
        given["ids"] = pc.binary_join_element_wise(*(pc.cast(p, pa.string()) for p in parts), ":")
    if _is_empty(given.get("ignore_labels")):
        del given["ignore_labels"]
    return given | {"token_starts": starts}


def _looked_up(given: dict[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    found = {
        role: columns.get(given[role], given[role])
        for role in ("y_true", *_OUTPUTS, *_BESIDE)
        if isinstance(given.get(role), str)
    }
    if are_names(slices := given.get("slices")):
        found["slices"] = {name: columns.get(name, name) for name in as_names(slices)}
    elif isinstance(slices, Mapping):
        found["slices"] = {
            name: columns.get(v, v) if isinstance(v, str) else v for name, v in slices.items()
        }
    return given | found


def _are_tokens(given: dict[str, Any]) -> bool:
    """One-hot rows, a column of shape (n, 1) and indicators of label sets are not."""
    if (axes := depth(given.get("y_true"))) < 2:
        return False
    outputs = {role: depth(given[role]) - _OUTPUTS[role] for role in _OUTPUTS if role in given}
    if not outputs or min(outputs.values()) < 2:
        return False
    if "y_proba" in outputs or axes > 2:
        return True
    truth, lengths = flatten(given["y_true"], "y_true")
    if (lengths <= 1).all():
        return False
    if "y_score" not in outputs and all(
        kind_of(marked_classes(to_arrow(given[role], role), None)) != "list"
        for role in ("y_true", "y_pred")
    ):
        return False
    seen = set(to_arrow(truth, "y_true").unique().to_pylist())
    if seen <= {0, 1} and not np.ptp(lengths) and "ignore_labels" not in given:
        raise RefusedError(
            f"y_true: has {lengths[0]} values a row, all 0 or 1. Sets of labels go to "
            "`multilabel`. If these are labels of tokens, pass `ignore_labels`, which may be [].",
            Code.SHAPE_MISMATCH,
        )
    return True


def _check_lengths(own: Ints, lengths: Ints, place: str) -> None:
    if len(own) != len(lengths):
        message = f"{place}: has {len(own):,} rows, but y_true has {len(lengths):,}."
        raise RefusedError(message, Code.LENGTH_MISMATCH)
    if (differs := own != lengths).any():
        row = int(differs.argmax())
        raise RefusedError(
            f"{place}: has {own[row]:,} tokens in row {row}, but y_true has {lengths[row]:,}. "
            "Give one for each token, with any classes last. Sets of labels go to `multilabel`.",
            Code.LENGTH_MISMATCH,
        )


def _spread(values: Any, place: str, lengths: Ints, rows: Ints) -> Any:
    """A value for each token, from one a row or one a token."""
    if isinstance(values, str):
        message = f"{place}: names the column {values!r}, which `data` does not have."
        raise RefusedError(message, Code.UNKNOWN_COLUMN)
    if depth(values) > 1:
        values, own = flatten(values, place)
        # Otherwise they are a row's values, batch by batch.
        if len(values) != len(lengths) or np.array_equal(own, lengths):
            _check_lengths(own, lengths, place)
            return values
    if len(column := to_arrow(values, place)) != len(lengths):
        message = f"{place}: has {len(column):,} rows, but y_true has {len(lengths):,}."
        raise RefusedError(message, Code.LENGTH_MISMATCH)
    return column.take(rows)
