"""A fitted member of the family: a prior plus one additive term a feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from service.compute.arrays import Floats
from service.compute.features import Features
from service.compute.naive_bayes.bins import bin_codes
from service.compute.naive_bayes.likelihoods import Gaussians
from service.compute.naive_bayes.posterior import log_of

# Values worked on at once: small enough to stay in the processor's cache.
_BLOCK = 2**16
# A row this unlikely in every class holds an outlier, whose terms can round the others away.
_OUTLYING = -1e6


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

    def shaped(self, steps: Floats, slopes: Floats) -> "Curve":
        return replace(self, steps=steps, slopes=slopes)

    def standardise(self, values: Floats) -> Floats:
        standard = (values.clip(self.low, self.high) - self.centre) / self.scale
        return np.where(np.isnan(values), 0, standard)

    def term(self, values: Floats) -> Floats:
        line = self.slopes[:, None] * self.standardise(values)
        return self.steps[:, bin_codes(values, self.edges)] + line


@dataclass(frozen=True)
class NaiveBayes:
    """`tables` maps a categorical feature to its weighted log-likelihoods, (classes, levels + 1).

    `curves` maps a numeric feature to its learned term.
    """

    priors: Floats
    gaussians: Gaussians
    tables: Mapping[int, Floats]
    curves: Mapping[int, Curve] = field(default_factory=dict)

    def _looked_up_terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        for feature, curve in self.curves.items():
            yield feature, curve.term(features.numeric[feature])
        for feature, table in self.tables.items():
            yield len(features.numeric) + feature, table[:, features.categorical[feature]]

    def terms(self, features: Features) -> Iterator[tuple[int, Floats]]:
        """Each kept feature's position, and what it adds to `joint`."""
        yield from self.gaussians.terms(features.numeric)
        yield from self._looked_up_terms(features)

    def joint(self, features: Features) -> Floats:
        """log P(class) + sum of weighted log P(value | class), (classes, rows)."""
        joint = np.zeros((len(self.priors), features.n_rows))
        step = max(_BLOCK // max(len(self.gaussians.indices), 1), 64)
        for start in range(0, features.n_rows, step):
            block = slice(start, start + step)
            values = features.numeric[self.gaussians.indices, block]
            for index in range(len(self.priors)):
                joint[index, block] = self.gaussians.log_likelihoods(values, index).sum(0)
        known = self.priors > 0
        outlying = (joint[known].max(0) < _OUTLYING).nonzero()[0]
        if len(outlying):
            joint[:, outlying] = 0
            for _, term in self.gaussians.terms(features.numeric[:, outlying]):
                joint[:, outlying] += term - term[known].max(0)
        # Centred first, so that the smaller terms count among the classes still in the running.
        joint -= joint[known].max(0)
        for _, term in self._looked_up_terms(features):
            joint += term
        joint += log_of(self.priors)[:, None]
        return joint
