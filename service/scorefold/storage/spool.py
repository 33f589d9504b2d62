"""A dataset's file on its way, in TMPDIR. It has no name there, so a kill leaves nothing."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import BinaryIO

from scorefold.storage.files import failing_as


def spool(pieces: Iterable[bytes], verb: str) -> BinaryIO:
    """A temporary file of `pieces`, at its start. `verb` says what a disk error prevented."""
    with ExitStack() as unless_whole:
        with failing_as(verb, "TMPDIR"):
            file = TemporaryFile()  # noqa: SIM115
        unless_whole.callback(_discard, file)
        for piece in pieces:
            with failing_as(verb, "TMPDIR"):
                file.write(piece)
                file.flush()
        file.seek(0)
        unless_whole.pop_all()
        return file


def _discard(file: BinaryIO) -> None:
    # Closing writes what is buffered, and so fails again on a full disk.
    with suppress(OSError):
        file.close()
