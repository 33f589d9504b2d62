"""docs/reference/python.md, from the public names' signatures and numpydoc docstrings."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import scorefold
from scorefold import reports
from scorefold.app import create_app
from scorefold.client.datasets import Datasets
from scorefold.client.evaluations import EvaluationClient
from scorefold.client.jobs import Jobs
from scorefold.client.models import Models
from scorefold.client.monitors import MonitorClient
from scorefold.client.webhooks import Webhooks
from scorefold.results import Result
from scripts.markdown import fenced, quoted, table

_HEAD = """\
# Python

These are the public names, with `scorefold.settings.Settings` for the [settings](settings.md) in
lower case, the result types in `scorefold.results`, and the HTTP API's models in
`scorefold_schemas`. To annotate a value that you build apart from a call, import its type from
`scorefold.api.types`.

A parameter is described where it first appears, and again only where it means something else. A
`Client` also has the scoring functions as methods, and `Ga2mClassifier` has the methods of
`NaiveBayesClassifier`. `make generated` writes this page.

"""
_FIRST = [
    "metrics",
    "compare",
    "thresholds",
    "calibration",
    "weak_slices",
    "regression",
    "multilabel",
]
_FIRST += [
    "drift",
    "cv",
    "compare_cv",
    "scorer",
    "compute_metrics",
    "NaiveBayesClassifier",
    "Ga2mClassifier",
]
_REACHED = {
    "result": Result,
    "client.models": Models,
    "client.datasets": Datasets,
    "client.jobs": Jobs,
    "client.webhooks": Webhooks,
    "evaluation": EvaluationClient,
    "monitor": MonitorClient,
}


def _methods(prefix: str, kind: type) -> Iterator[tuple[str, Any]]:
    """Ours, and not those of scikit-learn or pydantic."""
    ours = [each for each in kind.__mro__ if each.__module__.startswith("scorefold.")]
    for name in dict.fromkeys(name for each in ours for name in vars(each)):
        method = getattr(kind, name, None)
        if not inspect.isfunction(method) or name.startswith("_") or name in scorefold.__all__:
            continue
        if method.__doc__ and method.__module__.startswith("scorefold."):
            yield f"{prefix}.{name}", method


def public_names() -> Iterator[tuple[str, Any]]:
    for name in dict.fromkeys([*_FIRST, *scorefold.__all__]):
        if callable(found := getattr(scorefold, name)):
            yield f"scorefold.{name}", found
            if inspect.isclass(found):
                yield from _methods(name, found)
    for prefix, kind in _REACHED.items():
        yield from _methods(prefix, kind)
    for name in reports.__all__:
        if callable(found := getattr(reports, name)):
            yield f"scorefold.reports.{name}", found
    yield "scorefold.app.create_app", create_app


def _call(name: str, function: Any) -> str:
    """The call with its positional parameters, as the keywords are listed below it."""
    if inspect.isclass(function) and issubclass(function, Exception):
        return name
    shown = []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD):
            shown.append("*, ...")
            break
        if each.name != "self":
            shown.append(str(each.replace(annotation=each.empty)))
    return f"{name}({', '.join(shown)})"


def _entries(title: str, body: str, seen: set[tuple[str, str]]) -> str:
    new, old = [], []
    for line, text in re.findall(r"^(\S.*)((?:\n(?: .*|$))*)", body, re.MULTILINE):
        name, _, kind = line.partition(" : ")
        if (entry := (name, " ".join(text.split()))) in seen:
            old.append(name)
        else:
            new.append((f"`{name}`", f"`{kind}`" if kind else "", text))
            seen.add(entry)
    parts = [table((title.lower().removesuffix("s"), "type", "meaning"), new)] if new else []
    return "\n".join([*parts, f"As above: {quoted(old)}.\n"] if old else parts)


def _section(name: str, function: Any, seen: set[tuple[str, str]]) -> str:
    summary, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(function) or "", flags=re.M)
    parts = [f"## {name}\n", f"`{_call(name, function)}`\n", summary.strip() + "\n"]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title in ("Parameters", "Other Parameters", "Attributes"):
            parts.append(_entries(title, body, seen))
        elif title == "Examples":
            parts.append(fenced("pycon", re.sub(r" +# doctest:.*", "", body)))
        else:
            text = re.sub(r"^(\S+)\n +", r"`\1`. ", body.strip(), flags=re.M)
            parts.append(f"**{title}:** {' '.join(text.split())}\n")
    return "\n".join(parts)


def render() -> str:
    seen: set[tuple[str, str]] = set()
    first_names: dict[Any, str] = {}
    for name, found in public_names():
        first_names.setdefault(found, name)
    return _HEAD + "\n".join(_section(name, found, seen) for found, name in first_names.items())
