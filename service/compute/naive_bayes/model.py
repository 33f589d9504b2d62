"""A fitted member of the family: a prior plus one additive term a feature."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Floats
from service.compute.features import Features, Forecast
from service.compute.naive_bayes.likelihoods import Gaussians
from service.compute.naive_bayes.posterior import log_of, to_forecast

# Values worked on at once: small enough to stay in the processor's cache.
_BLOCK = 2**16


@dataclass(frozen=True)
class NaiveBayes:
    """`tables` maps a categorical feature to its weighted log-likelihoods, (classes, levels + 1).

    `focus` is the class to rank by when there are two.
    """

    priors: Floats
    gaussians: Gaussians
    tables: Mapping[int, Floats]
    focus: int | None

    def joint(self, features: Features) -> Floats:
        """log P(class) + sum of weighted log P(value | class), (classes, rows)."""
        joint = np.zeros((len(self.priors), features.n_rows))
        step = max(_BLOCK // max(len(self.gaussians.indices), 1), 64)
        for start in range(0, features.n_rows, step):
            block = slice(start, start + step)
            values = features.numeric[self.gaussians.indices, block]
            for index in range(len(self.priors)):
                joint[index, block] = self.gaussians.log_likelihoods(values, index).sum(0)
        for feature, table in self.tables.items():
            joint += table[:, features.categorical[feature]]
        # Centred first: beside an outlier's huge terms the prior would round away.
        joint -= joint.max(0)
        joint += log_of(self.priors)[:, None]
        return joint

    def forecast(self, features: Features) -> Forecast:
        return to_forecast(self.joint(features), self.focus)
