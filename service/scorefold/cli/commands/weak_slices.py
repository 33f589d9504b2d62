"""`weak-slices`."""

from typing import Any

from scorefold.cli.commands import options
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import present
from scorefold.cli.commands.scoring import choose_columns
from scorefold.cli.views.weak_slices import weak_slices
from scorefold.operations import FIND_WEAK_SLICES
from scorefold_schemas.weak_slices import WeakSliceColumns, WeakSlicesRequest

_ROLES = WeakSliceColumns.model_fields


def search(file: options.InputFile, fields: dict[str, Any], output: options.Output) -> None:
    """`fields` has the request's options, and the columns that were named."""
    flags = {name: value for name, value in fields.items() if value is not None}
    # A wrong option is refused before the file is read.
    WeakSlicesRequest.model_validate({k: v for k, v in flags.items() if k not in _ROLES})
    reader = Reader(file, output.html)
    flags |= choose_columns(flags, reader)
    named = {name: flags.pop(name) for name in _ROLES if name in flags}
    request = WeakSlicesRequest.model_validate(flags)
    answer, origin = reader.run(FIND_WEAK_SLICES.workflow, request, named)
    present(answer, output, weak_slices, FIND_WEAK_SLICES.report, origin)
