"""How a model reads a dataset's columns, settled over all its batches.

Some readings weigh a whole column: "1.234" is a thousand beside "1.234,50". Left to each batch, a
row's value would depend on where the batches happen to end.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from scorefold.deferred import pa, pl
from scorefold.tables.feature_schema import Schema
from scorefold.tables.files.cells import Array, CellError, Cells, kind_of
from scorefold.tables.files.folder_rows import FolderRows
from scorefold.tables.files.readings import Reading, as_numbers, as_words, as_written, may_be_words
from scorefold.tables.files.source import Source
from scorefold.tables.files.stored import StoredRows

# Numbers have few layouts. A column with more holds other text, which is refused anyway.
_MOST_LAYOUTS = 10_000


def reading_for_model(
    rows: StoredRows | FolderRows, schema: Schema, names: Mapping[str, str]
) -> Callable[[Source], Source]:
    """A function from a stored batch to the model's reading. `names` has each feature's column."""
    first = next(rows.batches(list(dict.fromkeys(names.values()))))
    types: dict[str, Reading] = {}
    layouts: dict[str, dict[int, str]] = {}
    for feature, name in names.items():
        known, is_text = schema.categories.get(feature), kind_of(first.values(name)) == "text"
        if known is None and is_text:
            layouts[name] = _layouts(rows.batches([name]), name)
        elif not is_text and any(isinstance(category, str) for category in known or ()):
            types[name] = _as_categories(rows.batches([name]), name, known or ())
    return partial(_read, types, layouts)


def _read(
    types: dict[str, Reading], layouts: Mapping[str, Mapping[int, str]], batch: Source
) -> Source:
    beside = {n: partial(_as_numbers, found, batch.first_row) for n, found in layouts.items()}
    return replace(batch, types=types | beside, _loaded={})


def _layouts(batches: Iterable[Source], name: str) -> dict[int, str]:
    """The first text of each layout, such as $9,999.99, by its row."""
    found: dict[tuple[str, bool, bool], tuple[int, str]] = {}
    text = pl.col("text")
    layout = pl.struct(
        digits=text.str.replace_all("[0-9]", "9"),
        is_zero=~text.str.contains("[1-9]"),
        starts_with_zero=text.str.contains("^[^0-9]*0"),
    )
    for batch in batches:
        frame = pl.DataFrame({"text": pl.Series(batch.values(name))})
        frame = frame.with_row_index(offset=batch.first_row).drop_nulls()
        firsts = frame.with_columns(layout=layout).unique("layout", keep="first").sort("index")
        for row, cell, key in firsts.head(_MOST_LAYOUTS - len(found)).iter_rows():
            found.setdefault(tuple(key.values()), (row, cell))
    return dict(found.values())


def _as_numbers(examples: Mapping[int, str], first_row: int, cells: Cells) -> Array:
    """A batch's text, read beside the `examples` from all batches."""
    own = pa.chunked_array(cells.values)
    both = Cells(pa.chunked_array([pa.array(list(examples.values()), own.type), *own.chunks]))
    both.decimal, both.point_is_likely = cells.decimal, cells.point_is_likely
    try:
        return as_numbers(both)[len(examples) :]
    except CellError as error:
        rows = [*(row - first_row for row in examples), *range(len(own))]
        raise replace(error, loc=(rows[int(error.loc[0])],)) from None


def _as_categories(batches: Iterable[Source], name: str, known: Collection[Any]) -> Reading:
    """The reading, as words or as written, in which the model knows more of the whole column."""
    recognised: dict[Reading, set[str]] = {as_words: set(), as_written: set()}
    for batch in batches:
        if not may_be_words(batch.cells(name)):
            return as_written
        for reading, found in recognised.items():
            found.update(c for c in batch.values(name, reading).unique().to_pylist() if c in known)
    return max(recognised, key=lambda reading: len(recognised[reading]))
