"""Checks on the files that a command names, made before any long work."""

import os
from collections.abc import Sequence
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from scorefold.errors import InvalidInputError
from scorefold_schemas.codes import Code


def refuse(path: Path, cause: str, remedy: str = "") -> InvalidInputError:
    return InvalidInputError(Code.UNUSABLE_PATH, cause, remedy, subject=str(path))


def check_input(path: Path) -> None:
    mode = path.stat().st_mode
    if S_ISDIR(mode):
        raise refuse(path, "Is a directory.", "Name a file.")
    if not S_ISREG(mode):
        # The reader opens a file several times, and a pipe would lose its first rows.
        raise refuse(path, "Is a pipe or a device.", "Save the data to a file first.")


def check_outputs(outs: Sequence[Path], source: Path | None = None) -> None:
    for place, out in enumerate(outs):
        check_output(out, source)
        if out.resolve() in map(Path.resolve, outs[:place]):
            raise refuse(out, "Is named for two outputs.", "Give each a file of its own.")


def check_output(out: Path | None, source: Path | None = None) -> None:
    """`samefile` also sees through links, and file systems that ignore letter case."""
    if out is None:
        return
    if out.is_dir():
        raise refuse(out, "Is a directory.", "Name a file to write.")
    if source is not None and out.exists() and out.samefile(source):
        raise refuse(out, "Is the input, which would be lost.", "Name another file to write.")
    if source is not None and Path(os.path.realpath(out)).is_relative_to(source.resolve()):
        cause = "Lies in the folder that is read, where every file counts as a part."
        raise refuse(out, cause, "Name a file outside it.")
    if not out.parent.is_dir():
        raise refuse(out, "Cannot be written, as its folder does not exist.")
    if not os.access(out if out.exists() else out.parent, os.W_OK):
        raise refuse(out, "Cannot be written.", "Check its permissions.")
