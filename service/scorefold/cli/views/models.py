"""Stored models, as tables."""

from scorefold.cli.views.page import Page, label, number
from scorefold.cli.views.scores import describe_classes
from scorefold.compute.folds.splits import GROUPED
from scorefold.compute.metrics.prominence import main_scores
from scorefold_schemas.aliases import Alias
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.models import Model, ModelPage


def ref_of(model: Model) -> str:
    return model.id if model.name is None else f"{model.name}:{model.version}"


def _spec(estimator: Estimator) -> str:
    options = estimator.model_dump(exclude={"algorithm", "weights"}).items()
    return " ".join([str(estimator.algorithm), *(f"{k}={label(v)}" for k, v in options)])


def _tags(model: Model) -> str:
    return " ".join(f"{key}:{value}" for key, value in model.tags.items())


def model(page: Page, stored: Model) -> None:
    page.line(f"Model {ref_of(stored)}", "bold")
    cut = stored.y_score_threshold
    facts = {
        "id": stored.id,
        "stored": f"{stored.created_at:%Y-%m-%d %H:%M} UTC",
        "estimator": _spec(stored.estimator),
        "chosen": stored.chosen and _spec(stored.chosen),
        "data": f"{stored.n:,} rows, {describe_classes(stored.labels, stored.positive_label)}",
        "threshold": None if cut is None else f"y_score >= {number(cut)}",
        "tags": _tags(stored),
    }
    for name, fact in facts.items():
        if fact:
            page.line(f"{name:<11}{fact}")
    page.doubts(stored.warnings)
    rows = [
        [f.name, f.type, number(f.auc), number(f.weight), "yes" if f.selected else "no"]
        for f in sorted(stored.features, key=lambda feature: -feature.auc)
    ]
    page.table("Features, best first", ["feature", "type", "auc", "weight", "used"], rows, left=2)
    if stored.pairs:
        rows = [[pair.name, number(pair.weight)] for pair in stored.pairs]
        page.table("Pairs, heaviest first", ["pair", "weight"], rows)
    if found := stored.validation:
        peers = {"plain nb": found.nb_scores, "constant": found.constant_scores}
        columns = {"this model": found.scores} | {k: v for k, v in peers.items() if v is not None}
        rows = [
            [name, *(number(scores.get(name)) for scores in columns.values())]
            for name in main_scores(found.scores)
        ]
        title = "Cross-validation" + ", by group" * (found.cv.strategy in GROUPED)
        page.table(title, ["score", *columns], rows)
    page.warnings(stored.warnings)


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
