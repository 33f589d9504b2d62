"""Where a report's figures came from: the table, and the columns that were used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scorefold.render.text import label
from scorefold.tables.class_names import classes_in

_MOST_COLUMNS = 30
_ROLES = {
    **dict.fromkeys(("y_true", "target"), "True {}"),
    "y_pred": "Predicted {}",
    "y_score": "Score",
    "y_proba": "Probabilities",
    "candidates": "Compared",
    "features": "Features",
    "ignore": "Ignored",
    "sample_weight": "Weights",
    "groups": "Groups",
    "strata": "Strata",
    "judge": "Judge",
    "slices": "Slices",
    "ids": "Ids",
}


@dataclass(frozen=True)
class Origin:
    """`tables` is such as {"File": "run.csv"}. `roles` is as a request's `dataset` has them.

    `options` are the request's.
    """

    tables: Mapping[str, str]
    roles: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def facts(self, labels: Sequence[Any], noun: str = "class") -> dict[str, str]:
        """`labels` are the answer's, and `noun` is what is predicted."""
        facts = {kind: label(name) for kind, name in self.tables.items()}
        for role, title in _ROLES.items():
            if names := self._columns(role, labels):
                more = len(names) - _MOST_COLUMNS
                listed = ", ".join(names[:_MOST_COLUMNS])
                listed += f" and {more:,} more" * (more > 0)
                facts[self._title(role, title.format(noun))] = listed
        return facts

    def _title(self, role: str, title: str) -> str:
        if role == "y_proba" and self.options.get("y_proba_are") == "logits":
            return "Logits"
        if role == "y_score" and self.options.get("y_score_of") == "predicted":
            return "Confidence in the predicted class"
        return title

    def _columns(self, role: str, labels: Sequence[Any]) -> list[str]:
        given = self.roles.get(role) or []
        names = [given] if isinstance(given, str) else given
        if role == "candidates":
            names = [each.get("y_pred") or each.get("y_score") or each["name"] for each in given]
        if role != "y_proba" or not names or not labels:
            return list(map(label, names))
        arrow = "\N{RIGHTWARDS ARROW}"
        if len(names) == 1:
            return [f"{label(names[0])} {arrow} {label(labels[0])}", *map(label, labels[1:])]
        if self.options.get("labels") is None:
            labels = classes_in(names, labels) or labels
        return [f"{label(n)} {arrow} {label(each)}" for n, each in zip(names, labels, strict=True)]
