"""`compare`: estimators with --target, and otherwise files, columns and stored models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.options import InputFile, Output, Project, column, given
from scorefold.cli.commands.paired_files import pair_files
from scorefold.cli.commands.reading import answer_command, check_shown, show_answer
from scorefold.errors import invalid, no_effect
from scorefold.flat.options import flat_options
from scorefold.operations import COMPARE, COMPARE_ESTIMATORS, OnRows
from scorefold_schemas.codes import Code

_Others = Annotated[
    list[Path] | None,
    Argument(
        metavar="NEWER",
        help="More files of predictions, each held to the first. --on pairs their rows, and the "
        "flags for columns apply to every file.",
    ),
]
_Probabilities = Annotated[
    list[str] | None, column("With several files: one class's probabilities. Repeat for each.")
]


def compare(
    file: InputFile,
    flags: Annotated[Any, flags_of(COMPARE, COMPARE_ESTIMATORS)],
    output: Output,
    others: _Others = None,
    y_proba: _Probabilities = None,
    project: Project = None,
) -> None:
    named = given(flags)
    if project is not None and named.keys().isdisjoint(("model", "candidates")):
        raise no_effect(("project",), "without --model")
    if others:
        _refuse_others(COMPARE, named, "with several files, which hold predictions")
        check_shown(named, output)
        named |= {"y_proba": y_proba} if y_proba else {}
        request, source = pair_files(file, others, named, output.files)
        show_answer(COMPARE, named, request, source, output)
        return
    if y_proba:
        raise no_effect(("y_proba",), "on one file, where --candidate names each one's columns")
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
