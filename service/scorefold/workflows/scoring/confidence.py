"""What every route with intervals shares: the options, the limits, and the caveats."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from math import inf, isnan

from scorefold.compute.inference.bias import is_biased
from scorefold.compute.inference.bootstrap import (
    Confidence,
    steps_a_resample,
)
from scorefold.compute.inference.intervals import (
    BOOTSTRAP,
    CLASS_RATES,
    Intervals,
    find_intervals,
)
from scorefold.compute.inference.requirements import Requirement
from scorefold.compute.inference.results import Bounds
from scorefold.compute.inference.samples import Sample, as_sample
from scorefold.compute.inference.small_classes import ENOUGH_ROWS, ClassSizes
from scorefold.compute.inference.stratified import has_no_interval
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions, Rows, Task
from scorefold.compute.metrics.table import METRICS, applicable
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.wording import Location, Text, Words
from scorefold.workflows.answers import to_interval
from scorefold.workflows.scoring.metric_names import find_metric
from scorefold_schemas.assessment import (
    AssessedRows,
    Assessment,
    ConfidenceOptions,
    Constraint,
    SliceScores,
)
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import ClassScores
from scorefold_schemas.thresholds import ThresholdResponse

# Below this many units outside the largest class, simulated coverage can fall under 92%.
_ENOUGH_UNITS = 15
# Errors and their squares are skewed, which takes more rows to show.
_ENOUGH_ESTIMATES = 50
_ENOUGH_GROUPS = 30
_ENOUGH_RESAMPLES_A_TAIL = 10
# Sorting and tallying scores holds this many working values for each row at once.
_CELLS_A_ROW = 16
# Summing each group's weights holds this many.
_CELLS_A_GROUPED_ROW = 11


def resolve_confidence(given: ConfidenceOptions | None, limits: Limits) -> Confidence:
    confidence = Confidence(**({} if given is None else given.model_dump()))
    limits.check("max_resamples", confidence.resamples, "resamples", ("confidence", "resamples"))
    return confidence


def echo(confidence: Confidence) -> ConfidenceOptions:
    return ConfidenceOptions(**asdict(confidence))


def read_requirement(given: Constraint, available: Collection[str], loc: Location) -> Requirement:
    metric = find_metric(given.metric, available, (*loc, "metric"))
    check_bounds(metric, given.min, given.max, loc)
    least, most = -inf if given.min is None else given.min, inf if given.max is None else given.max
    return Requirement(metric, least, most, bool(given.on_interval))


def read_requirements(
    given: Sequence[Constraint], available: Collection[str], field: str
) -> list[Requirement]:
    return [read_requirement(each, available, (field, index)) for index, each in enumerate(given)]


def check_bounds(metric: Metric, least: float | None, most: float | None, loc: Location) -> None:
    for side, bound in (("min", least), ("max", most)):
        if bound is not None and not metric.low <= bound <= metric.high:
            cause = f"is {bound:g}, but {metric.name} lies in {metric.low:g}..{metric.high:g}."
            raise invalid(Code.OUT_OF_RANGE, (*loc, side), cause, "Stay within that.")


def check_sortable(rows: int, limits: Limits) -> None:
    limits.check_rows(rows, _CELLS_A_ROW)


def check_resampling(
    rows: Rows, confidence: Confidence, limits: Limits, *, times: float = 1, more: float = 0
) -> None:
    """Limits `times` bootstraps of `rows`, with `more` steps in each resample."""
    steps = confidence.resamples * (times * steps_a_resample(rows) + more)
    what: Text = Words("steps of resampling{fewer_resamples}")
    limits.check("max_work", steps, what, ("confidence",))
    if rows.groups is not None:
        what = f"cells ({_CELLS_A_GROUPED_ROW} a row, with groups)"
        limits.check("max_cells", _CELLS_A_GROUPED_ROW * len(rows), what, ("confidence",))
    if isinstance(rows, Predictions):
        cells = 3 * len(rows) + 10 * min(len(rows), rows.n_classes**2)
        what = "cells (3 a row, and 10 for each pair of classes that may occur)"
        limits.check("max_cells", cells, what, ("confidence",))
    if isinstance(rows, Predictions) and not rows.are_counts:
        cells = 3 * confidence.resamples * rows.n_classes
        limits.check("max_cells", cells, "values (3 x resamples x classes)", ("confidence",))
    if isinstance(rows, Predictions) and rows.ranking is not None and rows.focus is None:
        cells = 6 * rows.ranking.size
        limits.check("max_cells", cells, "cells (6 x rows x classes)", ("confidence",))


def sample_caveats(given: Rows | Sample) -> list[Notice]:
    """Where the rows are too few for any method's stated level to be relied on."""
    sample = as_sample(given)
    rows = sample.like
    enough = _ENOUGH_ESTIMATES if rows.task is Task.REGRESSION else _ENOUGH_UNITS
    if isinstance(rows, Predictions) and rows.design is not None:
        # Its intervals allow for what few rows may lack.
        return []
    if not sample.can_resample:
        message = "All rows are in one group, which allows no interval and no test."
    elif rows.groups is not None and (size := sample.sizes.effective()) < _ENOUGH_GROUPS:
        message = (
            f"The rows are worth only {size:.0f} independent groups of equal weight. Under "
            f"{_ENOUGH_GROUPS}, intervals tend to be too narrow and p-values too small."
        )
    elif (size := sample.sizes.informative) < enough:
        which = "rows outside the largest class" if isinstance(rows, Predictions) else "rows"
        message = (
            f"The {which} are worth only {size:.0f} independent ones of equal weight. Under "
            f"{enough}, intervals and p-values are rough."
        )
    else:
        return []
    return [Notice(code=Code.ROUGH_INTERVAL, message=message)]


