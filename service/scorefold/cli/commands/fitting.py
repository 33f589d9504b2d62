"""`cv` and `train`."""

from typing import Annotated, Any

from scorefold import operations
from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.options import InputFile, Output, Project, given
from scorefold.cli.commands.reading import answer_command


def cv(
    file: InputFile, flags: Annotated[Any, flags_of(operations.CROSS_VALIDATE)], output: Output
) -> None:
    answer_command(operations.CROSS_VALIDATE, given(flags), file, output)


def train(
    file: InputFile,
    flags: Annotated[Any, flags_of(operations.TRAIN)],
    output: Output,
    project: Project = None,
) -> None:
    answer_command(operations.TRAIN, given(flags), file, output, project)
