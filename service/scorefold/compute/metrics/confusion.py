"""Label scores: short functions of one confusion matrix."""

from dataclasses import dataclass
from itertools import chain, repeat
from math import isnan

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, has_no_zero, lazy, weighted_counts
from scorefold.compute.metrics.rates import RATES
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term

# Without the Python wrapper of `ndarray.sum`.
_sum = np.add.reduce
_FORMULAS = [rate.fraction for rate in RATES.values()]
# Up to this many classes, plain floats beat numpy's cost a call.
_FEW = 8


def _fractions(counts: Floats, beta: float) -> Floats:
    """From tp, fp, fn and tn, (4, ...), to numerators and denominators, (2, RATES, ...)."""
    if counts.size > 4 * _FEW:
        above, below = zip(*[formula(*counts, beta) for formula in _FORMULAS], strict=True)
        sides = np.array(above + below)
    else:
        by_class = counts.reshape(4, -1).tolist()
        pairs = chain.from_iterable(
            [map(formula, *by_class, repeat(beta)) for formula in _FORMULAS]
        )
        sides = np.fromiter(chain.from_iterable(pairs), np.float64).reshape(-1, 2).T.copy()
    return sides.reshape(2, len(RATES), *counts.shape[1:])


def count_matrix(true: Ints, predicted: Ints, weights: Floats | None, n_classes: int) -> Floats:
    pairs = true * n_classes
    pairs += predicted
    return weighted_counts(pairs, weights, n_classes**2).reshape(n_classes, n_classes)


def _inner(values: Floats, weights: Floats) -> Floats:
    """Sums of products over the classes. `dot` is the quicker, but cannot batch its weights."""
    sums: Floats = values.dot(weights) if weights.ndim == 1 else np.vecdot(values, weights)
    return sums


def sum_of_others(values: Floats) -> Floats:
    """For each class, the sum over the others. `total - own` would lose small weights."""
    others = np.zeros(values.shape)
    others[..., 1:] = values[..., :-1].cumsum(-1)
    others[..., :-1] += values[..., :0:-1].cumsum(-1)[..., ::-1]
    return others


