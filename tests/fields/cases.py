"""For each field, a value that must change the answer, and what else the request needs for that.

A case is tried on every operation that has its field, as lists, on a dataset and on a file.
"""

from dataclasses import dataclass, field, replace

from scorefold.compute.estimators.algorithms import ALGORITHMS, PAPER_DA_WNB
from tests.fields.rows import Column, Columns, N, Stored, records_of


@dataclass(frozen=True)
class Case:
    """`given` is in both requests. `shown_in` is the echo to compare, for a field that only names.

    Under `rescues`, the request without the value is refused.
    """

    path: str
    value: object
    given: dict = field(default_factory=dict)
    shown_in: str | None = None
    rescues: bool = False


_Y, _ABC = Column("y"), Columns("abc")
_SCORED = {"y_true": _Y, "y_score": Column("score")}
_TABLE = {"X": _ABC, "y": _Y}
_FOLDED = _TABLE | {"cv.folds": 2}
BASES = {
    "score": _SCORED,
    "find_threshold": _SCORED,
    "recalibrate": _SCORED,
    "find_weak_slices": {"y_true": _Y, "y_score": Column("patchy"), "X": Columns(["region"])},
    "compare_predictions": {
        "y_true": _Y,
        "candidates.0.name": "new",
        "candidates.0.y_score": Column("score"),
        "candidates.1.name": "old",
        "candidates.1.y_score": Column("score2"),
    },
    "plan_labels": {"y_score": Column("score"), "n": 20},
    "labels_needed": _SCORED | {"metric": "f1", "half_width": 0.05},
    "score_regression": {"y_true": Column("a"), "y_pred": Column("b")},
    "score_multilabel": {"y_true": Column("y_set"), "y_pred": Column("guess_set")},
    "list_splits": {"y": _Y},
    "cross_validate": _FOLDED,
    "compare_estimators": _FOLDED
    | {"estimators.0.algorithm": "da_wnb", "estimators.1.algorithm": "dummy"},
    "train_model": _TABLE | {"validate": False},
    "predict": {"model": Stored("model"), "X": _ABC},
}


def under(prefix, cases):
    def moved(given):
        return {f"{prefix}.{path}": value for path, value in given.items()}

    return [
        Case(f"{prefix}.{c.path}", c.value, moved(c.given), c.shown_in, c.rescues) for c in cases
    ]


_DATASET = [
    Case("dataset.id", Stored("half")),
    Case(
        "dataset.join.id",
        Stored("fewer_keys"),
        {"dataset.join.id": Stored("keys"), "dataset.join.on": "key"},
    ),
    Case("dataset.join.on", "row", {"dataset.join.id": Stored("keys"), "dataset.join.on": "key"}),
]
_RESAMPLED = {"confidence.resamples": 100, "sample_weight": Column("weight")}
_INTERVALS = {"confidence.level": 0.95}
_SAMPLED = [
    Case("sample_weight", Column("weight")),
    Case("groups", Column("unit"), {"confidence.resamples": 100}),
    Case("confidence.level", 0.8, _RESAMPLED),
    Case("confidence.resamples", 150, _RESAMPLED),
    Case("confidence.seed", 1, _RESAMPLED),
]
_STRATA = Case("strata", Column("tier"), {"sample_weight": Column("tier_weight"), **_INTERVALS})
_TRUTH = [
    Case("y_true", Column("y2")),
    Case("missing", "drop", {"y_true": Column("gappy")}, rescues=True),
]
_CLASSES = [Case("labels", [1, 0]), Case("positive_label", 0)]


def doubting(truth, **given):
    return [
        Case("ignore_labels", [-100], {truth: Column("marked")}, rescues=True),
        Case("as_is", ["label_looks_missing"], {truth: Column("masked"), **given}, rescues=True),
    ]


