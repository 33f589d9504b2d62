"""`scorefold drift`: how far one file's columns have moved from another's."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scorefold.api.unstored import Unstored
from scorefold.cli.commands.options import InputFile, Output, column
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import (
    exit_if_unmet,
    opened_context,
    present,
    remote,
    write_report,
)
from scorefold.errors import no_effect
from scorefold.flat.rules import parse_drift_gate
from scorefold.render.origin import Origin
from scorefold.workflows.scoring.drift import drift_between
from scorefold_schemas.drift import DriftOptions
from scorefold_schemas.roles import Roles

Columns = list[str] | None


def drift(
    file: InputFile,
    current: Annotated[Path, Argument(metavar="CURRENT", help="The rows to hold to FILE's.")],
    output: Output,
    features: Annotated[
        Columns, column("Compare only this. Default: all that both have. Repeatable.", "--feature")
    ] = None,
    ignore: Annotated[Columns, column("Leave it out, such as an id. Repeatable.")] = None,
    categorical: Annotated[Columns, column("Its numbers are categories. Repeatable.")] = None,
    gates: Annotated[
        list[str] | None,
        Option(
            "--gate", metavar="RULE", help="'psi<=0.25', or 'distance of age<=0.1'. Repeatable."
        ),
    ] = None,
) -> None:
    if file.join is not None:
        raise no_effect(("join",), "between two files, whose rows are not paired")
    options = DriftOptions.model_validate(
        {"features": features, "ignore": ignore, "categorical": categorical}
        | {"gates": [parse_drift_gate(rule) for rule in gates] if gates else None}
    )
    paths = {"Reference": file.path, "Current": current}
    sources = [Reader(replace(file, path=p), output.files).source(Roles()) for p in paths.values()]
    with ExitStack() as stack:
        server = remote()
        context = stack.enter_context(opened_context()) if server is None else Unstored()
        tables = [source.open(context, stack)[0] for source in sources]
        if server is None:
            answer = drift_between(tables, options, context.limits)
        else:
            answer = stack.enter_context(server).drift_between(tables, options)
    names = [next(iter(source.describe(options).values())) for source in sources]
    origin = Origin(dict(zip(paths, names, strict=True)))
    if output.html is not None:
        write_report(output.html, answer, origin)
    present(answer, output, origin=origin)
    exit_if_unmet(answer)
