"""The paired tests among many candidates, each made when it is first needed, and their ranking."""

from collections.abc import Collection, Iterable, Sequence

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.paired import Side, compare_sides, resampled_rows
from scorefold.compute.inference.results import Difference
from scorefold.compute.inference.standings import stand
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.table import applicable
from scorefold.context import Context
from scorefold.errors import required
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.pairing import in_order_of_ids
from scorefold.tables.predictions import PredictionTable, read_predictions
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.comparisons import check_distinct, find_metrics
from scorefold.workflows.scoring.confidence import check_resampling, resolve_confidence
from scorefold_schemas.changes import Ranked
from scorefold_schemas.compare import CompareRequest

_DEFAULTS = ("roc_auc", "roc_auc_ovr", "accuracy")
# A few planned labels can seldom tell two ROC AUCs apart.
_OF_STRATA = ("f1", "f1_macro")
_OF_SETS = ("roc_auc_macro", "f1_micro")
# Working values: a test tallies two candidates at once, while all keep their columns.
_CELLS_A_ROW, _CELLS_A_PREDICTION = 28, 2


def read_candidates(
    request: CompareRequest, columns: Columns, limits: Limits
) -> dict[str, PredictionTable]:
    y_true, given = required(columns.truth, "y_true"), required(columns.candidates, "candidates")
    names = [candidate.name for candidate in given]
    check_distinct(names, "candidates")
    limits.check_rows(len(y_true), _CELLS_A_ROW + _CELLS_A_PREDICTION * len(names))
    return dict(zip(names, read_predictions(columns, request, limits, request.top_k), strict=True))


def shared_scores(evidence: Iterable[Evidence]) -> set[str]:
    return set.intersection(
        *({m.name for m in applicable(each) if m.has_input(each)} for each in evidence)
    )


def default_score(shared: Collection[str], columns: Columns, *, of_sets: bool = False) -> str:
    first = _OF_SETS if of_sets else () if columns.strata is None else _OF_STRATA
    return next((name for name in (*first, *_DEFAULTS) if name in shared), "accuracy")


class Contest:
    """Candidates' predictions for the same rows, in the same order."""

    def __init__(self, sides: Sequence[Side], confidence: Confidence) -> None:
        self.sides, self.confidence = sides, confidence
        # By two candidates' places, the lower first, and then by score.
        self.found: dict[tuple[int, int], dict[str, Difference]] = {}

    def test(self, a: int, b: int, metrics: Sequence[Metric]) -> dict[str, Difference]:
        """a's scores minus b's. Scores that are asked for together share their resamples."""
        first, second = sorted((a, b))
        known = self.found.setdefault((first, second), {})
        if new := [metric for metric in metrics if metric.name not in known]:
            known |= compare_sides(self.sides[first], self.sides[second], new, self.confidence)
        return {m.name: known[m.name] if a < b else known[m.name].reversed() for m in metrics}

    def scores(self, metric: Metric) -> list[float]:
        return [float(metric.measure(side.evidence)) for side in self.sides]

    def rank(self, names: Sequence[str], metric: Metric) -> list[Ranked]:
        def test(best: int, other: int) -> Difference:
            return self.test(best, other, [metric])[metric.name]

        ranking = []
        for each in stand(self.scores(metric), metric, test, self.confidence.level):
            side = self.sides[each.place]
            found = find_intervals(
                side.sample, side.evidence, [metric], self.confidence, per_class=False
            )
            ranking.append(
                Ranked(
                    name=names[each.place],
                    score=or_null(each.score),
                    low=or_null(found.scores[metric.name].low),
                    high=or_null(found.scores[metric.name].high),
                    rank=each.rank,
                    tied_with_best=each.tied_with_best,
                    p_adjusted=or_null(each.p_adjusted),
                )
            )
        return ranking


def rank_candidates(
    request: CompareRequest, columns: Columns, context: Context
) -> tuple[Metric, list[Ranked]]:
    """A comparison's first score and its `ranking` alone, for any number of candidates."""
    limits, confidence = context.limits, resolve_confidence(request.confidence, context.limits)
    tables = read_candidates(request, in_order_of_ids(columns), limits)
    rows = [table.predictions for table in tables.values()]
    # One row shows which scores there are.
    shared = shared_scores(gather(each.take(slice(1))) for each in rows)
    metric = find_metrics(request.metrics or [default_score(shared, columns)], shared)[0]
    if (tested := resampled_rows(rows[0], [metric])) is not None:
        # Each has its interval, and both sides of a test.
        check_resampling(tested, confidence, limits, times=3 * len(rows))
    contest = Contest([Side.of(each, metric) for each in rows], confidence)
    return metric, contest.rank(list(tables), metric)
