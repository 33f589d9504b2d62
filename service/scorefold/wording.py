"""Messages as data. An edge words them in its own terms: HTTP's, the command's or the page's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

Location = tuple[str | int, ...]


@dataclass(init=False)
class Words:
    """A literal template: `Words("Set {skip_rows} to {n}.", n=3)`.

    A name that `values` lacks is a request's field or a phrase, which the edge's terms fill in.
    What a caller sent belongs in `values`, and is never read as a template.
    """

    template: str
    values: dict[str, object]

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def filled(self, **more: object) -> Self:
        return type(self)(self.template, **self.values | more)


class Mention(str):
    """Among the `values` of `Words`, the name of a request's field."""


# A plain string is the same at every edge.
Text = str | Words


class Terms:
    """The API's words: a field in backticks, and `phrases` for advice that differs by edge."""

    phrases: ClassVar[dict[str, Text]] = {
        "an_object": "a JSON object",
        "choose_header": "Set `header` to true or false",
        "with_header": "set `header` to true",
        "without_header": "set `header` to false",
        "leave_out": "Leave it out, or name it in `dataset.ignore`.",
        "of_predicted": 'set `y_score_of` to "predicted"',
        "see_zero_division": " (see `zero_division`)",
        "fewer_resamples": " (fewer `resamples` take fewer)",
        "as_abstentions": 'set `abstain` to {"undeclared": true}',
        "or_separate": "",
        "or_estimators": "",
        "or_as_missing": "",
        "or_declare": Words(", or declare it in {labels}"),
        "allow_abstentions": "set `abstain`",
        "without_matrices": "`matrices` can be turned off",
        "gate_label": "`label`",
        "gate_slice": "`slice`",
        "gate_on_interval": "`on_interval`",
        "drop_missing": 'set `missing` to "drop"',
        "send_again": "Send it again.",
        "send_binary": "With curl, send it by --data-binary.",
        "send_bytes": "Send its bytes as the body.",
        "send_features": "Send every feature, as null where it is missing.",
        "list_aliases": "GET /models/{name}/aliases",
        "list_evaluations": "GET /evaluations",
        "list_runs": "GET /evaluations/{name}/runs",
        "set_baseline": "PUT /evaluations/{name}/baseline",
        "list_models": "GET /models",
        "list_monitors": "GET /monitors",
        "cross_validation": "/cv",
        "needs_assignments": "is needed by `predefined`: one fold number a row.",
    }

    def __getitem__(self, name: str) -> str:
        return word(self.phrases[name], self) if name in self.phrases else self.field(name)

    def field(self, name: str) -> str:
        return f"`{name}`"

    def location(self, loc: Location) -> str:
        """("cv", "assignments", 3) reads `cv.assignments[3]`."""
        steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in loc)
        return "".join(steps).removeprefix(".") or "The request"


API = Terms()


class _Filling:
    def __init__(self, values: Mapping[str, object], terms: Terms) -> None:
        self._values, self._terms = values, terms

    def __getitem__(self, name: str) -> object:
        value = self._values[name] if name in self._values else self._terms[name]
        if isinstance(value, Mention):
            return self._terms.field(value)
        return word(value, self._terms) if isinstance(value, Words) else value


def word(text: Text, terms: Terms = API) -> str:
    if isinstance(text, str):
        return text
    return text.template.format_map(_Filling(text.values, terms))


def show(value: object) -> str:
    """A caller's value as they wrote it, cut short: a message never echoes much of a body."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, str) and len(value) > 60:
        value = value[:57] + "..."
    return json.dumps(value, ensure_ascii=False, default=str)


def show_some(values: Sequence[object], most: int = 8) -> str:
    listed = ", ".join(map(show, values[:most]))
    return listed if len(values) <= most else f"{listed} and {len(values) - most:,} more"
