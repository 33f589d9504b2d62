"""From a request's `estimator` to something that fits."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from api_schemas.base import Notice
from api_schemas.estimators import Estimator
from service.compute.features import TrainingSet
from service.compute.naive_bayes.fit import Fitted, Options, fit_naive_bayes
from service.errors import invalid, no_effect, show
from service.settings import Settings
from service.tables.training import TrainingTable
from service.workflows.answers import warn_of_each

_LIKELIHOOD = {"priors": Options.priors, "var_smoothing": Options.var_smoothing}
# Each algorithm's options, with their defaults.
OPTIONS: dict[str, dict[str, Any]] = {
    "nb": _LIKELIHOOD,
    "gaussian_nb": _LIKELIHOOD,
    "a_wnb": _LIKELIHOOD,
    "da_wnb": {"form": Options.form, **_LIKELIHOOD},
}
# A fit on fewer rows costs about as much as one on this many.
_OVERHEAD_IN_ROWS = 2_000


def resolve_estimator(given: Estimator | None, table: TrainingTable) -> Estimator:
    """`given` with its defaults filled in, once it is known to suit `table`."""
    chosen = {} if given is None else given.model_dump()
    algorithm = chosen.setdefault("algorithm", Options.algorithm)
    for option in sorted(chosen.keys() - {"algorithm", "name", *OPTIONS[algorithm]}):
        raise no_effect(("estimator", option), f"on `{algorithm}`")
    estimator = Estimator(**(OPTIONS[algorithm] | chosen))
    if isinstance(estimator.priors, list) and len(estimator.priors) != len(table.classes):
        raise invalid(
            "length_mismatch",
            ("estimator", "priors"),
            f"has {len(estimator.priors)} values for {len(table.classes)} classes. "
            "Send one a class, in the order of `labels`.",
        )
    return estimator


def fitter(estimator: Estimator) -> Callable[[TrainingSet], Fitted]:
    return partial(fit_naive_bayes, options=Options(**estimator.model_dump(exclude={"name"})))


def check_work(data: TrainingSet, fits: int, settings: Settings) -> None:
    rows = max(len(data.y), _OVERHEAD_IN_ROWS)
    settings.check(
        "max_work",
        fits * rows * data.features.n_features * data.n_classes,
        f"steps (fits x rows x features x classes, counting {_OVERHEAD_IN_ROWS:,} rows at least)",
    )


def training_warnings(estimator: Estimator, table: TrainingTable) -> list[Notice]:
    def no_rows(index: int) -> Notice:
        label = table.classes.labels[index]
        message = f"Class {show(label)} has no rows, so it is never predicted."
        return Notice(code="absent_class", message=message, label=label)

    def quoted(name: str) -> Notice:
        message = (
            f"Feature {show(name)} holds numbers as strings, so it was treated as categories. "
            "Send numbers, or name it in `categorical` if that is meant."
        )
        return Notice(code="numbers_as_text", message=message, feature=name)

    warnings = warn_of_each(np.flatnonzero(table.data.support() == 0).tolist(), no_rows)
    warnings += warn_of_each(table.numbers_as_text, quoted)
    features = table.data.features
    if estimator.algorithm == "gaussian_nb" and (
        features.levels or np.isnan(features.numeric).any()
    ):
        message = (
            "scikit-learn's GaussianNB takes neither categories (booleans included) nor missing "
            "values. They were treated as `nb` treats them."
        )
        warnings.append(Notice(code="beyond_gaussian_nb", message=message))
    return warnings
