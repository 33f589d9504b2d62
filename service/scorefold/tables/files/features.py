"""A file's columns as features."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, Self

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pa, pc
from scorefold.errors import InvalidInputError, invalid
from scorefold.limits import Limits
from scorefold.tables.columns import Column
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import Feature, Table, check_size, to_feature
from scorefold.tables.files.cells import Array, first_row, kind_of
from scorefold.tables.files.columns import FileColumn, to_numpy
from scorefold.tables.files.readings import as_numbers, as_words, as_written, may_be_words
from scorefold.tables.files.source import all_or_refuse, plain_name
from scorefold.tables.files.text_cells import present
from scorefold.tables.numbers import NUMBER_TYPES
from scorefold.wording import Location, Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# Digits as people dress them up: 12%, $3, (4), 5-, 1 200 kg.
_DRESSED_NUMBER = (
    r"^[-+(]?[$€£¥]?[\s\p{Z}]*[.,]?\d[\d.,'\s\p{Z}]*([eE][-+]?\d+)?(%|[$€£¥)-]|\s[a-zA-Z]{1,3})?$"
)
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
# Up to this many numbers beside common words are categories, such as 2, 3, 4 and "5more".
_FEW_NUMBERS = 10
_FEW_WORDS = 3
_RARE_SHARE = 0.2


@dataclass(frozen=True)
class FileFeatures:
    """A file's features. Unless `chosen`, they are all columns without a role, usable or not."""

    columns: Sequence[FileColumn]
    n_rows: int
    categorical: Collection[str]
    chosen: bool
    loc: Location

    def __len__(self) -> int:
        return self.n_rows

    def take(self, rows: Ints) -> Self:
        return replace(self, columns=[each.take(rows) for each in self.columns], n_rows=len(rows))

    def read(self, limits: Limits, model: Schema | None) -> Table:
        warnings: list[Notice] = []
        categories: Mapping[str, Collection[Any]]
        if model is None:
            found = {column.name: column for column in self._for_training(limits, warnings)}
            used, categories = found, dict.fromkeys(self.categorical, ())
        else:
            found = name_for_model(self.columns, model.names)
            used, categories = {n: found[n] for n in model.names if n in found}, model.categories
            check_size("X", self.n_rows, max(len(used), 1), limits)
            _load(list(used.values()))

        def read(name: str, column: FileColumn) -> Feature:
            try:
                return self._read_feature(name, column, categories.get(name), model is not None)
            except InvalidInputError as error:
                # Only the first of several faults would be placed in the file later on.
                is_of_cell = isinstance(error.subject, tuple) and error.loc[:1] == ("X",)
                raise (column.locate(error, error.loc[1:]) if is_of_cell else error) from None

        features = all_or_refuse(partial(read, *each) for each in used.items())
        unused = {name: to_feature("X", name, name, []) for name in found if name not in used}
        columns = dict(zip(used, features, strict=True)) | unused
        return Table("X", self.n_rows, columns, True, warnings=warnings, is_chosen=self.chosen)

    def _for_training(self, limits: Limits, warnings: list[Notice]) -> list[FileColumn]:
        columns = list(self.columns)
        if not self.chosen:
            for index in (each.name for each in columns if each.name in each.source.index):
                message = (
                    f"Column {show(index)} is the table's index, and so was not used as a feature. "
                    "To use it, name it among the features."
                )
                warnings.append(Notice(code=Code.INDEX_LEFT_OUT, message=message, feature=index))
            columns = [each for each in columns if each.name not in each.source.index]
        check_size("X", self.n_rows, len(columns), limits)
        left_out = _load(columns)
        if self.chosen:
            return columns
        warnings += left_out
        unusable = {warning.feature for warning in left_out}
        columns = [column for column in columns if column.name not in unusable]
        check_size("X", self.n_rows, len(columns), limits)
        return columns

    def _read_feature(
        self, name: str, column: FileColumn, categories: Collection[Any] | None, for_model: bool
    ) -> Feature:
        """A column as a feature. If categorical, it has `categories`: a model's, or empty."""
        if categories is not None:
            if kind_of(column.values) != "text" and any(isinstance(c, str) for c in categories):
                column = _as_categories(column, categories)
        elif for_model:
            column = replace(column, reading=as_numbers)
        elif kind_of(column.values) == "text":
            _refuse_stray_text(column)
        if categories is None and kind_of(column.values) in ("integer", "number"):
            # An array takes a quarter of the memory of a list of floats.
            numbers = to_numpy(column.values).astype(np.float64, copy=False)
            return Feature("X", column.name, name, numbers, NUMBER_TYPES)
        return to_feature("X", column.name, name, column.cells())

    def locate(self, error: InvalidInputError, steps: Location) -> InvalidInputError:
        column = next((each for each in self.columns if steps[1:] == (each.name,)), None)
        if column is None:
            return replace(error, loc=self.loc, subject="The table")
        return column.locate(error, steps)


