"""Which model to fit."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, WithJsonSchema

from api_schemas.base import Double, Request, optional

Algorithm = Literal["nb", "a_wnb", "da_wnb", "gaussian_nb"]


def _check_priors(priors: Any) -> Any:
    if priors in ("empirical", "uniform"):
        return priors
    if not isinstance(priors, list) or not set(map(type, priors)) <= {int, float}:
        raise ValueError('Send "empirical", "uniform" or a list with one probability a class')
    if not all(0 < prior <= 1 for prior in priors) or abs(sum(priors) - 1) > 1e-5:
        raise ValueError("Priors must be above 0 and sum to 1")
    return priors


# A word or a list, so untyped in OpenAPI like labels.
Priors = Annotated[Any, AfterValidator(_check_priors), WithJsonSchema({})]


class Estimator(Request):
    """An algorithm and its options. An option of another algorithm is refused."""

    algorithm: Algorithm | None = optional("Default: `da_wnb`.")
    name: Annotated[str, Field(min_length=1, max_length=100)] | None = optional(
        "Your own name for this estimator, echoed in answers."
    )
    form: Literal["da1", "da2"] | None = optional(
        "`da_wnb`: a feature's weight is 2 AUC (`da1`, the default) or 1 + AUC (`da2`)."
    )
    priors: Priors | None = optional(
        '"empirical" (the default: the class shares), "uniform", or a list of probabilities in '
        "the order of `labels`."
    )
    var_smoothing: Annotated[Double, Field(ge=0, le=1e6)] | None = optional(
        "The share of a feature's overall variance added to each class's. `gaussian_nb` takes "
        "it of the largest feature's, as scikit-learn does. Default: 1e-9."
    )
