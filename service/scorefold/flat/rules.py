"""The text forms of options that are objects in JSON: gates, estimators, candidates and tags."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel

from scorefold.errors import invalid
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import PairedGate
from scorefold_schemas.cv import FoldGate
from scorefold_schemas.drift import DriftGate
from scorefold_schemas.evaluations import RunGate

Fields = dict[str, Any]

_NUMBER = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?"
_SCORE = r"(?P<metric>\w+(@\w+=[\w.%-]+)?)"
_OPTIONS = {
    "on_interval": "on interval",
    "skip_small": "skipping small(?: slices)?",
    "only_if_significant": "(?:only )?if significant",
}
_ANY_OPTIONS = rf"(?:,?\s+(?:{'|'.join(_OPTIONS.values())}))*"
_RULE = re.compile(
    rf"\s*{_SCORE}(\s+of\s+(?P<label>.+?))?\s*(?P<sign>[<>])=\s*(?P<bound>[-+]?{_NUMBER})"
    rf"(?P<before>{_ANY_OPTIONS})(,?\s+in each\s+(?P<slice>.+?))?(?P<after>{_ANY_OPTIONS})\s*"
)
_MARGIN = rf"\s+by\s+(more than\s+)?{_NUMBER}"
_PAIRED_RULE = re.compile(
    rf"\s*{_SCORE}(\s+for\s+(?P<label>.+?))?(\s+of\s+(?P<candidate>.+?))?\s+no worse"
    rf"(\s+than\s+(?P<against>.+?))?(?P<before>{_MARGIN})?(,?\s+in each\s+(?P<slice>.+?))?"
    rf"(?P<after>{_MARGIN})?(?P<skip_small>,?\s+{_OPTIONS['skip_small']})?\s*"
)
# The patterns backtrack, and a query is anyone's to send.
_LONGEST_RULE = 300
# Spaces part the words of a spec, except within double quotes.
_WORD = re.compile(r'(?:"[^"]*"|\S)+')
# These hold a name, even one such as 2024 or true.
_NAMING_FIELDS = ("name", "model", "y_pred", "y_score")
# How a rule spells each field that only some gates have.
CLAUSES = {
    "label": "'of CLASS'",
    "slice": "'in each COLUMN'",
    "on_interval": "'on interval'",
    "skip_small": "'skipping small'",
    "only_if_significant": "'if significant'",
}


def _match(pattern: re.Pattern[str], rule: str, field: str, remedy: str) -> re.Match[str]:
    if len(rule) > _LONGEST_RULE or (found := pattern.fullmatch(rule)) is None:
        raise invalid(Code.INVALID_FIELD, (field,), f"cannot read {show(rule)}.", remedy)
    return found


def parse_paired_gate(rule: str) -> Fields:
    remedy = (
        "Write a score and two candidates, all in quotes: 'roc_auc of NEW no worse than OLD'. "
        "A margin may follow, as 'by 0.01', and then 'in each COLUMN' and 'skipping small'. "
        "Where it is known what to hold to, 'f1 no worse by 0.01' will do. A class goes after the "
        "score: 'recall for spam no worse'."
    )
    found = _match(_PAIRED_RULE, rule, "gates", remedy)
    gate: Fields = {name: value for name, value in found.groupdict().items() if value is not None}
    if len(margins := [gate.pop(place) for place in ("before", "after") if place in gate]) > 1:
        raise invalid(Code.INVALID_FIELD, ("gates",), f"has two margins in {show(rule)}.", remedy)
    if margins:
        gate["margin"] = float(margins[0].split()[-1])
    if "candidate" in gate and gate.keys().isdisjoint(("against", "label")):
        # As in 'recall of spam>=0.8': candidates are named in pairs.
        gate["label"] = gate.pop("candidate")
    return gate | ({"skip_small": True} if found["skip_small"] else {})


def parse_run_gate(kind: type[BaseModel], rule: str) -> Fields:
    """A bound on the run's own score, or a paired gate, which names no runs."""
    if not re.search(r"\sno worse\b", rule) or re.search("[<>]=", rule):
        return parse_bound(kind, "gates", rule)
    gate = parse_paired_gate(rule)
    if gate.keys() & {"candidate", "against"}:
        remedy = Words("Write 'f1 no worse by 0.01', and name the other run in {against}.")
        raise invalid(Code.INVALID_FIELD, ("gates",), f"names a run in {show(rule)}.", remedy)
    return {"margin": 0.0} | gate


