"""`cv`, `train`, and `compare` for estimators."""

import json
from typing import Any

from scorefold.cli.commands.gates import exit_unless_passed, parse_gate
from scorefold.cli.commands.options import Output, Training, given
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import Answer, present
from scorefold.cli.commands.scoring import abstain
from scorefold.cli.views import comparisons as comparison_views
from scorefold.cli.views import models as model_views
from scorefold.cli.views import scores as score_views
from scorefold.cli.views.page import Page
from scorefold.errors import invalid
from scorefold.operations import COMPARE_ESTIMATORS, CROSS_VALIDATE, TRAIN, OnRows
from scorefold.reports import Origin, cv_report
from scorefold.wording import show
from scorefold.workflows.scoring.detailed import with_curves
from scorefold_schemas.cv import CvResponse


def parse_estimator(spec: str | None) -> dict[str, Any] | None:
    """`da_wnb calibrate=true priors=[0.5,0.5]`: a value is JSON, or else text."""
    if spec is None:
        return None
    algorithm, *settings = spec.split() or [""]
    estimator: dict[str, Any] = {"algorithm": algorithm}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or key in estimator:
            remedy = "Follow the name with each option once, as key=value."
            raise invalid("invalid_field", ("estimator",), f"cannot use {show(setting)}.", remedy)
        try:
            estimator[key] = value if key == "name" else json.loads(value)
        except (ValueError, RecursionError):
            estimator[key] = value
    return estimator


def _run(
    operation: OnRows[Any, Answer],
    fields: dict[str, Any],
    table: Training,
    output: Output,
) -> tuple[Answer, Origin]:
    chosen = table.features
    fields = fields | given(table.classes) | given(table.details)
    if given(table.abstaining):
        fields["abstain"] = abstain(table.abstaining)
    request = operation.request.model_validate(fields | {"categorical": chosen.categorical})
    roles = {"target": table.target, **given(table.rows), **given(chosen)}
    workflow = operation.workflow if output.html is None else with_curves(operation.workflow)
    return Reader(table.file, output.html, table.project).run(workflow, request, roles)


def cross_validate(
    table: Training, algorithm: str | None, folds: dict[str, Any], rules: list[str], output: Output
) -> None:
    gates = [parse_gate(rule, of_folds=True) for rule in rules]
    if any(gate.slice for gate in gates):
        cause = "'in each' is for `metrics`; `cv` has no slices."
        raise invalid("unknown_slice", ("gates",), cause)
    fields = {"estimator": parse_estimator(algorithm), "cv": folds}
    bounds = [gate.model_dump() for gate in gates] or None
    answer, origin = _run(CROSS_VALIDATE, fields | {"gates": bounds}, table, output)

    def view(page: Page, answer: CvResponse) -> None:
        score_views.cross_validation(page, answer)
        score_views.gates(page, answer.gates or [])

    present(answer, output, view, cv_report, origin, curves=table.details.curves)
    exit_unless_passed(answer.gates or ())


def compare_estimators(
    table: Training,
    algorithms: list[str],
    folds: dict[str, Any],
    metrics: list[str] | None,
    output: Output,
) -> None:
    if len(algorithms) < 2:
        raise invalid("missing_field", ("estimators",), "give it twice or more, to compare.")
    fields = {"estimators": list(map(parse_estimator, algorithms)), "cv": folds, "metrics": metrics}
    answer, origin = _run(COMPARE_ESTIMATORS, fields, table, output)
    view, report = comparison_views.estimators, COMPARE_ESTIMATORS.report
    present(answer, output, view, report, origin, curves=table.details.curves)


def _parse_tags(tags: list[str]) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for key, _, value in (tag.partition(":") for tag in tags):
        if key in parsed:
            cause = f"repeats the key {show(key)}."
            raise invalid("duplicate_name", ("tags",), cause, "Use it once.")
        parsed[key] = value
    return parsed


def train_model(
    table: Training,
    algorithm: str | None,
    name: str | None,
    tags: list[str],
    validate: bool,
    output: Output,
) -> None:
    fields = {
        "estimator": parse_estimator(algorithm),
        "name": name,
        "tags": _parse_tags(tags),
        "validate": validate,
    }
    model, origin = _run(TRAIN, fields, table, output)
    present(model, output, model_views.model, TRAIN.report, origin)
