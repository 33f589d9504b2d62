"""Recalibrating a model's scores or probabilities."""

from dataclasses import replace
from math import isnan

import numpy as np

from scorefold.compute import recalibration
from scorefold.compute.arrays import Floats, mean_one
from scorefold.compute.folds.splits import INNER_FOLDS, assign_folds
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.metrics import curves
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, applicable, on_request, score
from scorefold.compute.recalibration import ISOTONIC, LOGITS, PROBABILITIES, SCORES
from scorefold.context import Context
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.calibration_maps import of_focus, write_map
from scorefold.tables.class_names import classes_in
from scorefold.tables.columns import Columns
from scorefold.tables.outputs import as_probabilities, decide
from scorefold.tables.predictions import PredictionTable, read_predictions
from scorefold.wording import Words
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import to_interval, with_nulls
from scorefold.workflows.scoring.confidence import (
    check_resampling,
    check_sortable,
    echo,
    resolve_confidence,
    sample_caveats,
)
from scorefold.workflows.scoring.curves import Bands
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold.workflows.scoring.metric_warnings import explain_undefined
from scorefold.workflows.scoring.score_doubts import score_doubts
from scorefold_schemas.base import Notice
from scorefold_schemas.calibration import Calibrated, CalibrationRequest, CalibrationResponse
from scorefold_schemas.codes import Code
from scorefold_schemas.curves import CalibrationCurve
from scorefold_schemas.metrics import ClassOptions

_SCORES = ("log_loss", "brier_score", "ece", "observed_over_expected", "roc_auc", "roc_auc_ovr")
# Working values for each output, and the steps of one fit of it.
_CELLS_AN_OUTPUT, _STEPS_AN_OUTPUT = 8, 60


def recalibrate(
    request: CalibrationRequest, columns: Columns, context: Context
) -> CalibrationResponse:
    table, limits = _read(request, columns, context.limits), context.limits
    classes, asked = table.classes, request.extra_scores or []
    sent = replace(table.predictions, extra=on_request(asked))
    confidence = resolve_confidence(request.confidence, limits)
    if request.confidence is not None:
        check_resampling(sent, confidence, limits, times=2)
    if (folds := assign_folds(sent.true, sent.groups, confidence.seed)) is None:
        remedy = "A map is tested on other groups than it is fitted on, so give two at least."
        raise invalid(Code.OUT_OF_RANGE, ("groups",), "holds one group only.", remedy)
    method = request.method or (
        recalibration.TEMPERATURE if sent.focus is None else recalibration.SIGMOID
    )
    form, outputs = _outputs(request, columns, table)
    true = sent.true if sent.focus is None else (sent.true == sent.focus).astype(np.intp)
    fitted, mapped = recalibration.cross_fit(
        method, form, outputs, true, mean_one(sent.weights), folds
    )
    probabilities = mapped if sent.focus is None else as_probabilities(mapped, sent.focus)
    predicted, _ = decide(mapped, probabilities, classes, None, False)
    after = replace(sent, predicted=predicted, ranking=mapped, probabilities=probabilities)
    available = [metric.name for metric in applicable(gather(after.take(slice(1))))]
    check_extra_scores(asked, available)
    names = [name for name in dict.fromkeys([*_SCORES, *asked]) if name in available]
    wanted = None if request.confidence is None else confidence
    (before, old), (later, new) = (_assess(rows, names, wanted) for rows in (sent, after))
    return CalibrationResponse(
        n=len(sent),
        labels=classes.labels,
        positive_label=classes.positive_label,
        method=method,
        folds=int(folds.max()) + 1,
        confidence=wanted and echo(wanted),
        before=before,
        after=later,
        map=write_map(fitted, classes),
        warnings=[
            *score_doubts(table, old),
            *table.warnings,
            *_no_gain(old, new, method),
            *explain_undefined(new, has_positive=classes.positive is not None),
            *(sample_caveats(sent) if wanted else ()),
        ],
    )


def _read(request: CalibrationRequest, columns: Columns, limits: Limits) -> PredictionTable:
    if columns.outputs.scores is None:
        raise invalid(Code.MISSING_FIELD, ("y_score",), Words("is needed, or else {y_proba}."))
    check_sortable(len(columns.outputs.scores), limits)
    options = ClassOptions(
        labels=request.labels, positive_label=request.positive_label, as_is=request.as_is
    )
    (table,) = read_predictions(columns, options, limits, prevalence=request.prevalence)
    rows = table.predictions
    assert rows.ranking is not None
    if np.count_nonzero(rows.support()) < 2:
        remedy = "A map is fitted on rows of two classes at least."
        raise invalid(Code.ONE_CLASS, ("y_true",), "holds one class only.", remedy)
    check_results(limits, table.classes.labels, results=3)
    what = f"cells ({_CELLS_AN_OUTPUT} for each probability)"
    limits.check("max_cells", _CELLS_AN_OUTPUT * rows.ranking.size, what, ("y_proba",))
    steps = _STEPS_AN_OUTPUT * (1 + INNER_FOLDS) * rows.ranking.size
    limits.check("max_work", steps, "steps of fitting a map for each fold")
    return table


def _outputs(
    request: CalibrationRequest, columns: Columns, table: PredictionTable
) -> tuple[str, Floats]:
    rows, given, labels = table.predictions, columns.outputs.y_proba, table.classes.labels
    assert rows.ranking is not None
    if request.y_proba_are != LOGITS or given is None:
        return SCORES if rows.probabilities is None else PROBABILITIES, rows.ranking
    # Read again, as a softmax rounds the surest rows to 0 and 1.
    logits = table.sampling.keep(given.numbers(("y_proba",)))
    if not table.are_listed and (named := classes_in(given.names, labels)):
        logits = logits[:, list(map(named.index, labels))]
    return LOGITS, of_focus(logits, rows.focus, LOGITS)


def _assess(
    rows: Predictions, names: list[str], confidence: Confidence | None
) -> tuple[Calibrated, dict[str, float]]:
    evidence = gather(rows, among={METRICS[name].component for name in names})
    scores = dict.fromkeys(names, np.nan) | score(evidence, names)
    level = Confidence.level if confidence is None else confidence.level
    found = Calibrated(scores=with_nulls(scores), curve=_curve(rows, level))
    if confidence is not None:
        metrics = [METRICS[name] for name in names]
        bounds = find_intervals(rows, evidence, metrics, confidence, per_class=False).scores
        found.intervals = {name: to_interval(each) for name, each in bounds.items()}
    return found, scores


def _curve(rows: Predictions, level: float) -> CalibrationCurve | None:
    if rows.probabilities is None:
        return None
    if rows.focus is None:
        is_so, claimed = rows.is_right(), rows.sureness()
    else:
        is_so, claimed = rows.true == rows.focus, rows.probabilities[:, rows.focus].copy()
    edges = curves.decile_edges(claimed, rows.weights)
    sums = curves.calibration_sums(is_so, claimed, rows.weights, edges)
    return Bands.at(level, rows).curve(sums[1])


def _no_gain(old: dict[str, float], new: dict[str, float], method: str) -> list[Notice]:
    if isnan(old["log_loss"]) or new["log_loss"] < old["log_loss"]:
        return []
    mend = "Keep the probabilities as they are, or try another method."
    if method == ISOTONIC:
        mend = "An isotonic map is too sure at its ends unless rows are many. Try `sigmoid`."
    message = (
        f"Cross-fitted, the map takes log_loss from {old['log_loss']:.4g} to "
        f"{new['log_loss']:.4g}, which is no gain. {mend}"
    )
    return [Notice(code=Code.NO_GAIN, message=message, metric="log_loss")]
