"""Running a workflow on the file that a command names."""

from pathlib import Path

from api_schemas.files import ReadOptions
from service.cli.commands.options import InputFile, given
from service.cli.commands.paths import check_input, check_output
from service.cli.commands.running import opened_context
from service.settings import load_settings
from service.tables.files.binding import Roles
from service.tables.files.reader import open_file
from service.wording import Location
from service.workflows.datasets.rows import Answer, Request, Workflow, run_on_file


class Reader:
    """Checks the file, its options and the file to write, `out`, as soon as it is made."""

    def __init__(self, file: InputFile, out: Path | None) -> None:
        options = given(file)
        self._path = options.pop("path")
        self._options = ReadOptions(**options)
        check_input(self._path)
        check_output(out, self._path)

    def column_names(self, without: list[tuple[str, Location]] | None = None) -> list[str]:
        """`without` has names to leave out, each with the option to blame if it is unknown."""
        with open_file(self._path, self._options, load_settings()) as source:
            left_out = {source.column(name, loc).name for name, loc in without or ()}
            return [name for name in source.types if name not in left_out]

    def run(self, workflow: Workflow[Request, Answer], request: Request, roles: Roles) -> Answer:
        with opened_context() as context:
            return run_on_file(workflow, request, self._path, self._options, roles, context)
