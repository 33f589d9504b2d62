"""Comparing sets of predictions for the same rows."""

from dataclasses import replace
from functools import partial
from itertools import combinations

from scorefold.compute.inference.bootstrap import Confidence, steps_a_resample
from scorefold.compute.inference.paired import compare, resampled_rows
from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import applicable
from scorefold.context import Context
from scorefold.errors import required
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import PredictionTable, read_predictions
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.scoring.assessment import Assessor
from scorefold.workflows.scoring.comparisons import (
    check_distinct,
    compare_pairs,
    different_rows,
    find_metrics,
)
from scorefold.workflows.scoring.confidence import (
    check_resampling,
    class_caveats,
    echo,
    resolve_confidence,
    sample_caveats,
)
from scorefold.workflows.scoring.curves import points_wanted
from scorefold.workflows.scoring.metrics import add_details, report, score_rows
from scorefold.workflows.scoring.paired_gates import Differences, read_duels, tie_warnings
from scorefold.workflows.scoring.score_doubts import named_doubts
from scorefold.workflows.scoring.subsets import score_subsets
from scorefold_schemas.assessment import AssessedRows
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CandidateScores, CompareRequest, CompareResponse

_DEFAULTS = ("roc_auc", "roc_auc_ovr", "accuracy")
# Working values: a test tallies two candidates at once, while all keep their columns.
_CELLS_A_ROW, _CELLS_A_PREDICTION = 28, 2


def compare_predictions(
    request: CompareRequest, columns: Columns, context: Context
) -> CompareResponse:
    y_true, given = required(columns.truth, "y_true"), required(columns.candidates, "candidates")
    limits, names = context.limits, [candidate.name for candidate in given]
    check_distinct(names, "candidates")
    limits.check_rows(len(y_true), _CELLS_A_ROW + _CELLS_A_PREDICTION * len(names))
    tables = read_predictions(columns, request, limits, request.top_k)
    matrices = request.matrices is not False
    cells = len(tables) * len(tables[0].classes) ** 2 * matrices
    limits.check("max_answer_values", cells, "matrix cells (candidates x classes x classes)")
    check_results(limits, tables[0].classes.labels, results=len(tables))
    confidence = resolve_confidence(request.confidence, limits)
    rows = [table.predictions for table in tables]
    assessors = [_assessor(request, columns, table, limits, len(tables)) for table in tables]
    evidence = [assessor.whole.evidence for assessor in assessors]
    ranked = next((each for each in rows if each.ranking is not None), rows[0])
    points = points_wanted(request, ranked, limits, len(tables))

    shared = set.intersection(
        *({m.name for m in applicable(each) if m.has_input(each)} for each in evidence)
    )
    wanted = request.metrics or [next((name for name in _DEFAULTS if name in shared), "accuracy")]
    metrics = find_metrics(wanted, shared)
    duels = read_duels(request.gates or (), names, shared)
    tested = _distinct([*metrics, *(duel.metric for duel in duels)])
    _check_size(rows, tested, confidence, limits, with_intervals=request.confidence is not None)

    candidates = []
    for name, table, assessor in zip(names, tables, assessors, strict=True):
        candidate = CandidateScores(name=name, **dict(report(table, assessor.whole)))
        assessor.fill(candidate, candidate.per_class)
        has_curves = table.predictions.ranking is not None
        add_details(candidate, table, request, points if has_curves else None, limits)
        candidates.append(candidate)
    differences = {}
    for a, b in combinations(range(len(rows)), 2):
        own = _distinct([*metrics, *(duel.metric for duel in duels if duel.pair == (a, b))])
        differences[a, b] = compare(rows[a], rows[b], own, confidence, (evidence[a], evidence[b]))
    comparisons, winner = compare_pairs(names, metrics, differences, confidence.level)
    gates = [duel.judge(differences) for duel in duels]
    return CompareResponse(
        candidates=candidates,
        metrics=wanted,
        confidence=echo(confidence),
        comparisons=comparisons,
        winner=winner,
        gates=gates or None,
        passed=all(gate.status == PASSED for gate in gates) if gates else None,
        warnings=[
            *tables[0].about_classes,
            *(each for c in candidates for each in named_doubts(c.name, c.warnings)),
            *(sample_caveats(rows[0]) or _class_caveats(rows, evidence, tested)),
            *_test_warnings(rows, tested, differences, confidence),
            *tie_warnings(gates),
        ],
    )


def _distinct(metrics: list[Metric]) -> list[Metric]:
    return list({metric.name: metric for metric in metrics}.values())


def _assessor(
    request: CompareRequest, columns: Columns, table: PredictionTable, limits: Limits, results: int
) -> Assessor[Predictions]:
    """The assessor of one candidate's scores, intervals and slices."""
    rows, classes, matrices = table.predictions, table.classes, request.matrices is not False
    return Assessor(
        AssessedRows(confidence=request.confidence, cross_slices=request.cross_slices),
        # Here groups bear on the tests, and so have an effect without intervals too.
        replace(columns, groups=None),
        rows,
        table.sampling,
        partial(score_rows, classes=classes, matrices=matrices),
        limits,
        classes.labels,
        partial(score_subsets, rows, classes, matrices=matrices),
        results,
    )


def _test_warnings(
    rows: list[Predictions], metrics: list[Metric], differences: Differences, confidence: Confidence
) -> list[Notice]:
    warnings = different_rows(rows, metrics)
    found = {m.name: [p[m.name] for p in differences.values() if m.name in p] for m in metrics}
    for name in (name for name, pairs in found.items() if any(p.test is None for p in pairs)):
        message = f"A pair was not tested on {name}: it is undefined, or its spread is unknown."
        warnings.append(Notice(code=Code.NO_TEST, message=message, metric=name))
    for name, pairs in found.items():
        if undefined := max(pair.undefined for pair in pairs):
            message = (
                f"A difference in {name} is undefined in up to {undefined:,} of "
                f"{confidence.resamples:,} resamples. Its test covers the rest."
            )
            warnings.append(Notice(code=Code.UNDEFINED_RESAMPLES, message=message, metric=name))
    for metric in (metric for metric in metrics if metric.gaps is not None):
        message = (
            f"{metric.name} is the size of a gap, whose spread a bootstrap gauges poorly. Its test "
            "can raise false alarms somewhat more often than its level says."
        )
        warnings.append(Notice(code=Code.ROUGH_TEST, message=message, metric=metric.name))
    return warnings


def _class_caveats(
    rows: list[Predictions], evidence: list[Evidence], metrics: list[Metric]
) -> list[Notice]:
    """One for each score that is in doubt for any candidate."""
    sides = zip(rows, evidence, strict=True)
    doubted = {w.metric: w for side in sides for w in class_caveats(*side, metrics)}
    return list(doubted.values())


def _check_size(
    rows: list[Predictions],
    metrics: list[Metric],
    confidence: Confidence,
    limits: Limits,
    *,
    with_intervals: bool,
) -> None:
    """Limits the resampling, of which McNemar's and DeLong's tests need none."""
    sides = len(rows) * (len(rows) - 1)
    for predictions in rows:
        tested = resampled_rows(predictions, metrics)
        if with_intervals:
            more = 0 if tested is None else sides * steps_a_resample(tested)
            check_resampling(predictions, confidence, limits, times=len(rows), more=more)
        elif tested is not None:
            check_resampling(tested, confidence, limits, times=sides)
