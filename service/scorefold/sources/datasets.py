"""Rows in a dataset, stored or linked."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import ScorefoldError, TooSlowError, invalid
from scorefold.sources.base import ROW_FIELDS, Lists, RowSource, TableSource, describe_join, joined
from scorefold.sources.links import linked_folder, url_of
from scorefold.sources.paths import Parts
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.join import Join
from scorefold.tables.files.source import Source
from scorefold.tables.files.stored import open_table
from scorefold.wording import Words
from scorefold_schemas.codes import Code
from scorefold_schemas.dataset_columns import DatasetJoin
from scorefold_schemas.roles import Roles


@dataclass(frozen=True)
class Stored(TableSource):
    id: str
    join: DatasetJoin | None = None

    @classmethod
    def of(cls, dataset: Any) -> Self:
        """From a request's `dataset`, or a monitor's `reference`."""
        return cls(dataset.id, dataset.join, roles=Roles.of(dataset))

    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        context.limits.allow_slow_step()
        table = self._open(self.id, context, stack)
        if self.join is None:
            return table, None
        other = self._open(self.join.id, context, stack)
        return table, joined(other, self.join.on, ("dataset", "join", "on"))

    def _open(self, dataset_id: str, context: Context, stack: ExitStack) -> Source:
        if (folder := linked_folder(dataset_id, context)) is not None:
            return Parts(folder, roles=self.roles).open(context, stack)[0]
        return open_table(stack.enter_context(context.datasets.open(dataset_id)))

    def check(self, request: BaseModel) -> None:
        """Refuse rows that were sent beside the dataset."""
        # One version for all rows may go with a dataset that names no column of them.
        dataset = getattr(request, "dataset", None) or ()
        stood_for = [role for role, named in dataset if named or role != "model_version"]
        for field in (*stood_for, *ROW_FIELDS, "y_true", *OUTPUTS) if stood_for else ():
            if getattr(request, field, None) is not None:
                cause = "cannot go with `dataset`, which stands in for it."
                raise invalid(Code.CONFLICTING_FIELDS, (field,), cause, "Send one of them.")

    def describe(self, request: BaseModel) -> dict[str, str]:
        joins = {} if self.join is None else describe_join(self.join.id, self.join.on)
        return {"Dataset": self.id} | joins

    def as_parts(self, request: BaseModel, context: Context) -> Parts | None:
        if self.join or not context.by_parts or not (folder := linked_folder(self.id, context)):
            return None
        self.check(request)
        return Parts(folder, roles=self.roles)

    def too_big(self, error: ScorefoldError, context: Context, *, merges: bool) -> ScorefoldError:
        if url_of(self.id, context) is None:
            return error
        if merges and self.join is None:
            remedy = "A job scores a linked dataset part by part."
            return TooSlowError(
                Code.LIMIT_EXCEEDED, error.cause, remedy, ("dataset",), ("dataset",)
            )
        only_jobs = Words(
            "{remedy} Only POST /jobs/metrics, /jobs/metrics/regression and /jobs/predict "
            "read a linked dataset part by part, and without a join.",
            remedy=error.remedy,
        )
        return replace(error, remedy=only_jobs)


def source_of(request: BaseModel) -> RowSource:
    """The request's `dataset`, or else its own lists."""
    dataset = getattr(request, "dataset", None)
    return Lists() if dataset is None else Stored.of(dataset)
