"""Rows partitioned into ranges of their scores, each of which can be sorted alone.

A range has the scores between two edges, and those equal to the upper edge. The latter are only
counted, so a score that many rows share, which a sample makes an edge, takes no memory.

A scope is all rows (scope 0), or one slice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take, weighted_counts


def edges_of(sample: Floats, ranges: int) -> Floats:
    """The ranges' edges: ascending, and the last above every score."""
    if not len(sample):
        return np.full(ranges, np.inf)
    return np.append(np.sort(sample)[np.arange(1, ranges) * len(sample) // ranges], np.inf)


def members_of(scopes: Ints) -> Iterator[tuple[int, Ints]]:
    """Each scope that occurs, with its rows."""
    sizes = np.bincount(scopes)
    order, ends = scopes.argsort(kind="stable"), sizes.cumsum()
    for scope in sizes.nonzero()[0].tolist():
        yield scope, order[ends[scope] - sizes[scope] : ends[scope]]


@dataclass(frozen=True)
class Ranked:
    """Rows to order. `scopes` has a row's scope in each slicing, (slicings, rows)."""

    scores: Floats
    is_positive: Bools
    weights: Floats | None
    scopes: Ints

    @classmethod
    def joined(cls, pieces: Sequence["Ranked"]) -> "Ranked":
        weights = [piece.weights for piece in pieces if piece.weights is not None]
        return cls(
            np.concatenate([piece.scores for piece in pieces]),
            np.concatenate([piece.is_positive for piece in pieces]),
            np.concatenate(weights) if weights else None,
            np.concatenate([piece.scopes for piece in pieces], axis=1),
        )

    def take(self, rows: Ints | slice) -> "Ranked":
        weights = take(self.weights, rows)
        return Ranked(self.scores[rows], self.is_positive[rows], weights, self.scopes[:, rows])

    def by_scope(self) -> dict[int, Ints | slice]:
        found: dict[int, Ints | slice] = {0: slice(None)}
        for scopes in self.scopes:
            found.update(members_of(scopes))
        return found

    def partitioned(self, edges: Floats, n_scopes: int) -> tuple[Floats, list["Ranked"]]:
        """The totals, and each range's rows below its edge.

        Totals are (ranges, below and at the edge, scopes, positives and negatives).
        """
        places = edges.searchsorted(self.scores)
        is_tied = edges[places] == self.scores
        places *= 2
        places += is_tied
        cells, size = places * (2 * n_scopes) + ~self.is_positive, 4 * len(edges) * n_scopes
        totals = weighted_counts(cells, self.weights, size)
        for scopes in self.scopes:
            totals += weighted_counts(cells + 2 * scopes.astype(np.intp), self.weights, size)
        # numpy sorts narrow integers in linear time.
        order = places.astype(np.min_scalar_type(2 * len(edges))).argsort(kind="stable")
        by_place = np.split(order, np.bincount(places, minlength=2 * len(edges)).cumsum()[:-1])
        return totals.reshape(len(edges), 2, n_scopes, 2), list(map(self.take, by_place[::2]))


@dataclass(frozen=True)
class Range:
    """What its rows do not tell of a range. Arrays are (scopes, positives and negatives)."""

    edge: float
    tied: Floats
    above: Floats
    below: Floats
    total: Floats


def ranges_of(edges: Floats, totals: Floats) -> list[Range]:
    """From the totals of all parts. Each side is summed from its own end, so none is exactly 0."""
    own = totals.sum(1)
    nothing = np.zeros_like(own[:1])
    below = np.concatenate([nothing, own.cumsum(0)])
    above = np.concatenate([own[::-1].cumsum(0)[::-1], nothing])
    return [
        Range(edge, totals[index, 1], above[index + 1], below[index], above[0])
        for index, edge in enumerate(edges.tolist())
    ]