def class_caveats(
    given: Rows | Sample, evidence: Evidence, metrics: Sequence[Metric]
) -> list[Notice]:
    """Where small classes leave an average over classes in doubt."""
    sample = as_sample(given)
    rows, sizes, warnings = sample.like, ClassSizes(sample), []
    units = "rows" if rows.groups is None else "groups"
    if rows.weights is not None:
        units += " of equal weight"
    for metric in (metric for metric in metrics if is_biased(rows, metric)):
        small, classes = sizes.too_small(metric)
        if small:
            message = (
                f"{metric.name} rests on classes with under {ENOUGH_ROWS} {units}: {small:,} of "
                f"{classes:,}. Its interval and p-values are rough, and leave out any class that "
                "the sample missed. Add rows of rare classes, merge them, or use accuracy."
            )
        elif metric.name == "g_mean" and (seldom := _seldom_found(sizes, evidence)):
            message = (
                "g_mean is 0 as soon as one class is never found. Classes found in under "
                f"{ENOUGH_ROWS} {units}: {seldom:,} of {classes:,}. Its interval and p-values are "
                "rough. Add rows of those classes, or use balanced_accuracy."
            )
        else:
            continue
        warnings.append(Notice(code=Code.ROUGH_INTERVAL, message=message, metric=metric.name))
    return warnings


def _seldom_found(sizes: ClassSizes, evidence: Evidence) -> int:
    assert evidence.confusion is not None
    return int((sizes.found(evidence.confusion)[0].round() < ENOUGH_ROWS).sum())


def _interval_caveats(
    sample: Sample, evidence: Evidence, found: Intervals, confidence: Confidence
) -> list[Notice]:
    resampled = {name: b for name, b in found.scores.items() if b.method == BOOTSTRAP}
    metrics = [METRICS[name] for name in resampled]
    warnings = sample_caveats(sample) or class_caveats(sample, evidence, metrics)
    for name, count in found.undefined.items():
        message = (
            f"{name} is undefined in {count:,} of {confidence.resamples:,} resamples. Its interval "
            "covers the rest."
        )
        warnings.append(Notice(code=Code.UNDEFINED_RESAMPLES, message=message, metric=name))
    if flat := [name for name, bounds in resampled.items() if bounds.is_flat]:
        message = (
            f"No resample changed {', '.join(flat)}. An interval of no width understates the "
            "uncertainty."
        )
        warnings.append(Notice(code=Code.ZERO_WIDTH_INTERVAL, message=message))
    needed = round(2 * _ENOUGH_RESAMPLES_A_TAIL / (1 - confidence.level))
    if resampled and confidence.resamples < needed:
        message = f"At this level, bootstrap bounds are unsteady under {needed:,} resamples."
        warnings.append(Notice(code=Code.FEW_RESAMPLES, message=message))
    for name in (name for name in found.scores if has_no_interval(sample.like, METRICS[name])):
        message = f"With strata, {name} has no interval: it turns on a few rows of heavy weight."
        warnings.append(Notice(code=Code.NO_INTERVAL, message=message, metric=name))
    if "max_error" in found.scores:
        message = "max_error has no interval: a sample says nothing of larger errors."
        warnings.append(Notice(code=Code.NO_INTERVAL, message=message, metric="max_error"))
    return warnings


def wants_intervals(request: AssessedRows) -> bool:
    return request.confidence is not None or any(gate.on_interval for gate in request.gates or ())


def wants_tests(request: AssessedRows) -> bool:
    return any(gate.only_if_significant for gate in request.gates or ())


def add_intervals(
    answer: Assessment | SliceScores | ThresholdResponse,
    rows: Rows | Sample,
    evidence: Evidence,
    confidence: Confidence,
    per_class: Sequence[ClassScores] = (),
) -> dict[str, Bounds]:
    sample, metrics = as_sample(rows), applicable(evidence)
    found = find_intervals(sample, evidence, metrics, confidence, per_class=bool(per_class))
    answer.intervals = {name: to_interval(bounds) for name, bounds in found.scores.items()}
    answer.warnings += _interval_caveats(sample, evidence, found, confidence)
    if found.per_class is not None:
        for scores, bounds in zip(per_class, found.per_class.T.tolist(), strict=True):
            scores.intervals = {
                rate: to_interval(
                    Bounds(low, high, "none" if isnan(low) else found.per_class_method)
                )
                for rate, (low, high) in zip(CLASS_RATES, bounds, strict=True)
            }
    return found.scores
