"""What each row adds to some sums. Slices, resamples, folders and windows all sum rows here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Floats, Ints, take, weighted_counts
from scorefold.compute.metrics.rows import Rows
from scorefold.deferred import sparse

# Values summed at once: few enough for the temporary arrays to stay in the cache.
_BLOCK = 2**16


class Term(NamedTuple):
    """Each row adds its value, or else 1, to one of `width` sums: the one at its cell.

    `values` may instead be a sparse matrix, (rows, width).
    """

    values: Any = None
    cells: Any = None
    width: int = 1

    @property
    def is_matrix(self) -> bool:
        return self.values is not None and self.values.ndim == 2

    def sums(self, n_rows: int, weights: Floats | None, by: Ints | None, size: int) -> Floats:
        """This term's sums, (size, width)."""
        if self.is_matrix and by is None:
            return np.asarray((np.ones(n_rows) if weights is None else weights) @ self.values)[None]
        if self.is_matrix:
            members = _members(n_rows, weights, by, size)
            return np.asarray((members @ self.values).toarray())
        amounts = _product(self.values, weights)
        if by is None and self.cells is None:
            return np.full((1, 1), n_rows if amounts is None else _total(amounts), np.float64)
        places: Any = by if self.cells is None else self.cells
        if by is not None and self.cells is not None:
            places = by * self.width
            places += self.cells
        return weighted_counts(places, amounts, size * self.width).reshape(size, self.width)

    def matrix(self, n_rows: int) -> sparse.csr_array:
        """What each row adds, (rows, width)."""
        if self.is_matrix:
            return self.values
        values = np.ones(n_rows) if self.values is None else self.values.astype(np.float64)
        cells = np.zeros(n_rows, np.intp) if self.cells is None else self.cells
        return sparse.csr_array((values, cells, np.arange(n_rows + 1)), (n_rows, self.width))


@dataclass(frozen=True)
class Tally:
    """The sums of the `terms` lie side by side, (..., width), and `read` makes evidence of them."""

    n_rows: int
    terms: Sequence[Term]
    read: Callable[[Floats], Any] = np.asarray

    @property
    def width(self) -> int:
        return sum(term.width for term in self.terms)

    def sums(self, weights: Floats | None, by: Ints | None = None, size: int = 1) -> Floats:
        """The sums as (size, width), where `by` has each row's place below `size`."""
        return np.concatenate([term.sums(self.n_rows, weights, by, size) for term in self.terms], 1)

    def sparse_sums(self, weights: Floats | None, by: Ints, size: int) -> sparse.csr_array:
        """As `sums`, for where most of them are 0."""
        each = sparse.hstack([term.matrix(self.n_rows) for term in self.terms], format="csr")
        return _members(self.n_rows, weights, by, size) @ each

    def dot(self, factors: Floats) -> Floats:
        """(rows,): what each row adds to the sums, when those are multiplied by `factors`."""
        by_term = np.split(factors, np.cumsum([term.width for term in self.terms[:-1]], dtype=int))
        found = np.zeros(self.n_rows)
        for term, own in zip(self.terms, by_term, strict=True):
            found += _product(term.values, own if term.cells is None else own[term.cells])
        return found

    def take(self, rows: Ints) -> Tally:
        terms = [Term(take(t.values, rows), take(t.cells, rows), t.width) for t in self.terms]
        return replace(self, n_rows=len(rows), terms=terms)


# Gives the tally of any rows of one kind, with the same sums in the same places.
Tallier = Callable[[Any], Tally]


def sum_rows(
    tallier: Tallier,
    rows: Rows,
    weights: Floats | None,
    by: Ints | None = None,
    size: int = 1,
    *,
    values_a_row: int = 1,
) -> tuple[Floats, Callable[[Floats], Any]]:
    """As `Tally.sums`, and its `read`. Blocks of rows take less time and memory than all would."""
    step = max(_BLOCK // values_a_row, 1)
    if len(rows) <= step:
        tally = tallier(rows)
        return tally.sums(weights, by, size), tally.read
    first = tallier(rows.take(slice(1)))
    # Each block also costs as much as its sums are many.
    step, sums = max(step, size * first.width // len(first.terms)), np.zeros((size, first.width))
    for block in (slice(start, start + step) for start in range(0, len(rows), step)):
        sums += tallier(rows.take(block)).sums(take(weights, block), take(by, block), size)
    return sums, first.read


def _total(values: Any) -> Any:
    return np.count_nonzero(values) if values.dtype == bool else values.sum()


def _product(values: Any, weights: Floats | None) -> Any:
    if values is None or weights is None:
        return weights if values is None else values
    return values * weights


def _members(n_rows: int, weights: Floats | None, by: Ints | None, size: int) -> sparse.csr_array:
    """(size, rows): each row's weight, at its place."""
    return Term(weights, by, size).matrix(n_rows).T.tocsr()
