"""How large a file may be, as sent and once unpacked."""

from __future__ import annotations

from service.deferred import pl
from service.errors import TooLargeError
from service.settings import Settings

# What a cell takes in memory, at least, however well it was packed.
_BYTES_A_CELL = 8


def check_bytes(size: int, settings: Settings, what: str = "The file") -> None:
    if size > settings.max_file_bytes:
        cause = f"{what} is over the limit of {settings.max_file_bytes:,} bytes."
        remedy = "Send less, or raise SCOREFOLD_MAX_FILE_BYTES."
        raise TooLargeError("file_too_large", cause, remedy)


def check_cells(cells: int, settings: Settings) -> None:
    check_bytes(cells * _BYTES_A_CELL, settings, f"The table, at {_BYTES_A_CELL} bytes a cell,")


def most_rows(width: int, settings: Settings) -> int:
    return settings.max_file_bytes // (_BYTES_A_CELL * max(width, 1))


def check_contents(frame: pl.LazyFrame, settings: Settings) -> None:
    """Text and lists can be of any size a cell. They are measured a batch at a time."""
    sizes = [
        pl.nth(place).str.len_bytes().cast(pl.Int64)
        if dtype == pl.String
        else pl.nth(place).list.len().cast(pl.Int64) * _BYTES_A_CELL
        for place, dtype in enumerate(frame.collect_schema().dtypes())
        if dtype in (pl.String, pl.List)
    ]
    total = 0
    for batch in frame.select(pl.sum_horizontal(sizes)).collect_batches() if sizes else ():
        total += int(batch.to_series().sum())
        check_bytes(total, settings, "The table's text")


def check_columns(count: int, settings: Settings) -> None:
    # A few columns are not features: the target, weights, groups.
    settings.check("max_features", count - 3, "feature columns")
