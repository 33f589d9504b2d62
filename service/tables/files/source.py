"""A table that was read from a file, and its columns."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Floats, Ints
from service.deferred import pl
from service.errors import InvalidInputError, invalid
from service.tables.distinct import Factorised, factorise_integers, factorise_strings
from service.tables.numbers import finite
from service.wording import Location, Terms, Text, Words, show, show_some, word

# Missing values, but only among numbers or booleans: "NA" is also Namibia.
NO_VALUE = ("?", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n", "<na>")
_TYPE_NAMES = {"Int64": "integer", "Float64": "number", "Boolean": "boolean", "String": "text"}
# Digits as people dress them up: 12%, $3, (4), 5-, 1 200 kg.
_DRESSED_NUMBER = r"^[-+(]?[$€£¥]?\s*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?(%|[$€£¥)-]|\s[a-zA-Z]{1,3})?$"
# Up to this many numbers beside common words are categories, such as 2, 3, 4 and "5more".
_FEW_NUMBERS = 10
_FEW_WORDS = 3
_RARE_SHARE = 0.2


def unreadable(cause: Text, remedy: Text = "", code: str = "unreadable_file") -> InvalidInputError:
    return InvalidInputError(code, cause, remedy)


def ambiguous(cause: Text, remedy: Text) -> InvalidInputError:
    return unreadable(cause, remedy, "ambiguous_file")


class Assumption(Notice):
    """A warning that a reading option settles."""

    _words: Words

    def __init__(self, code: str, words: Words) -> None:
        super().__init__(code=code, message=word(words))
        self._words = words

    def worded(self, terms: Terms) -> Notice:
        return Notice(code=self.code, message=word(self._words, terms))


def plain_name(name: str) -> str:
    """What is left when letter case, Unicode form and the way words are joined do not count."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def matching_names(wanted: str, names: Iterable[str]) -> list[str]:
    plain = plain_name(wanted)
    return [name for name in names if plain_name(name) == plain]


@dataclass(frozen=True)
class Source:
    """Columns are loaded when asked for. `lines` has each row's line, if the file had lines."""

    frame: pl.LazyFrame
    n_rows: int
    lines: Ints | None = None
    warnings: tuple[Notice, ...] = ()

    @cached_property
    def types(self) -> dict[str, str]:
        schema = self.frame.collect_schema()
        return {name: _TYPE_NAMES.get(str(dtype), "list") for name, dtype in schema.items()}

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def column(self, wanted: str, loc: Location) -> FileColumn:
        found = [wanted] if wanted in self.types else matching_names(wanted, self.types)
        if len(found) == 1:
            return FileColumn(self, found[0])
        nearest = show(get_close_matches(wanted[:100], self.types, n=1, cutoff=0)[0])
        cause = f"is {show(wanted)}, but the columns are {show_some(list(self.types))}."
        hint: Text = ""
        if "c0" in self.types:
            hint = Words("If the first row names the columns, {with_header}.")
        elif any(warning.code == "assumed_encoding" for warning in self.warnings):
            hint = Words("If they look garbled, set {encoding}, for example to gb18030.")
        elif self.lines is not None:
            hint = Words("If the header was misjudged, set {header}, {skip_rows} or {delimiter}.")
        remedy = Words("The nearest is {nearest}. {hint}", nearest=nearest, hint=hint)
        raise invalid("unknown_column", loc, cause, remedy)

    def collect(self, *expressions: pl.Expr) -> pl.DataFrame:
        try:
            return self.frame.select(expressions).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            cause = "The file's data is damaged or cut short."
            raise unreadable(cause, Words("{send_again}")) from None


@dataclass(frozen=True)
class FileColumn:
    """A `Column` that is loaded when asked for."""

    source: Source
    name: str
    as_text: bool = False

    def __len__(self) -> int:
        return self.source.n_rows

    @property
    def type(self) -> str:
        return "text" if self.as_text else self.source.types[self.name]

    def series(self) -> pl.Series:
        # By position: polars reads a name such as "*" or "^a$" as a pattern.
        column = pl.nth(list(self.source.types).index(self.name))
        series = self.source.collect(column.alias("cells")).to_series()
        return series.cast(pl.String) if self.as_text else series

    def cells(self) -> list[Any]:
        return self.series().to_list()

    def quote(self, row: int) -> str:
        value = self.series().slice(row, 1).to_list()[0]
        return "empty" if value is None else show(value)

    def factorise(self) -> Factorised:
        series = self.series()
        if self.type == "list":
            raise TypeError
        if self.type == "integer" and not series.has_nulls():
            return *factorise_integers(series.to_numpy()), frozenset({int})
        if self.type == "text" and not series.has_nulls():
            return *factorise_strings(series), frozenset({str})
        distinct = series.unique(maintain_order=True)
        codes = series.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)
        return distinct.to_list(), codes.to_numpy(), frozenset(map(type, distinct))

    def numbers(self, loc: Location, *place: int) -> Floats:
        series = self.series()
        faulty = series.is_null()
        if self.type == "text":
            text = series.cast(pl.Float64, strict=False).is_null() & ~faulty
            faulty = _not_numeric(series) if _not_numeric(series).any() else text | faulty
        if faulty.any() or self.type in ("boolean", "list"):
            row = faulty.arg_max() or 0
            cause, remedy = f"is {self.quote(row)}.", "Put a plain number there."
            raise invalid("not_a_number", (*loc, row, *place), cause, remedy)
        numbers = series.cast(pl.Float64).to_numpy()
        return numbers if place else finite(numbers, loc)

    def first_stray_text(self) -> int | None:
        """In a text column that is evidently meant as numbers, the first row that spoils it."""
        series = self.series()
        numeric = series.str.contains(_DRESSED_NUMBER)
        words, count = (~numeric).sum(), series.count()
        if words == 0:
            dressed = series.cast(pl.Float64, strict=False).is_null() & series.is_not_null()
            is_quantity = dressed.any() and series.n_unique() > _FEW_NUMBERS
            return dressed.arg_max() if is_quantity else None
        many = series.filter(numeric).n_unique() > _FEW_NUMBERS
        # One word, such as "missing", may fill most of a column of measurements.
        few_words = words <= count / 2 or series.filter(~numeric).n_unique() <= _FEW_WORDS
        if (many and few_words) or words <= count * _RARE_SHARE:
            return _not_numeric(series).arg_max()
        return None


def _not_numeric(series: pl.Series) -> pl.Series:
    """Words; and if there are none, the markers of missing values."""
    others = ~series.str.contains(_DRESSED_NUMBER).fill_null(value=True)
    words = others & ~series.str.to_lowercase().is_in(NO_VALUE).fill_null(value=False)
    return words if words.any() else others


@dataclass(frozen=True)
class FileColumns:
    """A `Matrix`, or a table of features."""

    source: Source
    columns: Sequence[FileColumn]

    def __len__(self) -> int:
        return self.source.n_rows

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def numbers(self, loc: Location) -> Floats:
        columns = [column.numbers(loc, place) for place, column in enumerate(self.columns)]
        return finite(np.column_stack(columns), loc)
