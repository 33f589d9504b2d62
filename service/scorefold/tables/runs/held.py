"""Columns that are read once, though they are both scored and stored."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from scorefold.compute.arrays import Bools, Floats
from scorefold.tables.columns import Column, Columns
from scorefold.tables.distinct import Factorised
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.lists import ListColumn
from scorefold.wording import Location


class _HeldFile(FileColumn):
    def release(self) -> None:
        pass


class _HeldList(ListColumn):
    @cached_property
    def _factorised(self) -> Factorised:
        return super().factorise()

    def factorise(self) -> Factorised:
        return self._factorised

    def numbers(self, loc: Location) -> Floats:
        if "_numbers" not in vars(self):
            vars(self)["_numbers"] = super().numbers(loc)
        numbers: Floats = vars(self)["_numbers"]
        return numbers

    def lacking(self) -> Bools:
        return np.zeros(len(self), bool) if "_numbers" in vars(self) else super().lacking()


def _held(column: Column | None) -> Column | None:
    if type(column) is FileColumn:
        own = _HeldFile(column.source, column.name, column.reading, column.rows)
        vars(own)["values"] = column.values
        return own
    return _HeldList(column.values, column.rows) if type(column) is ListColumn else column


def held(columns: Columns) -> Columns:
    given = columns.outputs
    outputs = replace(given, y_pred=_held(given.y_pred), y_score=_held(given.y_score))
    truth, weights = _held(columns.truth), _held(columns.sample_weight)
    return replace(columns, truth=truth, outputs=outputs, sample_weight=weights)
