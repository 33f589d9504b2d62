"""`scorefold labels`: which rows to label, and how many."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.guessing import as_flags, choose_columns, no_outputs
from scorefold.cli.commands.options import (
    InputFile,
    Json,
    Output,
    column,
    given,
    with_option_groups,
)
from scorefold.cli.commands.paths import refuse
from scorefold.cli.commands.reading import Flags, Reader, answer_command
from scorefold.cli.commands.running import present, remote, say
from scorefold.context import Context
from scorefold.errors import invalid, no_effect
from scorefold.flat.options import unflatten
from scorefold.operations import COUNT_LABELS, PLAN_LABELS
from scorefold.tables.columns import Columns
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.label_sheet import Files, name_in_plan, write_plan
from scorefold.tables.stratum_names import KEY, TRUTH
from scorefold_schemas.codes import Code
from scorefold_schemas.labels import PlanRequest, PlanResponse

app = typer.Typer(rich_markup_mode=None)
# The plan's flags that scoring takes too, besides the columns.
_SHARED = ("threshold", "labels", "positive_label", "y_score_of", "y_proba_are")


@app.command()
@with_option_groups
def plan(
    *,
    file: InputFile,
    flags: Annotated[Any, flags_of(PLAN_LABELS)],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="OUT", help="The CSV sheet to fill in. Its plan is written beside it."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, column("Show it in the sheet, such as the text to label. Repeatable.")
    ] = None,
    json: Json = False,
) -> None:
    """Choose the rows to label, and write a sheet that hides the model's answers."""
    if out is None and not json:
        raise invalid(Code.MISSING_FIELD, ("out",), "is needed, or else --json.", "Name a sheet.")
    if out is None and keep:
        raise no_effect(("keep",), "without --out")
    if out is not None and out.suffix.lower() != ".csv":
        raise refuse(out, "The sheet is written as CSV.", "End the name in .csv.")
    outs = [] if out is None else [out, out.with_suffix(".plan.parquet")]
    unflatten(PlanRequest, given(flags))
    reader, made = Reader(file, outs), list[Files]()
    chosen = _with_default_columns(given(flags), reader)
    request, roles = unflatten(PlanRequest, chosen)

    def plan_and_write(request: PlanRequest, rows: Columns, context: Context) -> PlanResponse:
        if (server := remote()) is None:
            answer = PLAN_LABELS.workflow(request, rows, context)
        else:
            with server:
                answer = server.answer(PLAN_LABELS, chosen, request, reader.source(roles))
        made.extend([write_plan(answer, rows)] if outs else ())
        return answer

    answer = reader.run(plan_and_write, request, roles.model_copy(update={"keep": keep}))
    if outs:
        _write(*outs, files=made[0])
    present(answer, Output(json=json))
    if outs and not json:
        rows = "" if "ids" in chosen else " Its column row counts the file's rows from 0."
        say(f"Wrote {outs[0]}. Fill in its column {TRUTH}.{rows}")
        say(f"Wrote {outs[1]}. Keep it from whoever labels, and then score the two with:")
        typer.echo(_scoring_command(*outs, flags=_for_scoring(chosen, answer)))


def _with_default_columns(flags: Flags, reader: Reader) -> Flags:
    """Those called y_pred, y_score and id. Without the truth, no guess could be checked."""
    with reader.opened([]) as source:
        ids = source.find("ids") or source.find("id")
        found = {role: name for role in ("y_pred", "y_score") if (name := source.find(role))}
        if not flags.keys().isdisjoint(OUTPUTS):
            found = {}
        elif not found:
            raise no_outputs(source.names)
    if "threshold" in flags and "y_score" in found:
        found.pop("y_pred", None)
    return {**found, **({"ids": ids} if ids else {}), **flags}


def _write(sheet: Path, plan: Path, *, files: Files) -> None:
    """A sheet may hold labels by now, and one that was sent out is worthless without its plan."""
    pairs = list(zip((sheet, plan), files, strict=True))
    for path, content in pairs:
        if path.exists() and path.read_bytes() != content:
            cause = "Exists, and labels could be lost with it."
            raise refuse(path, cause, "Name another sheet with --out, or delete the old one.")
    for path, content in pairs:
        path.write_bytes(content)


def _for_scoring(flags: Flags, answer: PlanResponse) -> Flags:
    """Scoring must be told which of two words is positive, and takes no score for more classes."""
    if answer.positive_label not in (None, 1):
        return {"positive_label": answer.positive_label, **flags}
    if answer.positive_label is None and flags.get("y_score_of") == "predicted":
        return {name: v for name, v in flags.items() if name not in ("y_score", "y_score_of")}
    return flags


def _scoring_command(sheet: Path, plan: Path, *, flags: Flags) -> str:
    named: dict[str, Any] = {"y_true": TRUTH}
    for role in (role for role in OUTPUTS if role in flags):
        named[role] = list(map(name_in_plan, flags[role] if role == "y_proba" else [flags[role]]))
    named |= {n: flags[n] if n == "labels" else str(flags[n]) for n in _SHARED if n in flags}
    files = shlex.join([str(plan), "--join", str(sheet), "--on", KEY])
    return f"scorefold metrics {files} {as_flags(named)}"


@app.command()
@with_option_groups
def needed(
    file: InputFile, flags: Annotated[Any, flags_of(COUNT_LABELS)], json: Json = False
) -> None:
    """Say how many labels a score takes, going by a file of labelled rows."""
    answer_command(COUNT_LABELS, given(flags), file, Output(json=json), choose=choose_columns)
