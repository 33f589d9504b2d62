"""Models by name, and each one's versions, aliases and report."""

from collections import defaultdict
from collections.abc import Iterable

from scorefold.console.routing import ROWS_A_PAGE, Paged, page
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.render import lay_out
from scorefold.workflows.models import registry
from scorefold_schemas.aliases import Alias
from scorefold_schemas.models import Model, ModelQuery


class _Filters(Paged):
    q: str = ""


def _aliases(models: Iterable[Model], context: Context) -> dict[str | None, list[Alias]]:
    found: dict[str | None, list[Alias]] = defaultdict(list)
    for each in context.models.aliases.of_names({m.name for m in models if m.name is not None}):
        found[each.name].append(each)
    return found


@page("/models")
def model_list(filters: _Filters, context: Context) -> View:
    records, counts, last = context.models.newest_versions(filters.q, filters.cursor, ROWS_A_PAGE)
    models = list(map(registry.describe, records))
    values = {"models": models, "counts": counts, "aliases": _aliases(models, context)}
    return View("models", "Models", values | {"next": last, "filters": filters}, 30)


@page("/models/{ref}", draws=True, shareable=True)
def model_page(filters: Paged, context: Context, ref: str) -> View:
    model = registry.get_model(ref, context)
    versions, after = [model], None
    if model.name is not None:
        query = ModelQuery(name=model.name, **filters.as_query() | {"limit": 10})
        found = registry.list_models(query, context)
        versions, after = found.items, found.next_cursor
    values = {"model": model, "versions": versions, "next": after, "filters": filters}
    values |= {"aliases": _aliases([model], context)[model.name], "document": lay_out(model)}
    title = f"{model.name}:{model.version}" if model.name else f"Model {model.id[:8]}"
    return View("model", title, values)
