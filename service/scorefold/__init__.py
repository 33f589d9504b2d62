"""Scorefold in Python: its scoring in this process, and a `Client` for a server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scorefold.version import __version__

if TYPE_CHECKING:
    from scorefold.api.errors import GateError, RefusedError, ScorefoldWarning, ServiceError
    from scorefold.api.local import (
        calibration,
        compare,
        compare_cv,
        cv,
        drift,
        labels_needed,
        metrics,
        multilabel,
        plan_labels,
        regression,
        thresholds,
        weak_slices,
    )
    from scorefold.api.scorers import compute_metrics, scorer
    from scorefold.client.client import Client
    from scorefold.estimators import Ga2mClassifier, NaiveBayesClassifier
    from scorefold.pickles import old_pickles

__all__ = [
    "Client",
    "Ga2mClassifier",
    "GateError",
    "NaiveBayesClassifier",
    "RefusedError",
    "ScorefoldWarning",
    "ServiceError",
    "__version__",
    "calibration",
    "compare",
    "compare_cv",
    "compute_metrics",
    "cv",
    "drift",
    "labels_needed",
    "metrics",
    "multilabel",
    "old_pickles",
    "plan_labels",
    "regression",
    "scorer",
    "thresholds",
    "weak_slices",
]

_HOMES = {
    "old_pickles": "scorefold.pickles",
    **dict.fromkeys(("compute_metrics", "scorer"), "scorefold.api.scorers"),
    "Client": "scorefold.client.client",
    **dict.fromkeys(("Ga2mClassifier", "NaiveBayesClassifier"), "scorefold.estimators"),
    **dict.fromkeys(("GateError", "RefusedError"), "scorefold.api.errors"),
    **dict.fromkeys(("ScorefoldWarning", "ServiceError"), "scorefold.api.errors"),
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Names load on first use: numpy, pydantic and scikit-learn take a second together."""
        if name not in __all__:
            raise AttributeError(f"module 'scorefold' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "scorefold.api.local")), name)


def __dir__() -> list[str]:
    return __all__
