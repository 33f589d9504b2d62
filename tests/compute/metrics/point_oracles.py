"""Operating points by trying every threshold, and calibration by statsmodels. Rows are `Rows`."""

import math
from fractions import Fraction

import numpy as np
import statsmodels.api as sm
from scipy import optimize, special
from sklearn import metrics

_EPSILON, _ROUNDING = np.finfo(float).eps, 1e-13


def _at_each_threshold(rows):
    actual = rows.true == rows.positive
    for threshold in [math.inf, *set(rows.score)]:
        called = rows.score >= threshold
        tp, fp = (math.fsum(rows.weight[called & side]) for side in (actual, ~actual))
        yield {
            "recall": tp / math.fsum(rows.weight[actual]),
            "precision": tp / (tp + fp) if called.any() else 0,
            "fpr": fp / math.fsum(rows.weight[~actual]) if fp else 0,
        }


def _found_in_top(rows, places):
    def share(score):
        above, tied = (
            rows.weight[each].sum() for each in (rows.score > score, rows.score == score)
        )
        return min(max((places - above) / tied, 0), 1)

    actual = rows.true == rows.positive
    return sum(w * share(s) for w, s in zip(rows.weight[actual], rows.score[actual], strict=True))


def at_point(name, rows):
    aim, kept, level = name.replace("=", "@").split("@")
    actual, value = rows.true == rows.positive, float(Fraction(level.rstrip("%")))
    if (not actual.any() and name[:13] != "precision@top") or (kept == "fpr" and actual.all()):
        return math.nan
    if kept == "top":
        places = rows.weight.sum() * (share := value / (100 if "%" in level else len(actual)))
        whole = places if aim == "precision" else rows.weight[actual].sum()
        return _found_in_top(rows, places) / whole if share <= 1 else math.nan
    if aim == "roc_auc":
        return metrics.roc_auc_score(actual, rows.score, sample_weight=rows.weight, max_fpr=value)
    sign = -1 if kept == "fpr" else 1
    cuts = _at_each_threshold(rows)
    return max((c[aim] for c in cuts if sign * (c[kept] - value) >= -_ROUNDING), default=0)


def observed_over_expected(rows):
    expected = rows.weight @ rows.proba[:, rows.positive]
    return rows.weight @ (rows.true == rows.positive) / expected if expected else math.nan


def _log_odds(rows):
    claimed = rows.proba[:, rows.positive].clip(_EPSILON, 1 - _EPSILON)
    return special.logit(claimed), rows.true == rows.positive


def calibration_slope(rows):
    x, actual = _log_odds(rows)
    if actual.all() or not actual.any():
        return math.nan
    if x[actual].min() >= x[~actual].max() or x[actual].max() <= x[~actual].min():
        return math.nan
    fit = sm.GLM(1.0 * actual, sm.add_constant(x), sm.families.Binomial(), var_weights=rows.weight)
    return fit.fit(tol=1e-13).params[1]


def calibration_intercept(rows):
    x, actual = _log_odds(rows)
    if actual.all() or not actual.any():
        return math.nan
    start = optimize.brentq(lambda a: rows.weight @ (actual - special.expit(x + a)), -99, 99)
    family, ones = sm.families.Binomial(), np.ones(len(x))
    fit = sm.GLM(1.0 * actual, ones, family, offset=x, var_weights=rows.weight)
    return fit.fit([start], tol=1e-13).params[0]


def gini(rows):
    actual = rows.true == rows.positive
    if actual.all() or not actual.any():
        return math.nan
    return 2 * metrics.roc_auc_score(actual, rows.score, sample_weight=rows.weight) - 1


ON_REQUEST = {
    "gini": gini,
    "selection_rate": lambda rows: np.average(rows.pred == rows.positive, weights=rows.weight),
    "calibration_slope": calibration_slope,
    "calibration_intercept": calibration_intercept,
}
