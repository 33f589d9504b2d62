"""Runs with their rows, and the classes and options under which several are read together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import orjson
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.sources.base import ROW_FIELDS
from scorefold.tables.abstentions import find_answers
from scorefold.tables.columns import Columns
from scorefold.tables.labels import Label
from scorefold.tables.runs.identity import label_key
from scorefold.tables.runs.stored import RunRows
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import ComparisonOptions
from scorefold_schemas.evaluations import RunRequest
from scorefold_schemas.metrics import Abstention, MetricsResponse
from scorefold_schemas.roles import Roles

if TYPE_CHECKING:
    from scorefold.storage.evaluations import RunRecord

Schema = TypeVar("Schema", bound=BaseModel)
Options = dict[str, Any]

# A confusion matrix is small, and is all that such a run has.
_NO_OPTIONS = {*ROW_FIELDS, *Roles.model_fields, "dataset"} - {"confusion_matrix"}
_NO_OPTIONS |= {"evaluation", "version", "tags"}
# These chose the rows, which were stored as they left them, or were asked of that one answer.
_SPENT = ("missing", "ignore_labels", "gates", "against", *ComparisonOptions.model_fields)


def options_of(request: RunRequest, result: MetricsResponse) -> Options:
    """All of the request but its rows, and so any option that `/metrics` comes to take."""
    if request.costs is not None:
        # Costs that differ by row are stored with the rows, under their outcomes' names.
        named = request.costs.model_copy(update={name: name for name in request.costs.by_row})
        request = request.model_copy(update={"costs": named})
    options = request.model_dump(mode="json", exclude=_NO_OPTIONS, exclude_none=True)
    return {"sent": options, "positive": result.positive_label, "threshold": result.threshold}


@dataclass(frozen=True)
class Entry:
    """`options` are from `options_of`."""

    version: str
    test_set: str | None
    options: Options
    rows: RunRows

    @classmethod
    def load(
        cls, name: str, run: "RunRecord", context: Context, *, with_slices: bool = True
    ) -> Self:
        if run.file is None:
            raise no_rows(run.version)
        with context.evaluations.open(name, run) as file:
            rows = RunRows.read(file, with_slices=with_slices)
        return cls(run.version, run.test_set, orjson.loads(run.options), rows)

    @property
    def sent(self) -> Options:
        sent: Options = self.options["sent"]
        return sent

    @property
    def scored_class(self) -> Label | None:
        """The class that its `y_score` or its `threshold` is of, if it has either."""
        is_one_sided = "y_score" in self.rows.table.column_names or "threshold" in self.sent
        return self.options["positive"] if is_one_sided else None

    def is_of_class(self, positive: Label | None) -> bool:
        """Whether its scores may be read as those of `positive`."""
        return self.scored_class is None or label_key(self.scored_class) == label_key(positive)

    def columns(self, labels: list[Label], among: Sequence["Entry"] = ()) -> Columns:
        """Where those that it is `among` have other words for no answer, its own become null."""
        columns, abstain = self.rows.columns(self.sent, labels), self.sent.get("abstain")
        if abstain is None or columns.outputs.y_pred is None or _abstain_alike(among):
            return columns
        own = set(map(label_key, self.rows.labels))
        classes = [label for label in labels if label_key(label) in own]
        y_pred, _ = find_answers(columns.outputs, Abstention(**abstain), classes, None)
        return replace(columns, outputs=replace(columns.outputs, y_pred=y_pred))


def _abstain_alike(entries: Sequence[Entry]) -> bool:
    return all(each.sent.get("abstain") == entries[0].sent.get("abstain") for each in entries)


def no_rows(version: str) -> InvalidInputError:
    cause = f"The run {show(version)} is a confusion matrix, and so has no rows to pair."
    return InvalidInputError(Code.INCOMPARABLE_RUNS, cause, "Send its rows.")


def positive_of(entries: Sequence[Entry]) -> Label | None:
    """The positive class of the first that has one."""
    return next((p for each in entries if (p := each.options["positive"]) is not None), None)


def classes_of(entries: Sequence[Entry]) -> list[Label]:
    """The classes of all, spelled as the first has them, and in any order that it declared."""
    first, labels = entries[0], list(entries[0].rows.labels)
    known = set(map(label_key, labels))
    for label in (label for each in entries[1:] for label in each.rows.labels):
        if label_key(label) not in known:
            known.add(label_key(label))
            labels.append(label_key(label) if isinstance(labels[0], str) else label)
    if "labels" in first.sent or len({isinstance(label, str) for label in labels}) > 1:
        return labels
    return sorted(labels)


def joint_request(
    schema: type[Schema], entries: Sequence[Entry], columns: Columns, asked: Options
) -> Schema:
    """The first's options that `schema` has, what is `asked`, and what the others need to be read.

    `columns` are the rows that are to be scored.
    """
    labels, own = classes_of(entries), entries[0].sent
    options = {k: v for k, v in own.items() if k in schema.model_fields and k not in _SPENT}
    if not columns.slices:
        options.pop("fairness", None)
    spelled = {label_key(label): label for label in labels}
    if any("positive_label" in each.sent for each in entries):
        options["positive_label"] = spelled[label_key(positive_of(entries))]
    assert columns.truth is not None
    has_scores = any(
        each.scored_class is not None or each.rows.has_probabilities for each in entries
    )
    # Columns of scores stand for all the classes, even those that these rows lack.
    if "labels" in own or (has_scores and len(columns.truth.factorise()[0]) < len(labels)):
        options["labels"] = labels
    if doubts := [code for each in entries for code in each.sent.get("as_is", ())]:
        options["as_is"] = list(dict.fromkeys(doubts))
    if abstentions := [each.sent["abstain"] for each in entries if "abstain" in each.sent]:
        counting = {"count_as": abstentions[0].get("count_as")}
        options["abstain"] = abstentions[0] if _abstain_alike(entries) else counting
    return schema.model_validate(options | asked)
