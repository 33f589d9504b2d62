"""A call's keywords, as a request's options and the roles of its columns.

A keyword holds rows if the request's `dataset` has a field of its name. All others pass through,
and the request's own type judges them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scorefold.api.errors import RefusedError
from scorefold.api.inputs import label_sets, leaks
from scorefold.api.inputs.arrays import flattened, is_one_column, plain, to_arrow
from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import (
    collected,
    columns_of,
    declared_order,
    has_names,
    is_table,
    ordered_labels,
    select,
)
from scorefold.api.inputs.keywords import (
    AMONG_FEATURES,
    add_fair_slice,
    are_names,
    as_names,
    by_repeat,
    candidates_of,
    estimators_in,
    names_in,
    options_of,
    outputs_of,
    stored_roles,
    take_costs,
    take_externals,
)
from scorefold.errors import invalid, no_effect
from scorefold.sources import InMemory, RowSource, open_path
from scorefold.tables.class_names import classes_in
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.cells import Array
from scorefold.tables.files.readings import marked_classes
from scorefold.tables.stratum_names import roles_of_plan
from scorefold.wording import show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset, ReadOptions
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.roles import Roles, roles_taken

_OF_A_FILE = (*ReadOptions.model_fields, "join", "on")
# Lists for which one string will do, as it does for a type checker.
_OF_STRINGS = ("as_is", "categorical", "metrics", "null_values", "types")


def check_roles(request: type[BaseModel], given: dict[str, Any]) -> None:
    taken = roles_taken(request)
    for role, is_needed in taken.items():
        if is_needed and role not in given:
            raise invalid(Code.MISSING_FIELD, (role,), "is needed.")
    for role in given.keys() - taken.keys():
        raise no_effect((role,), "in this call")
    Roles.model_validate(given)


def _sorting_key(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label


def _look_up(columns: Mapping[str, Any], name: str, place: str) -> Any:
    if name in columns:
        return columns[name]
    if not columns:
        message = f"{place}: names the column {name!r}, but there is no table. Pass `data`."
        raise RefusedError(message, Code.MISSING_FIELD)
    nearest = get_close_matches(str(name), columns, n=1, cutoff=0)[0]
    listed = show_some(list(columns))
    message = f"{place}: is {name!r}, but the columns are {listed}. The nearest is {nearest!r}."
    raise RefusedError(message, Code.UNKNOWN_COLUMN)


def _with_sigmoid_as_score(rows: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A model of two classes may give one probability a row, which is a `y_score`."""
    y_proba = rows.get("y_proba")
    is_bare = not ("y_score" in rows or options.get("y_proba_are") or has_names(y_proba))
    is_score = is_bare and is_one_column(y_proba)
    return {"y_score" if is_score and role == "y_proba" else role: rows[role] for role in rows}


def _with_score_as_proba(candidate: Mapping[str, Any]) -> dict[str, Any]:
    """The `y_score` of sets has a column a label, which only a candidate's `y_proba` can hold."""
    renamed = {} if "y_proba" in candidate else {"y_score": "y_proba"}
    return {renamed.get(field, field): value for field, value in candidate.items()}


def _check_only_names(rows: Mapping[str, Any]) -> None:
    for role, given in rows.items():
        if role != "candidates" and not are_names(given):
            raise RefusedError(f"{role}: must name columns, as `data` is a path.")


