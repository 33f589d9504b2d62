"""The commands that score one model's predictions."""

from typing import Annotated, Any

from scorefold import operations
from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.guessing import choose_columns
from scorefold.cli.commands.options import InputFile, Output, given
from scorefold.cli.commands.reading import answer_command


def metrics(
    file: InputFile, flags: Annotated[Any, flags_of(operations.SCORE)], output: Output
) -> None:
    answer_command(operations.SCORE, given(flags), file, output, choose=choose_columns)


def weak_slices(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_WEAK_SLICES)], output: Output
) -> None:
    answer_command(operations.FIND_WEAK_SLICES, given(flags), file, output, choose=choose_columns)


def thresholds(
    file: InputFile, flags: Annotated[Any, flags_of(operations.FIND_THRESHOLD)], output: Output
) -> None:
    answer_command(operations.FIND_THRESHOLD, given(flags), file, output)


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
    answer_command(operations.SCORE_MULTILABEL, given(flags), file, output)
