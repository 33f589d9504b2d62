"""How large a file may be, as sent and once unpacked."""

from service.errors import TooLargeError
from service.settings import Settings

# What a cell takes in memory, at least, however well it was packed.
_BYTES_A_CELL = 8


def check_bytes(size: int, settings: Settings, what: str = "The file") -> None:
    if size > settings.max_file_bytes:
        raise TooLargeError(
            "file_too_large",
            f"{what} is over the limit of {settings.max_file_bytes:,} bytes. "
            "Send less, or raise SCOREFOLD_MAX_FILE_BYTES.",
        )


def check_cells(cells: int, settings: Settings) -> None:
    check_bytes(cells * _BYTES_A_CELL, settings, f"The table, at {_BYTES_A_CELL} bytes a cell,")


def check_columns(count: int, settings: Settings) -> None:
    # A few columns are not features: the target, weights, groups.
    settings.check("max_features", count - 3, "feature columns")
