"""What can be said of a table and an estimator before fitting."""

import numpy as np

from api_schemas.base import Notice
from api_schemas.estimators import Estimator
from service.compute.estimators.standard import MOST_CATEGORIES
from service.compute.features import Features
from service.compute.ga2m import budget
from service.compute.naive_bayes.feature_auc import aucs_of_noise
from service.tables.feature_schema import Schema
from service.tables.training import TrainingTable
from service.wording import show
from service.workflows.answers import warn_of_classes, warn_of_each, warn_of_features
from service.workflows.experiments.estimators import algorithm_of

# An in-sample AUC is doubtful once noise alone would earn about this much.
_NOISE_TOO_HIGH = 0.58


def training_warnings(estimator: Estimator, table: TrainingTable) -> list[Notice]:
    absent, fact = table.data.support() == 0, "has no rows, so it is never predicted"
    warnings = list(table.warnings)
    warnings += warn_of_classes("absent_class", table.classes, absent, fact)
    message = (
        "Feature {} holds numbers as strings, so it was treated as categories. "
        "Send numbers, or name it in `categorical` if that is meant."
    )
    warnings += warn_of_features("numbers_as_text", table.numbers_as_text, message)
    algorithm, features = algorithm_of(estimator), table.data.features
    if algorithm.shares_floor and (features.levels or np.isnan(features.numeric).any()):
        message = (
            "scikit-learn's GaussianNB takes neither categories (booleans included) nor missing "
            "values. They were treated as `nb` treats them."
        )
        warnings.append(Notice(code="beyond_gaussian_nb", message=message))
    if algorithm.one_hot:
        warnings += _category_warnings(estimator, table.schema, MOST_CATEGORIES)
    if algorithm.capped:
        warnings += cap_warnings(estimator, table.schema, features)
    if estimator.feature_auc == "in_sample":
        warnings += _small_sample_warnings(table)
    return warnings


def cap_warnings(estimator: Estimator, schema: Schema, features: Features) -> list[Notice]:
    warnings = _category_warnings(estimator, schema, budget.most_categories(features.levels))
    if (varying := budget.varying(features).sum()) > budget.MOST_FEATURES:
        message = (
            f"`{estimator.algorithm}` used only the {budget.MOST_FEATURES} features that tell most "
            f"by themselves, of {varying:,}. `learned_wnb` uses them all."
        )
        warnings.append(Notice(code="many_features", message=message))
    return warnings


def _category_warnings(estimator: Estimator, schema: Schema, most: int) -> list[Notice]:
    wide = [name for name, categories in schema.categories.items() if len(categories) > most]
    message = (
        f"`{estimator.algorithm}` saw only the {most} commonest categories of "
        "feature {}, and took the rest as missing."
    )
    return warn_of_features("many_categories", wide, message)


def _small_sample_warnings(table: TrainingTable) -> list[Notice]:
    noise, n_numeric = aucs_of_noise(table.data), len(table.schema.numeric)
    names = table.schema.computed_order
    mend = 'Weights from in-sample AUCs are unreliable here: try `feature_auc: "out_of_fold"`.'

    def many_categories(position: int) -> Notice:
        message = (
            f"Feature {show(names[position])} has so many categories for so few rows that noise "
            f"would score an AUC of about {noise[position]:.2f}. {mend}"
        )
        return Notice(code="small_sample", message=message, feature=names[position])

    doubtful = np.flatnonzero(noise > _NOISE_TOO_HIGH)
    warnings = warn_of_each(doubtful[doubtful >= n_numeric].tolist(), many_categories)
    if (doubtful < n_numeric).any():
        message = (
            "The rarest class is so small that a numeric feature of pure noise would score an "
            f"AUC of about {noise[0]:.2f}. {mend}"
        )
        warnings.append(Notice(code="small_sample", message=message))
    return warnings
