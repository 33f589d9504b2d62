"""docs/reference/settings.md, from the fields of `Settings` and the docstrings under them."""

import ast
import inspect
from itertools import pairwise

from scorefold.settings import Settings
from scripts.markdown import table

_HEAD = """\
# Settings

Each setting is an environment variable that starts with `SCOREFOLD_`, and is read at the start. An
empty one counts as unset, and lists are split at commas and spaces. The command obeys them too.
[Running the service](../running.md) says how to choose them, and [HTTP](../http.md#limits) what
the limits admit. `make generated` writes this page.

"""


def _meanings() -> dict[str, str]:
    [declared] = ast.parse(inspect.getsource(Settings)).body
    assert isinstance(declared, ast.ClassDef)
    return {
        ast.unparse(field.target): ast.literal_eval(below.value)
        for field, below in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _default(name: str) -> str:
    default = Settings.model_fields[name].default
    if name == "pool_workers":
        return "the cores, up to 4"
    if isinstance(default, bool):
        return f"`{str(default).lower()}`"
    if isinstance(default, int | float):
        return f"{default:,}"
    return f"`{default}`" if default else "none"


def render() -> str:
    meanings = _meanings()
    rows = ((f"`{name.upper()}`", _default(name), meanings[name]) for name in Settings.model_fields)
    return _HEAD + table(("`SCOREFOLD_`", "default", "meaning"), rows)
