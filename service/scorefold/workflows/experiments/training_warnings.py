"""What can be said of a table and an estimator, and of the model that they give."""

import numpy as np

from scorefold.compute.estimators.algorithms import Storable
from scorefold.compute.estimators.standard import MOST_CATEGORIES
from scorefold.compute.features import Features
from scorefold.compute.ga2m import budget
from scorefold.compute.naive_bayes.feature_auc import aucs_of_noise
from scorefold.tables.feature_schema import Schema
from scorefold.tables.training import TrainingTable
from scorefold.wording import show
from scorefold.workflows.answers import warn_of_classes, warn_of_each, warn_of_features
from scorefold.workflows.experiments.estimators import algorithm_of
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.estimators import Estimator

# An in-sample AUC is doubtful once noise alone would earn about this much.
_NOISE_TOO_HIGH = 0.58
# As many as bring a numeric feature under that.
_FEW_ROWS = 25
# A log loss that differs by less is the constant's own.
_ROUNDING = 1e-9


def training_warnings(estimator: Estimator, table: TrainingTable) -> list[Notice]:
    absent, fact = table.data.support() == 0, "has no rows, so it is never predicted"
    warnings = list(table.warnings)
    warnings += warn_of_classes(Code.ABSENT_CLASS, table.classes, absent, fact)
    message = (
        "Feature {} holds numbers as strings, so it was treated as categories. "
        "Send numbers, or name it in `categorical` if that is meant."
    )
    warnings += warn_of_features(Code.NUMBERS_AS_TEXT, table.numbers_as_text, message)
    algorithm, features = algorithm_of(estimator), table.data.features
    if algorithm.shares_floor and (features.levels or np.isnan(features.numeric).any()):
        message = (
            "scikit-learn's GaussianNB takes neither categories (booleans included) nor missing "
            "values. They were treated as `nb` treats them."
        )
        warnings.append(Notice(code=Code.BEYOND_GAUSSIAN_NB, message=message))
    if algorithm.one_hot:
        warnings += _category_warnings(estimator, table.schema, MOST_CATEGORIES)
    if algorithm.capped:
        warnings += cap_warnings(estimator, table.schema, features)
    if estimator.feature_auc == "in_sample":
        warnings += _small_sample_warnings(table)
    if algorithm.binned:
        warnings += _small_class_warnings(table)
    return warnings


def signal_warnings(fitted: Storable) -> list[Notice]:
    if fitted.has_signal or not fitted.selected().any():
        return []
    message = (
        "The features said nothing of rows that were left out. The model's probabilities are the "
        "class shares, and its labels may be no better than guesses. Send more rows or other "
        "features, or try `ga2m`, which also sees pairs of them."
    )
    return [Notice(code=Code.NO_SIGNAL, message=message)]


def constant_warnings(estimator: Estimator, log_loss: float, constant: float) -> list[Notice]:
    """A warning if the model's log loss is above the constant's on the same rows."""
    if not log_loss > constant + _ROUNDING:
        return []
    if estimator.calibrate or estimator.priors is None:
        remedy = "The features may tell too little, or the rows be too few."
    else:
        remedy = "Use `da_wnb` or `ga2m` with no options, or set `calibrate`."
    message = (
        "This model's probabilities are worse than always answering with the class shares: its "
        f"log loss is {log_loss:.3f} against {constant:.3f}. {remedy}"
    )
    return [Notice(code=Code.LOSES_TO_CONSTANT, message=message, metric="log_loss")]


def _small_class_warnings(table: TrainingTable) -> list[Notice]:
    sizes = np.bincount(table.data.y)
    if (rarest := sizes[sizes > 0].min()) >= _FEW_ROWS:
        return []
    message = (
        f"The rarest class has only {rarest} of the rows. Under {_FEW_ROWS}, features' AUCs "
        "flatter them, and many rows of other classes may get its label. Send more of it."
    )
    return [Notice(code=Code.SMALL_SAMPLE, message=message)]


def cap_warnings(estimator: Estimator, schema: Schema, features: Features) -> list[Notice]:
    warnings = _category_warnings(estimator, schema, budget.most_categories(features.levels))
    if (varying := budget.varying(features).sum()) > budget.MOST_FEATURES:
        message = (
            f"`{estimator.algorithm}` used only the {budget.MOST_FEATURES} features that tell most "
            f"by themselves, of {varying:,}. `learned_wnb` uses them all."
        )
        warnings.append(Notice(code=Code.MANY_FEATURES, message=message))
    return warnings


def _category_warnings(estimator: Estimator, schema: Schema, most: int) -> list[Notice]:
    wide = [name for name, categories in schema.categories.items() if len(categories) > most]
    message = (
        f"`{estimator.algorithm}` saw only the {most} commonest categories of "
        "feature {}, and took the rest as missing."
    )
    return warn_of_features(Code.MANY_CATEGORIES, wide, message)


def _small_sample_warnings(table: TrainingTable) -> list[Notice]:
    noise, n_numeric = aucs_of_noise(table.data), len(table.schema.numeric)
    names = table.schema.computed_order
    mend = 'Weights from in-sample AUCs are unreliable here: try `feature_auc: "out_of_fold"`.'

    def many_categories(position: int) -> Notice:
        message = (
            f"Feature {show(names[position])} has so many categories for so few rows that noise "
            f"would score an AUC of about {noise[position]:.2f}. {mend}"
        )
        return Notice(code=Code.SMALL_SAMPLE, message=message, feature=names[position])

    doubtful = np.flatnonzero(noise > _NOISE_TOO_HIGH)
    warnings = warn_of_each(doubtful[doubtful >= n_numeric].tolist(), many_categories)
    if (doubtful < n_numeric).any():
        message = (
            "The rarest class is so small that a numeric feature of pure noise would score an "
            f"AUC of about {noise[0]:.2f}. {mend}"
        )
        warnings.append(Notice(code=Code.SMALL_SAMPLE, message=message))
    return warnings
