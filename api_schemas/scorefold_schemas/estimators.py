"""Which model to fit."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, WithJsonSchema

from scorefold_schemas.base import Count, Double, Request, Seed, optional
from scorefold_schemas.costs import Costs as Costs
from scorefold_schemas.costs import FixedCosts

Algorithm = Literal[
    "nb",
    "wnb",
    "d_wnb",
    "a_wnb",
    "da_wnb",
    "learned_wnb",
    "ga2m",
    "auto",
    "gaussian_nb",
    "logistic_regression",
    "decision_tree",
    "random_forest",
    "balanced_random_forest",
    "hist_gradient_boosting",
    "knn",
    "complement_nb",
    "dummy",
    "external",
]
EXTERNAL = "external"
MOST_PAIRS = 100
_LARGEST_WEIGHT = 1e6


def _check_priors(priors: Any) -> Any:
    if priors in ("empirical", "uniform"):
        return priors
    if not isinstance(priors, list) or not set(map(type, priors)) <= {int, float}:
        raise ValueError('Send "empirical", "uniform" or a list with one probability a class')
    if not all(0 < prior <= 1 for prior in priors) or abs(sum(priors) - 1) > 1e-5:
        raise ValueError("Priors must be above 0 and sum to 1")
    return priors


def _check_weights(weights: Any) -> Any:
    values = list(weights.values()) if isinstance(weights, dict) else weights
    if not isinstance(values, list) or not set(map(type, values)) <= {int, float}:
        raise ValueError("Send one number a feature, as a list or as an object keyed by name")
    if not all(0 <= value <= _LARGEST_WEIGHT for value in values):
        raise ValueError("Weights must be within 0..1e6")
    return weights


# Each has two forms, and so is untyped in OpenAPI, like labels.
Priors = Annotated[Any, AfterValidator(_check_priors), WithJsonSchema({})]
FeatureWeights = Annotated[Any, AfterValidator(_check_weights), WithJsonSchema({})]
_Untyped = Annotated[Any, WithJsonSchema({})]
_OF_EXTERNAL = "`external`: out-of-fold"
_FOR_REPEATS = "For repeats, a list of those. Beside a `dataset`,"


class Estimator(Request):
    """An algorithm and its options. An option of another algorithm is refused."""

    algorithm: Algorithm | None = optional(
        "Default: `da_wnb`. Those after `gaussian_nb` can be cross-validated, but not stored. "
        "`external` stands for a model of your own, and carries its predictions."
    )
    name: Annotated[str, Field(min_length=1, max_length=100)] | None = optional(
        "Your own name for this estimator, echoed in answers."
    )

    variant: Literal["binned", "paper"] | None = optional(
        "`da_wnb`: `binned` (the default) bins numbers and calibrates its probabilities; `paper` "
        "has the paper's Gaussians. `form`, `sharpening`, `feature_auc`, `priors` and "
        "`var_smoothing` are options of `paper` alone, and imply it."
    )
    form: Literal["da1", "da2"] | None = optional(
        "`da_wnb`: a feature's weight is 2 AUC (`da1`, the default) or 1 + AUC (`da2`)."
    )
    sharpening: Literal["std", "density", "none"] | None = optional(
        "`a_wnb`, `da_wnb`: `std` (the default, and the paper's) narrows a good numeric feature's "
        "Gaussians; `density` is as sharp, but keeps the feature's decision boundary in place."
    )
    feature_auc: Literal["in_sample", "out_of_fold"] | None = optional(
        "`a_wnb`, `da_wnb`: the rows that a feature's AUC is measured on. `in_sample`, the "
        "default, rewards noise in small samples."
    )
    weights: FeatureWeights | None = optional(
        "`wnb`: one weight a feature, as a list or an object keyed by name. "
        "Default: gain ratios scaled to mean 1."
    )
    priors: Priors | None = optional(
        '"empirical" (the class shares), "uniform", or a list of probabilities in the order of '
        "`labels`. The label is then the likeliest class. Without it, `learned_wnb`, `ga2m` and "
        "`auto` give probabilities at the class shares, and labels that treat the classes alike; "
        'the rest take "empirical". `auto` takes only "uniform", which leaves its pick as fitted.'
    )
    max_pairs: Annotated[Count, Field(ge=0, le=MOST_PAIRS)] | None = optional(
        "`ga2m`: the most terms for pairs of features. 0 leaves the shapes alone. Default: 30."
    )
    var_smoothing: Annotated[Double, Field(ge=0, le=1e6)] | None = optional(
        "The share of a feature's overall variance added to each class's. `gaussian_nb` takes "
        "it of the largest feature's, as scikit-learn does. Default: 1e-9."
    )
    search: Annotated[dict[str, list[Any]], Field(min_length=1)] | None = optional(
        "Values to try for other options, as `{option: [values]}`. Inner folds of the training "
        "rows pick the combination with the best mean."
    )
    metric: str | None = optional(
        "`auto` and `search`: the score to choose by. Default: `balanced_accuracy`."
    )

    resampling: Literal["over", "under", "smote"] | None = optional(
        "Even out the classes of the training rows. Default: leave them as they are."
    )
    calibrate: bool | None = optional(
        "Fit the probabilities to out-of-fold outcomes. Default: false."
    )
    threshold_objective: str | None = optional(
        "For two classes: tune the decision threshold for this label score, such as `f1`."
    )
    threshold_costs: FixedCosts | None = optional(
        "For two classes: tune the decision threshold for the least cost."
    )
    seed: Seed | None = optional("For trees, resampling and inner folds. Default: 0.")

    C: Annotated[Double, Field(ge=1e-6, le=1e6)] | None = optional(
        "`logistic_regression`: the inverse of the L2 penalty. Default: 1."
    )
    max_iter: Annotated[Count, Field(ge=1, le=5000)] | None = optional(
        "Default: 1000 for `logistic_regression`, 100 for `hist_gradient_boosting`."
    )
    class_weight: Literal["none", "balanced"] | None = optional(
        "`logistic_regression`, `decision_tree`, `random_forest`, `hist_gradient_boosting`. "
        "Default: `none`."
    )
    n_estimators: Annotated[Count, Field(ge=1, le=1000)] | None = optional(
        "Forests: the number of trees. Default: 100."
    )
    max_depth: Annotated[Count, Field(ge=1, le=1000)] | None = optional(
        "Trees, forests and boosting. Default: no limit."
    )
    min_samples_leaf: Annotated[Count, Field(ge=1, le=1_000_000)] | None = optional(
        "Trees and forests (default 1), and boosting (default 20)."
    )
    learning_rate: Annotated[Double, Field(gt=0, le=1)] | None = optional(
        "`hist_gradient_boosting`. Default: 0.1."
    )
    n_neighbors: Annotated[Count, Field(ge=1, le=200)] | None = optional("`knn`. Default: 5.")
    alpha: Annotated[Double, Field(ge=1e-9, le=1e6)] | None = optional(
        "`complement_nb`: additive smoothing. Default: 1."
    )

    y_pred: _Untyped = optional(f"{_OF_EXTERNAL} labels, one a row. {_FOR_REPEATS} a column.")
    y_score: _Untyped = optional(f"{_OF_EXTERNAL} scores, one a row. {_FOR_REPEATS} a column.")
    y_proba: _Untyped = optional(
        f"{_OF_EXTERNAL} probabilities, rows x classes. {_FOR_REPEATS} a list of columns."
    )
    threshold: Double | None = optional(
        "`external`: where to cut its scores. Default: 0.5 when every score is within [0, 1]."
    )
