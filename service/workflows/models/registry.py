"""Storing, finding, listing and deleting models."""

from functools import partial
from typing import TYPE_CHECKING

import orjson

from api_schemas.base import Notice
from api_schemas.documents import ModelDocument
from api_schemas.models import Model, ModelPage, ModelQuery, ModelSummary, TrainRequest
from api_schemas.parameters import FORMAT_VERSION, Parameters
from api_schemas.tags import split_filter
from service.context import Context
from service.errors import NotFoundError, UnavailableError
from service.tables.files.source import Assumption
from service.wording import Words, show

if TYPE_CHECKING:
    from service.storage.models import ModelRecord

# Characters of parameters that load within a few milliseconds.
_QUICK_TO_LOAD = 200_000


def describe(record: "ModelRecord") -> Model:
    return Model(
        id=record.id,
        name=record.name,
        version=record.version,
        created_at=record.created_at,
        tags=record.tags,
        **orjson.loads(record.summary),
    )


def positive_label_change(before: str, after: ModelSummary, context: Context) -> list[Notice]:
    """A warning if `after` takes the place of the model `before`, with another positive class."""
    try:
        old = describe(context.models.get(before))
    except NotFoundError:
        return []
    was, now = old.positive_label, after.positive_label
    if was is None or now is None or was == now:
        return []
    words = Words(
        "The positive class is {now}, but in {old} it was {was}. A high y_score and any threshold "
        "now mean another class. To keep the old one, train with {positive_label} {was}.",
        now=show(now),
        was=show(was),
        old=f"{old.name}:{old.version}",
    )
    warning = Assumption("positive_label_changed", words)
    warning.label = now
    return [warning]


def register(
    request: TrainRequest | ModelDocument,
    summary: ModelSummary,
    parameters: Parameters,
    context: Context,
) -> Model:
    from service.storage.models import insert_model

    # An imported document's warning is about the versions where it was trained.
    summary.warnings = [w for w in summary.warnings if w.code != "positive_label_changed"]
    if request.name is not None:
        summary.warnings[:0] = positive_label_change(request.name, summary, context)
    write = partial(
        insert_model,
        name=request.name,
        tags=request.tags or {},
        format_version=FORMAT_VERSION,
        summary=summary.model_dump_json(),
        parameters=parameters.model_dump_json(),
        answer=lambda record: describe(record).model_dump_json(),
    )
    return Model.model_validate_json(context.commit(write))


def load(ref: str, context: Context) -> tuple[Model, Parameters]:
    record = context.models.get(ref)
    if context.models.size(record.id) > _QUICK_TO_LOAD:
        context.allow_slow_step()
    if record.format_version > FORMAT_VERSION:
        cause = f"Model {record.id} was stored by a newer release."
        raise UnavailableError("storage_unavailable", cause, "Upgrade, or train it again.")
    return describe(record), Parameters.model_validate_json(context.models.parameters(record.id))


def get_model(ref: str, context: Context) -> Model:
    return describe(context.models.get(ref))


def list_models(query: ModelQuery, context: Context) -> ModelPage:
    tags = list(map(split_filter, query.tag or ()))
    records, last = context.models.page(query.name, tags, query.before, query.size)
    return ModelPage(items=list(map(describe, records)), next_cursor=str(last) if last else None)


def delete_model(ref: str, context: Context) -> None:
    context.models.delete(ref)
