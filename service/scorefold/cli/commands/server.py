"""Whether a command works on a server: `--server URL`, or else SCOREFOLD_URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

import typer

from scorefold.errors import InvalidInputError
from scorefold_schemas.codes import Code

FLAG = "--server"
_HELP = "Work on this server, with the key in SCOREFOLD_KEY. Default: SCOREFOLD_URL, or else here."
_given: ContextVar[str | None] = ContextVar("server", default=None)


@contextmanager
def with_server_flag(command: Any) -> Iterator[None]:
    """Every command and group takes the flag, so that none can act here in its despite."""
    # typer makes options only of a function's parameters.
    (holder := typer.Typer(add_completion=False)).command()(_taking_the_flag)
    flag = typer.main.get_command(holder).params[0]
    flag.expose_value = False
    _add_flag(command, flag)
    before = _given.set(None)
    try:
        yield
    finally:
        _given.reset(before)


def _add_flag(command: Any, flag: object) -> None:
    if command.name != "serve":
        command.params.append(flag)
    for each in getattr(command, "commands", {}).values():
        _add_flag(each, flag)


def _note(url: str | None) -> None:
    if url is not None:
        _given.set(url)


def _taking_the_flag(
    _url: Annotated[
        str | None, typer.Option(FLAG, metavar="URL", help=_HELP, callback=_note)
    ] = None,
) -> None:
    pass


def chosen_server() -> tuple[str, str] | None:
    """The server's URL, and the flag or the variable that named it."""
    from scorefold.settings import load_settings

    if (url := _given.get()) is not None:
        return url, FLAG
    url = load_settings().url
    return None if url is None else (url, "SCOREFOLD_URL")


def refuse_server() -> None:
    """For work that no route does."""
    if (server := chosen_server()) is not None:
        raise InvalidInputError(
            Code.NO_EFFECT,
            "names a server, but this command needs the service's own database.",
            "Run it without that, where the service runs and with its settings.",
            subject=server[1],
        )
