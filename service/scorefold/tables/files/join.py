"""Pairing the rows of two tables, by a key or by position."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pa, pc
from scorefold.errors import InvalidInputError
from scorefold.notices import Doubt
from scorefold.tables.files.cells import Array, first_row, kind_of
from scorefold.tables.files.columns import to_numpy
from scorefold.tables.files.readings import as_key
from scorefold.tables.files.source import Source
from scorefold.wording import Location, Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code


@dataclass(frozen=True)
class Join:
    """A second table, `other`, matched `on` a column or else by position. `loc` is that of `on`."""

    other: Source
    on: str | None
    loc: Location


@dataclass(frozen=True)
class Pairs:
    """The key's name in each table, and each table's paired rows, in the order of the first."""

    keys: tuple[str, ...]
    rows: tuple[Ints, Ints]
    warnings: list[Notice]


def pair_rows(source: Source, join: Join, scored: Collection[str] = ()) -> Pairs:
    """`scored` names the columns of truth and outputs, which may well differ between the tables."""
    if join.on is None:
        return _by_position(source, join, scored)
    tables = source, join.other
    (name, keys), (other_name, other_keys) = (_keys(table, join.on, join.loc) for table in tables)
    if keys.type != other_keys.type:
        keys, other_keys = keys.cast(pa.large_string()), other_keys.cast(pa.large_string())
    partners = pc.index_in(keys, other_keys, skip_nulls=True)
    rows = np.flatnonzero(to_numpy(partners.is_valid()))
    if len(rows) == 0:
        here, there = (show_some(each[:3].to_pylist()) for each in (keys, other_keys))
        cause = (
            f"No row has a partner: {show(name)} begins {here}, but {there} in the joined table."
        )
        remedy = Words("Set {on} to a column that both tables write alike.")
        raise InvalidInputError(Code.UNMATCHED_ROWS, cause, remedy, source.loc)
    warnings = []
    ours, theirs = (table.n_rows - len(rows) for table in tables)
    if ours or theirs:
        message = (
            f"Rows without a partner on {show(name)} were left out: {ours:,} of {source.n_rows:,} "
            f"in the first table, and {theirs:,} of {join.other.n_rows:,} in the joined one. "
            f"The answer covers the {len(rows):,} pairs."
        )
        warnings.append(Notice(code=Code.UNMATCHED_ROWS, message=message))
    if ours and theirs:
        warnings += near_misses(keys, other_keys, join.loc)
    return Pairs((name, other_name), (rows, to_numpy(partners.drop_null())), warnings)


def _by_position(source: Source, join: Join, scored: Collection[str]) -> Pairs:
    other = join.other
    if source.n_rows != other.n_rows:
        cause = f"The first table has {source.n_rows:,} rows, but the joined one {other.n_rows:,}."
        remedy = Words("Give both the same rows in the same order, or pair them by a key in {on}.")
        raise InvalidInputError(Code.LENGTH_MISMATCH, cause, remedy, source.loc)
    taken, doubts = set(map(source.find, scored)), list[Notice]()
    for name in (name for name in source.names if name not in taken):
        if (other_name := other.find(name)) is not None:
            keys = source.values(name, as_key), other.values(other_name, as_key)
            doubts += _out_of_step(name, *keys, join.loc)
    rows = np.arange(source.n_rows)
    return Pairs((), (rows, rows), doubts[:1])


def _out_of_step(name: str, keys: Array, other_keys: Array, loc: Location) -> list[Notice]:
    """A doubt about a column that names each row in both tables, but not in the same order."""
    if "list" in map(kind_of, (keys, other_keys)) or len(pc.unique(keys)) < len(keys):
        return []
    partners = pc.index_in(keys.cast(pa.large_string()), other_keys.cast(pa.large_string()))
    moved = pc.not_equal(partners, np.arange(len(keys)))
    if 2 * partners.null_count > len(keys) or first_row(moved) is None:
        return []
    words = Words(
        "Both tables have the column {name}, whose values tell the rows apart, but in another "
        "order. By position, the wrong rows would be paired. Set {on} to it.",
        name=show(name),
    )
    return [Doubt(Code.UNMATCHED_ROWS, words, loc)]


def near_misses(keys: Array, other_keys: Array, loc: Location) -> list[Notice]:
    """A doubt about keys that lack a partner only by their spelling, as 007 and 7 do."""
    ours, theirs = (
        own.filter(pc.invert(pc.is_in(own, other))).drop_null().cast(pa.large_string())
        for own, other in ((keys, other_keys), (other_keys, keys))
    )
    partners = pc.index_in(_plain_keys(ours), _plain_keys(theirs))
    if (row := first_row(partners.is_valid())) is None:
        return []
    words = Words(
        "The tables write some keys differently, such as {one} and {other}, so that {count:,} "
        "rows find no partner. Write the keys alike in both.",
        one=show(ours[row].as_py()),
        other=show(theirs[partners[row].as_py()].as_py()),
        count=len(partners) - partners.null_count,
    )
    return [Doubt(Code.UNMATCHED_ROWS, words, loc)]


def _plain_keys(keys: Array) -> Array:
    folded = pc.utf8_lower(pc.utf8_trim_whitespace(keys))
    return pc.replace_substring_regex(folded, r"^0*([0-9]+?)(\.0+)?$", r"\1")


def _keys(table: Source, on: str, loc: Location) -> tuple[str, Array]:
    if (name := table.find(on)) is None:
        raise table.unknown(on, loc)
    keys = table.values(name, as_key)
    if kind_of(keys) == "list":
        place, remedy = table.place(None, name), "Join on numbers or text."
        raise InvalidInputError(Code.UNSUPPORTED_COLUMN, "holds lists.", remedy, table.loc, place)
    firsts = pc.index_in(keys, keys, skip_nulls=True)
    if (row := first_row(pc.not_equal(firsts, np.arange(len(keys))))) is not None:
        before = replace(table, title="").place(firsts[row].as_py(), None).lower()
        cause = f"repeats the key {show(keys[row].as_py())} of {before}."
        remedy = "Give each key one row, as it is unclear which to pair."
        raise InvalidInputError(
            Code.DUPLICATE_KEY, cause, remedy, table.loc, table.place(row, name)
        )
    return name, keys
