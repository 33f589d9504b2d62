"""A JSON request's lists as columns."""

from dataclasses import dataclass, replace
from itertools import chain, repeat
from operator import is_
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.errors import InvalidInputError, invalid, no_effect
from scorefold.limits import Limits
from scorefold.tables.columns import Columns, Outputs
from scorefold.tables.distinct import Factorised, factorise_list
from scorefold.tables.externals import find_externals
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import Table, read_records, read_rows
from scorefold.tables.numbers import NUMBER_TYPES, check_rows_are_lists, read_matrix, read_numbers
from scorefold.wording import Location, Words, show
from scorefold_schemas.codes import Code
from scorefold_schemas.costs import costs_by_row
from scorefold_schemas.multilabel import MultilabelRequest


@dataclass(frozen=True)
class _List:
    """A list from a request. If rows were left out, `rows` has the others' indices as sent."""

    values: list[Any]
    rows: Ints | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> Self:
        return replace(self, values=list(map(self.values.__getitem__, rows.tolist())), rows=rows)

    def locate(self, error: InvalidInputError, steps: Location) -> InvalidInputError:
        if self.rows is None or not steps:
            return error
        loc = (*error.loc[: -len(steps)], int(self.rows[int(steps[0])]), *steps[1:])
        return replace(error, loc=loc, subject=loc)


@dataclass(frozen=True, kw_only=True)
class _ListFeatures(_List):
    names: list[str] | None
    are_records: bool

    def read(self, limits: Limits, model: Schema | None) -> Table:
        if not self.are_records:
            return read_rows(self.values, self.names, limits)
        if self.names is not None:
            raise no_effect(("feature_names",), "beside `records`, whose keys are the names")
        return read_records(self.values, limits)


class ListColumn(_List):
    name = ""

    @property
    def precision(self) -> type[np.floating[Any]]:
        return np.float64

    def lacking(self) -> Bools:
        if None not in self.values:
            return np.zeros(len(self.values), dtype=bool)
        return np.fromiter(map(is_, self.values, repeat(None)), bool, len(self.values))

    def flatten(self, field: str) -> tuple[Ints, "ListColumn"]:
        check_rows_are_lists(field, self.values)
        lengths = np.fromiter(map(len, self.values), np.intp, len(self))
        return lengths, ListColumn(list(chain.from_iterable(self.values)))

    def release(self) -> None:
        pass

    def cells(self) -> list[Any]:
        return self.values

    def quote(self, row: int) -> str:
        return show(self.values[row])

    def factorise(self) -> Factorised:
        return factorise_list(self.values)

    def numbers(self, loc: Location) -> Floats:
        if loc == ("y_score",) and list in map(type, self.values[:1]):
            remedy = Words("Give a number, or give rows of probabilities as {y_proba}.")
            raise invalid(Code.NOT_A_NUMBER, (*loc, 0), "is a list.", remedy)
        return read_numbers(loc, self.values)


class _ListMatrix(ListColumn):
    @property
    def names(self) -> list[str]:
        return []

    def lacking(self) -> Bools:
        gaps = (row is None or (isinstance(row, list) and None in row) for row in self.values)
        return np.fromiter(gaps, bool, len(self.values))

    def numbers(self, loc: Location) -> Floats:
        if NUMBER_TYPES & set(map(type, self.values[:1])):
            remedy = Words("Give each row as a list, or give one number a row as {y_score}.")
            if loc == ("y_score",):
                remedy = Words("Give each row as a list, with a score for each label.")
            raise invalid(Code.NOT_A_ROW, (*loc, 0), "is a number.", remedy)
        return read_matrix(str(loc[0]), self.values)


def _column(values: list[Any] | None) -> ListColumn | None:
    return None if values is None else ListColumn(values)


def _outputs(given: dict[str, Any], *, of_sets: bool = False) -> Outputs:
    y_proba = None if given.get("y_proba") is None else _ListMatrix(given["y_proba"])
    y_pred, y_score = _column(given.get("y_pred")), _column(given.get("y_score"))
    if of_sets and y_score is not None:
        y_score = _ListMatrix(y_score.values, None)
    return Outputs.of(given, y_pred, y_score, y_proba)


def _slice(name: str, values: Any) -> ListColumn:
    if not isinstance(values, list):
        cause, remedy = f"is {show(values)}.", "Give a list, one value a row."
        raise invalid(Code.INVALID_FIELD, ("slices", name), cause, remedy)
    return ListColumn(values)


def _features(given: dict[str, Any]) -> _ListFeatures | None:
    X, records, names = given.get("X"), given.get("records"), given.get("feature_names")
    if X is not None and records is not None:
        raise invalid(
            Code.CONFLICTING_FIELDS, ("records",), "cannot go with `X`.", "Give one of them."
        )
    rows = records if X is None else X
    return None if rows is None else _ListFeatures(rows, names=names, are_records=X is None)


def columns_of(request: BaseModel) -> Columns:
    given = vars(request)
    candidates = given.get("candidates")
    return Columns(
        truth=_column(given.get("y_true", given.get("y"))),
        outputs=_outputs(given, of_sets=isinstance(request, MultilabelRequest)),
        candidates=candidates and [_outputs(vars(each)) for each in candidates],
        externals={
            index: list(map(_outputs, repeats))
            for index, _, repeats in find_externals(given, are_names=False)
        },
        features=_features(given),
        categorical=given.get("categorical") or [],
        sample_weight=_column(given.get("sample_weight")),
        groups=_column(given.get("groups")),
        strata=_column(given.get("strata")),
        judge=_column(given.get("judge")),
        ids=_column(given.get("ids")),
        times=_column(given.get("times")),
        costs={k: ListColumn(v) for k, v in costs_by_row(request).items() if isinstance(v, list)},
        slices={name: _slice(name, cells) for name, cells in (given.get("slices") or {}).items()},
    )
