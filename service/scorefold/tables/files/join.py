"""Pairing the rows of two tables by a key."""

from __future__ import annotations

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
    """A second table, `other`, matched `on` a column. `loc` is where a request names it."""

    other: Source
    on: str
    loc: Location


@dataclass(frozen=True)
class Pairs:
    """The key's name in each table, and each table's paired rows, in the order of the first."""

    keys: tuple[str, str]
    rows: tuple[Ints, Ints]
    warnings: list[Notice]


def pair_rows(source: Source, join: Join) -> Pairs:
    tables = source, join.other
    (name, keys), (other_name, other_keys) = (_keys(table, join) for table in tables)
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


def _keys(table: Source, join: Join) -> tuple[str, Array]:
    if (name := table.find(join.on)) is None:
        raise table.unknown(join.on, join.loc)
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
