"""The columns that are fitted, a block of rows at a time, so that memory stays bounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from service.compute.arrays import Floats, Ints
from service.compute.features import Features
from service.compute.ga2m.encoding import Encoded

# Single precision halves the time, and its error is far below that of any coefficient.
Singles = NDArray[np.float32]

_BLOCK_ROWS = 4096
# Blocks past these, 256 MiB, are built anew for each pass.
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
    """An intercept, each feature's `functions`, the lines, and then the `products`.

    `products` is (2, columns): two indices into the rows of `bases`, laid end to end.
    """

    features: Features
    encoded: Sequence[Encoded]
    functions: Sequence[Floats]
    bases: Sequence[Floats] = ()
    products: Ints = field(default_factory=lambda: np.empty((2, 0), dtype=np.intp))

    @cached_property
    def layout(self) -> Ints:
        """(2, columns): each one's kind, and the index in `encoded` of its feature, or -1."""
        columns = [(INTERCEPT, -1)]
        for index, (each, functions) in enumerate(zip(self.encoded, self.functions, strict=True)):
            columns += [(COSINE if each.is_ordered else CATEGORY, index)] * len(functions)
        columns += [(LINE, index) for index, each in enumerate(self.encoded) if each.has_line]
        return np.array(columns + [(PRODUCT, -1)] * self.products.shape[1]).T

    @cached_property
    def _cache(self) -> dict[int, Singles]:
        return {}

    def __iter__(self) -> Iterator[tuple[slice, Singles]]:
        """Some rows, and (columns, those rows)."""
        for rows in blocks_of(self.features.n_rows):
            if (block := self._cache.get(rows.start)) is None:
                block = self._build(rows)
                if rows.stop * len(block) <= _CACHED_CELLS:
                    self._cache[rows.start] = block
            yield rows, block

    def times(self, coefficients: Floats) -> Floats:
        single = coefficients.astype(np.float32)
        return np.concatenate([single @ block for _, block in self], dtype=np.float64)

    def _build(self, rows: slice) -> Singles:
        kinds, _ = self.layout
        numeric = self.features.numeric[:, rows]
        block = np.empty((len(kinds), numeric.shape[1]), dtype=np.float32)
        lined = [each for each in self.encoded if each.has_line]
        first_line = len(kinds) - self.products.shape[1] - len(lined)
        block[0] = 1
        evaluate(self.functions, self.encoded, rows, block[1:first_line])
        for column, each in enumerate(lined, start=first_line):
            assert each.curve is not None
            block[column] = each.curve.standardise(numeric[each.position])
        if self.products.size:
            factors = evaluate(self.bases, self.encoded, rows)
            for column, (left, right) in enumerate(self.products.T, start=first_line + len(lined)):
                np.multiply(factors[left], factors[right], out=block[column])
        return block
