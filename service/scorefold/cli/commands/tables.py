"""The commands that read a table. Each imports its work when run, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Option

from scorefold.cli.commands import options
from scorefold.cli.commands.options import column, given
from scorefold.errors import invalid, no_effect


def _check_curves(details: options.Details, output: options.Output) -> None:
    if details.curves and not (output.json or output.html):
        raise no_effect(("curves",), "without --json")


def metrics(
    *,
    file: options.InputFile,
    predictions: options.Predictions,
    rows: options.Rows,
    classes: options.Classes,
    scoring: options.Scoring,
    top_k: Annotated[int | None, Option(help="With --y-proba, adds top_k_accuracy.")] = None,
    y_proba_are: options.ProbabilityForm = None,
    y_score_of: options.ScoredClass = None,
    worst_rows: Annotated[
        int | None, Option(metavar="N", help="List the most confidently wrong rows.")
    ] = None,
    ids: Annotated[str | None, column("Names the worst rows, such as an id or the text.")] = None,
    details: options.Details,
    abstaining: options.Abstaining,
    intervals: options.Intervals,
    seed: options.Seed = None,
    slices: Annotated[list[str] | None, column("Break scores down. Repeatable.", "--slice")] = None,
    gates: options.Gates = None,
    output: options.Output,
) -> None:
    """Score the predictions in a file."""
    from scorefold.cli.commands.scoring import abstain, confidence, score

    _check_curves(details, output)
    fields = given(classes) | given(scoring) | {"y_proba_are": y_proba_are}
    fields |= {"y_score_of": y_score_of, "worst_rows": worst_rows, "abstain": abstain(abstaining)}
    fields |= given(details)
    fields |= {"top_k": top_k, "confidence": confidence(intervals, seed)}
    columns = given(predictions) | given(rows) | {"ids": ids}
    score(file, columns, fields, slices or [], gates or [], output)


def weak_slices(
    *,
    file: options.InputFile,
    predictions: options.Predictions,
    features: options.Features,
    metric: Annotated[
        str | None,
        Option(metavar="SCORE", help="A label score, log_loss or brier_score. Default: accuracy."),
    ] = None,
    rows: options.Rows,
    classes: options.Classes,
    scoring: options.Scoring,
    y_proba_are: options.ProbabilityForm = None,
    y_score_of: options.ScoredClass = None,
    ordinal: options.Ordinal = None,
    abstaining: options.Abstaining,
    level: Annotated[
        float | None, Option("--confidence", help="Of the tests and intervals. Default: 0.95.")
    ] = None,
    seed: options.Seed = None,
    output: options.Output,
) -> None:
    """Find the slices of a file where the predictions are weak."""
    from scorefold.cli.commands.scoring import abstain
    from scorefold.cli.commands.weak_slices import search

    fields = given(predictions) | given(features) | given(rows) | given(classes) | given(scoring)
    fields |= {"metric": metric, "y_proba_are": y_proba_are, "y_score_of": y_score_of}
    fields |= {"ordinal": ordinal, "abstain": abstain(abstaining)}
    search(file, fields | {"confidence": {"level": level, "seed": seed}}, output)


def cv(
    *,
    target: options.Target,
    algorithm: options.Algorithm = None,
    splits: options.Splits,
    seed: options.Seed = None,
    features: options.Features,
    rows: options.Rows,
    classes: options.Classes,
    details: options.Details,
    abstaining: options.Abstaining,
    gates: options.Gates = None,
    output: options.Output,
    file: options.InputFile,
) -> None:
    """Cross-validate an estimator on a training file."""
    from scorefold.cli.commands.fitting import cross_validate

    _check_curves(details, output)
    training = options.Training(
        file, target, features, rows, classes, details=details, abstaining=abstaining
    )
    cross_validate(training, algorithm, given(splits) | {"seed": seed}, gates or [], output)


def compare(
    *,
    target: Annotated[str | None, column("The class to predict, to compare estimators.")] = None,
    algorithms: Annotated[
        list[str] | None,
        Option("--algorithm", metavar="SPEC", help="Repeatable. Default: nb and da_wnb."),
    ] = None,
    splits: options.Splits,
    features: options.Features,
    candidates: options.Candidates,
    scoring: options.Scoring,
    details: options.Details,
    abstaining: options.Abstaining,
    intervals: options.Intervals,
    metrics: Annotated[
        list[str] | None,
        Option("--metric", metavar="SCORE", help="Repeatable; the first decides the winner."),
    ] = None,
    slices: Annotated[list[str] | None, column("Break scores down. Repeatable.", "--slice")] = None,
    gates: Annotated[
        list[str] | None,
        Option(
            "--gate",
            metavar="RULE",
            help="Exit with 1 unless the paired interval shows it, such as 'roc_auc of NEW no "
            "worse than OLD by 0.01'. Repeatable.",
        ),
    ] = None,
    project: options.Project = None,
    seed: options.Seed = None,
    rows: options.Rows,
    classes: options.Classes,
    output: options.Output,
    file: options.InputFile,
) -> None:
    """Compare estimators (--target), or stored models and columns of predictions (--y-true)."""
    if project is not None and not candidates.model:
        raise no_effect(("project",), "without --model")
    if target is not None and candidates.model:
        remedy = "To judge stored models, name the true labels with --y-true."
        raise invalid("conflicting_fields", ("target",), "cannot go with --model.", remedy)
    _check_curves(details, output)
    if target is not None:
        from scorefold.cli.commands.fitting import compare_estimators

        unused = [*given(candidates), *given(scoring), *given(intervals)]
        if unused := unused + ["slices"] * bool(slices) + ["gates"] * bool(gates):
            raise no_effect((unused[0],), "with --target, which compares estimators")
        training = options.Training(
            file, target, features, rows, classes, details=details, abstaining=abstaining
        )
        folds = given(splits) | {"seed": seed}
        compare_estimators(training, algorithms or ["nb", "da_wnb"], folds, metrics, output)
    else:
        from scorefold.cli.commands.scoring import abstain, compare_columns, confidence

        if unused := [*(["algorithm"] if algorithms else []), *given(splits), *given(features)]:
            raise no_effect((unused[0],), "without --target")
        fields = given(classes) | {"metrics": metrics, "confidence": confidence(intervals, seed)}
        fields |= given(details) | {"abstain": abstain(abstaining)}
        roles = given(rows) | {"slices": slices and list(dict.fromkeys(slices))}
        compare_columns(file, candidates, roles, scoring, fields, gates or [], output, project)


def train(
    *,
    target: options.Target,
    algorithm: options.Algorithm = None,
    name: Annotated[str | None, Option(help="Store it as this name's next version.")] = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="KEY:VALUE", help="Repeatable.")
    ] = None,
    project: options.Project = None,
    validate: Annotated[bool, Option(help="Cross-validate it beside plain nb.")] = True,
    features: options.Features,
    rows: options.Rows,
    classes: options.Classes,
    output: options.Output,
    file: options.InputFile,
) -> None:
    """Train a model, and store it in SCOREFOLD_DATA_DIR."""
    from scorefold.cli.commands.fitting import train_model

    training = options.Training(file, target, features, rows, classes, project)
    train_model(training, algorithm, name, tags or [], validate, output)


def predict(
    *,
    model: options.Ref,
    project: options.Project = None,
    out: Annotated[
        Path | None,
        Option("--out", metavar="OUT", help="Write every row, as CSV or to a .parquet."),
    ] = None,
    keep: Annotated[
        list[str] | None, column("Copy it beside the predictions, such as an id. Repeatable.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="For two classes: the least probability that is positive.")
    ] = None,
    y_score_threshold: Annotated[
        float | None, Option(help="Or the least y_score, which is log-odds, that is positive.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each feature's share of the log-odds.")
    ] = False,
    json: options.Json = False,
    file: options.InputFile,
) -> None:
    """Classify a file's rows with a stored model."""
    from scorefold.cli.commands.predicting import classify

    if keep and json and out is None:
        raise no_effect(("keep",), "on --json")
    cuts = {"threshold": threshold, "y_score_threshold": y_score_threshold}
    fields = {"model": model, "explain": explain or None, **cuts}
    classify(file, fields, keep or [], out, json, project)
