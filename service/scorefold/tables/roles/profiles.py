"""What each column holds, as far as that tells its role."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.deferred import pc
from scorefold.errors import InvalidInputError
from scorefold.tables.files import readings
from scorefold.tables.files.cells import Array, kind_of
from scorefold.tables.files.source import Source
from scorefold.tables.files.text_cells import NO_VALUE
from scorefold.tables.labels import Label
from scorefold.tables.roles.names import Name, Sense

# Fewer rows show little beyond chance.
ENOUGH_ROWS = 30
_MOST_ROWS, _MOST_CELLS, _LEAST_ROWS = 2000, 1_000_000, 200
_MOST_CLASSES, _MOST_NAMED_CLASSES = 5000, 200
_MOST_SLICES, _MOST_SLICES_OF_AN_ID = 1000, 20
_NUMBER = re.compile(r"[$€£¥]?(-?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?) ?[%€]?")


def key_of(label: object) -> str:
    """A label's key, which is the same for 1, "1.0" and true, and for "Cat" and "cat"."""
    key = re.sub(r"^(-?\d+)\.0*$", r"\1", str(label).strip().casefold())
    return {"true": "1", "false": "0"}.get(key, key)


@dataclass(eq=False)
class Profile:
    """A column's sample. `labels` and `numbers` are of the same rows in all columns, with gaps.

    `classes` are of all rows, and empty if the column cannot hold labels. `numbers` has two axes
    for a column of lists. `fault` names the cell that keeps a column of numbers from being read.
    The words of `subjects` say nothing of its role.
    """

    name: str
    n_rows: int
    classes: list[Label] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    numbers: Floats | None = None
    fault: InvalidInputError | None = None
    subjects: tuple[Label, ...] = ()

    @cached_property
    def said(self) -> Name:
        return Name(self.name, self.subjects)

    @cached_property
    def keys(self) -> Any:
        return np.array(["" if each is None else key_of(each) for each in self.labels], object)

    @cached_property
    def proper_classes(self) -> list[Label]:
        """The classes without NA and its like."""
        proper = [each for each in self.classes if key_of(each) not in set(NO_VALUE) - {"none"}]
        return proper or self.classes

    def only(self, classes: list[Label]) -> Profile:
        """This profile with gaps in place of all other labels."""
        known = set(map(key_of, classes))
        pairs = zip(self.labels, self.keys, strict=True)
        labels = [label if key in known else None for label, key in pairs]
        found = {key_of(each): each for each in (*self.classes, *labels) if each is not None}
        return replace(self, labels=labels, classes=[found[k] for k in sorted(known & set(found))])

    def about(self, truth: Profile) -> Profile:
        """This profile beside a truth: with a class called loss, `prob_loss` is a probability."""
        if not self.said.is_aside:
            return self
        return replace(self, subjects=(truth.name, *truth.proper_classes[:_MOST_NAMED_CLASSES]))

    @property
    def is_numeric(self) -> bool:
        return self.numbers is not None and self.numbers.ndim == 1

    @property
    def width(self) -> int:
        """The length of its lists, or 0."""
        return 0 if self.numbers is None or self.is_numeric else self.numbers.shape[1]

    @cached_property
    def present(self) -> Floats:
        return np.empty(0) if self.numbers is None else self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.present != self.present.round()).any())

    @cached_property
    def is_within_unit(self) -> bool:
        return bool(self.present.size and self.present.min() >= 0 and self.present.max() <= 1)

    @property
    def holds_shares(self) -> bool:
        return self.is_numeric and self.is_within_unit and self.has_fractions

    @property
    def can_slice(self) -> bool:
        """Whether it has few enough values to slice by. An id has not, but `site_id` may."""
        most = min(_MOST_SLICES, max(self.n_rows // 2, min(self.n_rows - 1, 5)))
        if self.said.says(Sense.ID):
            most = min(_MOST_SLICES_OF_AN_ID, self.n_rows // 10)
        return 0 < len(self.classes) <= most


def prefer(columns: list[Profile], *tests: Callable[[Profile], bool]) -> list[Profile]:
    """Narrows the columns down by each test in turn, unless none passes it."""
    for test in tests:
        columns = list(filter(test, columns)) or columns
    return columns


def profile_columns(source: Source) -> list[Profile]:
    """Profiles each column that can be read. Another is left out, as it may never be used."""
    with suppress(InvalidInputError):
        source.load(source.names)
    size = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_CELLS // max(len(source.names), 1)))
    # At random, as a file may be sorted by class or take the classes in turn.
    rows = np.random.default_rng(0).choice(source.n_rows, min(size, source.n_rows), replace=False)
    found = []
    for name in source.names:
        with suppress(InvalidInputError):
            found.append(_profile(source, name, rows))
    return found


def _profile(source: Source, name: str, rows: Ints) -> Profile:
    profile, values = Profile(name, source.n_rows), source.values(name, readings.as_label)
    if name in source.index:
        return profile
    kind = kind_of(values)
    if kind in ("list", "text") and source.values(name, readings.holds_lists):
        with suppress(InvalidInputError):
            profile.numbers = _matrix(source.values(name, readings.as_number_lists).take(rows))
        if profile.numbers is not None or kind == "list":
            return profile
    sample = values.take(rows).to_pylist()
    if kind in ("integer", "number"):
        profile.numbers = np.array(sample, float)
    elif kind == "text" and (rough := _numbers_among(sample)) is not None:
        try:
            numbers = source.values(name, readings.as_numbers).take(rows).to_pylist()
            profile.numbers = np.array(numbers, float)
        except InvalidInputError as error:
            profile.numbers, profile.fault = rough, error
    if not profile.has_fractions:
        profile.labels, profile.classes = sample, _classes(values)
    return profile


def _classes(values: Array) -> list[Label]:
    distinct = pc.unique(values).drop_null()
    found = distinct.to_pylist() if len(distinct) <= _MOST_CLASSES else []
    if kind_of(values) == "number":
        found = list(map(int, found)) if all(each.is_integer() for each in found) else []
    return sorted(set(found))


def _numbers_among(cells: list[str | None]) -> Floats | None:
    """The cells as numbers, if most of them are."""
    found = [_NUMBER.fullmatch(cell or "") for cell in cells]
    if 2 * sum(map(bool, found)) <= len(cells) - cells.count(None):
        return None
    return np.array([float(each[1].replace(",", ".")) if each else np.nan for each in found])


def _matrix(lists: Array) -> Floats | None:
    rows = lists.to_pylist()
    widths = {len(row) for row in rows if row is not None}
    if len(widths) != 1 or (width := widths.pop()) < 2:
        return None
    return np.array([row or [None] * width for row in rows], float)
