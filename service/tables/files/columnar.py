"""Parquet and Arrow files, which are first read through in a process that may crash.

polars trusts the lengths in such a file. A damaged one makes it abort the whole process, which
no `except` can catch.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from pathlib import Path

from api_schemas.base import Notice
from service.deferred import pl
from service.errors import TooLargeError
from service.settings import Settings
from service.tables.files.cells import Cells
from service.tables.files.sizes import check_cells, check_columns, check_contents, most_rows
from service.tables.files.source import Source, unreadable
from service.wording import show

_TOO_LARGE = 3
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def scan_columnar(path: Path, settings: Settings) -> pl.LazyFrame:
    limits = settings.model_dump_json(include={"max_file_bytes"})
    command = [sys.executable, "-P", "-m", __name__, str(path), limits]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    trial = subprocess.run(command, env=environment, capture_output=True, check=False)
    if trial.returncode == _TOO_LARGE:
        raise pickle.loads(trial.stdout)
    if trial.returncode:
        raise pl.exceptions.ComputeError(trial.stderr.decode(errors="replace"))
    return _scan(path, settings)


def _scan(path: Path, settings: Settings) -> pl.LazyFrame:
    with path.open("rb") as file:
        start = file.read(4)
        if start == b"PAR1":
            return pl.scan_parquet(path, glob=False)
        if start == b"ARRO":
            return pl.scan_ipc(path, glob=False)
        # Cut between two batches, a stream would pass for a shorter one.
        file.seek(-len(_END_OF_STREAM), os.SEEK_END)
        if file.read() != _END_OF_STREAM:
            raise pl.exceptions.ComputeError("The stream has no end mark.")
    # A stream does not say how long it is, so reading stops just past the limit.
    width = pl.read_ipc_stream(path, n_rows=1).width
    return pl.read_ipc_stream(path, n_rows=most_rows(width, settings) + 1).lazy()


def scan_checked(path: Path, settings: Settings) -> pl.LazyFrame:
    """Reads the file through in this process."""
    frame = _scan(path, settings)
    check_cells(frame.select(pl.len()).collect().item() * len(frame.collect_schema()), settings)
    check_contents(frame, settings)
    for _ in frame.collect_batches():
        pass
    return frame


def _plain(column: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
    """As one of the types that JSON has; None if it has no such type."""
    if dtype.is_integer():
        return column.cast(pl.Int64)
    if dtype.is_numeric() or dtype == pl.Null:
        return column.cast(pl.Float64).fill_nan(None)
    if dtype == pl.Boolean or isinstance(dtype, pl.List):
        return column
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Datetime, pl.Time):
        return column.cast(pl.String)
    return None


def typed_source(frame: pl.LazyFrame, settings: Settings) -> Source:
    """For formats that carry their own types."""
    schema = frame.collect_schema()
    check_columns(len(schema), settings)
    rows = frame.select(pl.len()).collect().item()
    kept, warnings = [], []
    for place, (name, dtype) in enumerate(schema.items()):
        if dtype == pl.UInt64 and frame.select((pl.nth(place) >= 2**63).any()).collect().item():
            # Integers this long are identifiers, as in a text file.
            kept.append(pl.nth(place).cast(pl.String))
        elif (column := _plain(pl.nth(place), dtype)) is not None:
            kept.append(column)
        else:
            message = f"Column {show(name)} was left out: its type is {dtype.base_type()}."
            warnings.append(Notice(code="unsupported_column", message=message, feature=name))
    if not rows or not kept:
        raise unreadable("The file holds no rows of plain values.", code="empty_input")
    table = frame.select(kept).collect().to_arrow()
    return Source(
        table.column_names,
        rows,
        lambda names: [Cells(table[n]) for n in names],
        warnings=tuple(warnings),
    )


if __name__ == "__main__":
    try:
        scan_checked(Path(sys.argv[1]), Settings.model_validate_json(sys.argv[2]))
    except TooLargeError as error:
        pickle.dump(error, sys.stdout.buffer)
        sys.exit(_TOO_LARGE)
