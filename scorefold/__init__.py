"""Scorefold in Python: its scoring in this process, and a `Client` for a server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from service import __version__

if TYPE_CHECKING:
    from scorefold.errors import RefusedError, ScorefoldWarning, ServiceError
    from scorefold.local import (
        compare,
        compare_cv,
        cv,
        metrics,
        multilabel,
        regression,
        thresholds,
        weak_slices,
    )
    from scorefold.remote.client import Client
    from service.estimators import Ga2mClassifier, NaiveBayesClassifier

__all__ = [
    "Client",
    "Ga2mClassifier",
    "NaiveBayesClassifier",
    "RefusedError",
    "ScorefoldWarning",
    "ServiceError",
    "__version__",
    "compare",
    "compare_cv",
    "cv",
    "metrics",
    "multilabel",
    "regression",
    "thresholds",
    "weak_slices",
]

_HOMES = {
    "Client": "scorefold.remote.client",
    **dict.fromkeys(("Ga2mClassifier", "NaiveBayesClassifier"), "service.estimators"),
    **dict.fromkeys(("RefusedError", "ScorefoldWarning", "ServiceError"), "scorefold.errors"),
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Names load on first use: numpy, pydantic and scikit-learn take a second together."""
        if name not in __all__:
            raise AttributeError(f"module 'scorefold' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "scorefold.local")), name)


def __dir__() -> list[str]:
    return __all__
