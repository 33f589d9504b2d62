"""A request's rows as named columns. Workflows see these, wherever the rows came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from service.compute.arrays import Floats
from service.limits import Limits
from service.tables.distinct import Factorised
from service.tables.feature_schema import Schema
from service.tables.feature_table import Table
from service.wording import Location


class Column(Protocol):
    """One value a row. Errors name a row by its index."""

    def __len__(self) -> int: ...

    def cells(self) -> list[Any]: ...

    def quote(self, row: int) -> str:
        """The row's value, for a message."""

    def factorise(self) -> Factorised:
        """Raises TypeError if a value is a list or an object."""

    def numbers(self, loc: Location) -> Floats:
        """Refuses any value but a finite number."""


class Matrix(Protocol):
    """Several numbers a row."""

    def __len__(self) -> int: ...

    @property
    def names(self) -> list[str]:
        """Empty if the columns have none."""

    def numbers(self, loc: Location) -> Floats: ...


@dataclass(frozen=True)
class Outputs:
    """What one model said of each row."""

    y_pred: Column | None = None
    y_score: Column | None = None
    y_proba: Matrix | None = None
    threshold: float | None = None
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class Columns:
    """`truth` is `y_true` or `y`. `features` reads the table, for the model's schema if any."""

    truth: Column | None
    outputs: Outputs
    candidates: Sequence[Outputs] | None
    features: Callable[[Limits, Schema | None], Table]
    categorical: list[str]
    sample_weight: Column | None
    groups: Column | None
    slices: Mapping[str, Column]
    kept: Mapping[str, Column] = field(default_factory=dict)
