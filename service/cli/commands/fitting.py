"""`cv`, `train`, and `compare` for estimators."""

import json
from functools import partial
from math import nan
from typing import Any

from api_schemas.assessment import Gate, GateResult
from api_schemas.cv import CvResponse
from service.cli.commands.gates import exit_unless_passed, parse_gate
from service.cli.commands.options import Output, Training, given
from service.cli.commands.reading import Reader
from service.cli.commands.running import Answer, present
from service.cli.views import comparisons as comparison_views
from service.cli.views import models as model_views
from service.cli.views import scores as score_views
from service.cli.views.page import Page
from service.compute.inference.results import Bounds
from service.compute.metrics.table import METRICS
from service.errors import invalid
from service.operations import COMPARE_ESTIMATORS, CROSS_VALIDATE, TRAIN, OnRows
from service.reports import Origin, cv_report
from service.wording import show
from service.workflows.scoring.confidence import read_requirements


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
    request = operation.request.model_validate(
        fields | given(table.classes) | {"categorical": chosen.categorical}
    )
    roles = {"target": table.target, **given(table.rows), **given(chosen)}
    return Reader(table.file, output.html, table.project).run(operation.workflow, request, roles)


def cross_validate(
    table: Training, algorithm: str | None, folds: dict[str, Any], rules: list[str], output: Output
) -> None:
    gates = [parse_gate(rule) for rule in rules]
    if any(gate.slice for gate in gates):
        cause = "'in each' is for `metrics`; `cv` has no slices."
        raise invalid("unknown_slice", ("gates",), cause)
    # A misspelt score is refused before the long work.
    read_requirements(gates, dict.fromkeys(METRICS, nan), "gates")
    fields = {"estimator": parse_estimator(algorithm), "cv": folds}
    answer, origin = _run(CROSS_VALIDATE, fields, table, output)
    verdicts = _judge_means(gates, answer)

    def view(page: Page, answer: CvResponse) -> None:
        score_views.cross_validation(page, answer)
        score_views.gates(page, verdicts)

    present(answer, output, view, partial(cv_report, gates=verdicts), origin)
    exit_unless_passed(verdicts)


def _judge_means(gates: list[Gate], answer: CvResponse) -> list[GateResult]:
    means = {name: nan if value is None else value for name, value in answer.mean.items()}
    verdicts = []
    for gate, requirement in zip(gates, read_requirements(gates, means, "gates"), strict=True):
        interval = (answer.intervals or {}).get(gate.metric) if gate.on_interval else None
        bounds = None
        if interval is not None and interval.low is not None and interval.high is not None:
            bounds = Bounds(interval.low, interval.high, interval.method)
        status = requirement.judge(means[gate.metric], bounds)
        value = answer.mean[gate.metric]
        verdicts.append(GateResult(**dict(gate), value=value, interval=interval, status=status))
    return verdicts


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
    present(answer, output, comparison_views.estimators, COMPARE_ESTIMATORS.report, origin)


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
