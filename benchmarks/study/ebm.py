"""InterpretML's Explainable Boosting Machine, on the folds of `/cv`."""

from statistics import median
from time import process_time

import numpy as np
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.study.datasets import DataSet
from scorefold_schemas.cv import CvOptions

# Its defaults, of 14 bags and several pairs for each feature, take many times as long.
LOWERED = {"outer_bags": 2, "interactions": 30}


def run_ebm(data: DataSet, cv: CvOptions) -> tuple[dict[str, float], float]:
    """Mean scores for two classes, and the median seconds of a fit.

    It is fitted without weights, as by default, and cut at the rare class's share of the rows.
    """
    # Imported here: only `make study` installs it.
    from interpret.glassbox import ExplainableBoostingClassifier

    X, y = np.array(data.X, dtype=object), np.array(data.y) == data.rare_class[0]
    types = ["nominal" if name in data.categorical else "continuous" for name in data.feature_names]
    model = ExplainableBoostingClassifier(feature_types=types, n_jobs=1, **LOWERED)
    folds = RepeatedStratifiedKFold(n_splits=cv.folds, n_repeats=cv.repeats, random_state=cv.seed)
    scores, seconds = [], []
    for train, test in folds.split(X, y):
        with threadpool_limits(1):
            start = process_time()
            model.fit(X[train], y[train])
            seconds.append(process_time() - start)
        chances = model.predict_proba(X[test])[:, 1]
        scores.append(
            [
                balanced_accuracy_score(y[test], chances >= y[train].mean()),
                roc_auc_score(y[test], chances),
                average_precision_score(y[test], chances),
            ]
        )
    names = ("balanced_accuracy", "roc_auc", "average_precision")
    return dict(zip(names, np.mean(scores, 0).tolist(), strict=True)), median(seconds)
