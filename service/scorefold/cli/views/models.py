"""The list of stored models."""

from scorefold.cli.views.page import Page
from scorefold.render.models import ref_of
from scorefold_schemas.aliases import Alias
from scorefold_schemas.models import Model, ModelPage


def _tags(model: Model) -> str:
    return " ".join(f"{key}:{value}" for key, value in model.tags.items())


def listing(page: Page, found: ModelPage, aliases: list[Alias]) -> None:
    rows = [
        [
            ref_of(stored),
            " ".join(f"@{alias.alias}" for alias in aliases if alias.model_id == stored.id),
            str(stored.estimator.algorithm),
            f"{stored.created_at:%Y-%m-%d %H:%M}",
            _tags(stored),
            f"{stored.n:,}",
        ]
        for stored in found.items
    ]
    headers = ["model", "aliases", "algorithm", "stored (UTC)", "tags", "rows"]
    page.table("Models, newest first", headers, rows, left=5, complete=True)
    if not rows:
        page.line("No models found.")
    if found.next_cursor is not None:
        page.line(f"For more, add --cursor {found.next_cursor}")
