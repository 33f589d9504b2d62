"""`scorefold evaluations`. Each command imports its work when run, so that --help is quick."""

from typing import Annotated

import typer
from typer import Argument, Option

from scorefold.cli.commands.options import Output, Project, given, with_option_groups
from scorefold.errors import no_effect

app = typer.Typer(rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME", help="The evaluation's.")]
Ref = Annotated[str, Argument(metavar="NAME:VERSION", help="A run, such as churn:v7.")]
Limit = Annotated[int | None, Option(help="How many to list. Default: 50.")]
Cursor = Annotated[str | None, Option(help="Where the page before ended.")]


@with_option_groups
def _list(
    *,
    invocation: typer.Context,
    limit: Limit = None,
    cursor: Cursor = None,
    output: Output,
    project: Project = None,
) -> None:
    """List the evaluations, or show or manage one's runs."""
    query = {"limit": limit, "cursor": cursor}
    flags = {**query, **given(output), "json": output.json or None, "project": project}
    if invocation.invoked_subcommand is None:
        from scorefold.cli.commands import history

        history.list_evaluations(project, query, output)
    elif unused := [key for key, value in flags.items() if value is not None]:
        # Ignored, `evaluations --project a delete b` would delete another project's.
        error = no_effect((unused[0],), f"before {invocation.invoked_subcommand}")
        error.remedy = "Put it after, or leave it out."
        raise error


app.callback(invoke_without_command=True)(_list)
app.command("list", help="List the evaluations, each with its newest run.")(_list)


@app.command()
@with_option_groups
def runs(
    *,
    name: Name,
    limit: Limit = None,
    cursor: Cursor = None,
    output: Output,
    project: Project = None,
) -> None:
    """List an evaluation's runs and their scores, newest first."""
    from scorefold.cli.commands import history

    history.list_runs(project, name, {"limit": limit, "cursor": cursor}, output)


@app.command()
@with_option_groups
def show(run: Ref, output: Output, project: Project = None) -> None:
    """Show a run as it was stored. Exits with 1 if a gate did not pass."""
    from scorefold.cli.commands import history

    history.show_run(project, run, output)


@app.command()
@with_option_groups
def leaderboard(
    *,
    name: Name,
    metric: Annotated[str | None, Option(metavar="SCORE", help="The score to rank by.")] = None,
    test_set: Annotated[
        str | None, Option(metavar="HASH", help="Rank the runs on it. Default: the newest run's.")
    ] = None,
    limit: Annotated[int | None, Option(help="How many of the newest. Default: 100.")] = None,
    output: Output,
    project: Project = None,
) -> None:
    """Rank the runs of one test set, and tell which are tied with the best."""
    from scorefold.cli.commands import history

    query = {"metric": metric, "test_set": test_set, "limit": limit}
    history.show_leaderboard(project, name, query, output)


@app.command()
@with_option_groups
def compare(
    *,
    run: Ref,
    against: Annotated[
        str, Option(metavar="VERSION", help="A version, previous or baseline.")
    ] = "previous",
    metric: Annotated[
        list[str] | None, Option(metavar="SCORE", help="A score to compare. Repeatable.")
    ] = None,
    gate: Annotated[
        list[str] | None, Option(metavar="RULE", help="Such as 'f1 no worse by 0.01'. Repeatable.")
    ] = None,
    changed_rows: Annotated[int | None, Option(help="How many to list of each kind.")] = None,
    output: Output,
    project: Project = None,
) -> None:
    """Compare two stored runs, and list the rows that changed. Exits with 1 if a gate fails."""
    from scorefold.cli.commands import history

    options = {"metrics": metric, "changed_rows": changed_rows}
    history.compare_runs(project, run, against, gate or [], options, output)


@app.command()
def baseline(run: Ref, project: Project = None) -> None:
    """Choose the run that `--against baseline` stands for."""
    from scorefold.cli.commands import history

    history.set_baseline(project, run)


@app.command()
def delete(
    what: Annotated[str, Argument(metavar="NAME[:VERSION]", help="An evaluation, or one run.")],
    all_runs: Annotated[bool, Option("--all", help="Needed with a bare name.")] = False,
    project: Project = None,
) -> None:
    """Delete one run, or with --all an evaluation and all its runs."""
    from scorefold.cli.commands import history

    history.delete(project, what, all_runs)