_PROBA = {"y_score": None, "y_proba": Columns(["p", "score"])}
_CONFIDENT = {"y_score": Column("sure"), "y_pred": Column("guess")}
_OUTPUTS = [
    Case("y_pred", Column("guess2")),
    Case("y_score", Column("p")),
    Case("y_score_of", "predicted", _CONFIDENT, rescues=True),
    Case("y_proba", Columns(["q", "score2"]), _PROBA),
    Case("y_proba_are", "logits", _PROBA | {"y_proba": Columns("ba")}, rescues=True),
    Case("threshold", 0.3),
]
_BETA = Case("beta", 2.0, {"beta": 0.5})
_PREVALENCE = Case("prevalence", 0.1)
_COSTS = {"costs.fp": 1, "costs.fn": 1}
_MONEY = [Case(f"costs.{outcome}", 20, _COSTS) for outcome in ("fp", "fn")]
_MONEY += [Case(f"costs.{outcome}", -20, _COSTS) for outcome in ("tp", "tn")]
_FAIR = {"slices": Columns(["region", "tier"]), "fairness.slice": "region"}
_RISK = [
    _PREVALENCE,
    *_MONEY,
    Case("fairness.slice", "tier", _FAIR),
    Case("fairness.reference", "south", _FAIR),
    Case("fairness.favourable", 0, _FAIR),
]
_THREE = {"y_score": None, "y_proba": Columns("rst")}
_BY_UNIT = {"slices": Columns(["unit"]), "gates.0.slice": "unit"}
_RECALL = {"gates.0.metric": "recall", "gates.0.min": 0.5}
_WORST = [
    Case("worst_rows", 2, {"worst_rows": 1}),
    Case("ids", Column("key"), {"worst_rows": 2}, shown_in="id"),
]
_DETAILS = [
    Case("curves", True, {"curves": False}),
    Case("curve_points", 5, {"curves": True}),
    Case("top_confusions", 1, {"top_confusions": 2}),
    Case("matrices", False),
    Case("extra_scores", ["recall@fpr=0.1"]),
    Case("ordinal", True),
]


def abstaining(*models):
    """`models` are the prefixes of their outputs. The class 2 of `three` is not in the truth."""
    given = {"abstain.count_as": "wrong"}
    for model in models:
        given |= {f"{model}y_score": None, f"{model}y_pred": Column("three")}
    return [
        Case("abstain.values", [2], given),
        Case("abstain.undeclared", True, given),
        Case("abstain.count_as", "skip", given | {"abstain.undeclared": True}),
    ]


def abstaining_folds(estimator):
    """Folds refuse a prediction that is no class."""
    given = {f"{estimator}.algorithm": "external", f"{estimator}.y_pred": Column("three")}
    return [
        Case("abstain.values", [2], given | {"abstain.count_as": "wrong"}, rescues=True),
        Case("abstain.undeclared", True, given | {"abstain.count_as": "wrong"}, rescues=True),
        Case("abstain.count_as", "skip", given | {"abstain.undeclared": True}),
    ]


def assessed(metric, low, high):
    """The score lies between `low` and `high`, and its interval reaches below `low`."""
    gate = {"gates.0.metric": metric, "gates.0.min": low}
    return [
        Case("slices", Columns(["region"])),
        Case("cross_slices", [["region", "tier"]], {"slices": Columns(["region", "tier"])}),
        Case("gates.0.metric", "rmse" if metric == "mae" else "f1_macro", gate),
        Case("gates.0.min", high, gate),
        Case("gates.0.max", low, gate),
        Case("gates.0.on_interval", True, gate | {"confidence.resamples": 100}),
        Case("gates.0.slice", "region", gate | {"slices": Columns(["region"])}),
        Case("gates.0.skip_small", True, gate | _BY_UNIT),
        Case("gates.0.only_if_significant", True, gate | {"confidence.resamples": 100}),
    ]


_MATRIX = {"y_true": None, "y_score": None, "labels": [0, 1], "confusion_matrix": [[5, 1], [2, 3]]}
_SCORING = [
    *_RISK, _STRATA,
    *_SAMPLED, *_TRUTH, *_CLASSES, *_OUTPUTS, _BETA,
    *assessed("accuracy", 0.7, 0.99),
    Case("zero_division", "one", {"threshold": 1.0}),
    Case("top_k", 2, _THREE | {"y_true": Column("three"), "top_k": 1}),
    *_DETAILS, *_WORST, *abstaining(""),
    Case("gates.0.label", 0, _RECALL | {"threshold": 0.3}),
    Case("confusion_matrix", [[5, 1], [2, 9]], _MATRIX),
]  # fmt: skip

