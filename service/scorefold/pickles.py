"""Opening classifiers that an earlier release pickled."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

# A pickle names the module of each class in it. Whoever moves one of these adds its old name here.
_MOVED = {
    f"service.{name}": f"scorefold.{name}"
    for name in (
        "compute.estimators.calibration",
        "compute.estimators.decision",
        "compute.ga2m.model",
        "compute.naive_bayes.likelihoods",
        "compute.naive_bayes.model",
        "estimators.classifier",
        "tables.feature_schema",
    )
}


@contextmanager
def old_pickles() -> Iterator[None]:
    """Let `pickle` and `joblib` load a classifier that was saved by Scorefold 0.1.

    The modules that such a file names exist only inside the block. Save the classifier again, and
    it loads without.

    Examples
    --------
    >>> import joblib
    >>> with scorefold.old_pickles():
    ...     classifier = joblib.load("fraud.joblib")
    """
    # Unpickling imports the top package too, which must not run a caller's own service.py.
    lent = {"service": ModuleType("service")}
    lent |= {old: import_module(new) for old, new in _MOVED.items()}
    lent = {name: module for name, module in lent.items() if name not in sys.modules}
    sys.modules.update(lent)
    try:
        yield
    finally:
        for name in lent:
            sys.modules.pop(name, None)
