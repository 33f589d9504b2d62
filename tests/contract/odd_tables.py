"""Seeded small tables and estimators, chosen to be awkward."""

import numpy as np

from scorefold.compute.estimators.algorithms import find_algorithm

_CHOICES = {
    "form": ["da1", "da2"],
    "sharpening": ["std", "density", "none"],
    "feature_auc": ["in_sample", "out_of_fold"],
    "priors": ["empirical", "uniform"],
    "max_pairs": [0, 1, 100],
    "var_smoothing": [0, 1e-9, 1e6],
    "metric": ["accuracy", "log_loss", "matthews_corrcoef", "f1_macro"],
    "C": [1e-6, 1, 1e6],
    "class_weight": ["none", "balanced"],
    "max_depth": [1, 1000],
    "min_samples_leaf": [1, 1_000_000],
    "learning_rate": [1e-300, 1],
    "n_neighbors": [1, 200],
    "alpha": [1e-9, 1e6],
}
_THRESHOLDS = [
    *(
        {"threshold_objective": name}
        for name in ("f1", "matthews_corrcoef", "precision", "fpr", "g_mean")
    ),
    *({"threshold_costs": {"fp": fp, "fn": fn}} for fp, fn in [(0, 1), (1, 0), (1e-300, 1e100)]),
]
_PLANS = [
    {"folds": 2},
    {"strategy": "kfold", "folds": 3},
    {"strategy": "holdout", "test_size": 0.5},
    {"strategy": "time_series", "folds": 2},
    {"strategy": "group", "folds": 2},
]


def _pick(random, choices):
    return choices[random.integers(len(choices))]


def odd_column(random, y):
    n, noise = len(y), random.random(len(y))
    unit = _pick(random, [1, 1, 1, -1, 1e100, 3e38, 1e-160, 1e-300, 5e-324])
    kinds = [
        noise * unit,
        y / 4 * unit,
        (y + noise) / 5 * unit,
        np.full(n, 0.1 * unit),
        np.where(np.arange(n) == random.integers(n), _pick(random, [3e38, 1e100]), noise * unit),
        1 + (noise < 0.5) * 2.0**-52,
        noise < 0.5,
        np.arange(n).astype(str),
        y.astype(str),
        np.full(n, "same"),
    ]
    missing = _pick(random, [False, False, False, True, y == 0, random.random(n) < 0.5])
    return np.where(missing, None, _pick(random, kinds).astype(object)).tolist()


def odd_table(random):
    sizes = random.choice([1, 2, 3, 5, 6, 6, 9, 12], _pick(random, [2, 2, 2, 3, 4]))
    y = np.repeat(np.arange(len(sizes)), sizes)
    y = _pick(random, [y, random.permutation(y)])
    columns = [odd_column(random, y) for _ in range(random.integers(1, 4))]
    table = {"X": [list(row) for row in zip(*columns, strict=True)], "y": y.tolist()}
    if random.random() < 0.35:
        scale = _pick(random, [[1e-100, 1, 1e100], [0, 1, 2], [1e-9, 1], [1e100]])
        table["sample_weight"] = random.choice(scale, len(y)).tolist()
    if random.random() < 0.15:
        table["labels"] = random.permutation(len(sizes) + 1).tolist()
    return table


def odd_estimator(random, algorithm, table):
    estimator = {"algorithm": algorithm}
    if algorithm == "da_wnb" and random.random() < 0.5:
        estimator["variant"] = "paper"
    for option in find_algorithm(algorithm, estimator.get("variant")).options:
        if (algorithm, option) == ("auto", "priors"):
            continue
        if option in ("n_estimators", "max_iter"):
            estimator[option] = 2
        elif option in _CHOICES and random.random() < 0.5:
            estimator[option] = _pick(random, _CHOICES[option])
        elif option == "weights" and random.random() < 0.5:
            estimator[option] = random.choice([0, 1e-300, 1, 1e6], len(table["X"][0])).tolist()
    if random.random() < 0.4:
        estimator["resampling"] = _pick(random, ["over", "under", "smote", "smote"])
    if random.random() < 0.3:
        estimator["calibrate"] = True
    if random.random() < 0.3 and len(table.get("labels", set(table["y"]))) == 2:
        estimator |= _pick(random, _THRESHOLDS)
    return estimator


def odd_plan(random, table):
    cv = _pick(random, _PLANS)
    grouped = cv.get("strategy") == "group"
    return {
        "cv": cv,
        "groups": random.integers(4, size=len(table["y"])).tolist() if grouped else None,
    }
