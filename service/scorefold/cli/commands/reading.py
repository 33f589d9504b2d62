"""Running an operation on the file that a command names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from scorefold.api.unstored import Unstored
from scorefold.cli.commands.options import InputFile, Output, given
from scorefold.cli.commands.paths import check_input, check_outputs
from scorefold.cli.commands.running import (
    exit_if_unmet,
    opened_context,
    parts_of,
    present,
    remote,
    write_report,
)
from scorefold.cli.commands.server import chosen_server
from scorefold.context import Context
from scorefold.errors import invalid, no_effect
from scorefold.flat.options import flat_options, unflatten
from scorefold.operations import OnRows
from scorefold.render.origin import Origin
from scorefold.run import Answer, Request, Work, Workflow, run
from scorefold.settings import load_settings
from scorefold.sources import Files, Parts, RowSource, TableSource, open_path
from scorefold.tables.files.reader import open_either
from scorefold.tables.files.source import Source
from scorefold_schemas.assessment import AssessedRows
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.roles import Roles

if TYPE_CHECKING:
    from scorefold.cli.commands.remote import Remote

Shown = TypeVar("Shown", bound=BaseModel)
Flags = Mapping[str, Any]
# Chooses the columns that the flags leave open.
Chooser = Callable[[Flags, "Reader"], Flags]
# What these ask for is in no table of the terminal's.
_JSON_ONLY = ("curves", "return_predictions")


def _check_pairing(file: InputFile) -> None:
    """A flag that was forgotten must not pair the rows by position."""
    if file.by_position and (file.join is None or file.on is not None):
        raise no_effect(("by_position",), "without --join, or beside --on")
    if file.join is not None and file.on is None and not file.by_position:
        remedy = "If both files have the same rows in the same order, give --by-position."
        raise invalid(
            Code.MISSING_FIELD, ("on",), "is needed with --join, to pair the rows.", remedy
        )


class Reader:
    """Checks the files, their options and those to write, `outs`, as soon as it is made."""

    def __init__(self, file: InputFile, outs: Sequence[Path], project: str | None = None) -> None:
        self.project, self.is_joined = project, file.join is not None
        for path in filter(None, (file.path, file.join)):
            if path != file.path or not path.is_dir():
                check_input(path)
            check_outputs(outs, path)
        _check_pairing(file)
        options = {k: v for k, v in given(file).items() if k in ReadOptions.model_fields}
        self._source = open_path(file.path, ReadOptions(**options), file.join, file.on)

    @contextmanager
    def opened(self, wanted: list[str]) -> Iterator[Source]:
        """The first file; or of a folder, enough rows to tell what its columns are for."""
        if isinstance(source := self._source, Parts):
            yield source.folder.glimpse()
            return
        with open_either(source.path, source.options, load_settings(), wanted) as (table, _):
            yield table

    def source(self, roles: Roles) -> Files | Parts:
        return replace(self._source, roles=roles, labels_are_text=True)

    def run(self, workflow: Workflow[Request, Answer], request: Request, roles: Roles) -> Answer:
        """With a server, the `workflow` must send the rows there, and gets no store of its own."""
        opened = (
            opened_context(self.project) if chosen_server() is None else nullcontext(Unstored())
        )
        with opened as context:
            return run(Work(workflow=workflow), request, self.source(roles), context)


def default_columns(operation: OnRows[Any, Any], flags: Flags) -> Flags:
    """A column that is needed, and that no flag names, is the one called after its role."""
    options = flat_options(operation.request).items()
    needed = [name for name, option in options if option.is_needed and name not in flags]
    if "target" in needed:
        raise invalid(Code.MISSING_FIELD, ("target",), "is needed.", "Name the class to predict.")
    return {name: name for name in needed}


def check_shown(flags: Flags, output: Output) -> None:
    for name in _JSON_ONLY:
        if flags.get(name) and not (output.json or output.html):
            raise no_effect((name,), "without --json")


def answer_command(
    operation: OnRows[Any, Shown],
    flags: Flags,
    file: InputFile,
    output: Output,
    project: str | None = None,
    choose: Chooser | None = None,
) -> Shown:
    """Run the operation and show its answer. Exits with 1 if a gate did not pass."""
    check_shown(flags, output)
    # A wrong option is refused before the file is read.
    _, named = unflatten(operation.request, flags)
    flags = {**flags, "slices": named.slices} if named.slices else flags
    reader = Reader(file, output.files, project)
    chosen = default_columns(operation, flags) if choose is None else choose(flags, reader)
    flags = {**flags, **chosen}
    request, roles = unflatten(operation.request, flags)
    return show_answer(operation, flags, request, reader.source(roles), output, project)


def show_answer(
    operation: OnRows[Any, Shown],
    flags: Flags,
    request: BaseModel,
    source: RowSource,
    output: Output,
    project: str | None = None,
) -> Shown:
    """Here or on the server. `flags` spell the request and its roles, for a /file route."""
    if (server := remote(project)) is None:
        answer, origin = _answer_here(operation, request, source, output, project)
    else:
        with server:
            answer, origin = _answer_on(server, operation, flags, request, source, output.html)
    present(answer, output, origin=origin)
    exit_if_unmet(answer)
    return answer


def _answer_here(
    operation: OnRows[Any, Shown],
    request: BaseModel,
    source: RowSource,
    output: Output,
    project: str | None,
) -> tuple[Shown, Origin]:
    # What is stored is what was asked for, whether or not there is a report of it.
    is_detailed = output.html is not None and not operation.access.stores
    with opened_context(project, "steps" if operation.by_parts else "folds") as context:
        shown = operation.in_detail if is_detailed else operation
        answer, origin = shown.traced(request, source, context)
        if output.html is not None:
            write_report(output.html, answer, origin)
        if is_detailed and output.json:
            answer = _as_asked(operation, answer, request, source, context)
    return answer, origin


def _answer_on(
    server: "Remote",
    operation: OnRows[Any, Shown],
    flags: Flags,
    request: BaseModel,
    source: RowSource,
    html: Path | None,
) -> tuple[Shown, Origin]:
    roles = source.roles.given() if isinstance(source, TableSource) else {}
    origin = Origin(source.describe(request), roles, vars(request))
    page = None if html is None else server.report(operation, flags, source)
    is_scoring = isinstance(request, AssessedRows) and not operation.access.stores
    if html is not None and is_scoring and "worst_rows" not in flags:
        # The ids were for the report's worst rows.
        flags, source = {**flags, "ids": None}, _without_ids(source)
    answer = server.answer(operation, flags, request, source)
    if html is not None and page is not None:
        html.write_text(page, encoding="utf-8")
    elif html is not None:
        write_report(html, answer, origin)
    return answer, origin


def _without_ids(source: RowSource) -> RowSource:
    if not isinstance(source, TableSource):
        return source
    return replace(source, roles=source.roles.model_copy(update={"ids": None}))


def _as_asked(
    operation: OnRows[Any, Shown], answer: Shown, request: Any, source: RowSource, context: Context
) -> Shown:
    """The answer without what the report added. Only scoring is cheap enough to do again."""
    if isinstance(request, AssessedRows):
        if getattr(request, "worst_rows", None) is None:
            source = _without_ids(source)
        return operation(request, context, source)
    for part in parts_of(answer):
        if isinstance(part, MetricsResponse) and not request.curves:
            part.curves = part.risk_coverage = None
    return answer
