"""The scores and intervals of a window's labelled rows, or of each of its slices."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scorefold.compute.arrays import Ints
from scorefold.compute.inference.bootstrap import MOST_UNITS, Confidence, steps_a_resample
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.proportions import is_proportion
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import applicable, score
from scorefold.compute.monitoring.truth import Bias
from scorefold.errors import InvalidInputError
from scorefold.limits import Limits
from scorefold.settings import Settings
from scorefold.tables.labels import Classes
from scorefold.wording import show
from scorefold.workflows.answers import to_interval, with_nulls
from scorefold.workflows.scoring.confidence import check_resampling
from scorefold.workflows.scoring.subsets import score_subsets
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.uncertainty import Interval

_USUAL, _LEAST = Confidence(), Confidence(resamples=100)
# Of `max_work`, for a window's intervals and again for its slices', so that both fit a request.
_SHARE_OF_WORK = 0.2
_STEPS_A_CLASS = 60


@dataclass
class Scored:
    scores: Scores
    intervals: dict[str, Interval]
    warnings: list[Notice]
    too_small: bool = False


@dataclass(frozen=True)
class Scorer:
    """Scores labelled rows. For alerts, `only` limits the intervals and drops explanations."""

    classes: Classes
    settings: Settings
    only: Collection[str] | None = None

    def __call__(
        self, rows: Predictions, members: Sequence[Ints], sharing: int = 1
    ) -> list[Scored]:
        """Scores each set of labelled rows. `sharing` such calls divide the work among them."""
        confidence = self._affordable(rows, len(members), sharing)
        if self.only is not None:
            return [self._briefly(rows.take(each), confidence) for each in members]
        subsets = score_subsets(rows, self.classes, members, confidence, matrices=False)
        found = [Scored(p.scores, p.intervals or {}, p.warnings, p.too_small) for p in subsets]
        if confidence is None:
            message = "Scores that need resampling have no interval, as the window is too large."
            for scored, each in zip(found, members, strict=True):
                scored.intervals = self._briefly(rows.take(each), None).intervals
                scored.warnings.append(Notice(code=Code.NO_INTERVAL, message=message))
        return found

    def _affordable(self, rows: Predictions, subsets: int, sharing: int) -> Confidence | None:
        """The resampling that a window can afford: a large one gets less, or none."""
        steps = steps_a_resample(rows, subsets) + subsets * rows.n_classes * _STEPS_A_CLASS
        resamples = int(_SHARE_OF_WORK * self.settings.max_work / sharing / steps)
        try:
            check_resampling(rows, _LEAST, Limits(self.settings))
        except InvalidInputError:
            return None
        if resamples < _LEAST.resamples:
            return None
        return Confidence(resamples=min(resamples, _USUAL.resamples))

    def _briefly(self, rows: Predictions, confidence: Confidence | None) -> Scored:
        evidence = gather(rows)
        metrics = [
            metric
            for metric in applicable(evidence)
            if (self.only is None or metric.name in self.only)
            and (confidence is not None or _is_cheap(metric, rows))
        ]
        found = find_intervals(rows, evidence, metrics, confidence or _USUAL, per_class=False)
        intervals = {name: to_interval(bounds) for name, bounds in found.scores.items()}
        return Scored(with_nulls(score(evidence)), intervals, [])


def _is_cheap(metric: Metric, rows: Predictions) -> bool:
    """Whether its interval has a formula, or resamples a few counts."""
    of_few_counts = metric.component == "confusion" and rows.n_classes**2 <= MOST_UNITS
    return of_few_counts or metric.delong or is_proportion(metric.name, rows)


def without_biased(scored: Scored, bias: Bias | None) -> Scored:
    """`scored` with null for the scores and intervals that unfair labels would bias."""
    if bias is None:
        return scored
    no_ends = {"low": None, "high": None}
    return Scored(
        {name: value if name in bias.unbiased else None for name, value in scored.scores.items()},
        {
            name: each if name in bias.unbiased else each.model_copy(update=no_ends)
            for name, each in scored.intervals.items()
        },
        [explain_bias(bias), *(each for each in scored.warnings if each.metric in bias.unbiased)],
        scored.too_small,
    )


def explain_bias(bias: Bias) -> Notice:
    cause = (
        "Some predictions get their truth more often than others"
        if bias.by_prediction
        else "The truth seems to come sooner for some classes or rows than for others"
    )
    if bias.slicing is not None:
        cause = f"Some values of {show(bias.slicing)} get their truth sooner than others"
    but = f" but {' and '.join(sorted(bias.unbiased))}" if bias.unbiased else ""
    message = (
        f"{cause}, so the labelled rows are no fair sample. That would bias all scores{but}. They "
        "are null, and not judged, until more truth comes."
    )
    return Notice(code=Code.UNEVEN_TRUTH, message=message)
