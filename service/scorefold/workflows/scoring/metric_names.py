"""From a name in a request to its score."""

from collections.abc import Collection

from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.table import METRICS
from scorefold.errors import invalid
from scorefold.wording import Location, Text, Words, show
from scorefold_schemas.base import intended
from scorefold_schemas.codes import Code


def find_metric(name: str, available: Collection[str], loc: Location) -> Metric:
    if name in available:
        return METRICS[name]
    # A score that exists is no slip for another, though its average may do.
    nearest = intended(name, available) if name not in METRICS else None
    nearest = f"{name}_macro" if f"{name}_macro" in available else nearest
    mend = "Name a score that applies here." if available else "Give that input."
    mend = f"The nearest available one is `{nearest}`." if nearest else mend
    why: Text = "no score"
    if name in METRICS:
        needed = METRICS[name].input_needed
        why = Words("not available here (it is computed from {needed})", needed=needed)
    cause = Words("is {given}, which is {why}.", given=show(name), why=why)
    raise invalid(Code.UNKNOWN_METRIC, loc, cause, mend)
