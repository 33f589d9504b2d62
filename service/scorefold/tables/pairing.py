"""Rows that have ids: their one order, and the pairing of several models' rows by them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pl
from scorefold.errors import InvalidInputError, invalid
from scorefold.notices import said_of
from scorefold.tables.columns import Column, Columns
from scorefold.tables.files.join import near_misses
from scorefold.tables.incomplete import locate
from scorefold.tables.labels import as_text
from scorefold.tables.monitors.cells import read_ids
from scorefold.tables.numbers import check_length
from scorefold.wording import show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# What the rows are, whichever model is judged on them, and so must be the same on every side.
_OF_THE_ROWS = {
    "truth": "truths",
    "sample_weight": "weights",
    "groups": "groups",
    "strata": "strata",
}


def sort_ids(column: Column) -> tuple[pl.Series, Ints]:
    """The ids as text, and the rows in their order. Refuses an id that is missing or repeated.

    7 and "7" are one id, so the order is the same from JSON, from a file and from storage.
    """
    ids = read_ids(column)
    keys = ids.cast(pl.Int64, strict=False)
    if keys.has_nulls() or keys.n_unique() < len(keys):
        keys = ids
        if not (is_first := ids.is_first_distinct()).all():
            row = (~is_first).arg_true()[0]
            cause = f"repeats the id {column.quote(row)}."
            remedy = "Give each id one row, as it is unclear which is meant."
            raise invalid(Code.DUPLICATE_KEY, ("ids", row), cause, remedy)
    return ids, keys.arg_sort().to_numpy().astype(np.intp)


def in_order_of_ids(columns: Columns) -> Columns:
    """Resamples and halves go by position, which must not depend on how the rows were sent.

    Columns of different lengths are left for the workflow to refuse.
    """
    if columns.ids is None or not columns.truth:
        return columns
    check_length(("ids",), columns.ids, len(columns.truth), "y_true")
    order = sort_ids(columns.ids)[1]
    if len({len(each) for each in columns.by_location().values()}) > 1:
        return columns
    return columns if (np.diff(order) > 0).all() else columns.take(order)


def pair_by_id(sides: Mapping[str, Columns]) -> Columns:
    """One model's columns a side, as the candidates of a comparison on the ids that all have.

    If no side has ids, rows pair by position. Slices, costs and features are the last side's.
    """
    names, given = list(sides), list(sides.values())
    if all(each.ids is None for each in given):
        paired, warnings = given, list[Notice]()
        _check_lengths(names, given)
    else:
        rows, warnings = _shared_rows(names, [_ids_of(*side) for side in sides.items()])
        paired = [each.take(own) for each, own in zip(given, rows, strict=True)]
    shared = {field: _agreed(field, names, paired) for field in _OF_THE_ROWS}
    featured = next((each for each in paired[::-1] if each.has_features), paired[-1])
    unmatched = {
        name: len(whole.ids or ()) - len(kept.ids or ())
        for name, whole, kept in zip(names, given, paired, strict=True)
    }
    return Columns(
        truth=shared["truth"],
        sample_weight=shared["sample_weight"],
        groups=shared["groups"],
        strata=shared["strata"],
        ids=paired[-1].ids,
        outputs=replace(paired[-1].outputs, y_pred=None, y_score=None, y_proba=None),
        candidates=[replace(c.outputs, name=n) for n, c in zip(names, paired, strict=True)],
        features=featured.features,
        categorical=featured.categorical,
        slices={name: column for each in paired for name, column in each.slices.items()},
        costs={outcome: column for each in paired for outcome, column in each.costs.items()},
        unmatched=unmatched if any(unmatched.values()) else None,
        warnings=[*(said_of(n, w) for n, c in sides.items() for w in c.warnings), *warnings],
    )


def _check_lengths(names: Sequence[str], given: Sequence[Columns]) -> None:
    sizes = [max(map(len, each.by_location().values()), default=0) for each in given]
    if len(set(sizes)) > 1:
        said = ", ".join(f"{show(n)} has {size:,}" for n, size in zip(names, sizes, strict=True))
        cause = f"Without ids, rows pair by position, but their numbers differ: {said}."
        raise InvalidInputError(Code.LENGTH_MISMATCH, cause, "Give each row an id.")


def _ids_of(name: str, columns: Columns) -> tuple[pl.Series, Ints]:
    if columns.ids is None:
        cause = f"The rows of {show(name)} have no ids, but those that they are to pair with do."
        raise InvalidInputError(Code.UNMATCHED_ROWS, cause, "Give ids to all, or to none.")
    try:
        for loc, column in columns.by_location().items():
            check_length(loc, range(len(column)), len(columns.ids), "ids")
        return sort_ids(columns.ids)
    except InvalidInputError as error:
        raise locate(error, columns, may_drop=False) from None


def _shared_rows(
    names: Sequence[str], sides: Sequence[tuple[pl.Series, Ints]]
) -> tuple[list[Ints], list[Notice]]:
    """Each side's rows of the ids that all have, in one order; and what to say of the others."""
    ordered = [ids.gather(order) for ids, order in sides]
    if all(each.equals(ordered[0]) for each in ordered[1:]):
        return [order for _, order in sides], []
    joined, *others = (
        pl.DataFrame({"id": ids, str(place): order})
        for place, (ids, (_, order)) in enumerate(zip(ordered, sides, strict=True))
    )
    for other in others:
        joined = joined.join(other, on="id", maintain_order="left")
    if not (count := len(joined)):
        begun = zip(names, (show_some(ids[:3].to_list()) for ids in ordered), strict=True)
        said = "; ".join(f"those of {show(name)} begin {first}" for name, first in begun)
        cause, remedy = f"No id is shared: {said}.", "Give the same row the same id everywhere."
        raise InvalidInputError(Code.UNMATCHED_ROWS, cause, remedy)
    lost = ", ".join(
        f"{len(ids) - count:,} of {len(ids):,} in {show(name)}"
        for name, ids in zip(names, ordered, strict=True)
    )
    message = f"Rows without a partner were left out: {lost}. The answer covers the {count:,} ids."
    warnings = [Notice(code=Code.UNMATCHED_ROWS, message=message)]
    for ids in ordered[1:]:
        warnings += near_misses(ordered[0].to_arrow(), ids.to_arrow(), ("ids",))
    return [joined[str(place)].to_numpy() for place in range(len(sides))], warnings


