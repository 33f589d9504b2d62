"""Storing, finding, listing and deleting models and their aliases."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import orjson

from scorefold.context import Context
from scorefold.errors import NotFoundError, UnavailableError
from scorefold.notices import Doubt, Worded, settle
from scorefold.tables.labels import Label, as_text
from scorefold.wording import Words, show
from scorefold.workflows.models.shapes import add_shapes
from scorefold.workflows.models.training_rows import RowSketch
from scorefold_schemas.aliases import Alias, AliasDeletion, AliasList, AliasRequest
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.documents import ModelDocument
from scorefold_schemas.models import Model, ModelPage, ModelQuery, ModelSummary, TrainRequest
from scorefold_schemas.parameters import FORMAT_VERSION, Parameters
from scorefold_schemas.tags import split_filter

if TYPE_CHECKING:
    from scorefold.storage.models import ModelRecord

# Characters of parameters that load within a few milliseconds.
_QUICK_TO_LOAD = 200_000
_SKETCH = "row_sketch"


def describe(record: "ModelRecord") -> Model:
    return Model.model_validate(vars(record) | orjson.loads(record.summary))


def find_model(ref: str, context: Context) -> Model | None:
    try:
        return get_model(ref, context)
    except NotFoundError:
        return None


def place_of_positive(model: Model, labels: Sequence[Label]) -> int | None:
    """Where the model's positive class is among `labels`, which may write it otherwise."""
    if model.positive_label is None:
        return None
    if model.positive_label in labels:
        return labels.index(model.positive_label)
    wanted, forms = _form(model.positive_label), list(map(_form, labels))
    return forms.index(wanted) if forms.count(wanted) == 1 else None


def _form(label: Label) -> str:
    return as_text(label).strip().casefold()


def _positive_label_change(old: Model | None, new: ModelSummary) -> Words | None:
    """What to say if `new` takes the place of `old` with another positive class."""
    if old is None or old.positive_label is None or new.positive_label is None:
        return None
    if place_of_positive(old, new.labels) == new.labels.index(new.positive_label):
        return None
    return Words(
        "The positive class is {now}, but in {old} it was {was}. A high y_score and any threshold "
        "would mean another class. To keep the old one, train with {positive_label} {was}.",
        now=show(new.positive_label),
        was=show(old.positive_label),
        old=f"{old.name}:{old.version}",
    )


def register(
    request: TrainRequest | ModelDocument,
    summary: ModelSummary,
    parameters: Parameters,
    context: Context,
    sketch: RowSketch | None = None,
) -> Model:
    # An imported document's warning is about the versions where it was trained.
    summary.warnings = [w for w in summary.warnings if w.code != Code.POSITIVE_LABEL_CHANGED]
    old = None if request.name is None else find_model(request.name, context)
    if change := _positive_label_change(old, summary):
        summary.warnings.insert(
            0, Worded(Code.POSITIVE_LABEL_CHANGED, change, label=summary.positive_label)
        )
    add_shapes(summary, parameters, context.limits)
    # No answer or export has the sketch, by which a reader could test for a row.
    stored = orjson.loads(summary.model_dump_json()) | {_SKETCH: sketch}
    write = partial(
        context.models.insert,
        name=request.name,
        tags=request.tags or {},
        format_version=FORMAT_VERSION,
        summary=orjson.dumps(stored).decode(),
        parameters=parameters.model_dump_json(),
        answer=lambda record: describe(record).model_dump_json(),
    )
    return Model.model_validate_json(context.commit(write))


def load(ref: str, context: Context) -> tuple[Model, Parameters]:
    if context.models.size(ref) > _QUICK_TO_LOAD:
        context.limits.allow_slow_step()
    record = context.models.get(ref)
    if record.format_version > FORMAT_VERSION:
        cause = f"Model {record.id} was stored by a newer release."
        raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Upgrade, or train it again.")
    return describe(record), Parameters.model_validate_json(context.models.parameters(record.id))


def load_sketch(model_id: str, context: Context) -> RowSketch | None:
    """The sketch of a model's training rows. None if imported or from an earlier release."""
    found = orjson.loads(context.models.get(model_id).summary).get(_SKETCH)
    return None if found is None else RowSketch(**found)


def get_model(ref: str, context: Context) -> Model:
    return describe(context.models.get(ref))


def list_models(query: ModelQuery, context: Context) -> ModelPage:
    tags = list(map(split_filter, query.tag or ()))
    records, last = context.models.page(query.name, tags, query.before, query.size)
    return ModelPage(items=list(map(describe, records)), next_cursor=str(last) if last else None)


def delete_model(ref: str, context: Context) -> None:
    context.models.delete(ref)


def set_alias(name: str, alias: str, request: AliasRequest, context: Context) -> Alias:
    old = find_model(f"{name}@{alias}", context)
    new = find_model(f"{name}:{request.version}", context)
    doubts: list[Notice] = []
    # A missing version, or an alias that has moved, is for the store to refuse.
    is_current = old is not None and request.expected_version in (None, old.version)
    if is_current and new is not None and (change := _positive_label_change(old, new)):
        doubts.append(
            Doubt(Code.POSITIVE_LABEL_CHANGED, change, ("version",), label=new.positive_label)
        )
    settle(doubts, request.as_is)
    moved = context.models.aliases.point(name, alias, request.version, request.expected_version)
    moved.warnings = doubts or None
    return moved


def get_alias(name: str, alias: str, context: Context) -> Alias:
    return context.models.aliases.get(name, alias)


def list_aliases(name: str, context: Context) -> AliasList:
    # An id or `name:3` finds a model too, and must not pass for a name without aliases.
    if context.models.get(name).name != name:
        remedy = "Aliases belong to a name, not to a version."
        raise NotFoundError(Code.MODEL_NOT_FOUND, f"No model is named {show(name)}.", remedy)
    return AliasList(items=context.models.aliases.of_name(name))


def delete_alias(name: str, alias: str, query: AliasDeletion, context: Context) -> None:
    context.models.aliases.delete(name, alias, query.expected_version)