@dataclass(frozen=True)
class Confusion:
    """Each class against the rest. Arrays are (..., classes).

    A class's 0/0 counts as `zero_division`; NaN leaves it out of averages. Averages cover the
    classes that occur as a true or a predicted label. `unanswered`, (...), is the part of all `fn`
    that is nobody's `fp`.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    zero_division: float = 0.0
    beta: float = 1.0
    unanswered: Floats | None = None

    @classmethod
    def of_counts(
        cls, tp: Floats, fp: Floats, fn: Floats, zero_division: float, beta: float
    ) -> "Confusion":
        not_true, not_predicted = sum_of_others(tp + fn), sum_of_others(tp + fp)
        # Both differences are tn; the smaller one has the smaller rounding error.
        tn = np.where(not_true <= not_predicted, not_true - fp, not_predicted - fn)
        return cls(tp, fp, fn, np.maximum(tn, 0), zero_division, beta)

    @classmethod
    def of_matrix(
        cls, matrix: Floats, zero_division: float = 0.0, beta: float = 1.0
    ) -> "Confusion":
        """From a matrix of (..., true class, predicted class)."""
        errors = matrix * ~np.eye(matrix.shape[-1], dtype=bool)
        tp = matrix.diagonal(axis1=-2, axis2=-1)
        return cls.of_counts(tp, errors.sum(-2), errors.sum(-1), zero_division, beta)

    @classmethod
    def of_unweighted_matrix(cls, matrix: Floats, zero_division: float, beta: float) -> "Confusion":
        """As `of_matrix`, but quicker, since counts of rows subtract exactly."""
        tp, support = matrix.diagonal(), _sum(matrix, 1)
        fp = _sum(matrix, 0) - tp
        return cls(tp, fp, support - tp, _sum(support) - support - fp, zero_division, beta)

    def subset(self, index: int) -> "Confusion":
        """One of a batch."""
        tp, fp, fn, tn = self._counts[:, index]
        unanswered = None if self.unanswered is None else self.unanswered[index]
        return Confusion(tp, fp, fn, tn, self.zero_division, self.beta, unanswered)

    def with_unanswered(self, misses: Floats) -> "Confusion":
        """Adds rows of each true class that got no answer."""
        fn, tn = self.fn + misses, self.tn + sum_of_others(misses)
        return Confusion(self.tp, self.fp, fn, tn, self.zero_division, self.beta, _sum(misses, -1))

    @lazy
    def _counts(self) -> Floats:
        return np.array([self.tp, self.fp, self.fn, self.tn])

    @lazy
    def support(self) -> Floats:
        return self.tp + self.fn

    @lazy
    def _totals(self) -> Floats:
        """tp, fp, fn and tn, summed over the classes that occur."""
        return _inner(self._counts, self._averaged)

    @lazy
    def total(self) -> Floats:
        right, wrong = self.right_and_wrong()
        return right + wrong

    def selection_rate(self, positive: int) -> Floats:
        flagged = self.tp[..., positive] + self.fp[..., positive]
        return divide(flagged, flagged + self.fn[..., positive] + self.tn[..., positive])

    @lazy
    def occurs(self) -> Bools:
        return self._averaged > 0

    @lazy
    def fractions(self) -> Floats:
        """Numerators and denominators, (2, RATES, ..., classes), so each average is one step."""
        return _fractions(self._counts, self.beta)

    @property
    def has_zero_division(self) -> bool:
        return not has_no_zero(self.fractions[1])

    @lazy
    def per_class(self) -> Floats:
        """Each class's rates, (RATES, ..., classes)."""
        return divide(self.fractions[0], self.fractions[1], self.zero_division)

    @lazy
    def _averaged(self) -> Floats:
        """1 for a class that occurs, else 0."""
        return np.sign(self.support + self.fp)

    @lazy
    def _averageable(self) -> tuple[Floats, Floats]:
        """Rates without NaN, and 1 for each that counts."""
        if not isnan(self.zero_division):
            return self.per_class, self._averaged
        defined = ~np.isnan(self.per_class)
        return np.where(defined, self.per_class, 0), self._averaged * defined

    @lazy
    def macro(self) -> Floats:
        rates, counted = self._averageable
        return divide(_inner(rates, counted), _sum(counted, -1))

    @lazy
    def weighted(self) -> Floats:
        """Averages by support; unweighted if the classes left have none, as in scikit-learn."""
        rates, counted = self._averageable
        support = self.support * counted
        return divide(_sum(rates * support, -1), _sum(support, -1), self.macro)

    @lazy
    def micro(self) -> Floats:
        sums = _fractions(self._totals, self.beta)
        return divide(sums[0], sums[1], self.zero_division)

    def right_and_wrong(self) -> tuple[Floats, Floats]:
        return self._totals[0], self._totals[2]

    def accuracy(self) -> Floats:
        return divide(self.right_and_wrong()[0], self.total)

    def error_rate(self) -> Floats:
        return divide(self.right_and_wrong()[1], self.total)

    @lazy
    def _true_classes(self) -> tuple[Floats, Floats, Floats]:
        """Recalls; 1 for each class in y_true, which they exist for; and the number of those."""
        present = np.sign(self.support)
        return divide(self.tp, self.support, 0.0), present, _sum(present, -1)

    def balanced_accuracy(self) -> Floats:
        recalls, _, n_present = self._true_classes
        return divide(_sum(recalls, -1), n_present)

    def g_mean(self) -> Floats:
        recalls, present, n_present = self._true_classes
        # Roots first: the product of 2,000 recalls would underflow. An absent class's is 0 ** 0.
        mean: Floats = np.multiply.reduce(recalls ** divide(present, n_present[..., None]), -1)
        return mean

    @lazy
    def _moments(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The covariance of truth and predictions, their variances, and disagreement by chance."""
        # As shares of the total, so that products cannot overflow.
        tp, fp, fn, tn = divide(self._counts, self.total[..., None])
        true, not_true, predicted, not_predicted = tp + fn, tn + fp, tp + fp, tn + fn
        covariance, by_chance = _inner(tp, tn) - _inner(fp, fn), _inner(true, not_predicted)
        of_predicted = _inner(predicted, not_predicted)
        if self.unanswered is not None:
            # No answer is one more thing to predict, which is never true.
            of_predicted = of_predicted + divide(self.unanswered, self.total) * _sum(predicted, -1)
        return covariance, _inner(true, not_true), of_predicted, by_chance

    def matthews_corrcoef(self) -> Floats:
        """MCC: undefined with one true class; 0 with one predicted class, as in scikit-learn."""
        covariance, of_true, of_predicted, _ = self._moments
        # In this form no product underflows, and perfect predictions give exactly 1.
        correlation = divide(covariance, of_true) * np.sqrt(divide(of_true, of_predicted, 0.0))
        return np.minimum(np.maximum(correlation, -1.0), 1.0)

    def cohen_kappa(self) -> Floats:
        """Kappa, undefined when truth and predictions are all one and the same class."""
        covariance, _, _, by_chance = self._moments
        return divide(covariance, by_chance)


def label_tally(rows: Predictions) -> Tally:
    """Each class's tp, fp and fn, and its unanswered rows. It needs no square matrix."""
    k, right = rows.n_classes, rows.is_right()
    wrong = ~right if rows.answered is None else ~right & rows.answered
    terms = [Term(right, rows.true, k), Term(wrong, rows.predicted, k), Term(wrong, rows.true, k)]
    if rows.answered is not None and not rows.skip:
        terms.append(Term(~rows.answered, rows.true, k))
    conventions = rows.zero_division, rows.beta or 1.0

    def read(sums: Floats) -> Confusion:
        tp, fp, fn, *misses = (sums[..., at : at + k] for at in range(0, sums.shape[-1], k))
        confusion = Confusion.of_counts(tp, fp, fn, *conventions)
        return confusion.with_unanswered(*misses) if misses else confusion

    return Tally(len(rows), terms, read)


def pair_tally(rows: Predictions) -> Tally:
    """The confusion matrix, with a last column for the rows that have no answer."""
    k = rows.n_classes
    term = Term(None, rows.true * (k + 1) + rows.answers(), k * (k + 1))
    return Tally(len(rows), [term], lambda sums: sums.reshape(*sums.shape[:-1], k, k + 1))
