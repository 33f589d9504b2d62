"""Storing, finding, listing and deleting models and their aliases."""

from functools import partial
from typing import TYPE_CHECKING

import orjson

from api_schemas.aliases import Alias, AliasDeletion, AliasList, AliasRequest
from api_schemas.base import Notice
from api_schemas.documents import ModelDocument
from api_schemas.models import Model, ModelPage, ModelQuery, ModelSummary, TrainRequest
from api_schemas.parameters import FORMAT_VERSION, Parameters
from api_schemas.tags import split_filter
from service.context import Context
from service.errors import NotFoundError, UnavailableError
from service.notices import Worded
from service.wording import Words, show
from service.workflows.answer_size import check_shapes
from service.workflows.models.documents import pair_names, to_predictor
from service.workflows.models.shapes import describe_pairs, describe_shapes

if TYPE_CHECKING:
    from service.storage.models import ModelRecord

# Characters of parameters that load within a few milliseconds.
_QUICK_TO_LOAD = 200_000


def describe(record: "ModelRecord") -> Model:
    return Model.model_validate(vars(record) | orjson.loads(record.summary))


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
    return [Worded("positive_label_changed", words, label=now)]


def register(
    request: TrainRequest | ModelDocument,
    summary: ModelSummary,
    parameters: Parameters,
    context: Context,
) -> Model:
    # An imported document's warning is about the versions where it was trained.
    summary.warnings = [w for w in summary.warnings if w.code != "positive_label_changed"]
    if request.name is not None:
        summary.warnings[:0] = positive_label_change(request.name, summary, context)
    if parameters.pairs is not None:
        predictor = to_predictor(summary, parameters)
        names = [*predictor.schema.names, *pair_names(predictor.model, predictor.schema)]
        check_shapes(context.limits, summary.labels, names)
        summary.shapes, summary.pairs = describe_shapes(predictor), describe_pairs(predictor)
    write = partial(
        context.models.insert,
        name=request.name,
        tags=request.tags or {},
        format_version=parameters.format_version,
        summary=summary.model_dump_json(),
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


def set_alias(name: str, alias: str, request: AliasRequest, context: Context) -> Alias:
    store = context.models.aliases
    before = next((r.model_id for r in store.of_name(name) if r.alias == alias), None)
    moved = store.point(name, alias, request.version, request.expected_version)
    if before is not None:
        after = get_model(moved.model_id, context)
        moved.warnings = positive_label_change(before, after, context) or None
    return moved


def get_alias(name: str, alias: str, context: Context) -> Alias:
    return context.models.aliases.get(name, alias)


def list_aliases(name: str, context: Context) -> AliasList:
    # An id or `name:3` finds a model too, and must not pass for a name without aliases.
    if context.models.get(name).name != name:
        remedy = "Aliases belong to a name, not to a version."
        raise NotFoundError("model_not_found", f"No model is named {show(name)}.", remedy)
    return AliasList(items=context.models.aliases.of_name(name))


def delete_alias(name: str, alias: str, query: AliasDeletion, context: Context) -> None:
    context.models.aliases.delete(name, alias, query.expected_version)
