"""Splits whose rows the caller lists, as any splitter can give them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.folds.splits import Split
from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.numbers import read_whole_numbers
from scorefold.wording import Location, Text, Words
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import ListedSplit

_LEFT_OUT = -1


def read_splits(
    given: Sequence[ListedSplit], n_sent: int, rows: Ints, groups: Ints | None
) -> tuple[Split, ...]:
    """`rows` are the places as sent of the rows that are kept, which the splits number from 0.

    A repeat tests no row twice, so a split that would do so starts the next one.
    """
    kept = np.full(n_sent, _LEFT_OUT)
    kept[rows] = np.arange(len(rows))
    splits, tested = list[Split](), np.zeros(len(rows), bool)
    repeat = fold = 0
    for index, each in enumerate(given):
        loc = ("cv", "splits", index)
        train = _read_side(each.train, (*loc, "train"), kept)
        test = _read_side(each.test, (*loc, "test"), kept)
        _check_apart(train, test, loc, rows, groups)
        if tested[test].any():
            repeat, fold, tested[:] = repeat + 1, 0, False
        splits.append(Split(repeat, fold, train, test))
        fold, tested[test] = fold + 1, True
    return tuple(splits)


def look_ahead(splits: Sequence[Split]) -> bool:
    """Whether each tests only rows that come after its training rows, as in a time series."""
    return all(split.train.max() < split.test.min() for split in splits)


def _impossible(loc: Location, cause: str, remedy: Text) -> InvalidInputError:
    return invalid(Code.IMPOSSIBLE_SPLIT, loc, cause, remedy)


def _read_side(values: list[Any], loc: Location, kept: Ints) -> Ints:
    sent = read_whole_numbers(loc, values, least=0) if values else np.zeros(0, np.intp)
    if (beyond := sent >= len(kept)).any():
        cause = f"names row {sent[beyond][0]:,}, but there are {len(kept):,} rows."
        raise _impossible(loc, cause, "Give positions, counted from 0.")
    side: Ints = kept[sent[kept[sent] != _LEFT_OUT]]
    if not len(side):
        raise _impossible(loc, "has no row that counts.", "Give each side a row at least.")
    return side


def _check_apart(train: Ints, test: Ints, loc: Location, rows: Ints, groups: Ints | None) -> None:
    """A training row may come twice, as in a bootstrap, but a test row counts once."""
    times = np.bincount(test, minlength=len(rows))
    if times.max() > 1:
        raise _impossible(loc, f"tests row {rows[times.argmax()]:,} twice.", "List it once.")
    if len(both := train[times[train] > 0]):
        cause = f"both trains on and tests row {rows[both[0]]:,}, which would flatter a model."
        raise _impossible(loc, cause, "Keep the two sides apart.")
    if groups is not None and len(cut := test[np.isin(groups[test], groups[train])]):
        cause = f"tests row {rows[cut[0]]:,}, but trains on others of its group."
        remedy = Words("Keep each group on one side, or leave {groups} out.")
        raise _impossible(loc, cause, remedy)
