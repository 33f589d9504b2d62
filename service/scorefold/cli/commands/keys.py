"""`scorefold keys` and `audit`. Each imports its work when run, so that --help is quick."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from scorefold.callers import COMMAND
from scorefold.cli.commands.options import Json, Output, Project
from scorefold.cli.views.streams import print_json, print_text

app = typer.Typer(
    rich_markup_mode=None,
)
KeyName = Annotated[str, Argument(metavar="NAME", help="What logs and the audit call the key.")]


class Role(StrEnum):
    READ = "read"
    APPEND = "append"
    WRITE = "write"


@app.command()
def create(
    name: KeyName,
    role: Annotated[
        Role, Option(help="All score and predict. read also reads, append also feeds monitors.")
    ],
    project: Annotated[str | None, Option(help="Whose things it sees. Default: default.")] = None,
) -> None:
    """Print a new key, once. From then on the service requires keys."""
    from scorefold.cli.commands.running import Names, opened_context
    from scorefold.storage.keys import KeyStore

    Names(key_name=name)
    with opened_context(project) as context:
        key = KeyStore(context.database, COMMAND).create(name, context.caller.project, role)
    print_text(f"{key}\n")


@app.command("list")
def list_keys(
    project: Annotated[str | None, Option(help="Only this project's. Default: all.")] = None,
    json: Json = False,
) -> None:
    """List keys by name, revoked ones too. The keys themselves are not kept."""
    import orjson

    from scorefold.cli.commands.running import opened_context
    from scorefold.cli.views import access
    from scorefold.storage.keys import KeyStore

    with opened_context(project) as context:
        keys = KeyStore(context.database, COMMAND).all()
    keys = [key for key in keys if project in (None, key.project)]
    if json:
        items = [{k: v for k, v in vars(key).items() if k != "digest"} for key in keys]
        print_json(orjson.dumps({"items": items}).decode())
    else:
        access.keys(keys)


@app.command()
def revoke(name: KeyName) -> None:
    """Stop a key from working. The service goes on requiring keys."""
    from scorefold.cli.commands.running import opened_context
    from scorefold.storage.keys import KeyStore

    with opened_context() as context:
        KeyStore(context.database, COMMAND).revoke(name)
    print_text(f"Revoked {name}.\n")


def audit(
    project: Project = None,
    limit: Annotated[int | None, Option(help="How many to list. Default: 50.")] = None,
    cursor: Annotated[str | None, Option(help="Where the page before ended.")] = None,
    json: Json = False,
) -> None:
    """List a project's writes, newest first: who, what and when."""
    from scorefold.cli.commands.running import opened_store, present
    from scorefold.cli.views import access
    from scorefold.workflows.audit import list_entries
    from scorefold_schemas.audit import AuditQuery

    with opened_store(project) as store:
        found = store.do(list_entries, AuditQuery(limit=limit, cursor=cursor))
    present(found, Output(json), access.audit)
