"""A fitted member of the family: a prior plus one additive term a feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.features import Features
from scorefold.compute.naive_bayes.bins import bin_codes
from scorefold.compute.naive_bayes.likelihoods import Gaussians
from scorefold.compute.naive_bayes.posterior import log_of


@dataclass(frozen=True)
class Curve:
    """A numeric feature's term: a step for each bin, plus a slope on the standardised value.

    `steps` is (classes, bins + 1), the last column for a missing value; `slopes` is (classes,).
    The line is held level outside `low`..`high`, the range seen in training.
    """

    edges: Floats
    steps: Floats
    slopes: Floats
    low: float
    high: float
    centre: float
    scale: float

    def standardise(self, values: Floats) -> Floats:
        standard = (values.clip(self.low, self.high) - self.centre) / self.scale
        return np.where(np.isnan(values), 0, standard)

    def term(self, values: Floats) -> Floats:
        term = self.steps.take(bin_codes(values, self.edges), 1)
        if self.slopes.any():
            term += self.slopes[:, None] * self.standardise(values)
        return term


class _JoinedCurves:
    """A stub for a class that pickles of release 0.1.0 can hold. It is never read."""


@dataclass(frozen=True)
class NaiveBayes:
    """A naive Bayes model.

    `tables` maps a categorical feature to its weighted log-likelihoods, (classes, levels + 1).
    `curves` maps a numeric feature to its term by bins.
    """

    priors: Floats
    gaussians: Gaussians
    tables: Mapping[int, Floats]
    curves: Mapping[int, Curve] = field(default_factory=dict)

    def _curve_terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        for feature, curve in self.curves.items():
            yield feature, curve.term(features.numeric[feature])

    def table_terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        for feature, table in self.tables.items():
            yield len(features.numeric) + feature, table.take(features.categorical[feature], 1)

    def terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        """Each kept feature's position, and what it adds to `joint`."""
        yield from self.gaussians.terms(features.numeric)
        yield from self._curve_terms(features)
        yield from self.table_terms(features)

    def joint(self, features: Features, *, row_by_row: bool = False) -> Floats:
        """log P(class) + sum of weighted log P(value | class), (classes, rows).

        `row_by_row` is slower, and rounds each row just as if it came alone.
        """
        # Centred, so that the smaller terms count among the classes still in the running.
        joint = self.gaussians.joint(features.numeric, self.priors > 0, row_by_row=row_by_row)
        for _, term in chain(self._curve_terms(features), self.table_terms(features)):
            joint += term
        joint += log_of(self.priors)[:, None]
        return joint
