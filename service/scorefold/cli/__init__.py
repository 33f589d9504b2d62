"""The `scorefold` command."""

import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from scorefold.cli.commands import keys, tasks
from scorefold.cli.commands import models as model_commands
from scorefold.cli.commands import monitors as monitor_commands
from scorefold.cli.commands import tables as commands
from scorefold.cli.commands.migrate import migrate
from scorefold.cli.commands.options import with_option_groups
from scorefold.cli.commands.serve import serve
from scorefold.cli.views.failures import describe_failure
from scorefold.cli.views.streams import complain, print_text
from scorefold.version import __version__

# 1 is kept for gates and alerts, so that CI can tell a bad model from a bad command.
_ERROR, _INTERRUPTED = 2, 130

app = typer.Typer(
    help="Score classifiers, cross-validate them, and serve weighted naive Bayes models.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(commands.metrics, commands.weak_slices, commands.cv),
    *(commands.compare, commands.train, commands.predict),
):
    app.command()(with_option_groups(command))
for task in (tasks.thresholds, tasks.regression, tasks.multilabel):
    app.command()(with_option_groups(task))
app.add_typer(model_commands.app, name="models")
app.add_typer(monitor_commands.app, name="monitors")
app.add_typer(keys.app, name="keys")
app.command()(keys.audit)
app.command()(migrate)
app.command()(serve)


def _print_version(asked: bool) -> None:
    if asked:
        print_text(f"scorefold {__version__}\n")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


_command = typer.main.get_command(app)


def run(arguments: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    try:
        status = _command.main(arguments or ["--help"], "scorefold", standalone_mode=False)
    except Exception as error:
        if (reason := describe_failure(error)) is None:
            for line in traceback.format_exc().splitlines():
                complain(line)
            reason = "This is a fault in Scorefold. Please report it, with the lines above."
        complain(reason)
        return _ERROR
    if status == _INTERRUPTED:
        complain("Interrupted.")
    return int(status or 0)


def main() -> None:
    sys.exit(run(sys.argv[1:]))
