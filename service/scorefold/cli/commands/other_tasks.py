"""What `thresholds`, `regression` and `multilabel` do."""

from collections.abc import Callable
from functools import partial
from typing import Any

import typer

from scorefold.cli.commands.gates import exit_unless_passed, parse_gate
from scorefold.cli.commands.options import InputFile, Output
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import present
from scorefold.cli.views import other_tasks as views
from scorefold.errors import InvalidInputError, moved
from scorefold.operations import FIND_THRESHOLD, SCORE_MULTILABEL, SCORE_REGRESSION, OnRows

Fields = dict[str, Any]


def find_threshold(
    file: InputFile, roles: Fields, fields: Fields, rules: list[str], as_json: bool
) -> None:
    try:
        constraints = [parse_gate(rule).model_dump() for rule in rules]
    except InvalidInputError as error:
        raise moved(error, ("constraints",)) from None
    request = FIND_THRESHOLD.request.model_validate(fields | {"constraints": constraints or None})
    answer, _ = Reader(file, None).run(FIND_THRESHOLD.workflow, request, roles)
    present(answer, Output(as_json), views.threshold)
    if not answer.feasible:
        raise typer.Exit(1)


def _assess(
    operation: OnRows[Any, Any],
    view: Callable[..., None],
    file: InputFile,
    roles: Fields,
    fields: Fields,
    rules: list[str] | None,
    as_json: bool,
) -> None:
    gates = [parse_gate(rule, of_rows=True) for rule in rules or ()]
    request = operation.request.model_validate(fields | {"gates": gates or None})
    slices = [*dict.fromkeys([*(roles["slices"] or ()), *(g.slice for g in gates if g.slice)])]
    answer, _ = Reader(file, None).run(
        operation.workflow, request, roles | {"slices": slices or None}
    )
    present(answer, Output(as_json), view)
    exit_unless_passed(answer.gates or ())


score_estimates = partial(_assess, SCORE_REGRESSION, views.regression)
score_label_sets = partial(_assess, SCORE_MULTILABEL, views.multilabel)
