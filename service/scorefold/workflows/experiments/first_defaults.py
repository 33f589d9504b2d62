"""The estimator defaults of release 0.1.0, which its queued jobs and its documents still mean."""

from scorefold_schemas.estimators import Estimator


def with_first_defaults(given: Estimator | None) -> Estimator:
    """`given`, naming each option whose default has changed since."""
    estimator = given or Estimator()
    if estimator.algorithm in (None, "da_wnb"):
        option, value = "variant", "paper"
    elif estimator.algorithm in ("ga2m", "learned_wnb", "auto"):
        option, value = "priors", "uniform"
    else:
        return estimator
    if getattr(estimator, option) is not None or option in (estimator.search or {}):
        return estimator
    return estimator.model_copy(update={option: value})
