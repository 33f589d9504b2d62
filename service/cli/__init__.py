"""The `scorefold` command."""

import typer

from service.cli.serve import serve
from service.errors import ScorefoldError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)


@app.callback()
def _describe() -> None:
    """Score classifiers, cross-validate them, and serve weighted naive Bayes models."""


def main() -> None:
    try:
        app(prog_name="scorefold")
    except ScorefoldError as error:
        raise SystemExit(f"scorefold: {error.detail}") from None
