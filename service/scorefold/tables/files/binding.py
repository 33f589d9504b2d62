"""A file's columns, in the roles that a request gives them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np
from pydantic import BaseModel

from scorefold.errors import invalid, no_effect
from scorefold.notices import Doubt
from scorefold.tables.columns import PLAIN_COLUMNS, Column, Columns, Outputs
from scorefold.tables.externals import OUTPUTS, find_externals
from scorefold.tables.files import readings
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.columns import FileColumn, FileMatrix, ListsColumn
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.files.join import Join, pair_rows
from scorefold.tables.files.source import Source, all_or_refuse
from scorefold.tables.stratum_names import CELLS_SEEN, KEY, roles_of_plan
from scorefold.wording import Location, Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.costs import OUTCOMES, costs_by_row
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest
from scorefold_schemas.roles import Roles, roles_taken

Request = TypeVar("Request", bound=BaseModel)

_TRUTH = ("y_true", "target")
_ONE_COLUMN = (*_TRUTH, "y_pred", "y_score", *PLAIN_COLUMNS)
_SEVERAL = ("y_proba", "slices", "features", "records", "ignore", "keep")
_READINGS = {
    **dict.fromkeys(("y_score", "y_proba", "sample_weight", *OUTCOMES), readings.as_numbers),
    **dict.fromkeys(("groups", "strata", "slices", "ids", "model_version"), readings.as_key),
    "keep": readings.as_written,
}


class Truth(Enum):
    """What a request's true and predicted values are."""

    LABELS = auto()
    # Labels, where a prediction may be any text, which says nothing of the classes' type.
    ANSWERS = auto()
    NUMBERS = auto()
    SETS = auto()
    OTHER = auto()

    @classmethod
    def of(cls, request: BaseModel) -> "Truth":
        if isinstance(request, RegressionRequest):
            return cls.NUMBERS
        if isinstance(request, MultilabelRequest) or getattr(request, "multilabel", None):
            return cls.SETS
        if getattr(request, "abstain", None) is not None:
            return cls.ANSWERS
        return cls.LABELS if "positive_label" in type(request).model_fields else cls.OTHER


# An `external` estimator's index and place, and the names of its outputs in each repeat.
Externals = Sequence[tuple[int, Location, list[dict[str, Any]]]]


def _named(roles: Roles, externals: Externals = ()) -> Iterator[tuple[Location, str, Any]]:
    """Each role that names columns, with its place among the roles."""
    places: list[tuple[Location, Mapping[str, Any]]] = [((), vars(roles))]
    places += [(("candidates", i), vars(each)) for i, each in enumerate(roles.candidates or ())]
    for _, loc, repeats in externals:
        places += [((*loc, repeat), each) for repeat, each in enumerate(repeats)]
    for place, named in places:
        for role, wanted in named.items():
            if role in (*_ONE_COLUMN, *_SEVERAL) and wanted is not None:
                yield place, role, wanted


def column_names(roles: Roles, externals: Externals = ()) -> list[str]:
    named = _named(roles, externals)
    lists = ([wanted] if isinstance(wanted, str) else wanted for _, _, wanted in named)
    return [name for names in lists for name in names]


