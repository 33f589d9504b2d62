"""Every algorithm, declared once: its options, how it is fitted, and what that costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import sqrt
from typing import Any, NamedTuple, NoReturn

from scorefold.compute.estimators.selection import CANDIDATES
from scorefold.compute.estimators.standard import DUMMY, Standard
from scorefold.compute.features import Classifier, TrainingSet
from scorefold.compute.ga2m import budget
from scorefold.compute.ga2m.fit import FittedGa2m, fit_ga2m
from scorefold.compute.naive_bayes import fit as nb
from scorefold.compute.naive_bayes.binned import fit_binned
from scorefold.compute.naive_bayes.fit import Options

# A fit on fewer rows costs about as much as one on this many.
OVERHEAD_IN_ROWS = 2_000
# CFS passes over the table once for each feature that it selects, and seldom selects more.
_MOST_SELECTED = 200


class Size(NamedTuple):
    """The size of a fit. `rarest` counts the smallest class, and `levels` is as in `Features`."""

    rows: int
    width: int
    classes: int
    rarest: int
    options: Mapping[str, Any]
    levels: tuple[int, ...] = ()


# What the fit of a storable algorithm gives.
Storable = nb.Fitted | FittedGa2m
# A step is what `nb` spends on one cell for one class.
Steps = Callable[[Size], float]


@dataclass(frozen=True)
class Algorithm:
    """A row of the table of algorithms. Callers may set its `options`, which have defaults."""

    options: Mapping[str, Any]
    fit: Callable[[TrainingSet, Options], Classifier]
    steps: Steps
    storable: bool
    candidates: tuple[Options, ...] = ()  # One of them is chosen, and fitted in its place.
    plain: bool = False  # It learns only moments and counts, which folds can share.
    by_auc: nb.Weigh | None = None  # Its weighing, if that needs only the features' AUCs.
    binned: bool = False  # It calibrates itself, and its labels are cut at the classes' shares.
    balanced: bool = False  # It is fitted as if the classes were equally common.
    shares_floor: bool = False  # The widest feature sets every feature's least variance.
    holds_ratios: bool = False  # One for each row, feature and class, all in memory.
    one_hot: bool = False  # It sees a dense table, with a column a category.
    capped: bool = False  # It keeps to the features and categories that `ga2m.budget` allows.
    votes: bool = False  # Its probabilities are shares of a vote.
    takes_weights: bool = True
    takes_negatives: bool = True


def neighbour_steps(rows: int, width: int) -> float:
    return rows**2 * (width + 5) / 300


def _a_cell(steps: int) -> Steps:
    return lambda s: s.rows * s.width * s.classes * steps


def _forest_steps(s: Size, drawn: int) -> float:
    tree = 30 * max(drawn, OVERHEAD_IN_ROWS) * sqrt(s.width) + 5 * s.rows
    return int(s.options["n_estimators"]) * tree


def _boosting_steps(s: Size) -> float:
    trees = int(s.options["max_iter"]) * (s.classes if s.classes > 2 else 1)
    return trees * (s.rows + 10_000) * (s.width + 3) / 3


def _ga2m_steps(s: Size) -> float:
    return budget.steps(s.rows, s.width, s.levels, s.classes, int(s.options["max_pairs"]))


def _left_to_candidates(*_: object) -> NoReturn:
    raise NotImplementedError


def _weighted(weigh: nb.Weigh, options: dict[str, Any], steps: Steps, **traits: Any) -> Algorithm:
    likelihood = {"priors": "empirical", "var_smoothing": Options.var_smoothing}
    fit = partial(nb.fit_weighted, weigh, shares_floor=traits.get("shares_floor", False))
    return Algorithm(options | likelihood, fit, steps, storable=True, **traits)


def _by_auc(weigh: nb.Weigh, **options: Any) -> Algorithm:
    options |= {"sharpening": Options.sharpening, "feature_auc": Options.feature_auc}
    return _weighted(weigh, options, _a_cell(2), by_auc=weigh)


def _standard(standard: Standard, steps: Steps, **traits: Any) -> Algorithm:
    return Algorithm(standard.defaults, standard.fit, steps, storable=False, one_hot=True, **traits)


_TREE = {"max_depth": None, "min_samples_leaf": 1, "seed": 0}
_FOREST = {"n_estimators": 100, **_TREE}
_UNWEIGHTED = {"class_weight": "none"}
ALGORITHMS: Mapping[str, Algorithm] = {
    "nb": _weighted(nb.weigh_equally, {}, _a_cell(1), plain=True),
    "gaussian_nb": _weighted(nb.weigh_equally, {}, _a_cell(1), plain=True, shares_floor=True),
    "wnb": _weighted(nb.weigh_by_gain_ratio, {"weights": None}, _a_cell(2)),
    "d_wnb": _weighted(
        nb.weigh_by_correlation,
        {},
        lambda s: s.rows * s.width * (s.classes + min(s.width, _MOST_SELECTED) / 2),
    ),
    "a_wnb": _by_auc(nb.weigh_by_auc),
    "da_wnb": Algorithm({"variant": "binned"}, fit_binned, _a_cell(2), storable=True, binned=True),
    "learned_wnb": Algorithm(
        {"priors": None},
        nb.fit_learned_weights,
        _a_cell(10),
        storable=True,
        holds_ratios=True,
        balanced=True,
    ),
    "ga2m": Algorithm(
        {"priors": None, "max_pairs": Options.max_pairs},
        fit_ga2m,
        _ga2m_steps,
        storable=True,
        capped=True,
        balanced=True,
    ),
    "auto": Algorithm(
        {"priors": None, "metric": Options.metric, "seed": Options.seed},
        fit=_left_to_candidates,
        steps=_left_to_candidates,
        storable=True,
        candidates=CANDIDATES,
        holds_ratios=True,
    ),
    "logistic_regression": _standard(
        Standard(
            "sklearn.linear_model:LogisticRegression",
            {"C": 1.0, "max_iter": 1000, **_UNWEIGHTED},
            standardises=True,
            converges=True,
        ),
        _a_cell(5),
    ),
    "decision_tree": _standard(
        Standard("sklearn.tree:DecisionTreeClassifier", _TREE | _UNWEIGHTED),
        lambda s: s.rows * s.width * 50,
        votes=True,
    ),
    "random_forest": _standard(
        Standard("sklearn.ensemble:RandomForestClassifier", _FOREST | _UNWEIGHTED),
        lambda s: _forest_steps(s, s.rows),
        votes=True,
    ),
    "balanced_random_forest": _standard(
        Standard("imblearn.ensemble:BalancedRandomForestClassifier", _FOREST),
        lambda s: _forest_steps(s, s.rarest * s.classes),
        votes=True,
    ),
    "hist_gradient_boosting": _standard(
        Standard(
            "sklearn.ensemble:HistGradientBoostingClassifier",
            {"max_iter": 100, "learning_rate": 0.1, **_TREE, "min_samples_leaf": 20, **_UNWEIGHTED},
            # Its own validation split would ignore groups, and fails on a class of one row.
            fixed={"early_stopping": False},
            imputes=False,
        ),
        _boosting_steps,
    ),
    "knn": _standard(
        Standard("sklearn.neighbors:KNeighborsClassifier", {"n_neighbors": 5}, standardises=True),
        lambda s: s.rows * s.width + neighbour_steps(s.rows, s.width),
        votes=True,
        takes_weights=False,
    ),
    "complement_nb": _standard(
        Standard("sklearn.naive_bayes:ComplementNB", {"alpha": 1.0}),
        _a_cell(1),
        takes_negatives=False,
    ),
    "dummy": _standard(DUMMY, _a_cell(1)),
}
PAPER_DA_WNB = _by_auc(nb.weigh_deeply_by_auc, variant="paper", form=Options.form)


def find_algorithm(name: str, variant: str | None) -> Algorithm:
    return PAPER_DA_WNB if (name, variant) == ("da_wnb", "paper") else ALGORITHMS[name]
