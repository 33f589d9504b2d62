"""Label scores: short functions of one confusion matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide, weighted_counts

RATES = ("precision", "recall", "f1", "jaccard", "specificity", "npv", "fbeta")


def count_matrix(true: Ints, predicted: Ints, weights: Floats | None, n_classes: int) -> Floats:
    cells = weighted_counts(true * n_classes + predicted, weights, n_classes**2)
    return cells.reshape(n_classes, n_classes)


def _sum_of_others(values: Floats) -> Floats:
    """For each class, the sum over the others. `total - own` would lose small weights."""
    others = np.zeros(values.shape)
    others[..., 1:] = values[..., :-1].cumsum(-1)
    others[..., :-1] += values[..., :0:-1].cumsum(-1)[..., ::-1]
    return others


@dataclass(frozen=True)
class Confusion:
    """Each class against the rest. Arrays are (..., classes).

    A class's 0/0 counts as `zero_division`; NaN leaves it out of averages. Averages cover the
    classes that occur as a true or a predicted label.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    zero_division: float = 0.0
    beta: float = 1.0

    @classmethod
    def of_counts(
        cls, tp: Floats, fp: Floats, fn: Floats, zero_division: float, beta: float
    ) -> "Confusion":
        not_true, not_predicted = _sum_of_others(tp + fn), _sum_of_others(tp + fp)
        # Both differences are tn; the smaller one has the smaller rounding error.
        tn = np.where(not_true <= not_predicted, not_true - fp, not_predicted - fn)
        return cls(tp, fp, fn, np.maximum(tn, 0), zero_division, beta)

    @classmethod
    def of_matrix(
        cls, matrix: Floats, zero_division: float = 0.0, beta: float = 1.0
    ) -> "Confusion":
        """`matrix` is (..., true class, predicted class)."""
        errors = matrix * ~np.eye(matrix.shape[-1], dtype=bool)
        tp = matrix.diagonal(axis1=-2, axis2=-1)
        return cls.of_counts(tp, errors.sum(-2), errors.sum(-1), zero_division, beta)

    @classmethod
    def of_labels(
        cls,
        true: Ints,
        predicted: Ints,
        weights: Floats | None,
        n_classes: int,
        zero_division: float,
        beta: float,
    ) -> "Confusion":
        """Without the matrix, whose size grows with the square of the classes."""
        right = true == predicted
        hits = right * (1.0 if weights is None else weights)
        misses = ~right * (1.0 if weights is None else weights)
        return cls.of_counts(
            weighted_counts(true, hits, n_classes),
            weighted_counts(predicted, misses, n_classes),
            weighted_counts(true, misses, n_classes),
            zero_division,
            beta,
        )

    @cached_property
    def support(self) -> Floats:
        return self.tp + self.fn

    @cached_property
    def total(self) -> Floats:
        return np.asarray(self.support.sum(-1))

    @cached_property
    def occurs(self) -> Bools:
        return self.support + self.fp > 0

    @cached_property
    def fractions(self) -> tuple[Floats, Floats]:
        """Numerators and denominators of RATES, stacked so that each average is one step."""
        tp, fp, fn, tn, support = self.tp, self.fp, self.fn, self.tn, self.support
        predicted, squared = tp + fp, self.beta**2
        f1, fbeta = support + predicted, (squared * support + predicted) / (1 + squared)
        return (
            np.array([tp, tp, 2 * tp, tp, tn, tn, tp]),
            np.array([predicted, support, f1, support + fp, tn + fp, tn + fn, fbeta]),
        )

    @cached_property
    def per_class(self) -> Floats:
        """(RATES, ..., classes)."""
        return np.minimum(divide(*self.fractions, self.zero_division), 1)

    @cached_property
    def _averageable(self) -> tuple[Floats, Bools]:
        counted = self.occurs & ~np.isnan(self.per_class)
        return np.where(counted, self.per_class, 0), counted

    @cached_property
    def macro(self) -> Floats:
        rates, counted = self._averageable
        return divide(rates.sum(-1), counted.sum(-1))

    @cached_property
    def weighted(self) -> Floats:
        """By support; unweighted if the classes left have none, as in scikit-learn."""
        rates, counted = self._averageable
        support = self.support * counted
        return divide((rates * support).sum(-1), support.sum(-1), self.macro)

    @cached_property
    def micro(self) -> Floats:
        numerators, denominators = (part * self.occurs for part in self.fractions)
        return np.minimum(divide(numerators.sum(-1), denominators.sum(-1), self.zero_division), 1)

    def right_and_wrong(self) -> tuple[Floats, Floats]:
        return self.tp.sum(-1), self.fn.sum(-1)

    def accuracy(self) -> Floats:
        return divide(self.right_and_wrong()[0], self.total)

    def error_rate(self) -> Floats:
        return divide(self.right_and_wrong()[1], self.total)

    @cached_property
    def _true_classes(self) -> tuple[Floats, Bools]:
        """Recalls, and the mask of the classes in y_true that they exist for."""
        return divide(self.tp, self.support, 0.0), self.support > 0

    def balanced_accuracy(self) -> Floats:
        recalls, present = self._true_classes
        return divide(recalls.sum(-1), present.sum(-1))

    def g_mean(self) -> Floats:
        recalls, present = self._true_classes
        # Roots first: the product of 2,000 recalls would underflow.
        roots = recalls ** divide(1.0, present.sum(-1, keepdims=True))
        return np.where(self.total > 0, roots.prod(-1, where=present), np.nan)

    @cached_property
    def _shares(self) -> Floats:
        """tp, fp, fn and tn as shares of the total, so that their products cannot overflow."""
        return divide(np.array([self.tp, self.fp, self.fn, self.tn]), self.total[..., None])

    @cached_property
    def _covariance(self) -> Floats:
        tp, fp, fn, tn = self._shares
        return np.asarray((tp * tn - fp * fn).sum(-1))

    def matthews_corrcoef(self) -> Floats:
        """Undefined with one true class; 0 with one predicted class, as in scikit-learn."""
        tp, fp, fn, tn = self._shares
        true_spread = np.sqrt(((tp + fn) * (tn + fp)).sum(-1))
        predicted_spread = np.sqrt(((tp + fp) * (tn + fn)).sum(-1))
        correlation = divide(divide(self._covariance, predicted_spread, 0.0), true_spread)
        return np.minimum(np.maximum(correlation, -1), 1)

    def cohen_kappa(self) -> Floats:
        """Undefined when truth and predictions are all one and the same class."""
        tp, _, fn, tn = self._shares
        return divide(self._covariance, ((tp + fn) * (tn + fn)).sum(-1))
