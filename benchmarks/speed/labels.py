"""Scoring predicted labels, beside PyCM."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from pycm import ConfusionMatrix

from benchmarks.speed.race import Load, Race
from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.confusion import count_matrix
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import score
from scorefold.context import Context
from scorefold.operations import SCORE
from scorefold.settings import Settings
from scorefold.tables.distinct import factorise_integers
from scorefold.tables.labels import Classes, LabelColumn
from scorefold_schemas.metrics import MetricsRequest

ROWS, CLASSES = 1_000_000, 10
_SHAPE_ROWS = 100_000
_PYCM_NAMES = {
    "accuracy": "Overall ACC",
    "balanced_accuracy": "TPR Macro",
    "matthews_corrcoef": "Overall MCC",
    "cohen_kappa": "Kappa",
    "precision_macro": "PPV Macro",
    "precision_micro": "PPV Micro",
    "f1_macro": "F1 Macro",
    "f1_micro": "F1 Micro",
    "specificity_macro": "TNR Macro",
    "specificity_micro": "TNR Micro",
}


def _labels(rows: int, classes: int = CLASSES) -> tuple[Ints, Ints]:
    """True classes, and predictions that are a guess in a fifth of the rows."""
    random = np.random.default_rng(0)
    true, guess = random.integers(classes, size=(2, rows))
    return true, np.where(random.random(rows) < 0.2, guess, true)


def _column(values: Ints) -> LabelColumn:
    distinct, codes = factorise_integers(values)
    return LabelColumn("y", list(distinct), codes, frozenset({int}))


def _label_scores(true: Ints, predicted: Ints) -> dict[str, float]:
    """Like the peer, this has to find out which classes there are, and each row's among them."""
    columns = _column(true), _column(predicted)
    classes = Classes(sorted({label for column in columns for label in column.distinct}), None)
    n_classes, (true, predicted) = len(classes), map(classes.encode, columns)
    rows = Predictions(n_classes=n_classes, true=true, predicted=predicted)
    return score(gather(rows, count_matrix(true, predicted, None, n_classes)))


def _agree(ours: dict[str, float], theirs: Any) -> None:
    for name, their_name in _PYCM_NAMES.items():
        assert_allclose(ours[name], theirs.overall_stat[their_name], rtol=1e-9, err_msg=name)


def races() -> Iterator[Race]:
    true, predicted = _labels(ROWS)
    yield Race(
        "compute: all label scores, 1M rows",
        "PyCM",
        10,
        partial(_label_scores, true, predicted),
        # PyCM loops over rows in Python, so lists suit it better than arrays.
        partial(ConfusionMatrix, true.tolist(), predicted.tolist()),
        _agree,
    )


def loads() -> Iterator[Load]:
    yield Load(
        "compute: all label scores", ROWS, lambda rows: partial(_label_scores, *_labels(rows))
    )


def _request(classes: int, **options: Any) -> Callable[[], str]:
    true, predicted = _labels(_SHAPE_ROWS, classes)
    request = MetricsRequest(y_true=true.tolist(), y_pred=predicted.tolist(), **options)
    context = Context(Settings())
    return lambda: SCORE(request, context).model_dump_json()


def shapes() -> Iterator[tuple[str, Callable[[], Any]]]:
    yield "scoring 2,000 classes, 100k rows", _request(2_000)


def sliced_request() -> Callable[[], str]:
    return _request(CLASSES, slices={"shop": (np.arange(_SHAPE_ROWS) % 1_000).tolist()})
