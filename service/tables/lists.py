"""A JSON request's lists as columns."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from service.compute.arrays import Floats
from service.errors import invalid
from service.tables.columns import Columns, Outputs
from service.tables.distinct import Factorised, factorise_list
from service.tables.feature_table import read_table
from service.tables.numbers import NUMBER_TYPES, read_matrix, read_numbers
from service.wording import Location, Words, show


@dataclass(frozen=True)
class ListColumn:
    values: list[Any]

    def __len__(self) -> int:
        return len(self.values)

    def cells(self) -> list[Any]:
        return self.values

    def quote(self, row: int) -> str:
        return show(self.values[row])

    def factorise(self) -> Factorised:
        return factorise_list(self.values)

    def numbers(self, loc: Location) -> Floats:
        if loc == ("y_score",) and list in map(type, self.values[:1]):
            remedy = Words("Send a number, or send rows of probabilities as {y_proba}.")
            raise invalid("not_a_number", (*loc, 0), "is a list.", remedy)
        return read_numbers(loc, self.values)


class _ListMatrix(ListColumn):
    @property
    def names(self) -> list[str]:
        return []

    def numbers(self, loc: Location) -> Floats:
        if NUMBER_TYPES & set(map(type, self.values[:1])):
            remedy = Words("Send each row as a list, or send one number a row as {y_score}.")
            raise invalid("not_a_row", (*loc, 0), "is a number.", remedy)
        return read_matrix(str(loc[0]), self.values)


def _column(values: list[Any] | None) -> ListColumn | None:
    return None if values is None else ListColumn(values)


def _outputs(given: dict[str, Any]) -> Outputs:
    y_proba = None if given.get("y_proba") is None else _ListMatrix(given["y_proba"])
    y_pred, y_score = _column(given.get("y_pred")), _column(given.get("y_score"))
    return Outputs(y_pred, y_score, y_proba, given.get("threshold"), given.get("name") or "")


def _slice(name: str, values: Any) -> ListColumn:
    if not isinstance(values, list):
        cause, remedy = f"is {show(values)}.", "Send a list, one value a row."
        raise invalid("invalid_field", ("slices", name), cause, remedy)
    return ListColumn(values)


def columns_of(request: BaseModel) -> Columns:
    given = vars(request)
    candidates = given.get("candidates")
    return Columns(
        truth=_column(given.get("y_true", given.get("y"))),
        outputs=_outputs(given),
        candidates=candidates and [_outputs(vars(each)) for each in candidates],
        features=partial(
            read_table, given.get("X"), given.get("feature_names"), given.get("records")
        ),
        categorical=given.get("categorical") or [],
        sample_weight=_column(given.get("sample_weight")),
        groups=_column(given.get("groups")),
        slices={name: _slice(name, cells) for name, cells in (given.get("slices") or {}).items()},
    )
