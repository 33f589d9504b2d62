"""Pointing, reading and deleting aliases."""

from api_schemas.aliases import Alias, AliasDeletion, AliasList, AliasRequest
from service.context import Context
from service.errors import NotFoundError
from service.wording import show


def set_alias(name: str, alias: str, request: AliasRequest, context: Context) -> Alias:
    return context.models.aliases.point(name, alias, request.version, request.expected_version)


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
