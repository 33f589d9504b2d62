"""What every command does around its workflow."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import typer
from pydantic import BaseModel
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from scorefold.callers import COMMAND, DEFAULT_PROJECT, Caller
from scorefold.cli.commands.options import Output
from scorefold.cli.commands.server import chosen_server, refuse_server
from scorefold.cli.views.page import Page
from scorefold.cli.views.streams import complain, print_json
from scorefold.context import Context
from scorefold.flat.terms import CommandTerms
from scorefold.render import caveats, lay_out
from scorefold.render.checks import Check, checks_of, failures_of
from scorefold.render.sections import Document
from scorefold.reports import Origin, as_html
from scorefold.reports.junit import as_junit
from scorefold.reports.markdown import as_markdown
from scorefold.settings import load_settings
from scorefold_schemas.evaluations import Run
from scorefold_schemas.models import Name

if TYPE_CHECKING:
    from scorefold.cli.commands.remote import Remote

Answer = TypeVar("Answer", bound=BaseModel)
Returned = TypeVar("Returned")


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
    refuse_server()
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


class Store(Protocol):
    """Where models, monitors and runs are kept: the data folder, or a server."""

    def do(self, workflow: Callable[..., Returned], *arguments: str | BaseModel) -> Returned:
        """The workflow's answer to these names and this request."""


@dataclass(frozen=True)
class _Here:
    context: Context

    def do(self, workflow: Callable[..., Returned], *arguments: str | BaseModel) -> Returned:
        return workflow(*arguments, self.context)


def remote(project: str | None = None) -> "Remote | None":
    """The chosen server, to be closed; or None. Work that is done here imports no client."""
    if chosen_server() is None:
        return None
    from scorefold.cli.commands.remote import Remote

    return Remote(project)


@contextmanager
def opened_store(project: str | None = None) -> Iterator[Store]:
    if (server := remote(project)) is not None:
        with server:
            yield server
        return
    with opened_context(project) as context:
        yield _Here(context)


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


def exit_if_unmet(answer: BaseModel) -> None:
    """Says why on stderr too, as a CI job often sends stdout to a file."""
    for sentence in (failures := failures_of(answer)):
        complain(sentence)
    if failures:
        raise typer.Exit(1)


def _full_link(run: Run) -> str | None:
    """Its page, if that is on a known host."""
    return None if run.url.startswith("/") else run.url


def write_report(path: Path, answer: BaseModel, origin: Origin | None = None) -> None:
    """Its warnings name flags. Those of `answer` stay the API's, for --json."""
    document = caveats.reworded(lay_out(answer, origin), CommandTerms())
    path.write_text(as_html(document), encoding="utf-8")


def write_for_ci(
    output: Output, document: Document, checks: Sequence[Check], run: Run | None = None
) -> None:
    """The suite takes a name that lasts from one build to the next: its evaluation's, or file's."""
    link = None if run is None else _full_link(run)
    if output.markdown is not None:
        written = as_markdown(caveats.reworded(document, CommandTerms()), link)
        output.markdown.write_text(written, encoding="utf-8")
    if output.junit is not None:
        suite = output.junit.stem if run is None else run.evaluation
        output.junit.write_text(as_junit(suite, checks, link), encoding="utf-8")


def present(
    answer: Answer,
    output: Output,
    view: Callable[[Page, Answer], None] | None = None,
    origin: Origin | None = None,
) -> None:
    """As JSON, or else as the answer's sections, unless it has a `view` instead."""
    if view is None and (output.markdown or output.junit):
        run = answer if isinstance(answer, Run) else None
        write_for_ci(output, lay_out(answer, origin), checks_of(answer), run)
    if output.json:
        print_json(answer.model_dump_json())
        return
    with Page() as page:
        if view is None:
            page.show(lay_out(answer, origin))
        else:
            view(page, answer)
        if isinstance(answer, Run):
            page.line()
            where = (
                "at" if _full_link(answer) else "in the data folder. `scorefold serve` shows it at"
            )
            page.line(f"{answer.evaluation}:{answer.version} is stored {where} {answer.url}")
