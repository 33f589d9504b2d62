"""Any supported file, known by its first bytes and not by its name."""

from __future__ import annotations

import errno
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scorefold.errors import UnavailableError
from scorefold.settings import Settings
from scorefold.tables.files.formats.archives import ZIP, first_bytes, unpacked
from scorefold.tables.files.formats.arff import is_arff, read_arff
from scorefold.tables.files.formats.columnar import columnar_format, read_columnar
from scorefold.tables.files.formats.delimited import read_delimited
from scorefold.tables.files.formats.foreign import refuse_text_format
from scorefold.tables.files.formats.json_rows import read_json
from scorefold.tables.files.formats.json_text import is_json
from scorefold.tables.files.formats.text import naming_encoding, to_plain_text
from scorefold.tables.files.formats.workbook import read_workbook
from scorefold.tables.files.readings import Reading, as_numbers, as_written
from scorefold.tables.files.sizes import check_bytes
from scorefold.tables.files.source import Source, unreadable
from scorefold.wording import Mention, Words
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions

_OF_TEXT_CELLS = ("header", "decimal", "null_values", "skip_rows")
# The reading options that each format has a use for.
_OPTIONS = {
    "CSV": ("encoding", "delimiter", *_OF_TEXT_CELLS),
    "xlsx": ("sheet", *_OF_TEXT_CELLS),
    "JSON Lines": ("encoding",),
    "JSON": ("encoding",),
    "ARFF": ("encoding", "null_values"),
    "Parquet": (),
    "Arrow IPC": (),
}


@contextmanager
def open_file(
    path: Path, options: ReadOptions, settings: Settings, wanted: Sequence[str] = ()
) -> Iterator[Source]:
    """A file as a source. `wanted` columns will be used, and every option must have an effect."""
    with open_either(path, options, settings, wanted) as (source, kind):
        refuse_idle_options(options, [source], [kind])
        yield source


@contextmanager
def open_either(
    path: Path, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Iterator[tuple[Source, str]]:
    """One of two files that share `options`, and its format."""
    check_bytes(path.stat().st_size, settings)
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="scorefold-")))
            path = unpacked(path, folder, settings)
            source, kind = _read(path, options, settings, wanted, folder, stack)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            cause = f"The file could not be unpacked in TMPDIR: {error.strerror}."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause) from error
        types = {n: r for column, r in _types(options) if (n := source.find(column)) is not None}
        text = (name for name, reading in types.items() if reading is as_written)
        categorical = (*(name for name in source.categorical if name not in types), *text)
        yield replace(source, types=types, categorical=categorical), kind


def _types(options: ReadOptions) -> Iterator[tuple[str, Reading]]:
    for column, _, kind in (entry.rpartition(":") for entry in options.types or ()):
        yield column, as_numbers if kind == "number" else as_written


def refuse_idle_options(
    options: ReadOptions, sources: Sequence[Source], kinds: Sequence[str]
) -> None:
    used = {"types", *(name for kind in kinds for name in _OPTIONS[kind])}
    for name in ReadOptions.model_fields:
        if getattr(options, name) is not None and name not in used:
            cause = Words("{name} has no effect on {kind}.", name=Mention(name), kind=kinds[0])
            raise unreadable(cause, "Leave it out.", Code.NO_EFFECT)
    for column, _ in _types(options):
        if all(source.find(column) is None for source in sources):
            error = sources[0].unknown(column, ("types",), sources[-1].names)
            raise replace(error, loc=())


def _read(
    path: Path,
    options: ReadOptions,
    settings: Settings,
    wanted: Sequence[str],
    folder: Path,
    while_open: ExitStack,
) -> tuple[Source, str]:
    start = first_bytes(path)
    if not start:
        raise unreadable("The file is empty.", Words("{send_bytes}"), Code.EMPTY_INPUT)
    if (kind := columnar_format(path)) is not None:
        return read_columnar(path, kind, settings), kind
    if start.startswith(ZIP):
        return read_workbook(path, options, settings, wanted), "xlsx"
    text = to_plain_text(path, options.encoding, folder / "text")
    while_open.enter_context(naming_encoding(text))
    if options.delimiter is None and options.skip_rows is None and is_arff(text.path):
        source, kind = read_arff(text.path, options, settings, wanted), "ARFF"
    elif options.delimiter is None and is_json(text.head):
        source, kind = read_json(text, settings)
    else:
        if options.delimiter is None:
            refuse_text_format(text.head)
        source, kind = read_delimited(text, options, settings, wanted), "CSV"
    return replace(source, warnings=(*text.warnings, *source.warnings)), kind
