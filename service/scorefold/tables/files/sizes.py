"""How large a file may be, as sent and once unpacked."""

from __future__ import annotations

from dataclasses import dataclass

from scorefold.errors import TooLargeError
from scorefold.settings import Settings
from scorefold_schemas.codes import Code

# What a cell takes in memory, at least, however well it was packed.
BYTES_A_CELL = 8
# What Arrow may take for a cell apart from its text: a view or a decimal, and a bit for null.
_MOST_BYTES_A_CELL = 17


def check_bytes(size: int, settings: Settings, what: str = "The file") -> None:
    if size > settings.max_file_bytes:
        cause = f"{what} is over the limit of {settings.max_file_bytes:,} bytes."
        remedy = "Send less, or raise SCOREFOLD_MAX_FILE_BYTES."
        raise TooLargeError(Code.FILE_TOO_LARGE, cause, remedy)


def check_cells(cells: int, settings: Settings, what: str = "The table") -> None:
    check_bytes(cells * BYTES_A_CELL, settings, f"{what}, at {BYTES_A_CELL} bytes a cell,")


def check_columns(count: int, settings: Settings) -> None:
    # A few columns are not features: the target, weights, groups.
    settings.check("max_features", count - 3, "feature columns")


@dataclass
class Budget:
    """Counts the columns that are read from one table. Without `settings` there is no limit."""

    settings: Settings | None
    rows: int
    _columns: int = 0
    _contents: int = 0

    def add_columns(self, count: int) -> None:
        self._columns += count
        if self.settings is not None:
            check_columns(self._columns, self.settings)
            check_cells(self._columns * self.rows, self.settings)

    def add_contents(self, size: int) -> None:
        """Counts the bytes of text and lists, whose cells can be of any size."""
        self._check_contents(size)
        self._contents += size

    def foresee(self, size: int, columns: int) -> None:
        """Refuses to unpack `size` bytes for so many columns, if they cannot be within limits."""
        self._check_contents(size - columns * self.rows * _MOST_BYTES_A_CELL)

    def _check_contents(self, size: int) -> None:
        if self.settings is not None:
            check_bytes(self._contents + size, self.settings, "The table's text")
