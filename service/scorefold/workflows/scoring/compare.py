"""Comparing sets of predictions for the same rows."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

from scorefold.compute.inference.bootstrap import Confidence, steps_a_resample
from scorefold.compute.inference.derivatives import is_smooth
from scorefold.compute.inference.paired import Side, resampled_rows
from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.inference.standings import best_of
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, applicable
from scorefold.context import Context
from scorefold.errors import InvalidInputError, no_effect
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.pairing import in_order_of_ids
from scorefold.wording import Words
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.scoring.assessors import assessor_of
from scorefold.workflows.scoring.changed_slices import ChangeSearch, are_chosen, search_metric
from scorefold.workflows.scoring.changes import find_changes, rows_wanted
from scorefold.workflows.scoring.comparisons import (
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
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold.workflows.scoring.metrics import add_details, report
from scorefold.workflows.scoring.paired_gates import (
    Duel,
    check_duels,
    judge_duels,
    place_of,
    read_duels,
    tie_warnings,
)
from scorefold.workflows.scoring.ranking import (
    Contest,
    default_score,
    read_candidates,
    shared_scores,
)
from scorefold.workflows.scoring.score_doubts import named_doubts
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CandidateScores, CompareRequest, CompareResponse
from scorefold_schemas.metrics import MetricsRequest

# Among more candidates, only the best is tested against each other one.
_ALL_PAIRS_UP_TO = 10

Pair = tuple[int, int]


def compare_predictions(
    request: CompareRequest, columns: Columns, context: Context
) -> CompareResponse:
    ordered = in_order_of_ids(columns)
    try:
        return _compare(request, ordered, context.limits)
    except InvalidInputError as error:
        if ordered is not columns and any(isinstance(step, int) for step in error.loc):
            # It names a row by its place among the ids. This finds the same fault as it was sent.
            _compare(request, columns, context.limits)
        raise


def _compare(request: CompareRequest, columns: Columns, limits: Limits) -> CompareResponse:
    named = read_candidates(request, columns, limits)
    names, tables = list(named), list(named.values())
    held = _held(request, names)
    _refuse_idle_features(request, columns, held)
    matrices = request.matrices is not False
    cells = len(tables) * len(tables[0].classes) ** 2 * matrices
    limits.check("max_answer_values", cells, "matrix cells (candidates x classes x classes)")
    check_results(limits, tables[0].classes.labels, results=len(tables))
    confidence = resolve_confidence(request.confidence, limits)
    rows = [table.predictions for table in tables]
    each_own = MetricsRequest(
        confidence=request.confidence, cross_slices=request.cross_slices, fairness=request.fairness
    )
    assessors = [
        assessor_of(each_own, columns, table, limits, len(tables), matrices=matrices)
        for table in tables
    ]
    evidence, slicings = [each.whole.evidence for each in assessors], assessors[0].slicings
    ranked = next((each for each in rows if each.ranking is not None), rows[0])
    points = points_wanted(request, ranked, limits, len(tables))
    listed = rows_wanted(request.changed_rows, tables, len(held), limits)

    check_extra_scores(request.extra_scores, {m.name for e in evidence for m in applicable(e)})
    shared = shared_scores(evidence)
    wanted = request.metrics or [default_score(shared, columns)]
    metrics = find_metrics(wanted, shared)
    duels = read_duels(request.gates or (), request.against, named, slicings, shared)
    tested = _distinct([*metrics, *(duel.metric for duel in duels if duel.label is None)])
    contest = Contest(list(map(Side, rows, evidence)), confidence)
    pairs, unlisted = _pairs(request, held, contest, metrics[0])
    _check_size(request, rows, tested, _n_tests(pairs, duels, len(names)), confidence, limits)
    check_duels(duels, contest, slicings, limits)
    search = ChangeSearch(
        columns,
        tables[held[0][0] if held else 0],
        slicings,
        search_metric(metrics, shared),
        limits,
        len(held),
        is_asked=request.against is not None,
    )

    candidates = []
    for name, table, assessor in zip(names, tables, assessors, strict=True):
        candidate = CandidateScores(name=name, **dict(report(table, assessor.whole)))
        assessor.fill(candidate, candidate.per_class)
        has_curves = table.predictions.ranking is not None
        add_details(candidate, table, request, points if has_curves else None, limits)
        candidates.append(candidate)
    differences = {}
    for a, b in pairs:
        gated = (d.metric for d in duels if d.is_whole and {a, b} == set(d.pair))
        differences[a, b] = contest.test(a, b, _distinct([*metrics, *gated]))
    comparisons, winner = compare_pairs(names, metrics, differences, confidence.level, unlisted)
    ranking = contest.rank(names, metrics[0])
    if len(pairs) < comb(len(names), 2) and sum(each.tied_with_best for each in ranking) == 1:
        winner = ranking[0].name
    for each in ranking if winner is not None else ():
        each.tied_with_best = each.name == winner
    gates = judge_duels(duels, contest, tables[0].classes, slicings)
    answer = CompareResponse(
        candidates=candidates,
        metrics=wanted,
        confidence=echo(confidence),
        comparisons=comparisons,
        winner=winner,
        against=request.against,
        ranking=ranking,
        unmatched=columns.unmatched and dict(columns.unmatched),
        gates=gates or None,
        passed=all(gate.status == PASSED for gate in gates) if gates else None,
        warnings=[
            *tables[0].about_classes,
            *(each for c in candidates for each in named_doubts(c.name, c.warnings)),
            *(sample_caveats(rows[0]) or _class_caveats(rows, evidence, tested)),
            *_test_warnings(rows, tested, contest),
            *tie_warnings(gates),
            *search.warnings,
        ],
    )
    for a, b in held:
        holder = answer if len(names) == 2 else answer.candidates[a]
        holder.changes = find_changes((names[a], names[b]), tables[a], tables[b], columns, listed)
        holder.changed_slices = search.find(tables[a], tables[b], confidence)
    return answer


def _held(request: CompareRequest, names: Sequence[str]) -> list[Pair]:
    """The places of each candidate whose changes are given, and of the one that it is held to."""
    if request.against is not None:
        against = place_of(request.against, names, ("against",))
    elif len(names) == 2:
        against = 0 if {gate.against for gate in request.gates or ()} == {names[0]} else 1
    else:
        return []
    return [(place, against) for place in range(len(names)) if place != against]


def _refuse_idle_features(request: CompareRequest, columns: Columns, held: list[Pair]) -> None:
    is_searched = bool(held) and columns.has_features
    is_read = any(each.model is not None for each in columns.candidates or ())
    if not held and not is_read and columns.has_features and are_chosen(columns):
        field = next((f for f in ("X", "records") if getattr(request, f) is not None), "features")
        raise no_effect((field,), Words("among more than two, without {against} or a {model}"))
    for field, is_used in (("categorical", is_searched), ("feature_names", columns.has_features)):
        if getattr(request, field) is not None and not is_used:
            raise no_effect((field,), "without features to search")


def _pairs(
    request: CompareRequest, held: list[Pair], contest: Contest, metric: Metric
) -> tuple[list[Pair], int]:
    """The pairs to list, and how many more there were to pick them from."""
    places = range(len(contest.sides))
    if request.against is not None:
        return held, 0
    if len(places) <= _ALL_PAIRS_UP_TO:
        return list(combinations(places, 2)), 0
    best = best_of(contest.scores(metric), metric)
    return [(best, place) for place in places if place != best], comb(len(places) - 1, 2)


def _n_tests(pairs: list[Pair], duels: list[Duel], candidates: int) -> int:
    """The pairs that are tested on all rows, at most: those listed, gated or ranked."""
    known = {tuple(sorted(pair)) for pair in pairs} | {d.pair for d in duels if d.is_whole}
    return min(len(known) + candidates - 1, comb(candidates, 2))


def _distinct(metrics: list[Metric]) -> list[Metric]:
    return list({metric.name: metric for metric in metrics}.values())


def _test_warnings(
    rows: list[Predictions], metrics: list[Metric], contest: Contest
) -> list[Notice]:
    warnings, differences, confidence = (
        different_rows(rows, metrics),
        contest.found,
        contest.confidence,
    )
    found = {m.name: [p[m.name] for p in differences.values() if m.name in p] for m in metrics}
    for name in (name for name, pairs in found.items() if any(p.test is None for p in pairs)):
        why = "it is undefined, or its spread is unknown"
        if rows[0].design is not None and not is_smooth(METRICS[name]):
            why = "with strata, no test of this kind of score holds its level"
        message = f"A pair was not tested on {name}: {why}."
        warnings.append(Notice(code=Code.NO_TEST, message=message, metric=name))
    for name, pairs in found.items():
        if undefined := max((pair.undefined for pair in pairs), default=0):
            message = (
                f"A difference in {name} is undefined in up to {undefined:,} of "
                f"{confidence.resamples:,} resamples. Its test covers the rest."
            )
            warnings.append(Notice(code=Code.UNDEFINED_RESAMPLES, message=message, metric=name))
    for metric in (metric for metric in metrics if metric.gaps and rows[0].design is None):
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
    request: CompareRequest,
    rows: list[Predictions],
    metrics: list[Metric],
    tests: int,
    confidence: Confidence,
    limits: Limits,
) -> None:
    """Limits the resampling, of which McNemar's and DeLong's tests need none."""
    for predictions in rows:
        tested = resampled_rows(predictions, metrics)
        if request.confidence is not None:
            more = 0 if tested is None else 2 * tests * steps_a_resample(tested)
            check_resampling(predictions, confidence, limits, times=len(rows), more=more)
        elif tested is not None:
            check_resampling(tested, confidence, limits, times=2 * tests)
