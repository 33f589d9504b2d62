"""The flat options of a request, derived from its fields, and the request that they spell."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from scorefold.errors import InvalidInputError, no_effect
from scorefold.flat.names import FLATTENED, flat_name
from scorefold.flat.rules import (
    CLAUSES,
    parse_cost,
    parse_spec,
    parse_tags,
    rule_parser,
    with_typed_label,
)
from scorefold.sources.base import ROW_FIELDS
from scorefold.wording import Words
from scorefold_schemas.base import Double, Names, optional
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import PairedGate
from scorefold_schemas.evaluations import RunGate
from scorefold_schemas.roles import Roles, role_field, roles_taken

Request = TypeVar("Request", bound=BaseModel)

_LONGEST_NAME = 100
# These hold a value for each row, and so have no flat form.
_BY_ROW = {*ROW_FIELDS, "dataset", "assignments", "splits"}
_OF_RULES = ("gates", "constraints")
_SPEC = "An algorithm and its options, such as nb or 'da_wnb calibrate=true'."
_CANDIDATE_OPTIONS = {
    "model": "A stored model to compare, run on the features.",
    "y_pred": "A column of labels to compare.",
    "y_score": "A column of scores to compare.",
    "candidates": "Any other candidate, as its name and its fields: "
    """'new y_proba=["a","b"] y_proba_are=logits'.""",
}


@dataclass(frozen=True)
class Option:
    """One flat option. `path` is where its value goes: in the request, or among the roles."""

    path: tuple[str, ...]
    field: FieldInfo
    parse: Callable[[Any], Any] = lambda value: value
    is_column: bool = False
    is_needed: bool = False


def _field(annotation: Any, like: FieldInfo | str) -> FieldInfo:
    field = optional(like) if isinstance(like, str) else copy(like)
    field.annotation = annotation | None
    return field


def _model_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(is_list, get_args(annotation)))


def _has_labels(annotation: Any) -> bool:
    return annotation is Any or any(map(_has_labels, get_args(annotation)))


def _text_form(name: str, field: FieldInfo) -> Option | None:
    """For the fields whose JSON is an object, or a list of objects or lists."""
    kind, said = _model_in(field.annotation), field.description
    parse: Callable[[str], Any] | None = None
    if name == "estimator":
        about = _field(str, f"{_SPEC} Default: `da_wnb`.")
        return Option((name,), about, partial(parse_spec, "algorithm", name))
    if name == "tags":
        return Option((name,), _field(Names, "Your own notes, each as KEY:VALUE."), parse_tags)
    if name == "estimators":
        said, parse = _SPEC, partial(parse_spec, "algorithm", name)
    elif name == "cross_slices":
        said, parse = "Columns to cross, as 'region x tier'.", lambda text: text.split(" x ")
    elif kind is PairedGate:
        said = (
            f"{said} Write 'roc_auc of NEW no worse than OLD by 0.01', or with `against` just "
            "'f1 no worse by 0.01'. 'for CLASS' may follow the score, and 'in each COLUMN' and "
            "'skipping small' the margin."
        )
        parse = rule_parser(kind, name)
    elif name in _OF_RULES:
        clauses = ", ".join(words for each, words in CLAUSES.items() if each in kind.model_fields)
        said = f"{said} Write 'recall>=0.8', which may take {clauses}."
        parse = rule_parser(kind, name)
        if kind is RunGate:
            said += " With `against`, 'f1 no worse by 0.01' is a paired gate."
    if parse is None:
        return None
    about = _field(Names, said or "")
    return Option((name,), about, lambda texts: [*map(parse, texts)], is_needed=field.is_required())


def with_rules_read(request: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """Options whose gates and constraints may be text, or one text in place of the list."""
    options = dict(given)
    for name in (each for each in _OF_RULES if each in request.model_fields):
        rules = [given[name]] if isinstance(given.get(name), str) else given.get(name)
        if isinstance(rules, list | tuple):
            parse = rule_parser(_model_in(request.model_fields[name].annotation), name)
            options[name] = [
                with_typed_label(parse(each)) if isinstance(each, str) else each for each in rules
            ]
    return options


def _options(model: type[BaseModel], within: tuple[str, ...] = ()) -> Iterator[Option]:
    for attribute, field in model.model_fields.items():
        name = field.alias or attribute
        if name in _BY_ROW or name in Roles.model_fields:
            continue
        if name in FLATTENED:
            yield from _options(_model_in(field.annotation), (name,))
        elif within == ("costs",):
            said = f"{(field.description or '').partition('.')[0]}: a number, or a column of them."
            yield Option((*within, name), _field(str, said), parse_cost)
        elif text_form := _text_form(name, field):
            yield text_form
        elif _has_labels(field.annotation):
            # A label is text here, and takes the truth's type once that is known.
            as_text = _field(Names if is_list(field.annotation) else str, field.description or "")
            yield Option((*within, name), as_text)
        elif field.is_required():
            as_optional = _field(field.annotation, field)
            as_optional.default = None
            yield Option((*within, name), as_optional, is_needed=not within)
        else:
            yield Option((*within, name), field)


def _columns(request: type[BaseModel]) -> Iterator[Option]:
    for role, is_needed in roles_taken(request).items():
        if role != "candidates":
            yield Option((role,), role_field(request, role), is_column=True, is_needed=is_needed)
            continue
        for name, said in _CANDIDATE_OPTIONS.items():
            yield Option((name,), _field(Names, said), is_column=True)
        cut = _field(Double, "Where to cut the columns of `y_score`. Default: 0.5.")
        yield Option(("threshold",), cut, is_column=True)


def flat_options(request: type[BaseModel]) -> dict[str, Option]:
    """By name: first the columns, then the other options."""
    found = {flat_name(each.path): each for each in (*_columns(request), *_options(request))}
    if "abstain" in found:
        said = (
            "An empty prediction is no answer, and counts so. Default: `wrong` with the next two."
        )
        found["abstain"] = Option(
            found["abstain"].path, _field(found["abstain"].field.annotation, said)
        )
        said = "Predictions that are no answer, besides an empty one."
        found["abstain_values"] = Option(found["abstain_values"].path, _field(Names, said))
    return found


def unflatten(request: type[Request], values: Mapping[str, Any]) -> tuple[Request, Roles]:
    """The request, and the roles of its columns, from the `flat_options` that were given."""
    fields: dict[str, Any] = {}
    roles: dict[str, Any] = {}
    for name, option in flat_options(request).items():
        if (value := values.get(name)) is not None:
            holder = roles if option.is_column else fields
            for step in option.path[:-1]:
                holder = holder.setdefault(step, {})
            holder[option.path[-1]] = option.parse(value)
    if (abstain := fields.get("abstain")) == {"undeclared": False}:
        del fields["abstain"]
    elif abstain is not None:
        # Text cannot name an empty cell, which is always no answer.
        abstain["values"] = [None, *abstain.get("values", ())]
    if "candidates" in roles_taken(request):
        roles["candidates"] = _candidates(roles)
    if slices := _slices(fields, roles.get("slices", ())):
        roles["slices"] = slices
    return request.model_validate(fields), Roles.model_validate(roles)


def _slices(fields: dict[str, Any], named: list[str]) -> list[str]:
    """Those named, and those that a gate, a crossing or `fairness` needs."""
    crossed = fields.get("cross_slices", ())
    gated = {
        gate.get("slice"): None for gate in (*fields.get("gates", ()), fields.get("fairness", {}))
    }
    plain = [name for name in gated if name and name.split(" x ") not in crossed]
    return [*dict.fromkeys([*named, *(name for each in crossed for name in each), *plain])]


def _candidates(roles: dict[str, Any]) -> list[dict[str, Any]]:
    """Takes the options that stand for candidates out of `roles`."""
    threshold, specs = roles.pop("threshold", None), roles.pop("candidates", ())
    if threshold is not None and not roles.get("y_score"):
        raise no_effect(("threshold",), Words("without {y_score}"))
    candidates = [
        {"name": name[:_LONGEST_NAME], role: name}
        | ({"threshold": threshold} if role == "y_score" else {})
        for role in ("model", "y_pred", "y_score")
        for name in roles.pop(role, ())
    ]
    candidates += [parse_spec("name", "candidates", spec) for spec in specs]
    if len(candidates) < 2:
        remedy = Words("Name two or more with {model}, {y_pred} or {y_score}{or_estimators}.")
        raise InvalidInputError(Code.MISSING_FIELD, "Fewer than two candidates are named.", remedy)
    return candidates
