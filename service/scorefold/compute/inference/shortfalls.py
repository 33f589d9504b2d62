"""Whether a score is beyond its bound by more than chance."""

from math import nan

from scorefold.compute.inference import proportions
from scorefold.compute.inference.bootstrap import Confidence, degrees_of_freedom
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.requirements import Requirement
from scorefold.compute.inference.results import ROUNDING
from scorefold.compute.inference.samples import Sample
from scorefold.deferred import special

_LEVEL = 0.95


def p_beyond(sample: Sample, wanted: Requirement, confidence: Confidence) -> float:
    """The one-sided p-value of a score that breaks a bound. NaN if its spread is unknown.

    Among many slices only the far tail counts. Wilson's interval is too short there, and resamples
    do not reach it. So a proportion gets the exact test, and any other score Student's, on the arm
    of its 95% interval that points to the bound.
    """
    metric, rows, evidence = wanted.metric, sample.like, sample.evidence()
    value = float(metric.measure(evidence))
    is_below = value < wanted.least
    bound = wanted.least if is_below else wanted.most
    if rows.are_counts and proportions.is_proportion(metric.name, rows):
        return proportions.exact_p(metric.name, evidence, bound, is_below=is_below)
    at_level = Confidence(_LEVEL, confidence.resamples, confidence.seed)
    bounds = find_intervals(sample, evidence, [metric], at_level, per_class=False).scores[
        metric.name
    ]
    arm = bounds.high - value if is_below else value - bounds.low
    if not arm > ROUNDING * abs(value):
        return nan
    freedom = degrees_of_freedom(sample.sizes.informative)
    error = arm / special.stdtrit(freedom, (1 + _LEVEL) / 2)
    return float(special.stdtr(freedom, -abs(bound - value) / error))
