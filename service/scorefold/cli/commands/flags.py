"""A command's flags, derived from the requests of its operations."""

import re
from collections.abc import Callable, Mapping
from dataclasses import make_dataclass
from typing import Annotated, Any, get_args

import typer

from scorefold.flat.names import flag_of
from scorefold.flat.options import Option, flat_options, is_list
from scorefold.operations import OnRows

_METAVARS = {
    **dict.fromkeys(("gates", "constraints"), "RULE"),
    **dict.fromkeys(("estimator", "estimators", "candidates"), "SPEC"),
    **dict.fromkeys(("labels", "ignore_labels", "positive_label"), "LABEL"),
    **dict.fromkeys(("metric", "metrics", "objective"), "SCORE"),
    "as_is": "CODE",
    "categorical": "COLUMN",
    "model": "REF",
    "tags": "KEY:VALUE",
}


def _leaves(annotation: Any) -> list[Any]:
    """Its types and literal values, without their constraints."""
    inner = get_args(annotation)
    if hasattr(annotation, "__metadata__"):
        inner = inner[:1]
    return [leaf for each in inner for leaf in _leaves(each)] or [annotation]


def _flag(name: str, option: Option, known: Mapping[str, Option]) -> Any:
    def in_flags(found: re.Match[str]) -> str:
        return flag_of(found[1]) if found[1] in known else found[1]

    leaves, flag = _leaves(option.field.annotation), flag_of(name)
    kind: Any = next((each for each in (bool, int, float) if each in leaves), str)
    said = re.sub(r"`([^`]+)`", in_flags, option.field.description or "")
    metavar = _METAVARS.get(name, "COLUMN" if option.is_column and kind is str else None)
    if choices := [each for each in leaves if isinstance(each, str)]:
        said = f"One of {', '.join(choices)}. {said}"
    if kind is bool:
        flag = f"{flag}/--no-{flag[2:]}"
    if is_list(option.field.annotation):
        kind, said = list[str], f"{said} Repeatable."
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=said)]


def flags_of(*operations: OnRows[Any, Any], without: str = "") -> Callable[[], type]:
    """What makes an option group of the operations' flat options, each None unless it is given."""

    def group() -> type:
        known: dict[str, Option] = {}
        for operation in operations:
            known = known | flat_options(operation.request) | known
        flags = [(name, _flag(name, known[name], known), None) for name in known if name != without]
        return make_dataclass("Flags", flags, frozen=True)

    return group
