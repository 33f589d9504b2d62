"""`metrics`, and `compare` for columns of predictions."""

from dataclasses import replace
from typing import Any

from api_schemas.compare import CompareRequest
from api_schemas.metrics import MetricsRequest
from service.cli.commands import options
from service.cli.commands.gates import exit_unless_passed, parse_gate
from service.cli.commands.options import given
from service.cli.commands.reading import Reader
from service.cli.commands.running import present
from service.cli.views import comparisons as comparison_views
from service.cli.views import scores as score_views
from service.errors import InvalidInputError, no_effect
from service.operations import COMPARE, SCORE, SCORE_IN_DETAIL
from service.reports import metrics_report
from service.tables.files.source import matching_names
from service.wording import show_some

_LONGEST_NAME = 100


def confidence(intervals: options.Intervals, seed: int | None) -> dict[str, Any] | None:
    return (given(intervals) | ({} if seed is None else {"seed": seed})) or None


def score(
    file: options.InputFile,
    predictions: options.Predictions,
    rows: options.Rows,
    fields: dict[str, Any],
    slices: list[str],
    rules: list[str],
    output: options.Output,
) -> None:
    gates = [parse_gate(rule) for rule in rules]
    request = MetricsRequest.model_validate(fields | {"gates": gates or None})
    reader = Reader(file, output.html)
    named = _with_default_columns(predictions, reader, request.threshold) | given(rows)
    named["slices"] = [
        *dict.fromkeys(slices + [gate.slice for gate in gates if gate.slice])
    ] or None
    operation = SCORE if output.html is None else SCORE_IN_DETAIL
    answer = reader.run(operation.workflow, request, named)
    if output.html is not None:
        output.html.write_text(metrics_report(answer), encoding="utf-8")
        if output.json:
            # What the report adds stays out of --json.
            answer = reader.run(SCORE.workflow, request, named)
    present(answer, output, score_views.metrics)
    exit_unless_passed(answer.gates or ())


def _with_default_columns(
    predictions: options.Predictions, reader: Reader, threshold: float | None
) -> dict[str, Any]:
    """Defaults apply only if no output is named: the file's may be another model's."""
    named = given(predictions)
    if named.keys() != {"y_true"}:
        return named
    names = reader.column_names([predictions.y_true])
    defaults = {field: field for field in ("y_pred", "y_score") if matching_names(field, names)}
    if not defaults:
        remedy = "Name one with --y-pred, --y-score or --y-proba."
        remedy += f" The columns are {show_some(names)}."
        raise InvalidInputError("missing_field", "No column is named y_pred or y_score.", remedy)
    if threshold is not None and "y_score" in defaults:
        # The labels are to come from the cut, and not from the file.
        defaults.pop("y_pred", None)
    return named | defaults


def compare_columns(
    file: options.InputFile,
    named: options.Candidates,
    rows: options.Rows,
    scoring: options.Scoring,
    fields: dict[str, Any],
    output: options.Output,
) -> None:
    if scoring.threshold is not None and not named.y_score:
        raise no_effect(("threshold",), "without --y-score")
    candidates: list[dict[str, Any]] = [
        {"name": name[:_LONGEST_NAME], "y_pred": name} for name in named.y_pred or ()
    ]
    candidates += [
        {"name": name[:_LONGEST_NAME], "y_score": name, "threshold": scoring.threshold}
        for name in named.y_score or ()
    ]
    if len(candidates) < 2:
        cause = "Fewer than two columns of predictions are named."
        remedy = (
            "Name two columns or more with --y-pred or --y-score, or give --target to compare "
            "estimators."
        )
        raise InvalidInputError("missing_field", cause, remedy)
    request = CompareRequest.model_validate(fields | given(replace(scoring, threshold=None)))
    # For its bounds on the candidates, which come from the file and so are not in `request`.
    unfilled = [each | {"y_pred": None, "y_score": None} for each in candidates]
    CompareRequest.model_validate({"candidates": unfilled})
    roles = {"y_true": named.y_true or "y_true", **given(rows), "candidates": candidates}
    answer = Reader(file, output.html).run(COMPARE.workflow, request, roles)
    present(answer, output, comparison_views.predictions, COMPARE.report)
