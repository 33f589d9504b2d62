"""Running a workflow on the file that a command names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scorefold.cli.commands.options import InputFile, given
from scorefold.cli.commands.paths import check_input, check_output
from scorefold.cli.commands.running import opened_context
from scorefold.context import Context
from scorefold.errors import invalid, no_effect
from scorefold.reports import Origin
from scorefold.settings import load_settings
from scorefold.storage.places import Disk
from scorefold.tables.columns import Columns
from scorefold.tables.files.binding import Roles
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.files.folder import Folder, open_folder
from scorefold.tables.files.reader import open_either
from scorefold.tables.files.source import Source
from scorefold.workflows.datasets.rows import Answer, Files, Request, Workflow, run_on_files
from scorefold.workflows.scoring.by_parts.folders import BY_PARTS, run_on_folder
from scorefold_schemas.files import ReadOptions

_LEFT_OUT = ("index_left_out", "unsupported_column")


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
        self._folder: Folder | None = None
        if file.path.is_dir():
            for name in given(file).keys() - {"path"}:
                raise no_effect((name,), "on a folder of Parquet files")
            check_output(out, file.path)
            self._folder = open_folder(Disk(str(file.path)))
            return
        for path in filter(None, (file.path, file.join)):
            check_input(path)
            check_output(out, path)

    @property
    def is_joined(self) -> bool:
        return self._files.join is not None

    @contextmanager
    def opened(self, wanted: list[str]) -> Iterator[Source]:
        """The first file; or of a folder, enough rows to tell what its columns are for."""
        files = self._files
        if self._folder is not None:
            yield self._folder.glimpse()
            return
        with open_either(files.path, files.options, load_settings(), wanted) as (source, _):
            yield source

    def run(
        self, workflow: Workflow[Request, Answer], request: Request, roles: Roles
    ) -> tuple[Answer, Origin]:
        files, used = self._files, dict(roles)

        def noting_features(request: Request, columns: Columns, context: Context) -> Answer:
            if "target" in roles and isinstance(columns.features, FileFeatures):
                used["features"] = [column.name for column in columns.features.columns]
            return workflow(request, columns, context)

        work = noting_features if "target" in roles else workflow
        with opened_context(self._project, "steps" if work in BY_PARTS else "folds") as context:
            if self._folder is None:
                answer = run_on_files(work, request, files, roles, context)
            else:
                answer = run_on_folder(
                    work, request, self._folder, roles, context, labels_are_text=True
                )
        if "features" in used:
            warnings = getattr(answer, "warnings", ())
            left_out = {each.feature for each in warnings if each.code in _LEFT_OUT}
            used["features"] = [name for name in used["features"] if name not in left_out]
        # Without their folders, as reports are passed on.
        tables = {"File" if self._folder is None else "Folder": _name(files.path)}
        if files.join is not None:
            tables |= {"Joined with": _name(files.join), "On": files.on}
        return answer, Origin(tables, used, vars(request))


def _name(path: Path) -> str:
    return os.fsencode(path.name).decode(errors="replace")
