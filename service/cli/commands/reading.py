"""Running a workflow on the file that a command names."""

from pathlib import Path

from api_schemas.files import ReadOptions
from service.cli.commands.options import InputFile, given
from service.cli.commands.paths import check_input, check_output
from service.cli.commands.running import opened_context
from service.errors import invalid, no_effect
from service.settings import load_settings
from service.tables.files.binding import Roles
from service.tables.files.reader import open_either
from service.workflows.datasets.rows import Answer, Files, Request, Workflow, run_on_files


class Reader:
    """Checks the files, their options and the file to write, `out`, as soon as it is made."""

    def __init__(self, file: InputFile, out: Path | None, project: str | None = None) -> None:
        self._project = project
        if file.join is None and file.on is not None:
            raise no_effect(("on",), "without --join")
        if file.join is not None and file.on is None:
            raise invalid("missing_field", ("on",), "is needed with --join, to pair the rows.")
        options = {k: v for k, v in given(file).items() if k in ReadOptions.model_fields}
        self._files = Files(file.path, ReadOptions(**options), file.join, file.on or "")
        for path in filter(None, (file.path, file.join)):
            check_input(path)
            check_output(out, path)

    def column_names(self, wanted: list[str]) -> list[str]:
        """Of the first file."""
        files = self._files
        with open_either(files.path, files.options, load_settings(), wanted) as (source, _):
            return list(source.names)

    def run(self, workflow: Workflow[Request, Answer], request: Request, roles: Roles) -> Answer:
        with opened_context(self._project) as context:
            return run_on_files(workflow, request, self._files, roles, context)
