"""Comparing sets of predictions for the same rows."""

from scorefold.compute.metrics.table import applicable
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
from scorefold.workflows.scoring.compare_sets import compare_sets
from scorefold.workflows.scoring.curves import points_wanted
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold.workflows.scoring.metrics import add_details, report
from scorefold.workflows.scoring.paired_tests import Pair, PairedTests, held_pairs
from scorefold.workflows.scoring.ranking import read_candidates
from scorefold_schemas.compare import CandidateScores, CompareRequest, CompareResponse
from scorefold_schemas.metrics import MetricsRequest


def compare_predictions(
    request: CompareRequest, columns: Columns, context: Context
) -> CompareResponse:
    ordered, work = in_order_of_ids(columns), compare_sets if request.multilabel else _compare
    try:
        answer = work(request, ordered, context.limits)
    except InvalidInputError as error:
        if ordered is not columns and any(isinstance(step, int) for step in error.loc):
            # It names a row by its place among the ids. This finds the same fault as it was sent.
            work(request, columns, context.limits)
        raise
    answer.unmatched = None if columns.unmatched is None else dict(columns.unmatched)
    return answer


def _compare(request: CompareRequest, columns: Columns, limits: Limits) -> CompareResponse:
    if request.separator is not None:
        raise no_effect(("separator",), Words("without {multilabel}"))
    named = read_candidates(request, columns, limits)
    names, tables = list(named), list(named.values())
    held = held_pairs(request, names)
    _refuse_idle_features(request, columns, held)
    matrices = request.matrices is not False
    cells = len(tables) * len(tables[0].classes) ** 2 * matrices
    limits.check("max_answer_values", cells, "matrix cells (candidates x classes x classes)")
    check_results(limits, tables[0].classes.labels, results=len(tables))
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
    tests = PairedTests(request, columns, named, evidence, slicings, limits)
    search = ChangeSearch(
        columns,
        tables[held[0][0] if held else 0],
        slicings,
        search_metric(tests.metrics, tests.shared),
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
    answer = tests.answer(candidates)
    answer.warnings = [*tables[0].about_classes, *answer.warnings, *search.warnings]
    for a, b in held:
        holder = answer if len(names) == 2 else answer.candidates[a]
        holder.changes = find_changes((names[a], names[b]), tables[a], tables[b], columns, listed)
        holder.changed_slices = search.find(tables[a], tables[b], tests.confidence)
    return answer


def _refuse_idle_features(request: CompareRequest, columns: Columns, held: list[Pair]) -> None:
    is_searched = bool(held) and columns.has_features
    is_read = any(each.model is not None for each in columns.candidates or ())
    if not held and not is_read and columns.has_features and are_chosen(columns):
        field = next((f for f in ("X", "records") if getattr(request, f) is not None), "features")
        raise no_effect((field,), Words("among more than two, without {against} or a {model}"))
    for field, is_used in (("categorical", is_searched), ("feature_names", columns.has_features)):
        if getattr(request, field) is not None and not is_used:
            raise no_effect((field,), "without features to search")