class Call:
    """A call's arguments, split into a request's `options` and a `table` with `roles`.

    `data` is the table that names refer to, and `X` a table of features. Unless it
    `sends_features`, they are only for models that are fitted in this process.
    """

    def __init__(
        self, request: type[BaseModel], keywords: Mapping[str, Any], *, sends_features: bool = True
    ) -> None:
        given = {name: value for name, value in keywords.items() if value is not None}
        given |= {name: [given[name]] for name in _OF_STRINGS if isinstance(given.get(name), str)}
        self.request, self.table, self.sends_features = request, CallTable(), sends_features
        self._of_sets = request is MultilabelRequest or given.get("multilabel") is True
        self.roles: dict[str, Any] = {}
        self.features: list[str] = []
        self.warnings: list[Notice] = []
        self.features_are_chosen = self._has_bare_probabilities = False
        known = set(roles_taken(request))
        if "target" in known and "y" in given:
            given["target"] = given.pop("y")
        # One version for all rows is an option, though a dataset may have a column of them.
        known -= {"model_version"}
        data, X = collected(given.pop("data", None)), None
        if "X" in request.model_fields:
            X = collected(given.pop("X") if "X" in given else given.pop("records", None))
            known |= {*AMONG_FEATURES}
        names = None if X is None else given.pop("feature_names", None)
        rows = {name: given.pop(name) for name in list(given) if name in known}
        if self._of_sets and "candidates" in rows:
            rows["candidates"] = list(map(_with_score_as_proba, candidates_of(rows["candidates"])))
        self.table.token_starts = given.pop("token_starts", None)
        if request is MultilabelRequest and isinstance(rows.get("y_score"), str):
            rows["y_score"] = [rows["y_score"]]
        externals, self._costs = take_externals(given), take_costs(given)
        add_fair_slice(rows, given)
        self._reading = {name: plain(given.pop(name)) for name in _OF_A_FILE if name in given}
        self.options = options_of(request, given)
        self.path = Path(data).expanduser() if isinstance(data, str | PathLike) else None
        self._own_table = data if X is None and self.path is None else X
        self.features_have_names = X is None or names is not None or has_names(X)
        stored = next((each for each in (data, X) if isinstance(each, Dataset)), None)
        if self.path is not None:
            _check_only_names(rows if X is None else {"X": X})
        for name in self._reading if self.path is None else ():
            raise RefusedError(f"{name}: has no effect unless `data` is a file.", Code.NO_EFFECT)
        if stored or self.path is not None:
            if stored:
                self.options["dataset"] = {"id": stored.id, **stored_roles(rows)}
            else:
                self.roles = stored_roles(rows)
            for estimator, outputs in zip(self.estimators, externals, strict=True):
                estimator.update(plain(outputs))
            for outcome, values in self._costs.items():
                self.options["costs"][outcome] = plain(values)
            return
        self._title, self._taken = "X" if data is None else "data", dict[str, str]()
        # A stored model takes c0, c1, ... by position, whatever its own features are called.
        if "candidates" in rows:
            rows["candidates"] = candidates_of(rows["candidates"])
        self._has_models = any("model" in each for each in rows.get("candidates", ()))
        self._unnamed = (
            "x" if "categorical" in request.model_fields and not self._has_models else "c"
        )
        is_opaque = X is not None and not sends_features and not is_table(X)
        if is_opaque:
            self.table.line_up(X, "X")
        table = X if data is None and not is_opaque else data
        self._data = {} if table is None else columns_of(table, self._title, self._unnamed)
        rows = self._of_a_plan(rows, known) | rows
        self._gather(rows, externals, None if is_opaque else X, names, has_features=not is_opaque)
        if not sends_features:
            self.table.drop(
                name for name in self.features if name not in self.roles.get("slices", ())
            )
            self.roles.pop("features", None)

    @property
    def has_rows(self) -> bool:
        return bool(self.table.names or self.roles or self.path)

    @property
    def estimators(self) -> list[dict[str, Any]]:
        return estimators_in(self.options)

    def validated(self) -> Any:
        """The request, which has the options alone unless its rows are a server's."""
        for name in sorted(self.options.keys() & {"dataset", "confusion_matrix"}):
            if self.has_rows:
                message = f"{name}: stands in for the rows, and so cannot go with them."
                raise RefusedError(message, Code.CONFLICTING_FIELDS)
        request = self.request.model_validate(self.options)
        if self.has_rows:
            check_roles(self.request, self.roles)
        return request

    def source(self) -> RowSource | None:
        """Where the rows are, if not in the request."""
        if not self.has_rows:
            return None
        roles = Roles.model_validate(self.roles)
        if self.path is None:
            return InMemory(self.table.source(), roles=roles)
        options = dict(self._reading)
        join, on = options.pop("join", None), options.pop("on", None)
        other = None if join is None else Path(join).expanduser()
        return replace(open_path(self.path, ReadOptions(**options), other, on), roles=roles)

    def own_features(self) -> Any:
        """The caller's own table, less the columns that have another role."""
        if self._own_table is None or isinstance(self._own_table, Dataset):
            message = "X: is needed in this process, as a table, to fit a classifier of your own."
            raise RefusedError(message, Code.MISSING_FIELD)
        if not is_table(self._own_table):
            return self._own_table
        return select(self._own_table, [self._origins[name] for name in self.features])

    def _of_a_plan(self, rows: dict[str, Any], known: set[str]) -> dict[str, str]:
        """As in a file, the strata and weights of a plan of labels need not be named."""
        if "y_true" not in rows or "strata" in rows:
            return {}
        found = roles_of_plan(self._data, lambda name: islice(self._data[name], 1))
        return {role: name for role, name in found.items() if role in known}

    def _gather(
        self,
        rows: dict[str, Any],
        externals: list[dict[str, Any]],
        X: Any,
        names: Any,
        *,
        has_features: bool,
    ) -> None:
        chosen, ignored = (as_names(rows.pop(role, ())) for role in AMONG_FEATURES)
        # These names reach the answer, so they get theirs before any other column.
        for role in ("slices", "records"):
            if role in rows:
                self.roles[role] = self._several(rows.pop(role), role)
        candidates = rows.pop("candidates", None)
        runs_models = candidates is None or self._has_models
        is_searched = X is not None or bool(chosen) or "against" in self.options
        takes_features = (
            "X" in self.request.model_fields and has_features and (runs_models or is_searched)
        )
        self._origins: dict[str, str] = {}
        if takes_features:
            self._add_features(X, names, chosen, ignored)
        elif chosen or ignored:
            message = "features: and `ignore` have no effect, as no table of features is read."
            raise RefusedError(message, Code.NO_EFFECT)
        self.roles |= self.add_columns(_with_sigmoid_as_score(rows, self.options))
        if candidates is not None:
            self.roles["candidates"] = [
                plain({key: value for key, value in each.items() if key not in OUTPUTS})
                | self.add_columns(
                    _with_sigmoid_as_score(outputs_of(each), each), f" of {each.get('name')!r}"
                )
                for each in candidates
            ]
        for estimator, outputs in zip(self.estimators, externals, strict=True):
            repeats = {
                role: by_repeat(v, role, self.table.n_rows, self._data)
                for role, v in outputs.items()
            }
            self.add_repeats(estimator, repeats)
        for outcome, values in self._costs.items():
            self.options["costs"][outcome] = self._one(values, "costs", f"costs[{outcome!r}]")
        self._check_class_order(truth := rows.get("y_true", rows.get("target")))
        if self.options.get("ordinal") is True:
            self._take_order(truth, rows.get("y_pred"))
        self._settle_features(chosen)
        if X is not None and not runs_models:
            # They were passed for the search alone, as JSON's `X` would be.
            self.roles["features"] = self.features
        if "target" in self.roles:
            leaks.check(self.features, rows["target"])

    def _add_features(self, X: Any, names: Any, chosen: list[str], ignored: list[str]) -> None:
        is_shared = X is None or (self._title == "X" and names is None)
        columns = self._data if is_shared else columns_of(X, "X", self._unnamed)
        if names is not None and len(names) != len(columns):
            message = f"feature_names: has {len(names)} names for {len(columns)} columns."
            raise RefusedError(message, Code.LENGTH_MISMATCH)
        origins = dict(zip(map(str, columns if names is None else names), columns, strict=True))
        for role, listed in zip(AMONG_FEATURES, (chosen, ignored), strict=True):
            for name in listed:
                _look_up(origins, name, role)
        categorical = self.options.get("categorical")
        declared = categorical if isinstance(categorical, list) else ()
        for name in (name for name in chosen or origins if name not in ignored):
            title = self._title if is_shared else "X"
            self.table.add_as(
                name, columns[origins[name]], f"{title}[{name!r}]", may_mix=name in declared
            )
            if is_shared:
                self._taken[name] = name
            self._origins[name] = origins[name]

    def _take_order(self, *columns: Any) -> None:
        """The first ordered category among the `columns` gives `labels`, if the caller did not."""
        for column in columns:
            values = self._data.get(column) if isinstance(column, str) else column
            if labels := ordered_labels(values, self.options):
                self.options.setdefault("labels", labels)

    def _check_class_order(self, truth: Any) -> None:
        """Refuse unnamed probabilities that could be in sorted order or in the categories'."""
        order = declared_order(self._data.get(truth) if isinstance(truth, str) else truth)
        may_name = "labels" in self.request.model_fields and "labels" not in self.options
        if self._has_bare_probabilities and may_name and order != sorted(order, key=_sorting_key):
            raise RefusedError(
                f"labels: is needed, as the truth's categories ({show_some(order)}) are not in "
                "sorted order, and the columns of `y_proba` could follow either. Pass the "
                "classes in the order of those columns, such as `labels=model.classes_`.",
                Code.MISSING_FIELD,
            )

    def _settle_features(self, chosen: list[str]) -> None:
        """Choose the features: as in a dataset, the columns that have no other role."""
        # To break the scores down by a feature does not take it from a model.
        roles = {role: v for role, v in self.roles.items() if role != "slices"}
        if self._has_models:
            # A stored model takes the columns that it was trained on, whatever else they are.
            roles = {"y_true": roles.get("y_true")}
        used = {*names_in([roles, *map(outputs_of, self.estimators)])}
        for name in used & self._origins.keys() if chosen else ():
            message = f"features: includes {name!r}, which has another role. Leave it out."
            raise RefusedError(message, Code.CONFLICTING_FIELDS)
        if not (chosen or self._has_models):
            used |= {self.options["costs"][outcome] for outcome in self._costs}
        self.features = [name for name in self._origins if name not in used]
        self.features_are_chosen = bool(chosen)
        if chosen and "features" in roles_taken(self.request):
            self.roles["features"] = self.features
        elif "target" in roles and (
            apart := [n for n in self.roles.get("slices", ()) if n not in self.features]
        ):
            self.roles["ignore"] = apart

    def add_repeats(self, estimator: dict[str, Any], outputs: Mapping[str, Sequence[Any]]) -> None:
        """Makes an external `estimator` name the columns of its outputs, one for each repeat."""
        owner = f" of {name!r}" if (name := estimator.get("name")) else ""
        for role, repeats in outputs.items():
            estimator[role] = [self.add_columns({role: each}, owner)[role] for each in repeats]

    def add_columns(self, rows: Mapping[str, Any], owner: str = "") -> dict[str, Any]:
        """Add these columns, and return the name or names for each role."""
        return {
            role: self._probabilities(rows[role], role + owner)
            if role == "y_proba" or (role == "y_score" and self.request is MultilabelRequest)
            else self._one(rows[role], role, role + owner)
            for role in sorted(rows, key="y_proba".__ne__)
        }

    def _one(self, values: Any, role: str, place: str) -> str:
        if isinstance(values, str):
            return self._from_data(values, role, place)
        place = "y" if role == "target" else place
        if self._holds_sets(role) and label_sets.is_matrix(values):
            return self._add_marks(values, place, label_sets.to_lists)
        if has_names(values) and len(columns := columns_of(values, place)) == 1:
            (values,) = columns.values()
        elif has_names(values) and label_sets.is_matrix(values) and self._has_classes(role):
            return self._add_marks(values, place, label_sets.to_classes)
        # The name of a series of scores, such as `p0`, may tell whose they are.
        name = getattr(values, "name", None) if role == "y_score" else None
        return self._add(name if name and isinstance(name, str) else place, values, place, role)

    def _holds_sets(self, role: str) -> bool:
        return self._of_sets and role in ("y_true", "y_pred")

    def _has_classes(self, role: str) -> bool:
        return role in ("y_true", "y_pred") and "labels" in self.request.model_fields

    def _add_marks(self, matrix: Any, place: str, read: Callable[..., Array]) -> str:
        """Add a matrix of 0 and 1, whose columns are the `labels`."""
        labels = label_sets.labels_of(matrix, self.options.get("labels"))
        self.options.setdefault("labels", labels)
        return self.table.add(place, matrix, place, partial(read, labels))

    def _probabilities(self, values: Any, place: str) -> list[str]:
        if are_names(values):
            return [self._from_data(name, "y_proba", place) for name in as_names(values)]
        if has_names(values):
            columns = self._several(values, place)
            # Beside `labels` the service would go by order. A frame says which column is which.
            labels = self.options.get("labels")
            named = classes_in(columns, labels) if isinstance(labels, list) else None
            if named is None or len(named) != len(labels or ()):
                return columns
            return [columns[named.index(label)] for label in labels or ()]
        self._has_bare_probabilities = True
        return [self._add(place, values, place, "y_proba")]

    def _several(self, values: Any, place: str) -> list[str]:
        if are_names(values):
            names = as_names(values)
            self._taken |= {name: self._add_by_name(name, place) for name in names}
            return names
        if isinstance(getattr(values, "name", None), str) and not has_names(values):
            values = {values.name: values}
        if not has_names(values):
            message = f"{place}: needs names. Pass names of columns, a dict or a data frame."
            raise RefusedError(message)
        add = self._add if place.startswith(("y_proba", "y_score")) else self.table.add_as
        return [
            add(name, _look_up(self._data, each, place) if isinstance(each, str) else each, spot)
            for name, each in columns_of(values, place).items()
            for spot in [f"{place}[{name!r}]"]
        ]

    def _add_by_name(self, name: str, place: str) -> str:
        column = _look_up(self._data, name, place)
        return self.table.add_as(name, column, f"{self._title}[{name!r}]")

    def _from_data(self, name: str, role: str, place: str) -> str:
        if name not in self._taken:
            column = _look_up(self._data, name, "y" if role == "target" else place)
            self._taken[name] = self._add(name, column, f"{self._title}[{name!r}]", role)
        return self._taken[name]

    def _add(self, name: str, values: Any, place: str, role: str = "") -> str:
        return self.table.add(name, values, place, partial(self._read, role))

    def _read(self, role: str, values: Any, place: str) -> Array:
        # A model that may abstain answers 0, 1 or "unsure".
        found = to_arrow(values, place, may_mix=role == "y_pred" and "abstain" in self.options)
        if role in ("", "y_proba") or self._holds_sets(role):
            return found
        if self._has_classes(role) or role == "target":
            found = marked_classes(found, self.options.get("labels"))
        return flattened(found, place)
