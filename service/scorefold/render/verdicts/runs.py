"""The verdict on a stored run: its gates, what changed, and how good it is."""

from dataclasses import replace

from scorefold.render.sections import Verdict
from scorefold.render.verdicts import comparisons
from scorefold.render.verdicts.predictions import performance
from scorefold.render.verdicts.requirements import gated, outcomes
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.metrics import MetricsResponse


def run(result: MetricsResponse, comparison: CompareResponse | None) -> Verdict:
    own = performance(result, result.scores, result.intervals)
    if comparison is None:
        return gated(own, outcomes(result.gates))
    change = comparisons.differences(comparison)
    both = replace(change, findings=[*change.findings, (own.text, " ", own.explanation)])
    return gated(both, [*comparisons.outcomes(comparison), *outcomes(result.gates)])


def in_brief(result: MetricsResponse, comparison: CompareResponse | None) -> Verdict:
    """It keeps how good the run is: one that finds nothing can be no worse by a score of order."""
    verdict = run(result, comparison)
    own = [] if comparison is None else verdict.findings[2:][-1:]
    return replace(verdict, findings=[*verdict.findings[:2], *own])
