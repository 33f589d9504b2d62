"""The paired tests among many candidates, each made when it is first needed, and their ranking."""

from collections.abc import Sequence

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.paired import Side, compare_sides
from scorefold.compute.inference.results import Difference
from scorefold.compute.inference.standings import stand
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.workflows.answers import or_null
from scorefold_schemas.changes import Ranked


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


def rank_predictions(
    names: Sequence[str], rows: Sequence[Predictions], metric: Metric, confidence: Confidence
) -> list[Ranked]:
    """Best first. All `rows` have the same truths in the same order, and share their classes."""
    return Contest([Side.of(each, metric) for each in rows], confidence).rank(names, metric)
