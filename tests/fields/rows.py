"""One small table, sent to any operation as lists, as a dataset or as a file."""

import csv
import json
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from scorefold.operations import OPERATIONS
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold_schemas.files import ReadOptions
from tests.queries import ask_file

N = 60


def _columns():
    random = np.random.default_rng(0)
    y, three = (np.arange(N) // 2 % 3 == 0).astype(int), np.arange(N) % 3
    score = (0.35 + 0.3 * y + random.normal(0, 0.2, N)).clip(0.02, 0.98).round(3)
    other = random.uniform(0.02, 0.98, N).round(3)
    shares = random.dirichlet([1, 1, 1], N)
    columns = {
        "key": np.arange(N),
        "row": np.arange(N),
        "y": y,
        "y2": np.roll(y, 1),
        "gappy": [None, *y[1:].tolist()],
        "marked": np.where(np.arange(N) % 20, y, -100),
        "masked": np.where(y, 1, -100),
        "unknown_set": [["NA"]] * N,
        "three": three,
        "guess": (score > 0.5).astype(int),
        "guess2": (other > 0.5).astype(int),
        "score": score,
        "score2": other,
        "patchy": np.where(np.arange(N) < 30, score, 1 - score),
        "sure": np.maximum(score, 1 - score),
        "p": 1 - score,
        "q": 1 - other,
        **dict(zip("rst", shares.T, strict=True)),
        "a": random.normal(5 + y, 1).round(2),
        "b": random.normal(5 + 0.7 * y, 1).round(2),
        "c": random.integers(0, 3, N) + y,
        "weight": random.integers(1, 9, N),
        "unit": np.arange(N) // 2,
        "region": np.where(np.arange(N) < 30, "north", "south"),
        "tier": np.where(np.arange(N) % 2, "gold", "free"),
        "tier_weight": np.where(np.arange(N) % 2, 2, 9),
    }
    for name in ("y", "y2", "guess", "guess2", "gappy"):
        columns[f"{name}_set"] = [
            None if value is None else [f"is{value}", *["odd"] * (row % 2)]
            for row, value in enumerate(list(columns[name]))
        ]
    return {k: v if isinstance(v, list) else v.tolist() for k, v in columns.items()}


COLUMNS = _columns()


class Column(str):
    """Stands for a column's values in lists, and for its name elsewhere."""


class Columns(tuple):
    """As `Column`, for several."""


def rows_of(names):
    return [list(row) for row in zip(*(COLUMNS[name] for name in names), strict=True)]


def records_of(names):
    return [dict(zip(names, row, strict=True)) for row in rows_of(names)]


def store(context, path, records):
    path.write_text("\n".join(map(json.dumps, records)))
    return create_dataset(path, ReadOptions(), context).id


def write_csv(path):
    names = [name for name in COLUMNS if not name.endswith("_set")]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([names, *rows_of(names)])
    return path


_IN_DATASET = {"y": "dataset.target", "X": "dataset.features"}
_IN_QUERY = {
    "confidence.level": "confidence",
    "abstain.count_as": "abstain",
    "abstain.values": "abstain_values",
    "abstain.undeclared": "abstain_undeclared",
    **{f"costs.{outcome}": f"cost_{outcome}" for outcome in ("fp", "fn", "tp", "tn")},
    "fairness.slice": "fairness",
    "fairness.reference": "reference",
    "fairness.favourable": "favourable",
}


def place(form, path, value):
    """The field that holds this value in a request of this form."""
    if path.startswith("estimator"):
        return path
    if form == "dataset" and (isinstance(value, Column | Columns) or path.startswith("candidates")):
        return _IN_DATASET.get(path, f"dataset.{path}")
    return _IN_QUERY.get(path, path.removeprefix("confidence.")) if form == "file" else path


def _spell(form, path, value):
    if isinstance(value, Column):
        return COLUMNS[value] if form == "lists" else str(value)
    if isinstance(value, Columns):
        if form != "lists":
            return list(value)
        return {name: COLUMNS[name] for name in value} if path == "slices" else rows_of(value)
    return deepcopy(value)


def build(form, fields):
    """From dotted paths. A number in one is a place in a list, and None leaves a field out."""
    body = {}
    for path, value in fields.items():
        if value is not None:
            *parents, last = place(form, path, value).split(".")
            holder = body
            for parent in parents:
                holder = holder.setdefault(parent, {})
            holder[last] = _spell(form, path, value)
    return _with_lists(body)


def _with_lists(value):
    if not isinstance(value, dict):
        return value
    inner = {key: _with_lists(each) for key, each in value.items()}
    return [inner[key] for key in sorted(inner)] if "0" in inner else inner


@dataclass(frozen=True)
class Stored:
    """Stands for something that the test stores first, by its name in `Sender.stored`."""

    name: str


@dataclass(frozen=True)
class Sender:
    context: object
    stored: dict

    def send(self, name, form, fields) -> BaseModel:
        operation = OPERATIONS[name]
        if form == "dataset":
            fields = {"dataset.id": Stored("table")} | fields
        fields = {k: self.stored[v.name] if isinstance(v, Stored) else v for k, v in fields.items()}
        body = build(form, fields)
        if form == "file":
            return ask_file(operation, self.stored["file"], self.context, **body)
        return operation(operation.request.model_validate(body), self.context)
