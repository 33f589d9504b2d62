"""The out-of-fold predictions that an `external` estimator carries, one set for each repeat."""

from collections.abc import Iterator, Mapping
from typing import Any

from scorefold.errors import invalid
from scorefold.wording import Location, show
from scorefold_schemas.codes import Code
from scorefold_schemas.estimators import EXTERNAL

OUTPUTS = ("y_pred", "y_score", "y_proba")


def places_of(index: int) -> list[Location]:
    """Where a request may have the estimator of that index."""
    return [("estimators", index), *([("estimator",)] if index == 0 else ())]


def find_externals(
    request: Mapping[str, Any], *, are_names: bool
) -> Iterator[tuple[int, Location, list[dict[str, Any]]]]:
    """Each one's index and place, and for each repeat its lists or its columns' names."""
    several = request.get("estimators")
    for index, estimator in enumerate(several or [request.get("estimator")]):
        if estimator is None or estimator.algorithm != EXTERNAL:
            continue
        place = places_of(index)[0 if several else 1]
        sent = {name: value for name in OUTPUTS if (value := getattr(estimator, name)) is not None}
        split = _names_by_repeat if are_names else _lists_by_repeat
        repeats = {name: split(value, (*place, name)) for name, value in sent.items()}
        if len(set(map(len, repeats.values()))) > 1:
            cause = "has its outputs for different numbers of repeats."
            raise invalid(Code.LENGTH_MISMATCH, place, cause, "Give each for every repeat.")
        by_repeat = (
            dict(zip(repeats, each, strict=True)) for each in zip(*repeats.values(), strict=True)
        )
        yield index, place, [each | {"threshold": estimator.threshold} for each in by_repeat]


def _first(values: Any) -> Any:
    return next((v for v in values if v is not None), None) if isinstance(values, list) else None


def _lists_by_repeat(sent: Any, loc: Location) -> list[Any]:
    if not isinstance(sent, list):
        remedy = "Give a list with one value a row. A column's name goes with a `dataset`."
        raise invalid(Code.INVALID_FIELD, loc, f"is {show(sent)}.", remedy)
    cell = _first(_first(sent)) if loc[-1] == "y_proba" else _first(sent)
    if not isinstance(cell, list):
        return [sent]
    for repeat, each in enumerate(sent):
        if not isinstance(each, list):
            raise invalid(
                Code.NOT_A_ROW, (*loc, repeat), f"is {show(each)}.", "Give a list a repeat."
            )
    return sent


def _names_by_repeat(sent: Any, loc: Location) -> list[Any]:
    def are_names(names: Any) -> bool:
        return isinstance(names, list) and bool(names) and all(isinstance(n, str) for n in names)

    listed = [sent] if isinstance(sent, str) else sent
    if are_names(listed):
        return [listed] if loc[-1] == "y_proba" else listed
    if loc[-1] == "y_proba" and isinstance(sent, list) and sent and all(map(are_names, sent)):
        return sent
    remedy = "Name its column, or list one for each repeat."
    raise invalid(
        Code.INVALID_FIELD, loc, "holds no names of columns, as it must beside a table.", remedy
    )
