"""The commands that score one model's predictions."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from scorefold import operations
from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.guessing import choose_columns
from scorefold.cli.commands.options import InputFile, Output, Project, given
from scorefold.cli.commands.reading import answer_command
from scorefold.cli.commands.run_names import split_run
from scorefold.errors import invalid, no_effect
from scorefold.flat.options import flat_options
from scorefold.flat.rules import parse_run_gate
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import RunGate


def metrics(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.ADD_RUN, without="version")],
    output: Output,
    save: Annotated[
        str | None,
        Option(
            metavar="NAME[:VERSION]", help="Store it as a run. Default version: the next number."
        ),
    ] = None,
    project: Project = None,
) -> None:
    named = given(flags)
    if save is None:
        _refuse_what_needs_a_run(named | ({} if project is None else {"project": project}))
        answer_command(operations.SCORE, named, file, output, choose=choose_columns)
        return
    name, named["version"] = split_run(save, "--save")
    if "against" in named:
        named["against"] = named["against"].removeprefix(f"{name}:")
    operation = replace(operations.adding_to(name), path=f"/evaluations/{name}/runs")
    answer_command(operation, named, file, output, project, choose_columns)


def _refuse_what_needs_a_run(named: dict[str, Any]) -> None:
    for name in named:
        if name not in flat_options(operations.SCORE.request):
            raise replace(no_effect((name,), "without --save"), remedy="Add it, or leave this out.")
    for rule in named.get("gates", ()):
        if parse_run_gate(RunGate, rule).get("margin") is not None:
            remedy = "Add --save and --against, or use `scorefold compare` on two files."
            raise invalid(
                Code.MISSING_FIELD, ("gates",), f"{show(rule)} needs another run.", remedy
            )


def weak_slices(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_WEAK_SLICES)], output: Output
) -> None:
    answer_command(operations.FIND_WEAK_SLICES, given(flags), file, output, choose=choose_columns)


def thresholds(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_THRESHOLD)], output: Output
) -> None:
    answer_command(operations.FIND_THRESHOLD, given(flags), file, output)


def calibration(
    file: InputFile, flags: Annotated[Any, flags_of(operations.RECALIBRATE)], output: Output
) -> None:
    answer_command(operations.RECALIBRATE, given(flags), file, output)


def regression(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.SCORE_REGRESSION)],
    output: Output,
) -> None:
    answer_command(operations.SCORE_REGRESSION, given(flags), file, output)


def multilabel(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.SCORE_MULTILABEL)],
    output: Output,
) -> None:
    named = given(flags)
    if "y_score" not in named:
        named.setdefault("y_pred", "y_pred")
    answer_command(operations.SCORE_MULTILABEL, named, file, output)
