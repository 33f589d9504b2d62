"""What every source of rows does, and the two that are in memory already."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import ScorefoldError
from scorefold.tables.columns import Columns
from scorefold.tables.files.binding import Binding
from scorefold.tables.files.join import Join
from scorefold.tables.files.source import Source
from scorefold.tables.lists import columns_of
from scorefold.wording import Location
from scorefold_schemas.roles import Roles

if TYPE_CHECKING:
    from scorefold.sources.paths import Parts

Request = TypeVar("Request", bound=BaseModel)
# The fields of a request that hold rows, besides those named after a role.
ROW_FIELDS = ("X", "records", "feature_names", "y", "confusion_matrix")


class RowSource(ABC):
    @abstractmethod
    def read(self, request: Request, context: Context, stack: ExitStack) -> tuple[Request, Columns]:
        """The request as it applies to these rows, and their columns. `stack` closes any files."""

    def describe(self, request: BaseModel) -> dict[str, str]:
        """What a report calls it, such as {"File": "run.csv"}."""
        return {}

    def as_parts(self, request: BaseModel, context: Context) -> "Parts | None":
        """The rows as a folder, if they may be read part by part."""
        return None

    def too_big(self, error: ScorefoldError, context: Context, *, merges: bool) -> ScorefoldError:
        """The refusal of rows that do not fit. An operation that `merges` could take parts."""
        return error


class Lists(RowSource):
    """The lists in the request itself."""

    def read(self, request: Request, context: Context, stack: ExitStack) -> tuple[Request, Columns]:
        return request, columns_of(request)

    def describe(self, request: BaseModel) -> dict[str, str]:
        fields = dict.fromkeys((*Roles.model_fields, *ROW_FIELDS))
        sent = [name for name in fields if getattr(request, name, None) is not None]
        return {"Sent in the request": ", ".join(sent)}


@dataclass(frozen=True, kw_only=True)
class TableSource(RowSource):
    """Named columns, which play their `roles`.

    If `labels_are_text`, as in a query or a command, they take the type of the true labels.
    """

    roles: Roles
    labels_are_text: bool = False

    @abstractmethod
    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        """The table, and any other that is joined to it."""

    def read(self, request: Request, context: Context, stack: ExitStack) -> tuple[Request, Columns]:
        binding = Binding(request, self.roles, *self.open(context, stack))
        self.check(request)
        if self.labels_are_text:
            request = _with_labels_read(request, binding)
        request = binding.with_levels(request)
        return request, binding.columns(vars(request))

    def check(self, request: BaseModel) -> None:
        """Refuse a request that cannot go with this source."""


@dataclass(frozen=True)
class InMemory(TableSource):
    table: Source

    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        return self.table, None


def describe_join(other: str, on: str | None) -> dict[str, str]:
    return {"Joined with": other} | ({"Paired": "by position"} if on is None else {"On": on})


def joined(other: Source, on: str | None, loc: Location) -> Join:
    return Join(replace(other, title="the joined table"), on, loc)


def _with_labels_read(request: Request, binding: Binding) -> Request:
    """A copy in which each label, of the request or of a gate, has the truth's type."""
    given, read = vars(request), dict[str, object]()
    for field in ("labels", "ignore_labels"):
        if given.get(field) is not None:
            read[field] = list(map(binding.read_label, given[field]))
    for field in ("positive_label", "label"):
        if isinstance(given.get(field), str):
            read[field] = binding.read_label(given[field])
    if given.get("gates"):
        read["gates"] = [_with_labels_read(gate, binding) for gate in given["gates"]]
    return request.model_copy(update=read)
