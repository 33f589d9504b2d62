"""The `scorefold` command."""

import gc
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated

import typer

from scorefold.cli.commands.options import with_option_groups
from scorefold.cli.commands.server import FLAG, with_server_flag
from scorefold.cli.views.failures import describe_failure
from scorefold.cli.views.streams import complain, print_text
from scorefold.version import __version__

# 1 is kept for gates and alerts, so that CI can tell a bad model from a bad command.
_ERROR, _INTERRUPTED = 2, 130

# Where each command is, within `commands`. Only the one that runs is imported.
COMMANDS = {
    "metrics": ("scoring.metrics", "Score the predictions in a file, and perhaps store the run."),
    "weak-slices": ("scoring.weak_slices", "Find the slices of a file where a model is weak."),
    "thresholds": (
        "scoring.thresholds",
        "Find where to cut scores; exit with 1 if nowhere will do.",
    ),
    "calibration": ("scoring.calibration", "Fit a map from scores to honest probabilities."),
    "regression": ("scoring.regression", "Score the numeric estimates in a file."),
    "multilabel": ("scoring.multilabel", "Score predictions that are sets of labels."),
    "compare": (
        "comparing.compare",
        "Compare files or columns of predictions, stored models, or estimators (--target).",
    ),
    "labels": ("labels.app", "Choose the rows to label, or say how many labels a score takes."),
    "drift": ("drift.drift", "Measure how far the columns of CURRENT have moved from FILE's."),
    "cv": ("fitting.cv", "Cross-validate an estimator on a training file."),
    "train": ("fitting.train", "Train a model, and store it."),
    "predict": ("predicting.predict", "Classify a file's rows with a stored model."),
    "evaluations": ("evaluations.app", "List the evaluations, or show or manage one's runs."),
    "models": ("models.app", "List the stored models, or manage one."),
    "monitors": ("monitors.app", "List the monitors, or show or feed one."),
    "keys": ("keys.app", "Make, list and revoke keys, which every server heeds within 5 seconds."),
    "audit": ("keys.audit", "List a project's writes, newest first: who, what and when."),
    "migrate": ("migrate.migrate", "Copy SQLite and its datasets to PostgreSQL and S3."),
    "serve": ("serve.serve", "Start the HTTP service."),
}


def _print_version(asked: bool) -> None:
    if asked:
        print_text(f"scorefold {__version__}\n")
        raise typer.Exit


def _before_any_command(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def build(wanted: str | None) -> typer.Typer:
    """The command, in which all but the `wanted` one are only a name and a summary."""
    app = typer.Typer(
        help="Score classifiers, cross-validate them, and serve weighted naive Bayes models.",
        callback=_before_any_command,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, (place, summary) in COMMANDS.items():
        if name != wanted:
            app.command(name, help=summary)(lambda: None)
            continue
        module, _, attribute = place.partition(".")
        found = getattr(import_module(f"scorefold.cli.commands.{module}"), attribute)
        if isinstance(found, typer.Typer):
            app.add_typer(found, name=name, help=summary)
        else:
            app.command(name, help=found.__doc__ or summary)(with_option_groups(found))
    return app


def run(arguments: Sequence[str], once_imported: Callable[[], None] = lambda: None) -> int:
    """Runs one command, and returns its exit status."""
    try:
        pairs = zip(["", *arguments], arguments, strict=False)
        wanted = next((w for before, w in pairs if before != FLAG and not w.startswith("-")), None)
        command = typer.main.get_command(build(wanted))
        once_imported()
        with with_server_flag(command):
            status = command.main(arguments or ["--help"], "scorefold", standalone_mode=False)
    except KeyboardInterrupt:
        status = _INTERRUPTED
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


def _collect_only_new_objects() -> None:
    gc.freeze()
    gc.enable()


def main() -> None:
    # Imports leave no garbage to speak of. Searching them for it, as they load and again on the
    # way out, would take a quarter of a short command's time.
    gc.disable()
    status = run(sys.argv[1:], _collect_only_new_objects)
    gc.freeze()
    sys.exit(status)