_OPTION_VALUES = {
    "form": "da2",
    "variant": "paper",
    "sharpening": "none",
    "feature_auc": "out_of_fold",
    "weights": [0, 1, 3],
    "priors": [0.1, 0.9],
    "max_pairs": 0,
    "var_smoothing": 2.0,
    "seed": 1,
    "C": 0.01,
    "max_iter": 1,
    "class_weight": "balanced",
    "n_estimators": 2,
    "max_depth": 1,
    "min_samples_leaf": 9,
    "learning_rate": 0.9,
    "n_neighbors": 1,
    "alpha": 500.0,
}
_SMALL = {"n_estimators": 3, "max_iter": 5, "min_samples_leaf": 2}
# Boosting draws only the rows that it bins by, and only from more than 200,000.
_NEEDS_MORE_ROWS = {("hist_gradient_boosting", "seed")}


def estimator(*, storable):
    """Each option on each algorithm that declares it, and then those that all take."""
    costs = {"threshold_costs.fp": 1, "threshold_costs.fn": 1}
    return [
        *(
            Case(option, _OPTION_VALUES[option], {"algorithm": name, **small})
            for name, algorithm in ALGORITHMS.items()
            if name not in ("auto", "external") and (algorithm.storable or not storable)
            for small in [{k: v for k, v in _SMALL.items() if k in algorithm.options}]
            for option in algorithm.options
            if (name, option) not in _NEEDS_MORE_ROWS
        ),
        *(
            Case(option, _OPTION_VALUES[option], {"variant": "paper"})
            for option in PAPER_DA_WNB.options
            if option != "variant"
        ),
        Case("priors", "uniform", {"algorithm": "auto"}),
        # `auto` seldom leaves its first candidate. On these rows, these make it.
        Case("metric", "fpr", {"algorithm": "auto", "seed": 2}),
        Case("seed", 1, {"algorithm": "auto", "metric": "precision" if storable else "fpr"}),
        Case("algorithm", "nb"),
        Case("search", {"priors": [[0.01, 0.99], [0.02, 0.98]]}),
        Case(
            "metric",
            "recall",
            {"algorithm": "nb", "search": {"priors": ["empirical", [0.001, 0.999]]}},
        ),
        Case("name", "mine", shown_in="name"),
        Case("resampling", "under"),
        Case("calibrate", True),
        Case("seed", 1, {"calibrate": True}),
        Case("threshold_objective", "recall"),
        Case("threshold_costs.fp", 50, costs),
        Case("threshold_costs.fn", 50, costs),
        Case("threshold_costs.tp", -50, costs),
        Case("threshold_costs.tn", -50, costs),
    ]


