"""A fitted member of the family: a prior plus one additive term a feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from service.compute.arrays import Floats, Ints
from service.compute.features import Features
from service.compute.naive_bayes.bins import bin_codes
from service.compute.naive_bayes.likelihoods import Gaussians
from service.compute.naive_bayes.posterior import log_of

Bound = float | Floats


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
        return _standardise(values, self.low, self.high, self.centre, self.scale)

    def term(self, values: Floats) -> Floats:
        line = self.slopes[:, None] * self.standardise(values)
        return self.steps[:, bin_codes(values, self.edges)] + line


@dataclass(frozen=True)
class _JoinedCurves:
    """Curves end to end. For one row, a pass over all beats a dozen numpy calls for each."""

    features: Ints
    edges: Floats
    owners: Ints
    steps: Floats
    first_steps: Ints
    missing_steps: Ints
    slopes: Floats
    lines: Floats

    @classmethod
    def of(cls, by_feature: Mapping[int, Curve]) -> "_JoinedCurves":
        curves = by_feature.values()
        widths = np.array([curve.steps.shape[1] for curve in curves])
        return cls(
            features=np.array(list(by_feature)),
            edges=np.concatenate([curve.edges for curve in curves]),
            owners=np.arange(len(curves)).repeat([len(curve.edges) for curve in curves]),
            steps=np.hstack([curve.steps for curve in curves]),
            first_steps=widths.cumsum() - widths,
            missing_steps=widths.cumsum() - 1,
            slopes=np.column_stack([curve.slopes for curve in curves]),
            lines=np.array([(c.low, c.high, c.centre, c.scale) for c in curves]).T,
        )

    def total(self, row: Floats) -> Floats:
        """The sum of the curves' terms, (classes, 1)."""
        values = row[self.features]
        bins = np.bincount(self.owners[values[self.owners] >= self.edges], minlength=len(values))
        columns = np.where(np.isnan(values), self.missing_steps, self.first_steps + bins)
        terms = self.steps.take(columns, 1) + self.slopes * _standardise(values, *self.lines)
        total: Floats = terms.sum(1, keepdims=True)
        return total


def _standardise(values: Floats, low: Bound, high: Bound, centre: Bound, scale: Bound) -> Floats:
    standard = (values.clip(low, high) - centre) / scale
    return np.where(np.isnan(values), 0, standard)


@dataclass(frozen=True)
class NaiveBayes:
    """`tables` maps a categorical feature to its weighted log-likelihoods, (classes, levels + 1).

    `curves` maps a numeric feature to its learned term.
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

    def joint(self, features: Features) -> Floats:
        """log P(class) + sum of weighted log P(value | class), (classes, rows)."""
        # Centred, so that the smaller terms count among the classes still in the running.
        joint = self.gaussians.joint(features.numeric, self.priors > 0)
        if self.curves and features.n_rows == 1:
            joint += self._joined_curves.total(features.numeric[:, 0])
        else:
            for _, term in self._curve_terms(features):
                joint += term
        for _, term in self.table_terms(features):
            joint += term
        joint += self._log_priors
        return joint

    @cached_property
    def _joined_curves(self) -> _JoinedCurves:
        return _JoinedCurves.of(self.curves)

    @cached_property
    def _log_priors(self) -> Floats:
        return log_of(self.priors)[:, None]
