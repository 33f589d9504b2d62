"""From a name in a request to its score."""

from collections.abc import Collection, Sequence

from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.point_table import FORMS
from scorefold.compute.metrics.risk_table import OF_GROUPS
from scorefold.compute.metrics.table import METRICS, on_request
from scorefold.errors import invalid
from scorefold.wording import Location, Text, Words, show
from scorefold_schemas.base import intended
from scorefold_schemas.codes import Code


def find_metric(name: str, available: Collection[str], loc: Location) -> Metric:
    if name in available:
        return METRICS[name]
    if "@" in name and name not in METRICS:
        forms = ", ".join(f"`{form.example}`" for form in FORMS.values())
        remedy: Text = (
            f"Write it as one of {forms}. A rate is above 0 and at most 1, or a percentage. "
            "`top` is a whole number of rows, or a percentage of them."
        )
        raise invalid(Code.UNKNOWN_METRIC, loc, f"is {show(name)}, which is no score.", remedy)
    if name in OF_GROUPS:
        cause: Text = f"is {show(name)}, which compares groups."
        remedy = Words("Only a bound on one model's predictions can name it, beside {fairness}.")
        raise invalid(Code.UNKNOWN_METRIC, loc, cause, remedy)
    # A score that exists is no slip for another, though its average may do.
    nearest = intended(name, [*available, *on_request(METRICS)]) if name not in METRICS else None
    nearest = f"{name}_macro" if f"{name}_macro" in available else nearest
    mend = "Name a score that applies here." if available else "Give that input."
    mend = f"The nearest available one is `{nearest}`." if nearest else mend
    why: Text = "no score"
    if name in METRICS:
        needed = METRICS[name].input_needed
        why = Words("not available here (it is computed from {needed})", needed=needed)
    cause = Words("is {given}, which is {why}.", given=show(name), why=why)
    raise invalid(Code.UNKNOWN_METRIC, loc, cause, mend)


def find_objective(name: str, available: Collection[str], loc: Location) -> Metric:
    """A label score for a threshold to make best."""
    if on_request([name]):
        cause = f"is {show(name)}, which no threshold can make best here."
        remedy = "Name a label score, or a point such as `recall@fpr=0.01` or `recall@top=5%`."
        raise invalid(Code.UNKNOWN_METRIC, loc, cause, remedy)
    return find_metric(name, available, loc)


def check_extra_scores(names: Sequence[str] | None, available: Collection[str]) -> None:
    for index, name in enumerate(names or ()):
        find_metric(name, available, ("extra_scores", index))


def check_directed(metric: Metric, loc: Location) -> Metric:
    """For whatever must tell the better of two values."""
    if metric.is_directed:
        return metric
    why = "neither way is" if metric.ideal is None else f"nearer to {metric.ideal:g} is"
    cause = f"is {show(metric.name)}, of which {why} better, so a difference shows no winner."
    remedy = "Name a score of which higher or lower is better, and hold this one to bounds."
    raise invalid(Code.UNKNOWN_METRIC, loc, cause, remedy)
