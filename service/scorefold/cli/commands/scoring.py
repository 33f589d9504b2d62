"""The commands that score one model's predictions."""

from typing import Annotated, Any

import typer

from scorefold import operations
from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.guessing import choose_columns
from scorefold.cli.commands.options import InputFile, Output, given
from scorefold.cli.commands.reading import answer_command
from scorefold.cli.views import other_tasks, scores
from scorefold.cli.views import weak_slices as slice_views


def metrics(
    file: InputFile, flags: Annotated[Any, flags_of(operations.SCORE)], output: Output
) -> None:
    view = scores.metrics
    answer_command(operations.SCORE, given(flags), file, output, view, choose=choose_columns)


def weak_slices(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_WEAK_SLICES)], output: Output
) -> None:
    operation, view = operations.FIND_WEAK_SLICES, slice_views.weak_slices
    answer_command(operation, given(flags), file, output, view, choose=choose_columns)


def thresholds(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_THRESHOLD)], output: Output
) -> None:
    operation, view = operations.FIND_THRESHOLD, other_tasks.threshold
    if not answer_command(operation, given(flags), file, output, view).feasible:
        raise typer.Exit(1)


def regression(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.SCORE_REGRESSION)],
    output: Output,
) -> None:
    operation, view = operations.SCORE_REGRESSION, other_tasks.regression
    answer_command(operation, given(flags), file, output, view)


def multilabel(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.SCORE_MULTILABEL)],
    output: Output,
) -> None:
    operation, view = operations.SCORE_MULTILABEL, other_tasks.multilabel
    answer_command(operation, given(flags), file, output, view)
