"""A dataset's file on its way, in TMPDIR. It has no name there, so a kill leaves nothing."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import BinaryIO

from scorefold.errors import UnavailableError
from scorefold_schemas.codes import Code


def spool(pieces: Iterable[bytes], verb: str) -> BinaryIO:
    """A temporary file of `pieces`, at its start. `verb` says what a disk error prevented."""
    with ExitStack() as unless_whole:
        with _in_tmpdir(verb):
            file = TemporaryFile()  # noqa: SIM115
        unless_whole.callback(_discard, file)
        for piece in pieces:
            with _in_tmpdir(verb):
                file.write(piece)
                file.flush()
        file.seek(0)
        unless_whole.pop_all()
        return file


def _discard(file: BinaryIO) -> None:
    # Closing writes what is buffered, and so fails again on a full disk.
    with suppress(OSError):
        file.close()


@contextmanager
def _in_tmpdir(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"The dataset could not be {verb}: {error.strerror}."
        raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Check TMPDIR.") from None
