"""The scores whose names carry an operating point, such as `recall@fpr=0.01`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics import points
from scorefold.compute.metrics.label_table import ONE_TRUE_CLASS
from scorefold.compute.metrics.metric import ON_REQUEST, Metric, Needs
from scorefold.compute.metrics.points import Point
from scorefold.compute.metrics.ranking import Sweep

_NAME = re.compile(r"(\w+@\w+)=((?:\d{1,15}\.?\d{0,20}|\.\d{1,20})(?:[eE]-?\d\d?)?)(%?)", re.ASCII)
_LEAST = 1e-12
_NO_POSITIVE = "the truth holds no positive"
_FEWER_ROWS = "there are fewer rows than that"


@dataclass(frozen=True)
class Form:
    """A family of scores. One that `is_bound` is the best of the thresholds that keep a bound."""

    example: str
    title: str
    meaning: str
    term: Callable[..., Floats]
    undefined: str
    is_bound: bool = False


_FORMS = (
    Form(
        "recall@fpr=0.01",
        "recall at {} false positives",
        "The best recall of any threshold whose false positive rate is at most {}.",
        points.recall_at_fpr,
        ONE_TRUE_CLASS,
        is_bound=True,
    ),
    Form(
        "recall@precision=0.9",
        "recall at {} precision",
        "The best recall of any threshold whose precision is at least {}; 0 if there is none.",
        points.recall_at_precision,
        _NO_POSITIVE,
        is_bound=True,
    ),
    Form(
        "precision@recall=0.8",
        "precision at {} recall",
        "The best precision of any threshold whose recall is at least {}.",
        points.precision_at_recall,
        _NO_POSITIVE,
        is_bound=True,
    ),
    Form(
        "precision@top=100",
        "precision in the top {}",
        "The share of positives among the top {} of the scores; ties share the credit.",
        points.precision_at_top,
        _FEWER_ROWS,
    ),
    Form(
        "recall@top=5%",
        "recall in the top {}",
        "The share of all positives that is in the top {} of the scores; ties share the credit.",
        points.recall_at_top,
        f"{_NO_POSITIVE}, or {_FEWER_ROWS}",
    ),
    Form(
        "roc_auc@fpr=0.1",
        "ROC AUC up to {} false positives",
        "The area under the ROC curve up to a false positive rate of {}, scaled as by McClish so "
        "that chance is 0.5.",
        points.partial_area,
        ONE_TRUE_CLASS,
    ),
)
FORMS = {form.example.partition("=")[0]: form for form in _FORMS}


def _score(point: Point, sweep: Sweep, _positive: int) -> Floats:
    value = np.clip(sweep.at(point), 0, 1)
    if point.term is points.partial_area:
        chance = point.level / 2
        return (1 + (value - chance) / (1 - chance)) / 2
    return value


@lru_cache(maxsize=1024)
def point_metric(name: str) -> Metric | None:
    """None unless `name` has one of the `FORMS`, with a point in its range."""
    if (found := _NAME.fullmatch(name)) is None or (form := FORMS.get(found[1])) is None:
        return None
    level, is_share = float(found[2]) / (100 if found[3] else 1), bool(found[3])
    is_count = found[1].endswith("@top") and not is_share
    if is_count:
        is_valid = level >= 1 and level.is_integer()
    else:
        is_valid = _LEAST <= level <= 1 or (level == 0 and found[1] == "recall@fpr")
    if not is_valid:
        return None
    point = Point(form.term, level, is_count, np.maximum if form.is_bound else np.add)
    shown = f"{level:,.0f}" if is_count else f"{100 * level:.10g}%"
    return Metric(
        name,
        form.meaning.format(shown),
        Needs.BINARY_SCORES,
        partial(_score, point),
        title=form.title.format(shown),
        of_positive=True,
        undefined=form.undefined,
        option=ON_REQUEST,
        point=point,
    )
