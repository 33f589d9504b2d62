"""A fitted `ga2m`: a term for each feature, as in the naive Bayes family, and one for each pair."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import Features
from scorefold.compute.naive_bayes.bins import bin_codes
from scorefold.compute.naive_bayes.model import NaiveBayes


@dataclass(frozen=True)
class Pair:
    """Two features' interaction. `coefficients` is (classes, first's basis, second's).

    `weight` is the size of the term over the training rows, and is only reported.
    """

    first: int
    second: int
    coefficients: Floats
    weight: float


@dataclass(frozen=True)
class Ga2m:
    """An additive model with pairwise interactions.

    `bases` maps the position of a feature in a pair to (functions, its bins or categories + 1). The
    last column is for a missing value, and is 0.
    """

    shapes: NaiveBayes
    bases: Mapping[int, Floats]
    pairs: tuple[Pair, ...]

    @property
    def priors(self) -> Floats:
        return self.shapes.priors

    def pair_term(self, pair: Pair, first: Ints, second: Ints) -> Floats:
        """A pair's term, (classes, rows). A matrix product would round a row by its neighbours."""
        term = np.zeros((len(pair.coefficients), len(first)))
        others = self.bases[pair.second][:, second]
        for row, function in enumerate(self.bases[pair.first][:, first]):
            for column, other in enumerate(others):
                term += pair.coefficients[:, row, column, None] * (function * other)
        return term

    def _levels(self, position: int, features: Features) -> Ints:
        if position < len(features.numeric):
            return bin_codes(features.numeric[position], self.shapes.curves[position].edges)
        codes: Ints = features.categorical[position - len(features.numeric)]
        return codes

    def _pair_terms(self, features: Features) -> Iterator[Floats]:
        levels = {position: self._levels(position, features) for position in self.bases}
        for pair in self.pairs:
            yield self.pair_term(pair, levels[pair.first], levels[pair.second])

    def terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        """Each term with its position, as in `NaiveBayes`. The pairs follow the last feature."""
        yield from self.shapes.terms(features)
        yield from enumerate(self._pair_terms(features), start=features.n_features)

    def joint(self, features: Features, *, row_by_row: bool = False) -> Floats:
        joint = self.shapes.joint(features, row_by_row=row_by_row)
        for term in self._pair_terms(features):
            joint += term
        return joint


# Whatever can be stored and explained.
Additive = NaiveBayes | Ga2m


def pairs_of(model: Additive) -> tuple[Pair, ...]:
    return model.pairs if isinstance(model, Ga2m) else ()
