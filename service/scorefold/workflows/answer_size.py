"""The bytes of a caller's text that an answer would repeat, counted before it is built.

Numbers have a bounded width, and so `max_answer_values` covers them. Labels and names have none.
"""

from collections.abc import Iterable, Mapping, Sequence

import orjson

from scorefold.compute.metrics.rates import RATES
from scorefold.limits import Limits
from scorefold.tables.labels import Label
from scorefold.tables.slices import Slicing
from scorefold.wording import Location
from scorefold.workflows.answers import MOST_WARNINGS_OF_A_KIND

# `labels`, `per_class`, curves, and the positive and the largest class.
_LISTINGS = 5
# Kinds of warning that carry a label or a name whole: one for each rate, and those about folds.
_WARNINGS = len(RATES) + 5


def _size(value: object) -> int:
    """Bytes as JSON, where one character takes up to six. A crossed slice's value is a list."""
    if isinstance(value, list):
        return sum(map(_size, value))
    return len(orjson.dumps(value) if isinstance(value, str) else str(value))


def _sizes(texts: Iterable[object]) -> list[int]:
    return list(map(_size, texts))


def _in_warnings(sizes: list[int]) -> int:
    return _WARNINGS * sum(sorted(sizes)[-MOST_WARNINGS_OF_A_KIND:])


def _described(sizes: list[int]) -> int:
    return _LISTINGS * sum(sizes) + _in_warnings(sizes)


def _check(limits: Limits, size: int, loc: Location = ()) -> None:
    limits.check("max_answer_bytes", size, "bytes of labels and names in the answer", loc)


def check_results(
    limits: Limits,
    labels: Sequence[Label],
    features: Sequence[str] = (),
    results: int = 1,
    predictions: int = 0,
) -> None:
    """Limits `results` that each describe the classes and features, and may label some rows."""
    # Most small requests: numbers or booleans for labels, and nothing else to count.
    if not features and not (labels and isinstance(labels[0], str)):
        return
    sizes = _sizes(labels)
    each = _described(sizes) + _described(_sizes(features))
    _check(limits, results * each)
    if predictions:
        _check(limits, results * (each + predictions * max(sizes)), ("return_predictions",))


def check_predictions(
    limits: Limits, labels: Sequence[Label], rows: int, field: str, explained: Sequence[str] | None
) -> None:
    """Limits predictions, whose explanations name the features `explained` and two classes."""
    sizes = _sizes(labels)
    size = sum(sizes) + (1 + rows) * max(sizes)
    _check(limits, size, (field,))
    if explained is not None:
        _check(limits, size + rows * (2 * max(sizes) + sum(_sizes(explained))), ("explain",))


def check_shapes(limits: Limits, labels: Sequence[Label], terms: Sequence[str]) -> None:
    """Limits a model's shapes and pairs. Each may name its features twice, and every class."""
    _check(limits, 2 * sum(_sizes(terms)) + len(terms) * sum(_sizes(labels)))


def check_listed(limits: Limits, labels: Sequence[Label], entries: int, field: str) -> None:
    """Limits a list whose entries each name a true class and a predicted one."""
    _check(limits, 2 * entries * max(_sizes(labels)), (field,))


def check_assessment(
    limits: Limits,
    labels: Sequence[Label],
    slicings: Mapping[str, Slicing],
    gated: Sequence[str | None],
    scores: int,
    results: int,
) -> None:
    """A slice may warn of classes. A gate may list every value, and each score's gap has two."""
    sizes = _sizes(labels)
    size, a_slice = _described(sizes), _in_warnings(sizes)
    for name, slicing in slicings.items():
        values, named = _sizes(slicing.values), _size(name)
        size += len(values) * (a_slice + named) + (1 + gated.count(name)) * sum(values)
        size += scores * (named + 2 * max(values))
    _check(limits, results * size, ("slices",))
