"""`metrics`, and `compare` for stored models and columns of predictions."""

from dataclasses import replace
from functools import partial
from typing import Any

from scorefold.cli.commands import options
from scorefold.cli.commands.gates import exit_unless_passed, parse_gate, parse_paired_gate
from scorefold.cli.commands.guessing import as_flags, guess_flags, no_outputs
from scorefold.cli.commands.options import given
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import present, write_report
from scorefold.cli.views import comparisons as comparison_views
from scorefold.cli.views import scores as score_views
from scorefold.cli.views.streams import complain
from scorefold.errors import InvalidInputError, no_effect
from scorefold.operations import COMPARE, SCORE, SCORE_IN_DETAIL
from scorefold.reports import metrics_report
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.source import matching_names
from scorefold.workflows.scoring.detailed import with_curves
from scorefold.workflows.scoring.file_query import abstention
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.dataset_columns import ScoringColumns
from scorefold_schemas.metrics import Abstention, MetricsRequest

_LONGEST_NAME = 100


def confidence(intervals: options.Intervals, seed: int | None) -> dict[str, Any] | None:
    return (given(intervals) | ({} if seed is None else {"seed": seed})) or None


def abstain(flags: options.Abstaining) -> Abstention | None:
    return abstention(flags.abstain, flags.abstain_values, flags.abstain_undeclared)


def score(
    file: options.InputFile,
    columns: dict[str, Any],
    fields: dict[str, Any],
    slices: list[str],
    rules: list[str],
    output: options.Output,
) -> None:
    gates = [parse_gate(rule, of_rows=True) for rule in rules]
    fields = fields | {"gates": gates or None}
    # A wrong option is refused before the file is read.
    MetricsRequest.model_validate(fields)
    reader = Reader(file, output.html)
    slices = [*dict.fromkeys(slices + [gate.slice for gate in gates if gate.slice])]
    fields |= columns | {"slices": slices or None}
    flags = {name: value for name, value in fields.items() if value is not None}

    flags |= choose_columns(flags, reader)
    named = {name: flags.pop(name) for name in ScoringColumns.model_fields if name in flags}
    request = MetricsRequest.model_validate(flags)
    workflow = (SCORE if output.html is None else SCORE_IN_DETAIL).workflow
    answer, origin = reader.run(workflow, request, named)
    if output.html is not None:
        write_report(output.html, metrics_report, answer, origin)
        if output.json:
            # What the report adds stays out of --json.
            if request.worst_rows is None:
                named.pop("ids", None)
            answer, _ = reader.run(SCORE.workflow, request, named)
    present(answer, output, partial(score_views.metrics, origin=origin))
    exit_unless_passed(answer.gates or ())


def choose_columns(flags: dict[str, Any], reader: Reader) -> dict[str, Any]:
    """The truth and the outputs that `flags` leave open."""
    chosen = _default_columns(flags, reader)
    if chosen is None:
        with reader.opened([flags["y_true"]] if "y_true" in flags else []) as source:
            chosen = guess_flags(source, flags)
        # At once, as an error may follow from it; and on stderr, which --json leaves free.
        complain(f"Chose {as_flags(chosen)}")
    return chosen


def _default_columns(flags: dict[str, Any], reader: Reader) -> dict[str, Any] | None:
    """Those called y_true, y_pred and y_score; or None, if that leaves something to guess.

    Outputs have defaults only if none is named: the file's may be another model's.
    """
    found = {} if "y_true" in flags else {"y_true": "y_true"}
    has_outputs = not flags.keys().isdisjoint(OUTPUTS)
    if has_outputs and (not found or reader.is_joined):
        return found
    with reader.opened([flags.get("y_true", "y_true")]) as source:
        names = list(source.names)
    if found and not reader.is_joined and not matching_names("y_true", names):
        return None
    if has_outputs:
        return found
    defaults = {field: field for field in ("y_pred", "y_score") if matching_names(field, names)}
    if not defaults and reader.is_joined:
        raise no_outputs(names)
    if "threshold" in flags and "y_score" in defaults:
        # The labels are to come from the cut, and not from the file.
        defaults.pop("y_pred", None)
    return found | defaults if defaults else None


def compare_columns(
    file: options.InputFile,
    named: options.Candidates,
    roles: dict[str, Any],
    scoring: options.Scoring,
    fields: dict[str, Any],
    rules: list[str],
    output: options.Output,
    project: str | None,
) -> None:
    if scoring.threshold is not None and not named.y_score:
        raise no_effect(("threshold",), "without --y-score")
    candidates: list[dict[str, Any]] = [
        {"name": ref[:_LONGEST_NAME], "model": ref} for ref in named.model or ()
    ]
    candidates += [{"name": name[:_LONGEST_NAME], "y_pred": name} for name in named.y_pred or ()]
    candidates += [
        {"name": name[:_LONGEST_NAME], "y_score": name, "threshold": scoring.threshold}
        for name in named.y_score or ()
    ]
    if len(candidates) < 2:
        cause = "Fewer than two candidates are named."
        remedy = (
            "Name two or more with --model, --y-pred or --y-score, or give --target to compare "
            "estimators."
        )
        raise InvalidInputError("missing_field", cause, remedy)
    fields = fields | {"gates": list(map(parse_paired_gate, rules)) or None}
    request = CompareRequest.model_validate(fields | given(replace(scoring, threshold=None)))
    # For its bounds on the candidates, which come from the file and so are not in `request`.
    unfilled = [each | {"y_pred": None, "y_score": None} for each in candidates]
    CompareRequest.model_validate({"candidates": unfilled})
    roles = {"y_true": named.y_true or "y_true", **roles, "candidates": candidates}
    workflow = COMPARE.workflow if output.html is None else with_curves(COMPARE.workflow)
    answer, origin = Reader(file, output.html, project).run(workflow, request, roles)
    present(
        answer, output, comparison_views.predictions, COMPARE.report, origin, curves=request.curves
    )
    exit_unless_passed(answer.gates or ())
