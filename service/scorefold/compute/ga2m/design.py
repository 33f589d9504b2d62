"""The columns that are fitted, a block of rows at a time, so that memory stays bounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import Features
from scorefold.compute.ga2m.encoding import Encoded

# Single precision halves the time, and its error is far below that of any coefficient.
Singles = NDArray[np.float32]

_BLOCK_ROWS = 4096
# Rows past these, 256 MiB, have their columns built anew, or do without them.
_CACHED_CELLS = 2**26
INTERCEPT, LINE, COSINE, CATEGORY, PRODUCT = range(5)


def blocks_of(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, n_rows, _BLOCK_ROWS))


def evaluate(
    bases: Sequence[Floats], encoded: Sequence[Encoded], rows: slice, out: Singles | None = None
) -> Singles:
    """Each feature's functions in turn, at these rows."""
    if out is None:
        out = np.empty((sum(map(len, bases)), len(encoded[0].levels[rows])), dtype=np.float32)
    start = 0
    for basis, each in zip(bases, encoded, strict=True):
        # Under any other mode, `take` writes to a buffer first.
        basis.astype(np.float32).take(each.levels[rows], 1, out[start : start + len(basis)], "clip")
        start += len(basis)
    return out


@dataclass(frozen=True)
class Design:
    """The design matrix: an intercept, each feature's `functions`, the lines, the `products`.

    `products` is (2, columns): two indices into the rows of `bases`, laid end to end.
    """

    features: Features
    encoded: Sequence[Encoded]
    functions: Sequence[Floats]
    bases: Sequence[Floats] = ()
    products: Ints = field(default_factory=lambda: np.empty((2, 0), dtype=np.intp))

    @cached_property
    def layout(self) -> Ints:
        """Each column's kind, and its feature's index in `encoded` or -1, as (2, columns)."""
        columns = [(INTERCEPT, -1)]
        for index, (each, functions) in enumerate(zip(self.encoded, self.functions, strict=True)):
            columns += [(COSINE if each.is_ordered else CATEGORY, index)] * len(functions)
        columns += [(LINE, index) for index, each in enumerate(self.encoded) if each.has_line]
        return np.array(columns + [(PRODUCT, -1)] * self.products.shape[1]).T

    @cached_property
    def _cache(self) -> dict[int, Singles]:
        return {}

    @cached_property
    def _cached_blocks(self) -> int:
        return _CACHED_CELLS // (len(self.layout.T) * _BLOCK_ROWS)

    @cached_property
    def _uncached(self) -> slice:
        return slice(self._cached_blocks * _BLOCK_ROWS, self.features.n_rows)

    def __iter__(self) -> Iterator[tuple[slice, Singles]]:
        """Yields blocks of rows, each with its part of the matrix as (columns, rows)."""
        for rows in blocks_of(self.features.n_rows):
            if (block := self._cache.get(rows.start)) is None:
                block = self._build(rows)
                if rows.start < self._uncached.start:
                    self._cache[rows.start] = block
            yield rows, block

    def release(self) -> None:
        """Frees the cached columns."""
        self._cache.clear()

    def times(self, coefficients: Floats) -> Floats:
        """The matrix times `coefficients`: a value for each row."""
        single, rest = coefficients.astype(np.float32), self._uncached
        odds = np.full(self.features.n_rows, coefficients[0])
        for rows, block in islice(self, self._cached_blocks):
            odds[rows] = single @ block
        if rest.start < rest.stop:
            for columns, table, cells in self._tables(rest):
                odds[rest] += (coefficients[columns] @ table).take(cells)
            for column, values in self._lines(rest):
                odds[rest] += coefficients[column] * values
        return odds

    def slope(self, residuals: Floats) -> Singles:
        """The transposed matrix times `residuals`: a value for each column."""
        slope, rest = np.zeros(self.layout.shape[1], dtype=np.float32), self._uncached
        for rows, block in islice(self, self._cached_blocks):
            slope += block @ residuals[rows].astype(np.float32)
        if rest.start < rest.stop:
            slope[0] += residuals[rest].sum()
            for columns, table, cells in self._tables(rest):
                slope[columns] += table @ np.bincount(cells, residuals[rest], table.shape[1])
            for column, values in self._lines(rest):
                slope[column] += values @ residuals[rest]
        return slope

    def _tables(self, rows: slice) -> Iterator[tuple[Ints, Floats, NDArray[np.integer]]]:
        """A feature's or a pair's columns, their value in each cell, and the cell of each row.

        One look-up a term is several times quicker than building its columns.
        """
        kinds, owners = self.layout
        for index, (each, functions) in enumerate(zip(self.encoded, self.functions, strict=True)):
            yield ((owners == index) & (kinds != LINE)).nonzero()[0], functions, each.levels[rows]
        if not self.products.size:
            return
        features, functions = np.divmod(self.products, len(self.bases[0]))
        for left, right in np.unique(features, axis=1).T:
            own = (features[0] == left) & (features[1] == right)
            down, across = self.bases[left][functions[0, own]], self.bases[right][functions[1, own]]
            table = (down[:, :, None] * across[:, None]).reshape(len(down), -1)
            cells = self.encoded[left].levels[rows].astype(np.uint16) * across.shape[1]
            cells += self.encoded[right].levels[rows]
            yield (kinds == PRODUCT).nonzero()[0][own], table, cells

    def _lines(self, rows: slice) -> Iterator[tuple[int, Floats]]:
        kinds, owners = self.layout
        for column in (kinds == LINE).nonzero()[0].tolist():
            each = self.encoded[owners[column]]
            assert each.curve is not None
            yield column, each.curve.standardise(self.features.numeric[each.position, rows])

    def _build(self, rows: slice) -> Singles:
        width, n_rows = self.layout.shape[1], min(rows.stop, self.features.n_rows) - rows.start
        block = np.empty((width, n_rows), dtype=np.float32)
        block[0] = 1
        evaluate(self.functions, self.encoded, rows, block[1 : 1 + sum(map(len, self.functions))])
        for column, values in self._lines(rows):
            block[column] = values
        if self.products.size:
            factors, first = evaluate(self.bases, self.encoded, rows), width - len(self.products.T)
            for column, (left, right) in enumerate(self.products.T.tolist(), start=first):
                np.multiply(factors[left], factors[right], out=block[column])
        return block
