"""`thresholds`, `regression` and `multilabel`. Each imports its work when run."""

from typing import Annotated, Any

from typer import Option

from scorefold.cli.commands import options
from scorefold.cli.commands.options import column, given

Slices = Annotated[list[str] | None, column("Break scores down. Repeatable.", "--slice")]
Missing = Annotated[
    str | None, Option(help="drop, or refuse (default), rows that lack truth or prediction.")
]
Beta = Annotated[float | None, Option(help="Adds the fbeta scores.")]


def thresholds(
    *,
    y_true: Annotated[str, column("True labels, of two classes.")] = "y_true",
    y_score: Annotated[str, column("Scores; higher means the positive class.")] = "y_score",
    objective: Annotated[
        str | None, Option(metavar="SCORE", help="The label score to make best. Default: f1.")
    ] = None,
    cost_fp: Annotated[float | None, Option(help="Or, with --cost-fn, the least cost.")] = None,
    cost_fn: Annotated[float | None, Option(help="The cost of missing a positive.")] = None,
    constraints: Annotated[
        list[str] | None,
        Option("--constraint", metavar="RULE", help="Such as 'precision>=0.6'. Repeatable."),
    ] = None,
    beta: Beta = None,
    rows: options.Rows,
    classes: options.Classes,
    intervals: options.Intervals,
    seed: options.Seed = None,
    json: options.Json = False,
    file: options.InputFile,
) -> None:
    """Find where to cut scores. Exits with 1 if no cut keeps the constraints."""
    from scorefold.cli.commands.other_tasks import find_threshold
    from scorefold.cli.commands.scoring import confidence

    fields = given(classes) | {"objective": objective, "beta": beta}
    fields["confidence"] = confidence(intervals, seed)
    if costs := {name: c for name, c in (("fp", cost_fp), ("fn", cost_fn)) if c is not None}:
        fields["costs"] = costs
    roles = {"y_true": y_true, "y_score": y_score, **given(rows)}
    find_threshold(file, roles, fields, constraints or [], json)


def regression(
    *,
    y_true: Annotated[str, column("True values.")] = "y_true",
    y_pred: Annotated[str, column("Estimates.")] = "y_pred",
    worst_rows: Annotated[int | None, Option(help="List this many largest errors.")] = None,
    ids: Annotated[str | None, column("What --worst-rows calls a row.")] = None,
    missing: Missing = None,
    as_is: options.AsIs = None,
    rows: options.Rows,
    intervals: options.Intervals,
    seed: options.Seed = None,
    slices: Slices = None,
    gates: options.Gates = None,
    json: options.Json = False,
    file: options.InputFile,
) -> None:
    """Score the numeric estimates in a file."""
    from scorefold.cli.commands.other_tasks import score_estimates
    from scorefold.cli.commands.scoring import confidence

    fields = {"missing": missing, "as_is": as_is, "worst_rows": worst_rows}
    roles = {"y_true": y_true, "y_pred": y_pred, "ids": ids, "slices": slices, **given(rows)}
    score_estimates(file, roles, fields | {"confidence": confidence(intervals, seed)}, gates, json)


def multilabel(
    *,
    y_true: Annotated[str, column('Each row\'s true labels, such as ["a", "b"].')] = "y_true",
    y_pred: Annotated[str, column("Each row's predicted labels.")] = "y_pred",
    separator: Annotated[
        str | None, Option(help="For cells such as a|b. An empty cell then has no label.")
    ] = None,
    labels: Annotated[
        list[str] | None, Option("--label", metavar="LABEL", help="All labels. Repeatable.")
    ] = None,
    zero_division: Annotated[str | None, Option(help="0/0 is zero (default), one or skip.")] = None,
    beta: Beta = None,
    missing: Missing = None,
    as_is: options.AsIs = None,
    rows: options.Rows,
    intervals: options.Intervals,
    seed: options.Seed = None,
    slices: Slices = None,
    gates: options.Gates = None,
    json: options.Json = False,
    file: options.InputFile,
) -> None:
    """Score the predictions in a file that are sets of labels."""
    from scorefold.cli.commands.other_tasks import score_label_sets
    from scorefold.cli.commands.scoring import confidence

    fields: dict[str, Any] = {"labels": labels, "zero_division": zero_division, "beta": beta}
    fields |= {"missing": missing, "as_is": as_is, "confidence": confidence(intervals, seed)}
    roles = {"y_true": y_true, "y_pred": y_pred, "slices": slices, **given(rows)}
    score_label_sets(file, roles | {"separator": separator}, fields, gates, json)
