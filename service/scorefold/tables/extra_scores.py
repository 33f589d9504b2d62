"""The scores that a request names, and that are computed only then."""

from typing import Any

from scorefold.compute.metrics.table import on_request


def extra_scores_of(request: Any) -> tuple[str, ...]:
    """Those in `extra_scores`, and those that its gates, alerts, constraints or metrics name."""
    given = vars(request)
    names = [*(given.get("extra_scores") or ()), *(given.get("metrics") or ())]
    for field in ("gates", "alerts", "constraints"):
        names += [each.metric for each in given.get(field) or ()]
    return on_request(names) if names else ()
