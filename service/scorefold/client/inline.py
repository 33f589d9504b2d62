"""A call's rows as the lists of a JSON request, to be read as its dataset would be."""

from typing import Any

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import AMONG_FEATURES
from scorefold.deferred import pc
from scorefold.tables.class_names import classes_in
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files import readings
from scorefold.tables.files.cells import Array, first_row, kind_of
from scorefold.tables.id_features import LOOKS_LIKE_ID
from scorefold_schemas.codes import Code
from scorefold_schemas.weak_slices import WeakSlicesRequest

_KEYS = ("groups", "strata", "ids", "slices")
_NUMBERS = ("y_score", "y_proba", "sample_weight", "costs")


def needs_names(call: Call) -> bool:
    """Whether JSON's bare rows would lose what a table's columns say."""
    # A search leaves out a table's ids and copies of the truth, but takes all of JSON's `X`.
    searches = call.request is WeakSlicesRequest or ("against" in call.options and call.features)
    if searches and "features" not in call.roles:
        return True
    owners = (call.roles, *call.roles.get("candidates", ()))
    repeats = (names for each in call.estimators for names in each.get("y_proba", ()))
    if isinstance(scores := call.roles.get("y_score"), list) and len(scores) > 1:
        return True
    return any(len(names) > 1 for names in (*(o.get("y_proba", ()) for o in owners), *repeats))


class Inline:
    def __init__(self, call: Call) -> None:
        self._call, self._source = call, call.table.source()

    def body(self) -> dict[str, Any]:
        call, body = self._call, dict(self._call.options)
        roles = {role: named for role, named in call.roles.items() if role not in AMONG_FEATURES}
        if "candidates" in roles:
            body["candidates"] = [
                each | {role: self._role(role, each[role]) for role in OUTPUTS if role in each}
                for each in roles.pop("candidates")
            ]
        body |= {"y" if r == "target" else r: self._role(r, named) for r, named in roles.items()}
        if "costs" in body:
            body["costs"] = {
                outcome: self._column(cost, "costs") if isinstance(cost, str) else cost
                for outcome, cost in body["costs"].items()
            }
        if "estimators" in body:
            body["estimators"] = list(map(self._estimator, body["estimators"]))
        elif "estimator" in body:
            body["estimator"] = self._estimator(body["estimator"])
        if sent := [name for name in call.features if name in self._source.names]:
            usable, left_out = self._source.usable(sent)
            if "features" not in call.roles:
                sent = usable
                call.warnings += left_out
            elif "target" in roles:
                # JSON has no other way to say that an id was named among the features.
                body["as_is"] = [*body.get("as_is", ()), LOOKS_LIKE_ID]
            body["X"] = self._rows(sent)
            if call.features_have_names:
                body["feature_names"] = sent
        return body

    def _estimator(self, given: dict[str, Any]) -> dict[str, Any]:
        return given | {r: [self._role(r, n) for n in given[r]] for r in OUTPUTS if r in given}

    def _role(self, role: str, named: Any) -> Any:
        if role == "slices":
            return {name: self._column(name, role) for name in named}
        if role == "records":
            return [dict(zip(named, row, strict=True)) for row in self._rows(named)]
        if isinstance(named, str):
            return self._column(named, role)
        if len(named) == 1:
            return self._column(named[0], "y_proba")
        return self._rows(self._by_class(named), role)

    def _column(self, name: str, role: str) -> Any:
        reading = readings.as_numbers if role in _NUMBERS else readings.as_typed
        values = self._values(name, readings.as_key if role in _KEYS else reading)
        if kind_of(values) == "list" and role == "y_proba" and not values.null_count:
            return list(values.to_numpy(zero_copy_only=False))
        # As an array, a float32 is written as it prints, and so meets a threshold as it does here.
        return values.to_numpy() if kind_of(values) == "number" else values.to_pylist()

    def _values(self, name: str, reading: readings.Reading = readings.as_typed) -> Array:
        """A column's values. An infinity is refused, as JSON would make a missing value of it."""
        values = self._source.values(name, reading)
        items = pc.list_flatten(values) if kind_of(values) == "list" else values
        if kind_of(items) == "number" and (row := first_row(pc.is_inf(items))) is not None:
            place = self._source.place(row if items is values else None, name)
            raise RefusedError(f"{place}: is infinite. Pass a finite number.", Code.NOT_A_NUMBER)
        return values

    def _rows(self, names: list[str], role: str = "") -> list[tuple[Any, ...]]:
        columns = [
            self._column(name, role) if role else self._values(name).to_pylist() for name in names
        ]
        return list(zip(*columns, strict=True))

    def _by_class(self, names: list[str]) -> list[str]:
        """The names in the order of the classes, which is all that bare rows can go by."""
        options, roles = self._call.options, self._call.roles
        truth = roles.get("y_true") or roles.get("target")
        labels = options.get("labels")
        if labels is None and truth and "labels" in self._call.request.model_fields:
            seen = self._source.values(truth).drop_null().unique().to_pylist()
            labels = sorted(int(each) if isinstance(each, float) else each for each in seen)
        named = classes_in(names, labels) if labels and len(labels) == len(names) else None
        if named is None or labels is None:
            raise RefusedError(
                "y_proba: has named columns, whose classes only the server can tell, and this key "
                "may not upload a table. Pass an array whose columns are in the order of `labels`."
            )
        return [names[named.index(label)] for label in labels]
