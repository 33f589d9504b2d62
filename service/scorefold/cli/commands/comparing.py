"""`compare`: estimators with --target, and otherwise predictions and stored models."""

from typing import Annotated, Any

from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.options import InputFile, Output, Project, given
from scorefold.cli.commands.reading import answer_command
from scorefold.errors import invalid, no_effect
from scorefold.flat.options import flat_options
from scorefold.operations import COMPARE, COMPARE_ESTIMATORS, OnRows
from scorefold_schemas.codes import Code


def compare(
    file: InputFile,
    flags: Annotated[Any, flags_of(COMPARE, COMPARE_ESTIMATORS)],
    output: Output,
    project: Project = None,
) -> None:
    named = given(flags)
    if project is not None and named.keys().isdisjoint(("model", "candidates")):
        raise no_effect(("project",), "without --model")
    if "target" not in named:
        _refuse_others(COMPARE, named, "without --target")
        answer_command(COMPARE, named, file, output, project)
        return
    if "model" in named:
        remedy = "To judge stored models, name the true labels with --y-true."
        raise invalid(Code.CONFLICTING_FIELDS, ("target",), "cannot go with --model.", remedy)
    _refuse_others(COMPARE_ESTIMATORS, named, "with --target, which compares estimators")
    if len(named.setdefault("estimators", ["nb", "da_wnb"])) < 2:
        raise invalid(Code.MISSING_FIELD, ("estimators",), "give it twice or more, to compare.")
    answer_command(COMPARE_ESTIMATORS, named, file, output)


def _refuse_others(operation: OnRows[Any, Any], named: dict[str, Any], reason: str) -> None:
    for name in named:
        if name not in flat_options(operation.request):
            raise no_effect((name,), reason)
