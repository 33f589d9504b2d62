"""Rows of text cells, from a delimited file or a sheet, to a typed table."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from api_schemas.base import Notice
from api_schemas.files import ReadOptions
from service.compute.arrays import Ints
from service.deferred import pl
from service.settings import Settings
from service.tables.files.cells import Columns, type_columns
from service.tables.files.layout import Layout, Record, find_layout
from service.tables.files.sizes import check_bytes, check_cells, check_columns
from service.tables.files.source import Assumption, Source, ambiguous, plain_name, unreadable
from service.wording import Words, show, show_some

_HEAD = 200
_BATCH_CELLS = 200_000
_TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计")


def read_records(
    records: Iterator[Record],
    options: ReadOptions,
    settings: Settings,
    *,
    point_is_likely: bool,
    pads_rows: bool = False,
) -> Source:
    """`pads_rows` for a sheet, whose rows end at their last value."""
    skipped = options.skip_rows or 0
    filled = ((line, cells) for line, cells in records if line > skipped and "".join(cells).strip())
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(filled, _HEAD)]
    if not head:
        raise unreadable("The file holds no rows.", code="empty_input")
    widest = max(len(cells) for _, cells in head)
    check_columns(widest, settings)
    if pads_rows:
        head = [(line, cells + [""] * (widest - len(cells))) for line, cells in head]
    layout = find_layout(head, options)
    rows = chain(head[layout.first :], filled)
    columns, lines = _to_columns(rows, layout, options, settings, pads_rows=pads_rows)
    named, warnings = _name_columns(columns, layout)
    _refuse_rows_that_are_not_data(named, lines, layout)
    typed = type_columns(named, lines, options.decimal, point_is_likely=point_is_likely)
    if layout.titles:
        words = Words(
            "Lines above the table were skipped as a title: {listed}. Set {skip_rows} if that is "
            "wrong.",
            listed=show_some([line for line, _ in layout.titles]),
        )
        warnings.append(Assumption("skipped_lines", words))
    return Source(pl.DataFrame(typed).lazy(), len(lines), lines, tuple(warnings))


def _fit(record: Record, width: int, *, pads_rows: bool) -> list[str]:
    line, cells = record
    if len(cells) < width and pads_rows:
        return cells + [""] * (width - len(cells))
    if len(cells) < width or "".join(cells[width:]).strip():
        raise unreadable(
            f"Line {line} has {len(cells)} values, but the table has {width} columns: it goes "
            f"wrong at column {min(len(cells), width) + 1}.",
            Words("Mend the line, or set {delimiter} or {skip_rows} if the table was misjudged."),
            "ragged_rows",
        )
    return cells[:width]


def _to_columns(
    rows: Iterator[Record],
    layout: Layout,
    options: ReadOptions,
    settings: Settings,
    *,
    pads_rows: bool,
) -> tuple[list[pl.Series], Ints]:
    width, size = layout.width, 0
    parts: list[pl.Series] = []
    lines = array("q")
    while True:
        # One flat list: a list kept for each row would keep the garbage collector busy.
        batch: list[str] = []
        for line, row in islice(rows, max(_BATCH_CELLS // width, 1)):
            batch += row if len(row) == width else _fit((line, row), width, pads_rows=pads_rows)
            lines.append(line)
        if not batch:
            break
        check_cells(len(lines) * width, settings)
        # A workbook stores a repeated text once, so its size says little about its cells'.
        size += sum(map(len, batch)) if pads_rows else 0
        check_bytes(size, settings, "The table's text")
        parts.append(pl.Series(batch, dtype=pl.String))
    if not parts:
        remedy = Words("If its one line is data, {without_header}.")
        raise unreadable("The file has a header but no rows.", remedy, "empty_input")
    cells = pl.concat(parts).str.strip_chars().str.normalize("NFC")
    cells = cells.set(cells.is_in(["", *(options.null_values or ())]), None)
    return [cells.gather_every(width, column) for column in range(width)], np.array(lines)


def _name_columns(columns: list[pl.Series], layout: Layout) -> tuple[Columns, list[Notice]]:
    """A column with neither a name nor a value is the trace of a stray delimiter."""
    names = layout.header or [""] * len(columns)
    kept = [
        (name, column)
        for name, column in zip(names, columns, strict=True)
        if name or column.count()
    ]
    if not kept:
        raise unreadable("The file holds no values.", code="empty_input")
    named: Columns = {}
    warnings = []
    for place, (given, column) in enumerate(kept):
        name = given or f"c{place}"
        if name in named:
            remedy = Words("Rename one, or {without_header} if that line is data.")
            raise ambiguous(f"The header names two columns {show(name)}.", remedy)
        if layout.header and not given:
            message = (
                f"Column {place + 1} has no name, and is called {show(name)}. If it only numbers "
                "the rows, leave it out of the features."
            )
            warnings.append(Notice(code="unnamed_column", message=message, feature=name))
        named[name] = column
    return named, warnings


def _refuse_rows_that_are_not_data(named: Columns, lines: Ints, layout: Layout) -> None:
    columns = list(named.values())
    last = [column[-1] for column in columns]
    if last[0] and (columns[0] == last[0]).sum() == 1:
        is_total = plain_name(last[0]).rstrip(":") in _TOTALS
        is_note = len(last) > 2 and not any(last[1:]) and any(map(str.isalpha, last[0]))
        if is_total or is_note:
            what = "a row of totals" if is_total else "a note"
            cause = f"Line {lines[-1]} looks like {what} below the table."
            raise ambiguous(cause, "Remove it; or if it is data, move it up.")
    if layout.header:
        names = islice(filter(None, layout.header), 10)
        repeats = np.all([named[name].eq_missing(name).to_numpy() for name in names], axis=0)
        if repeats.any():
            remedy = Words("Remove it, or {without_header} if both are data.")
            raise ambiguous(f"Line {lines[repeats.argmax()]} repeats the header.", remedy)
