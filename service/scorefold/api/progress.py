"""Progress as one line on stderr, which a terminal and a notebook both redraw."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from scorefold.context import Progress

# Quick work shows nothing.
_QUIET_SECONDS = 2.0
_SECONDS_A_DRAWING = 0.2
_WIDTH = 24


def _is_watched() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())


@contextmanager
def showing(what: str, wanted: bool | None = None) -> Iterator[Progress]:
    """Show a progress bar; by default only in a terminal or notebook, as a log keeps each line."""
    start, drawn = monotonic(), 0
    is_on = _is_watched() if wanted is None else wanted
    due = start if wanted else start + _QUIET_SECONDS

    def draw(done: int, total: int) -> None:
        nonlocal due, drawn
        if is_on and total and (now := monotonic()) >= due:
            bar = ("#" * (_WIDTH * done // total)).ljust(_WIDTH, ".")
            line = f"{what} [{bar}] {done / total:.0%}, {now - start:.0f} s"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            due, drawn = now + _SECONDS_A_DRAWING, len(line)

    try:
        yield draw
    finally:
        if drawn:
            print("\r" + " " * drawn, end="\r", file=sys.stderr, flush=True)