class Binding:
    """Finds the columns that `roles` name. With a join, the truth is first looked for there."""

    def __init__(
        self, request: BaseModel, roles: Roles, source: Source, join: Join | None = None
    ) -> None:
        self._source, self._roles, self._truth = source, roles, Truth.of(request)
        self._separator = getattr(request, "separator", None)
        # Bound like any role, so that no estimator gets another's predictions as a feature.
        self._externals = list(find_externals(vars(request), are_names=True))
        self._tables: list[tuple[Source, Any]] = [(source, None)]
        self._warnings, self._keys = list(source.warnings), set[str]()
        if join is not None:
            pairs = pair_rows(source, join, column_names(roles.only(*_TRUTH, *OUTPUTS)))
            self._tables = list(zip((source, join.other), pairs.rows, strict=True))
            self._warnings += [*join.other.warnings, *pairs.warnings]
            self._keys = set(pairs.keys)
        self._of_plan = set[str]()
        self._roles = roles = self._with_plan(type(request), roles)
        self._bound = {
            (*place, role): self._bind(place, role, w)
            for place, role, w in _named(roles, self._externals)
        }
        for outcome, name in costs_by_row(request).items():
            if not isinstance(name, str):
                cause, remedy = "is a list, but the rows are a table's.", "Name its column."
                raise invalid(Code.CONFLICTING_FIELDS, ("costs", outcome), cause, remedy)
            self._bound["costs", outcome] = [self._find(name, outcome, ("costs", outcome))]
        used = [
            c
            for key, found in self._bound.items()
            if key[-1] not in ("features", "ignore")
            for c in found
        ]
        for table, _ in self._tables:
            table.load(column.name for column in used if column.source is table)
        if self._truth in (Truth.LABELS, Truth.ANSWERS):
            self._align_labels()
            self._name_marks(getattr(request, "labels", None))
        self._doubt_truth_as_output()

    def _with_plan(self, request: type[BaseModel], roles: Roles) -> Roles:
        """The rows of a plan of labels, scored as if they were random, would give wrong scores."""
        if (
            not roles.only(*_TRUTH).given()
            or roles.strata is not None
            or "dataset" not in request.model_fields
        ):
            return roles

        def firsts_of(name: str) -> Iterator[object]:
            for table, _ in self._tables:
                if name in table.names and table.usable([name])[0]:
                    yield from table.values(name, readings.as_written)[:CELLS_SEEN]

        names = dict.fromkeys(name for table, _ in self._tables for name in table.names)
        found, taken = roles_of_plan(names, firsts_of), roles_taken(request)
        self._of_plan = {KEY, *found.values()} if found else set()
        own = {role: name for role, name in found.items() if role in taken}
        return roles.model_copy(update=own | roles.only(*own).given())

    def _doubt_truth_as_output(self) -> None:
        if (true := self._true) is None:
            return
        outputs = (found for key, found in self._bound.items() if key[-1] in OUTPUTS)
        if any(c.source is true.source and c.name == true.name for c in chain(*outputs)):
            words = Words(
                "Column {name} is both the truth and a model's output, so that model's scores "
                "would say nothing. Name the column that holds the model's own output.",
                name=show(true.name),
            )
            self._warnings.append(Doubt(Code.TRUTH_AS_OUTPUT, words))

    def _find(self, wanted: str, role: str, loc: Location) -> FileColumn:
        reading = _READINGS.get(role, readings.as_typed)
        if self._truth in (Truth.LABELS, Truth.ANSWERS) and role in (*_TRUTH, "y_pred"):
            reading = readings.as_label
        if self._truth is Truth.NUMBERS and role in ("y_true", "y_pred"):
            reading = readings.as_numbers
        if self._truth is Truth.SETS and role in ("y_true", "y_pred"):
            reading = partial(readings.as_label_lists, self._separator)
        found = [
            FileColumn(table, name, reading, rows)
            for table, rows in self._tables[:: -1 if role in _TRUTH else 1]
            if (name := table.find(wanted)) is not None
        ]
        if not found:
            raise self._source.unknown(wanted, loc, self._tables[-1][0].names)
        if len(found) > 1 and role in _TRUTH:
            message = (
                f"Both tables have a column {show(wanted)}. The truth was read from the joined "
                "table, and anything else of that name from the first."
            )
            self._warnings.append(Notice(code=Code.COLUMN_IN_BOTH, message=message))
        return found[0]

    def _bind(self, place: Location, role: str, wanted: Any) -> list[FileColumn]:
        loc = (*self._source.loc, *place, role)
        if place[:1] in (("estimator",), ("estimators",)):
            loc = (*place[:-1], role)
        if isinstance(wanted, str):
            return [self._find(wanted, role, loc)]
        found = [self._find(name, role, (*loc, index)) for index, name in enumerate(wanted)]
        if role not in ("ignore", "keep"):
            if not found:
                raise invalid(Code.EMPTY_INPUT, loc, "is empty.", "Name a column at least.")
            if len({column.name for column in found}) < len(found):
                raise invalid(Code.DUPLICATE_FEATURE, loc, "names a column twice.")
        return found

    def _one(self, *key: str | int) -> FileColumn | None:
        return self._bound[key][0] if key in self._bound else None

    @property
    def _true(self) -> FileColumn | None:
        return self._one("target" if self._roles.y_true is None else "y_true")

    def _align_labels(self) -> None:
        """Where one column has 1, 2 and "other", the 1 and 2 of another are text too."""
        labels = {k: found[0] for k, found in self._bound.items() if k[-1] in ("y_true", "y_pred")}
        values = all_or_refuse(partial(getattr, column, "values") for column in labels.values())
        kinds, true = set(map(kind_of, values)), self._true
        cells = (column.source.cells(column.name) for column in labels.values())
        if self._truth is Truth.ANSWERS and true and kind_of(true.values) != "text":
            labels = {key: c for key, c in labels.items() if kind_of(c.values) == "text"}
        elif not ("text" in kinds and len(kinds) > 1 and all(map(readings.may_be_words, cells))):
            return
        self._bound |= {key: [replace(c, reading=readings.as_words)] for key, c in labels.items()}

    def _name_marks(self, labels: Sequence[Any] | None) -> None:
        """The places of a one-hot row stand for the `labels`, as those of `y_proba` do."""
        for key in (key for key in self._bound if labels and key[-1] in (*_TRUTH, "y_pred")):
            column = self._bound[key][0]
            if kind_of(column.source.values(column.name)) == "list":
                reading = partial(readings.as_label, labels=labels)
                self._bound[key] = [replace(column, reading=reading)]

    def read_label(self, text: str) -> Any:
        """A label from a query or a command line, in the type that the truth has."""
        truth = self._true
        if truth is None or (
            kind_of(truth.values) == "text"
            and truth.reading in (readings.as_typed, readings.as_label)
        ):
            return text
        if self._truth is Truth.SETS and "string" in str(truth.values.type):
            return text
        label: Any = text
        if text.lower() in ("true", "false"):
            label = text.lower() == "true"
        elif re.fullmatch(r"[-+]?[0-9]{1,19}(\.0*)?", text):
            label = int(text.partition(".")[0])
        is_word = kind_of(truth.values) == "text" and label is not text
        return str(label).lower() if is_word else label

    def with_levels(self, request: Request) -> Request:
        """With `ordinal`, the levels of an ordered category are the default `labels`."""
        given, columns = vars(request), filter(None, (self._true, self._one("y_pred")))
        if not given.get("ordinal") or given.get("labels") is not None:
            return request
        found = [c.source.cells(c.name).levels for c in columns]
        if (levels := next(filter(None, found), None)) is None:
            if [] in found:
                cause = Words("is needed with {ordinal}, as the file lacks some of the levels.")
                remedy = "List them from the lowest to the highest."
                raise invalid(Code.MISSING_FIELD, ("labels",), cause, remedy)
            return request
        # `labels` would also say in which order the columns of probabilities are.
        if any(key[-1] == "y_proba" for key in self._bound) and levels != sorted(levels):
            return request
        no_answers = getattr(given.get("abstain"), "values", None) or ()
        no_classes = set(map(str, (*(given.get("ignore_labels") or ()), *no_answers)))
        labels = [self.read_label(str(each)) for each in levels if str(each) not in no_classes]
        return request.model_copy(update={"labels": labels})

    def _matrix(self, *key: str | int) -> FileMatrix | ListsColumn | None:
        if (columns := self._bound.get(key)) is None:
            return None
        only = columns[0]
        if len(columns) == 1 and only.source.values(only.name, readings.holds_lists):
            return ListsColumn(only.source, only.name, readings.as_number_lists, only.rows)
        return FileMatrix(columns)

    def _outputs(self, place: Location, given: Mapping[str, Any]) -> Outputs:
        read = self._matrix if self._truth is Truth.SETS else self._one
        y_score, y_proba = read(*place, "y_score"), self._matrix(*place, "y_proba")
        return Outputs.of(given, self._one(*place, "y_pred"), cast(Column, y_score), y_proba)

    def _features(self, categorical: set[str], n_rows: int) -> FileFeatures:
        role = "records" if ("records",) in self._bound else "features"
        loc, chosen, target = self._source.loc, self._bound.get((role,)), self._true
        if chosen is None:
            # In both tables: one's `Label` is the other's `label`, and would give the truth away.
            # To break the scores down by a feature does not take it from a model.
            also = dict.fromkeys(("keep", "slices") if self._roles.target else ("keep",))
            named = column_names(self._roles.model_copy(update=also), self._externals)
            # A loss that was only known afterwards would give the truth away too.
            named += [found[0].name for key, found in self._bound.items() if key[0] == "costs"]
            if is_comparison := self._roles.candidates is not None:
                # A stored model takes its features by name, and a slice may be one of them.
                named = column_names(self._roles.only("y_true"))
            taken = {table.find(name) for table, _ in self._tables for name in named}
            rest = {
                name: FileColumn(table, name, rows=rows)
                for table, rows in self._tables[::-1]
                for name in table.names
            }
            order = dict.fromkeys(name for table, _ in self._tables for name in table.names)
            # A model may well have been trained on a column that is now the key.
            taken |= set() if target is None or is_comparison else self._keys
            taken |= self._of_plan
            columns = [rest[name] for name in order if name not in taken]
            return FileFeatures(columns, n_rows, categorical, False, loc)
        if ("ignore",) in self._bound:
            raise no_effect((*loc, "ignore"), Words("with {features}"))
        if target is not None and target.name in {column.name for column in chosen}:
            cause = f"includes the target, {show(target.name)}."
            raise invalid(Code.CONFLICTING_FIELDS, (*loc, role), cause, "Leave it out.")
        outputs = (self._bound.get((each,), ()) for each in OUTPUTS)
        shared = {c.name for c in chain(*outputs)} & {column.name for column in chosen}
        if role == "features" and shared:
            cause = f"includes the model's output, {show(min(shared))}."
            raise invalid(Code.CONFLICTING_FIELDS, (*loc, role), cause, "Leave it out.")
        return FileFeatures(chosen, n_rows, categorical, True, loc)

    def columns(self, request: Mapping[str, Any]) -> Columns:
        """The bound columns, with the options in `request` that go with them."""
        given = enumerate(request.get("categorical") or ())
        categorical = [self._find(name, "features", ("categorical", i)).name for i, name in given]
        declared = [name for table, _ in self._tables for name in table.categorical]
        rows, sent = self._tables[0][1], None
        if rows is not None:
            sent = np.bincount(rows, minlength=self._source.n_rows) > 0
        n_rows = self._source.n_rows if rows is None else len(rows)
        features = self._features({*categorical, *declared}, n_rows)
        names = {column.name for column in features.columns}
        candidates = enumerate(map(vars, self._roles.candidates or ()))
        slices = zip(self._roles.slices or (), self._bound.get(("slices",), ()), strict=True)
        columns = Columns(
            truth=self._true,
            outputs=self._outputs((), request),
            candidates=[self._outputs(("candidates", i), each) for i, each in candidates] or None,
            externals={
                index: [self._outputs((*loc, r), each) for r, each in enumerate(repeats)]
                for index, loc, repeats in self._externals
            },
            features=features,
            categorical=[*categorical, *(name for name in declared if name in names)],
            sample_weight=self._one("sample_weight"),
            groups=self._one("groups"),
            strata=self._one("strata"),
            judge=self._one("judge"),
            ids=self._one("ids"),
            times=self._one("times"),
            model_version=self._one("model_version"),
            slices=dict(slices),
            costs={
                key: found for key in OUTCOMES if (found := self._one("costs", key)) is not None
            },
            kept={column.name: column for column in self._bound.get(("keep",), ())},
            sent=sent,
            warnings=self._warnings,
        )
        all_or_refuse(partial(getattr, each, "values") for each in _file_columns(columns))
        return columns


def _file_columns(columns: Columns) -> Iterator[FileColumn]:
    for each in columns.by_location().values():
        if isinstance(each, FileMatrix):
            yield from each.columns
        elif isinstance(each, FileColumn):
            yield each