def parse_bound(kind: type[BaseModel], field: str, rule: str) -> Fields:
    """A gate or a constraint. Its `kind` has a field for each clause that it may take."""
    clauses = [words for name, words in CLAUSES.items() if name in kind.model_fields]
    remedy = (
        "Write a score, >= or <=, and a number, all in quotes: 'recall>=0.8'. It may take "
        f"{', '.join(clauses)}."
    )
    if "label" in kind.model_fields:
        remedy += " A class goes after the score: 'recall of spam>=0.8'."
    found = _match(_RULE, rule, field, remedy)
    said = found["before"] + found["after"]
    bound: Fields = {name: found[name] for name in ("metric", "slice", "label") if found[name]}
    bound["min" if found["sign"] == ">" else "max"] = float(found["bound"])
    bound |= {option: True for option, words in _OPTIONS.items() if re.search(words, said)}
    for name in bound:
        if name not in kind.model_fields:
            raise invalid(Code.INVALID_FIELD, (field,), f"{CLAUSES[name]} does not apply here.")
    return bound


def parse_drift_gate(rule: str) -> Fields:
    gate = parse_bound(FoldGate, "gates", rule)
    if gate.keys() - {"label"} != {"metric", "max"}:
        remedy = "Write 'psi<=0.25', or 'distance of COLUMN<=0.1'."
        raise invalid(Code.INVALID_FIELD, ("gates",), f"cannot read {show(rule)}.", remedy)
    return {"metric": gate["metric"], "max": gate["max"], "column": gate.get("label")}


def rule_parser(kind: type[BaseModel], field: str) -> Callable[[str], Fields]:
    """What reads the text of a gate or a constraint of this `kind`."""
    parsers: dict[type[BaseModel], Callable[[str], Fields]] = {
        PairedGate: parse_paired_gate,
        RunGate: partial(parse_run_gate, RunGate),
        DriftGate: parse_drift_gate,
    }
    return parsers.get(kind, partial(parse_bound, kind, field))


def with_typed_label(rule: Fields) -> Fields:
    """Where no file tells a class's type, its text does: 1 is a number, and "1" is not."""
    text = rule.get("label", "")
    with suppress(ValueError):
        label = json.loads(text.lower() if text in ("True", "False") else text)
        return rule | {"label": label} if isinstance(label, str | int | float) else rule
    return rule


def parse_spec(first: str, field: str, spec: str) -> Fields:
    """`da_wnb calibrate=true priors=[0.5,0.5]`: the `first` field, then values as JSON or text."""
    head, *settings = _WORD.findall(spec) or [""]
    fields: Fields = {first: head}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or key in fields:
            remedy = "Follow the name with each option once, as key=value."
            raise invalid(Code.INVALID_FIELD, (field,), f"cannot use {show(setting)}.", remedy)
        is_name = key in _NAMING_FIELDS and not value.startswith(('"', "["))
        try:
            fields[key] = value if is_name else json.loads(value)
        except (ValueError, RecursionError):
            fields[key] = value
    return fields


def parse_cost(text: str) -> float | str:
    """A number, or else a column's name."""
    try:
        return float(text)
    except ValueError:
        return text


def parse_tags(tags: list[str]) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for key, _, value in (tag.partition(":") for tag in tags):
        if key in parsed:
            cause = f"repeats the key {show(key)}."
            raise invalid(Code.DUPLICATE_NAME, ("tags",), cause, "Use it once.")
        parsed[key] = value
    return parsed
