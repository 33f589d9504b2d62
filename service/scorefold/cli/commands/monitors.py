"""`scorefold monitors`. Each command imports its work when run, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scorefold.cli.commands.options import (
    BatchColumns,
    InputFile,
    Json,
    Output,
    Project,
    column,
    with_option_groups,
)
from scorefold.errors import no_effect

app = typer.Typer(rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME", help="The monitor's.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 1 for an inconclusive alert too.")]
Zone = Annotated[str | None, Option(metavar="ZONE", help="Of times that have none, such as UTC.")]
_TIME = "A date in the monitor's zone, or such as 2026-03-01T09:30:00Z."


@app.callback(invoke_without_command=True)
def list_monitors(
    invocation: typer.Context,
    limit: Annotated[int | None, Option(help="How many to list. Default: 1000.")] = None,
    cursor: Annotated[str | None, Option(help="Where the page before ended.")] = None,
    strict: Strict = False,
    json: Json = False,
    project: Project = None,
) -> None:
    """List the monitors in SCOREFOLD_DATA_DIR, or show or feed one."""
    query = {"limit": limit, "cursor": cursor}
    flags = {**query, "strict": strict or None, "json": json or None, "project": project}
    if invocation.invoked_subcommand is None:
        from scorefold.cli.commands import watching

        watching.list_monitors(project, query, json, strict)
    elif unused := [key for key, value in flags.items() if value is not None]:
        # Ignored, `monitors --project a delete b` would delete another project's.
        error = no_effect((unused[0],), f"before {invocation.invoked_subcommand}")
        error.remedy = "Put it after, or leave it out."
        raise error


app.command("list", help="List monitors. Exits with 1 if one has an open alert.")(list_monitors)


@app.command()
@with_option_groups
def show(
    name: Name,
    output: Output,
    start: Annotated[str | None, Option(metavar="TIME", help=f"From then. {_TIME}")] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Up to then, as it stood.")] = None,
    windows: Annotated[int, Option(min=1, max=1000, help="How many of the latest.")] = 10,
    strict: Strict = False,
    project: Project = None,
) -> None:
    """Show alerts and windows. Exits with 1 if an alert is open."""
    from scorefold.cli.commands import watching

    watching.show_monitor(project, name, {"start": start, "end": end}, windows, output, strict)


@app.command()
def put(
    name: Name,
    path: Annotated[
        Path,
        Argument(
            metavar="DEFINITION",
            help='JSON, such as {"labels": [0, 1], "alerts": [{"metric": "f1", "min": 0.7}]}.',
        ),
    ],
    json: Json = False,
    project: Project = None,
) -> None:
    """Create a monitor, or replace its definition."""
    from scorefold.cli.commands import watching

    watching.put_monitor(project, name, path, json)


@app.command()
@with_option_groups
def predictions(
    *,
    name: Name,
    columns: BatchColumns,
    time_zone: Zone = None,
    now: Annotated[
        bool, Option("--now", help="Time every row now, whatever the file says.")
    ] = False,
    model_version: Annotated[str | None, Option(help="The model that made every row.")] = None,
    json: Json = False,
    project: Project = None,
    file: InputFile,
) -> None:
    """Append a file's predictions. The same id, version and time is a correction."""
    from scorefold.cli.commands import appending

    timing = appending.Timing(time_zone, now)
    appending.append_predictions(project, name, file, columns, timing, model_version, json)


@app.command()
@with_option_groups
def truth(
    *,
    name: Name,
    ids: Annotated[str | None, column("Identifies a row. Default: ids or id.")] = None,
    y_true: Annotated[str, column("True labels. An empty cell withdraws one.")] = "y_true",
    times: Annotated[
        str | None, column("The prediction's time. Default: the id's latest prediction.")
    ] = None,
    time_zone: Zone = None,
    json: Json = False,
    project: Project = None,
    file: InputFile,
) -> None:
    """Append a file's truth, or correct it."""
    from scorefold.cli.commands import appending

    columns = {"ids": ids, "y_true": y_true, "times": times}
    appending.append_truth(project, name, file, columns, time_zone, json)


@app.command()
def erase(
    name: Name,
    ids: Annotated[list[str], Argument(metavar="ID...", help="As they were sent.")],
    project: Project = None,
) -> None:
    """Remove some ids' predictions and truth."""
    from scorefold.cli.commands import appending

    appending.erase(project, name, ids)


@app.command()
def delete(name: Name, project: Project = None) -> None:
    """Delete a monitor, with all its rows and windows."""
    from scorefold.cli.commands import watching

    watching.delete_monitor(project, name)
