"""What every command does around its workflow."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from scorefold.callers import COMMAND, DEFAULT_PROJECT, Caller
from scorefold.cli.commands.options import Output
from scorefold.cli.views.failures import CommandTerms
from scorefold.cli.views.page import Page
from scorefold.cli.views.streams import print_json
from scorefold.context import Context
from scorefold.render import caveats, lay_out
from scorefold.reports import Origin, as_html
from scorefold.settings import load_settings
from scorefold_schemas.models import Name

Answer = TypeVar("Answer", bound=BaseModel)


class Names(BaseModel):
    """Checks the names that no request carries."""

    name: Name | None = None
    alias: Name | None = None
    project: Name | None = None
    key_name: Name | None = None
    monitor: Name | None = None


@contextmanager
def opened_context(project: str | None = None, steps: str = "folds") -> Iterator[Context]:
    """On a terminal, a bar pulses until the workflow counts steps, and is gone at the end."""
    settings = load_settings()
    caller = Caller(COMMAND, Names(project=project).project or DEFAULT_PROJECT)
    if sys.stderr is None or not sys.stderr.isatty():
        with closing(Context(settings)) as context:
            yield context.but(caller=caller)
        return
    bar = Progress(
        BarColumn(),
        TaskProgressColumn("{task.completed:.0f}/{task.total:.0f} " + steps),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=None)

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)

    with bar, closing(Context(settings, report)) as context:
        yield context.but(caller=caller)


def say(message: str) -> None:
    with Page() as page:
        page.line(message)


def parts_of(answer: Any) -> Iterator[Any]:
    """The answer, and those within it."""
    yield answer
    for each in (*getattr(answer, "candidates", ()), *getattr(answer, "results", ())):
        yield from parts_of(each)
    if hasattr(answer, "pooled"):
        yield answer.pooled


def write_report(path: Path, answer: BaseModel, origin: Origin | None = None) -> None:
    """Its warnings name flags. Those of `answer` stay the API's, for --json."""
    document = caveats.reworded(lay_out(answer, origin), CommandTerms())
    path.write_text(as_html(document), encoding="utf-8")


def present(
    answer: Answer,
    output: Output,
    view: Callable[[Page, Answer], None] | None = None,
    origin: Origin | None = None,
) -> None:
    """As JSON, or else as the answer's sections, unless it has a `view` instead."""
    if output.json:
        print_json(answer.model_dump_json())
        return
    with Page() as page:
        if view is None:
            page.show(lay_out(answer, origin))
        else:
            view(page, answer)
