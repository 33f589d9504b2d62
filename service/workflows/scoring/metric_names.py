"""From a name in a request to its score."""

from collections.abc import Collection
from difflib import get_close_matches

from service.compute.metrics.metric import Metric
from service.compute.metrics.table import METRICS
from service.errors import invalid
from service.wording import Location, Text, Words, show


def find_metric(name: str, available: Collection[str], loc: Location) -> Metric:
    if name in available:
        return METRICS[name]
    nearest = get_close_matches(name[:60].lower(), available, n=1, cutoff=0)
    mend = f"The nearest available one is `{nearest[0]}`." if nearest else "Send that input."
    why: Text = "no score"
    if name in METRICS:
        needed = METRICS[name].input_needed
        why = Words("not available here (it is computed from {needed})", needed=needed)
    cause = Words("is {given}, which is {why}.", given=show(name), why=why)
    raise invalid("unknown_metric", loc, cause, mend)