def _agreed(field: str, names: Sequence[str], sides: Sequence[Columns]) -> Column | None:
    """The column, of the sides that have it. Refuses any row in which they differ."""
    held = zip(names, (getattr(each, field) for each in sides), strict=True)
    found: list[tuple[str, Column]] = [(name, each) for name, each in held if each is not None]
    if not found:
        return None
    (last_name, last), ids = found[-1], sides[-1].ids
    for name, column in found[:-1]:
        if len(rows := _differing(field, column, last)):
            row = int(rows[0])
            where = f"row {row:,}" if ids is None else f"the id {ids.quote(row)}"
            cause = (
                f"The {_OF_THE_ROWS[field]} differ in {len(rows):,} of {len(last):,} paired rows: "
                f"{where} has {column.quote(row)} in {show(name)}, but {last.quote(row)} in "
                f"{show(last_name)}."
            )
            remedy = f"Score both against the same {_OF_THE_ROWS[field]}."
            remedy += " If the rows are in another order, give each an id." * (ids is None)
            raise InvalidInputError(Code.DIFFERING_TRUTH, cause, remedy)
    return last


def _differing(field: str, first: Column, second: Column) -> Ints:
    if field == "sample_weight":
        ours, theirs = (each.numbers((field,)) for each in (first, second))
        # One file may hold them in single precision.
        return np.flatnonzero(~np.isclose(ours, theirs, rtol=1e-6, atol=0))
    known: dict[str | None, int] = {}

    def numbered(column: Column) -> Ints:
        try:
            distinct, codes, _ = column.factorise()
        except TypeError:
            distinct, codes = column.cells(), np.arange(len(column))
        # As among any labels, true is 1.
        texts = (v if v is None else as_text(+v if type(v) is bool else v) for v in distinct)
        return np.array([known.setdefault(text, len(known)) for text in texts], np.intp)[codes]

    return np.flatnonzero(numbered(first) != numbered(second))
