"""Probabilities that are far off as a whole, which `ece` hides when the class is rare."""

from math import sqrt

from scorefold.compute.metrics.evidence import Evidence
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_FACTOR = 3
# A count's root varies by about a half, so this is six standard errors.
_ROOTS_APART = 3


def miscalibration(evidence: Evidence, n_rows: float) -> list[Notice]:
    losses = evidence.losses
    if losses is None or evidence.sweep is None or evidence.positive is None or not losses.total:
        return []
    observed, expected = (float(each / losses.total) for each in (losses.observed, losses.expected))
    least, most = sorted((observed, expected))
    if most < _FACTOR * least or sqrt(most * n_rows) - sqrt(least * n_rows) < _ROOTS_APART:
        return []
    times = f"{most / least:,.0f} times" if least > 1e-15 else "far"
    message = (
        f"The probabilities are {times} too {'low' if observed > expected else 'high'}: their mean "
        f"is {expected:.3g}, but the share of positives is {observed:.3g}. Scores of ranking are "
        "unharmed. Gate on observed_over_expected, as ece stays small where a class is rare."
    )
    return [Notice(code=Code.MISCALIBRATED, message=message, metric="observed_over_expected")]