_RECORDS = {"X": None, "records": records_of("abc")}
_LABELS = [
    Case("y", Column("guess2")),
    Case("missing", "drop", {"y": Column("gappy")}, rescues=True),
    *doubting("y"),
]
_TRAINING = [
    *_LABELS, *_CLASSES,
    Case("X", Columns("bc")),
    Case("records", records_of("bc"), _RECORDS),
    Case("feature_names", ["c", "b", "a"], {"feature_names": list("abc"), "categorical": ["c"]}),
    Case("categorical", ["c"], {"feature_names": list("abc")}),
    Case("sample_weight", Column("weight")),
    Case("dataset.ignore", ["a"], {"X": None, "dataset.id": Stored("narrow")}),
]  # fmt: skip
_LISTED = {
    "cv.folds": None,
    "cv.splits.0.train": list(range(N // 2)),
    "cv.splits.0.test": list(range(N // 2, N)),
}
_SPLITS = [
    Case("groups", Column("unit")),
    Case("cv.strategy", "time_series"),
    Case("cv.folds", 3),
    Case("cv.repeats", 2, {"cv.seed": 0}),
    Case("cv.shuffle", True),
    Case("cv.seed", 1, {"cv.seed": 0}),
    Case("cv.test_size", 0.5, {"cv.strategy": "holdout", "cv.folds": None}),
    Case(
        "cv.assignments",
        [0, 1] * (N // 2),
        {"cv.strategy": "predefined", "cv.folds": None, "cv.assignments": [0, 0, 1, 1] * (N // 4)},
    ),
    Case("cv.splits.0.train", list(range(N // 4)), _LISTED),
    Case("cv.splits.0.test", [N - 2, N - 1], _LISTED),
]
_CV = [*_TRAINING, *_SPLITS, *_DETAILS, *_RISK, Case("return_predictions", True)]
_CV += [
    Case("slices", Columns(["region"])),
    Case("cross_slices", [["region", "tier"]], {"slices": Columns(["region", "tier"])}),
]
_EXTERNAL = [
    Case(output, other, {"algorithm": "external", output: first})
    for output, first, other in (
        ("y_pred", Column("guess"), Column("guess2")),
        ("y_score", Column("score"), Column("score2")),
        ("y_proba", Columns(["p", "score"]), Columns(["q", "score2"])),
    )
] + [Case("threshold", 0.3, {"algorithm": "external", "y_score": Column("score")})]
_FOLD_GATES = [
    Case("gates.0.metric", "f1", _RECALL),
    Case("gates.0.min", 1.0, _RECALL | {"gates.0.min": 0.01}),
    Case("gates.0.max", 0.02, _RECALL | {"gates.0.min": 0.01}),
    Case("gates.0.on_interval", True, _RECALL),
    Case("gates.0.label", 0, _RECALL),
]
_CONSTRAINT = {"constraints.0.metric": "recall", "constraints.0.min": 0.5}
_BOOTSTRAPPED = [Case(c.path, c.value, c.given | {"metrics": ["f1"]}) for c in _SAMPLED]

_ABSTAINING = {"y_score": None, "y_pred": Column("gappy"), "abstain.count_as": "wrong"}
_COVERAGE = _ABSTAINING | {"y_pred": Column("three"), "metric": "coverage"}
_SEARCHED = [
    Case("X", Columns(["tier"])),
    Case("records", records_of(["tier"]), {"X": None, "records": records_of(["region"])}),
    Case("feature_names", ["area"]),
    Case("categorical", ["unit"], {"X": Columns(["unit"]), "feature_names": ["unit"]}),
    Case("dataset.ignore", ["a"], {"X": None, "dataset.id": Stored("narrow"),
                                   "y_score": Column("b"), "threshold": 5.0}),
]  # fmt: skip

_CHAMPION = {"candidates.1.y_score": None, "candidates.1.model": Stored("model"), "X": _ABC}
_OF_SETS = {
    "y_true": Column("y_set"),
    **{f"candidates.{n}.y_score": None for n in (0, 1)},
    "candidates.0.y_pred": Column("guess_set"),
    "candidates.1.y_pred": Column("guess2_set"),
}
_DUEL = {"metric": "roc_auc", "candidate": "new", "against": "old"}
_SLICED_DUEL = {f"gates.0.{k}": v for k, v in _DUEL.items()} | {"slices": Columns(["region"])}
_OWN = {
    "score": _SCORING,
    "compare_predictions": [
        *_BOOTSTRAPPED, *_TRUTH, *_CLASSES, _BETA, *_RISK, *_DETAILS, _STRATA,
        *abstaining("candidates.0.", "candidates.1."),
        *under("candidates.0", [*_OUTPUTS, Case("name", "newer", shown_in="name")]),
        Case("metrics", ["accuracy"]),
        Case("candidates.1.model", Stored("other_model"), _CHAMPION),
        Case("X", Columns("bac"), _CHAMPION),
        Case("feature_names", list("bac"), _CHAMPION | {"feature_names": list("abc")}),
        Case("records", records_of("abc")[::-1], _CHAMPION | _RECORDS),
        Case("slices", Columns(["region"])),
        Case("cross_slices", [["region", "tier"]], {"slices": Columns(["region", "tier"])}),
        *under("gates.0", [
            Case("metric", "accuracy", _DUEL),
            Case("candidate", "new", _DUEL | {"candidate": "new2"}, rescues=True),
            Case("against", "new", _DUEL | {"against": "new2", "candidate": "old"}, rescues=True),
            Case("margin", 0.9, _DUEL | {"candidate": "old", "against": "new"}),
            Case("label", 0, _DUEL | {"metric": "recall"}),
        ]),
        Case("gates.0.slice", "region", _SLICED_DUEL),
        Case("gates.0.skip_small", True, _SLICED_DUEL | {"gates.0.slice": "region"}),
        Case("against", "new"),
        Case("ids", Column("key")),
        Case("changed_rows", 1),
        Case("multilabel", True, _OF_SETS, rescues=True),
        Case("features", Columns(["region"])),
        Case("categorical", ["a"], {"X": Columns("a"), "feature_names": ["a"]}),
        Case("zero_division", "one", {"candidates.0.threshold": 1.0}),
        Case("top_k", 2, {"y_true": Column("three"), "top_k": 1}
             | {f"candidates.{n}.{k}": v for n in (0, 1) for k, v in _THREE.items()}),
    ],
    "find_threshold": [
        *_SAMPLED, *_TRUTH, *_CLASSES, _BETA, _PREVALENCE,
        Case("y_score", Column("score2")),
        Case("objective", "specificity"),
        *_MONEY,
        Case("constraints.0.metric", "fpr", _CONSTRAINT),
        Case("constraints.0.min", 1.0, _CONSTRAINT),
        Case("constraints.0.max", 0.55, _CONSTRAINT),
        Case("constraints.0.on_interval", True,
             _CONSTRAINT | {"constraints.0.min": 0.8, "confidence.resamples": 100}),
    ],
    "recalibrate": [
        *_SAMPLED, *_TRUTH, *doubting("y_true", positive_label=1),
        Case("labels", [1, 0], _PROBA),
        Case("positive_label", 0),
        *(case for case in _OUTPUTS if case.path.startswith("y_proba")),
        Case("y_score", Column("score2")),
        Case("method", "isotonic"),
        _PREVALENCE,
        Case("extra_scores", ["calibration_slope"]),
    ],
    "find_weak_slices": [
        *_TRUTH, *_SEARCHED,
        *(replace(c, given=c.given | {"metric": "log_loss"}) if c.given else c for c in _OUTPUTS),
        Case("labels", [1, 0], _PROBA),
        Case("positive_label", 0),
        Case("sample_weight", Column("weight")),
        Case("groups", Column("unit")),
        Case("confidence.level", 0.8),
        Case("confidence.seed", 1),
        Case("metric", "log_loss"),
        Case("beta", 2.0, {"beta": 0.5, "metric": "fbeta"}),
        Case("zero_division", "one", {"threshold": 1.0, "metric": "precision"}),
        Case("ordinal", True, {"metric": "mean_step_error"}, rescues=True),
        Case("abstain.values", [2], _COVERAGE),
        Case("abstain.count_as", "skip", _ABSTAINING),
        Case("abstain.undeclared", True, _COVERAGE),
    ],
    "plan_labels": [
        # Without the truth, a confidence raises no doubt.
        *(replace(c, rescues=False) if c.path == "y_score_of" else c for c in _OUTPUTS),
        Case("labels", [1, 0], _PROBA),
        Case("positive_label", 0, {"y_score": None, "y_pred": Column("guess")}),
        Case("n", 30),
        Case("seed", 1),
        Case("ids", Column("key"), shown_in="id"),
        Case("judge", Column("guess2")),
        Case("as_is", ["logits_look_like_probabilities"],
             _PROBA | {"y_proba_are": "logits"}, rescues=True),
    ],
    "labels_needed": [
        *(replace(c, given=c.given | {"metric": "f1_macro"}) for c in _SAMPLED),
        *_TRUTH, _STRATA, *doubting("y_true", positive_label=1),
        *(replace(c, given=c.given | {"metric": "log_loss"}) if c.given else c for c in _OUTPUTS),
        *(replace(c, given=c.given | {"metric": "f1_macro"}) for c in abstaining("")),
        Case("labels", [1, 0], _PROBA),
        Case("positive_label", 0),
        Case("metric", "recall"),
        Case("half_width", 0.1),
        Case("beta", 2.0, {"beta": 0.5, "metric": "fbeta"}),
        Case("zero_division", "one", {"threshold": 1.0, "metric": "precision_macro"}),
        Case("ordinal", True, {"metric": "mean_step_error"}, rescues=True),
        Case("top_k", 2, _THREE | {"y_true": Column("three"), "top_k": 1,
                                   "metric": "top_k_accuracy"}),
    ],
    "score_regression": [
        *_SAMPLED, *_TRUTH, *assessed("mae", 0.9, 9.0), *_WORST, Case("y_pred", Column("c")),
    ],
    "score_multilabel": [
        *_SAMPLED, *assessed("accuracy", 0.7, 0.99), _BETA,
        Case("gates.0.label", "odd", _RECALL | {"gates.0.label": "is1"}),
        Case("y_true", Column("y2_set")),
        Case("y_pred", Column("guess2_set")),
        Case("y_score", Columns("tsr"), {"y_score": Columns("rst")}),
        Case("threshold", 0.2, {"y_pred": None, "y_score": Columns("rst")}),
        Case("missing", "drop", {"y_true": Column("gappy_set")}, rescues=True),
        Case("labels", ["odd", "is1", "is0"]),
        Case("zero_division", "one", {"labels": ["odd", "is1", "is0", "never"]}),
    ],
    "list_splits": [*_LABELS, *_SPLITS],
    "cross_validate": [
        *_CV, *_FOLD_GATES, *abstaining_folds("estimator"),
        *under("estimator", [*estimator(storable=False), *_EXTERNAL]),
    ],
    "compare_estimators": [
        *_CV, Case("metrics", ["f1"]), *abstaining_folds("estimators.0"),
        *under("estimators.0", [*estimator(storable=False), *_EXTERNAL]),
    ],
    "train_model": [
        *_TRAINING, *under("estimator", estimator(storable=True)),
        Case("groups", Column("unit"), {"validate": True}),
        Case("groups", Column("unit"), {"estimator.calibrate": True}),
        Case("validate", True),
        Case("name", "named", shown_in="name"),
        Case("tags", {"team": "risk"}, shown_in="tags"),
    ],
    "predict": [
        Case("model", Stored("other_model")),
        Case("X", Columns("bac")),
        Case("feature_names", list("bac"), {"feature_names": list("abc")}),
        Case("records", records_of("abc")[::-1], _RECORDS),
        Case("threshold", 0.001),
        Case("y_score_threshold", -7.0),
        Case("explain", True),
    ],
}  # fmt: skip
_CLASSIFYING = ["score", "compare_predictions"]
_DOUBTS = {
    **dict.fromkeys(
        [*_CLASSIFYING, "find_threshold", "find_weak_slices"], doubting("y_true", positive_label=1)
    ),
    "score_regression": [Case("as_is", ["truth_as_output"], {"y_pred": Column("a")}, rescues=True)],
    "score_multilabel": [
        Case("as_is", ["label_looks_missing"], {"y_true": Column("unknown_set")}, rescues=True)
    ],
}
CASES = {name: [*cases, *_DOUBTS.get(name, ()), *_DATASET] for name, cases in _OWN.items()}

# Training refuses these, with the algorithms that take them.
NOT_STORABLE = {option for each in ALGORITHMS.values() for option in each.options} - {
    option for each in ALGORITHMS.values() if each.storable for option in each.options
}
# Fields of a shared schema that an operation has no use for, and so must refuse.
REFUSED = {
    "score_regression": [Case("gates.0.label", 1, {"gates.0.metric": "mae", "gates.0.max": 9})],
    "score_multilabel": [Case("ids", Column("key"))],
    "train_model": [
        Case("slices", Columns(["region"])),
        *(Case(f"estimator.{case.path}", case.value) for case in _EXTERNAL),
    ],
}

# How to read a file: for each option, a value and a file that it bears on.
_PLAIN = b"y,guess\n1,1\n0,1\n0,0\n"
READING = {
    "header": (False, _PLAIN),
    "delimiter": (":", b"y:guess\n1:1\n0:1\n"),
    "decimal": (",", b"y;guess\n1,000;1,000\n2,000;1,000\n"),
    "encoding": ("cp1251", b"y,guess\n\xe0,\xe0\n\xe1,\xe0\n"),
    "null_values": (["x"], b"y,guess\na,a\nx,b\nb,b\n"),
    "skip_rows": (2, b"y,guess\n1,0\ny,guess\n1,1\n0,1\n"),
    "types": (["y:text", "guess:text"], b"y,guess\n1.0,1\n0,1\n0,0\n"),
}
