"""`scorefold models`. Each command imports its work when run, so that --help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scorefold.cli.commands.options import AsIs, Json, Output, Project, Ref, with_option_groups
from scorefold.errors import no_effect

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def list_models(
    invocation: typer.Context,
    name: Annotated[str | None, Option(help="Only this name's versions.")] = None,
    tag: Annotated[
        list[str] | None, Option(metavar="KEY[:VALUE]", help="Only models with it. Repeatable.")
    ] = None,
    limit: Annotated[int | None, Option(help="How many to list. Default: 50.")] = None,
    cursor: Annotated[str | None, Option(help="Where the page before ended.")] = None,
    json: Json = False,
    project: Project = None,
) -> None:
    """List the models in SCOREFOLD_DATA_DIR, or manage one."""
    query = {"name": name, "tag": tag, "limit": limit, "cursor": cursor}
    if invocation.invoked_subcommand is None:
        from scorefold.cli.commands import registry

        registry.list_models(project, query, json)
    elif unused := [
        key
        for key, value in {**query, "json": json or None, "project": project}.items()
        if value is not None
    ]:
        # Ignored, the name in `models --name a delete b` would look like a condition.
        raise no_effect((unused[0],), f"before {invocation.invoked_subcommand}")


app.command("list", help="List stored models, newest first.")(list_models)


@app.command()
@with_option_groups
def show(model: Ref, output: Output, project: Project = None) -> None:
    """Show a model's features, validation and warnings."""
    from scorefold.cli.commands import registry

    registry.show_model(project, model, output)


@app.command()
def delete(model: Ref, project: Project = None) -> None:
    """Delete one version. A bare name means its newest."""
    from scorefold.cli.commands import registry

    registry.delete_model(project, model)


@app.command()
def alias(
    model: Ref,
    alias: Annotated[str, Argument(metavar="ALIAS", help="Such as production.")],
    delete: Annotated[bool, Option("--delete", help="Remove the alias from this name.")] = False,
    expected_version: Annotated[
        int | None, Option(help="Fail unless it points to this version now; 0 for not set.")
    ] = None,
    as_is: AsIs = None,
    json: Json = False,
    project: Project = None,
) -> None:
    """Point an alias to a version, or delete it."""
    from scorefold.cli.commands import registry

    if not delete:
        registry.set_alias(project, model, alias, expected_version, as_is, json)
    elif json or as_is:
        raise no_effect(("json" if json else "as_is",), "with --delete, which has no answer")
    else:
        registry.delete_alias(project, model, alias, expected_version)


@app.command()
def export(
    model: Ref,
    out: Annotated[Path | None, Option("--out", metavar="OUT", help="Default: stdout.")] = None,
    project: Project = None,
) -> None:
    """Write one version as a JSON document."""
    from scorefold.cli.commands import registry

    registry.export_model(project, model, out)


@app.command("import")
def import_(
    path: Annotated[Path, Argument(metavar="FILE", help="A document from export.")],
    name: Annotated[str | None, Option(help="Default: the document's.")] = None,
    json: Json = False,
    project: Project = None,
) -> None:
    """Store an exported model, as its name's next version."""
    from scorefold.cli.commands import registry

    registry.import_model(project, path, name, json)