def _load(columns: Sequence[FileColumn]) -> list[Notice]:
    """Loads the columns, in one pass a table, and warns of each that cannot be used."""
    warnings = []
    for _, run in groupby(columns, lambda column: id(column.source)):
        together = list(run)
        warnings += together[0].source.usable([column.name for column in together])[1]
    return warnings


def name_for_model(given: Sequence[FileColumn], features: list[str]) -> dict[str, FileColumn]:
    """Columns under the model's names: whatever their letter case, or in order if unnamed."""
    columns = {column.name: column for column in given}
    known, unnamed = set(features), [f"c{place}" for place in range(len(features))]
    if list(columns) == unnamed and columns.keys() != known:
        return dict(zip(features, given, strict=True))
    others: dict[str, list[str]] = {}
    for name in columns.keys() - known:
        others.setdefault(plain_name(name), []).append(name)
    for name in (name for name in features if name not in columns):
        if len(alike := others.pop(plain_name(name), [])) == 1:
            columns[name] = columns.pop(alike[0])
    return {n: c for n, c in columns.items() if n in known or c.name not in c.source.index}


def in_type_of(labels: Sequence[Any], column: Column) -> Column:
    """The column as text if `labels` are: a file may hold only the 1 and 2 of 1, 2 and "other"."""
    are_words = isinstance(labels[0], str)
    if are_words and isinstance(column, FileColumn) and kind_of(column.values) != "text":
        return _as_categories(column, set(labels))
    return column


def _as_categories(column: FileColumn, known: Collection[Any]) -> FileColumn:
    """A column of numbers as text, where training saw text such as 2, 3 and "5more"."""
    written = replace(column, reading=as_written)
    if not may_be_words(column.source.cells(column.name)):
        return written
    words = replace(column, reading=as_words)

    def recognised(each: FileColumn) -> int:
        return sum(value in known for value in each.values.unique().to_pylist())

    return max(words, written, key=recognised)


def _refuse_stray_text(column: FileColumn) -> None:
    if (row := _first_stray_text(column.values)) is not None:
        remedy = Words(
            "Make it a plain number, list it in {null_values}, name the column in {categorical}, "
            "or settle it with {types}: as {text}, or as {number} if its numbers carry a sign.",
            text=show(f"{column.name}:text"),
            number=show(f"{column.name}:number"),
        )
        cause = f"is {column.quote(row)}, among numbers."
        raise column.locate(invalid(Code.MIXED_FEATURE_TYPES, (), cause, remedy), (row,))


def _first_stray_text(cells: Array) -> int | None:
    """The first row that spoils a text column that is evidently meant as numbers."""

    def distinct(among: Array) -> int:
        return int(pc.count_distinct(cells.filter(among)).as_py())

    numeric = pc.match_substring_regex(cells, _DRESSED_NUMBER)
    is_word, count = pc.invert(numeric), len(cells) - cells.null_count
    words, many = (
        pc.sum(is_word.cast(pa.int64()), min_count=0).as_py(),
        distinct(numeric) > _FEW_NUMBERS,
    )
    if words == 0:
        dressed = first_row(pc.invert(pc.match_substring_regex(cells, _PLAIN_NUMBER)))
        return dressed if many else None
    # One word, such as "missing", may fill most of a column of measurements.
    few_words = words <= count / 2 or distinct(is_word) <= _FEW_WORDS
    if not ((many and few_words) or words <= count * _RARE_SHARE):
        return None
    # Words; and if there are none, the markers of missing values.
    row = first_row(pc.and_(is_word, present(cells).is_valid()))
    return first_row(is_word) if row is None else row
