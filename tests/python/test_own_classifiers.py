"""A caller's classifiers in `cv`, with scikit-learn's `cross_validate` as the oracle."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import model_selection as splitters
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.metrics import log_loss, make_scorer, recall_score
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import scorefold


def by_fold(result, metric):
    return pytest.approx([fold.scores[metric] for fold in result.folds], rel=1e-12)


def pipeline():
    columns = make_column_transformer(
        (StandardScaler(), ["amount"]), (OneHotEncoder(sparse_output=False), ["region"])
    )
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_with_a_column_transformer_equals_cross_validate(frame, library):
    X, y, model = frame[["amount", "region"]], frame["truth"], pipeline()
    scoring = {name: name for name in ("accuracy", "balanced_accuracy", "roc_auc", "f1_macro")}
    scoring |= {"recall": make_scorer(recall_score, pos_label="fraud"), "log_loss": "neg_log_loss"}
    folds = splitters.StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_validate(model, X, y, cv=folds, scoring=scoring)

    result = scorefold.cv(
        model, X if library is pd else pl.from_pandas(X), y, cv={"folds": 5, "seed": 0}
    )
    for name in scoring:
        assert np.abs(expected[f"test_{name}"]) == by_fold(result, name)
        assert result.mean[name] == pytest.approx(abs(expected[f"test_{name}"].mean()))
    assert not hasattr(model[-1], "classes_")


@pytest.mark.parametrize(
    "folds",
    [
        splitters.KFold(3),
        splitters.StratifiedKFold(3, shuffle=True, random_state=4),
        splitters.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=1),
        splitters.RepeatedKFold(n_splits=2, n_repeats=2, random_state=1),
        splitters.GroupKFold(3),
        splitters.GroupKFold(3, shuffle=True, random_state=2),
        splitters.StratifiedGroupKFold(3, shuffle=True, random_state=2),
        splitters.ShuffleSplit(2, random_state=3),
        splitters.StratifiedShuffleSplit(2, test_size=0.3, random_state=3),
        splitters.TimeSeriesSplit(3),
        splitters.PredefinedSplit(np.arange(240) % 3 - 1),
        list(splitters.KFold(3, shuffle=True, random_state=0).split(range(240))),
        splitters.TimeSeriesSplit(3, gap=5, max_train_size=50),
        splitters.GroupShuffleSplit(3, test_size=0.25, random_state=0),
        splitters.ShuffleSplit(3, train_size=0.5, test_size=40, random_state=0),
        [(np.arange(240) % 3 != k, np.arange(240) % 3 == k) for k in range(3)],
        [([*range(50), *range(50)], range(-60, 0)), (range(100, 240), range(90))],
    ],
    ids=lambda folds: type(folds).__name__,
)
def test_a_splitter_gives_its_own_folds(frame, folds):
    X, y = frame[["amount"]].to_numpy(), frame["truth"].to_numpy()
    options = {"cv": folds, "groups": frame["shop"] if "Group" in str(folds) else None}
    expected = cross_validate(GaussianNB(), X, y, scoring="roc_auc", **options)["test_score"]
    assert expected == by_fold(scorefold.cv(GaussianNB(), X, y, **options), "roc_auc")
    assert expected == by_fold(scorefold.cv("gaussian_nb", X, y, **options), "roc_auc")


def test_listed_splits_in_order_of_time_get_no_interval(frame):
    X, y = frame[["amount"]], frame["truth"]
    ahead = scorefold.cv("nb", X, y, cv=splitters.TimeSeriesSplit(3, gap=5))
    assert (ahead.cv.strategy, ahead.intervals) == ("time_series", None)
    mixed = scorefold.cv("nb", X, y, cv=splitters.ShuffleSplit(3, train_size=0.5, random_state=0))
    assert [fold.repeat for fold in mixed.folds] == [0, 1, 2]
    assert mixed.intervals["roc_auc"].low < mixed.mean["roc_auc"]


def test_listed_splits_name_rows_as_they_were_sent(frame):
    X, y = frame[["amount"]].to_numpy(), frame["truth"].to_numpy()
    weights = (np.arange(240) >= 10).astype(float)
    sent = scorefold.cv(
        GaussianNB(), X, y, cv=[(range(100), range(150, 240))], sample_weight=weights
    )
    kept = cross_validate(
        GaussianNB(), X, y, cv=[(range(10, 100), range(150, 240))], scoring="roc_auc"
    )
    assert kept["test_score"] == by_fold(sent, "roc_auc")


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()], ids=["proba", "margin"])
@pytest.mark.parametrize(
    "options",
    [{}, {"positive_label": "ok"}, {"labels": ["ok", "fraud"], "positive_label": "fraud"}],
)
def test_outputs_follow_the_classes_whichever_is_positive(frame, model, options):
    X, y = frame[["amount"]], frame["truth"]
    result = scorefold.cv(model, X, y, cv=3, **options)
    assert result.positive_label == options.get("positive_label", "fraud")
    expected = cross_validate(
        model, X, y == result.positive_label, cv=3, scoring=["average_precision", "recall"]
    )
    for name in ("average_precision", "recall"):
        assert expected[f"test_{name}"] == by_fold(result, name)
    assert ("log_loss" in result.mean) == hasattr(model, "predict_proba")


@pytest.mark.parametrize("classes", [[10, 9, 2], ["b", "C", "a"], [True, False, True]])
def test_probabilities_are_in_the_order_of_the_labels(frame, classes):
    X, y = frame[["amount", "p"]].to_numpy(), np.array(classes)[frame["shop"] % 3]
    labels = list(dict.fromkeys(classes))
    result = scorefold.cv(GaussianNB(), X, y, cv=2, labels=labels, return_predictions=True)
    expected = splitters.cross_val_predict(GaussianNB(), X, y, cv=2, method="predict_proba")
    order = np.searchsorted(np.unique(y), labels)
    assert [each.probabilities for each in result.predictions] == pytest.approx(expected[:, order])
    assert result.pooled.scores["log_loss"] == pytest.approx(log_loss(y, expected))


def test_one_group_at_a_time_is_left_out(frame):
    rows = GaussianNB(), frame[["amount"]], frame["truth"]
    options = {"cv": splitters.LeaveOneGroupOut(), "groups": frame["region"]}
    expected = cross_validate(*rows, **options)["test_score"].mean()
    assert scorefold.cv(*rows, **options).mean["accuracy"] == pytest.approx(expected)


def test_a_class_that_a_fold_never_saw_has_probability_zero():
    X, y = np.arange(8.0)[:, None], list("abbccbbc")
    result = scorefold.cv(GaussianNB(), X, y, cv=splitters.KFold(2), return_predictions=True)
    assert [each.probabilities[0] for each in result.predictions[:4]] == [0] * 4


def test_weights_reach_the_fit(frame):
    X, y, weights = frame[["amount", "region"]], frame["truth"], frame["old"].to_numpy()
    expected = []
    for train, test in splitters.StratifiedKFold(2).split(X, y):
        fitted = pipeline().fit(
            X.iloc[train], y.iloc[train], logisticregression__sample_weight=weights[train]
        )
        shares = fitted.predict_proba(X.iloc[test])
        expected.append(log_loss(y.iloc[test], shares, sample_weight=weights[test]))
    result = scorefold.cv(pipeline(), X, y, cv=2, sample_weight=weights)
    assert expected == by_fold(result, "log_loss")


def test_rows_without_truth_are_dropped_from_the_features_too(frame):
    frame.loc[frame["old"] < 0.2, "truth"] = None
    X, y, kept = frame[["amount"]], frame["truth"], frame["truth"].notna()
    expected = cross_validate(GaussianNB(), X[kept], y[kept], cv=3, scoring="roc_auc")
    result = scorefold.cv(GaussianNB(), X, y, cv=3, missing="drop")
    assert expected["test_score"] == by_fold(result, "roc_auc")


def test_texts_reach_a_pipeline_as_they_are(frame):
    model, texts = make_pipeline(CountVectorizer(), MultinomialNB()), frame["region"].tolist()
    expected = cross_validate(model, texts, frame["truth"], cv=2, scoring="roc_auc")["test_score"]
    assert expected == by_fold(scorefold.cv(model, texts, frame["truth"], cv=2), "roc_auc")


def test_own_and_ours_share_their_folds_here_and_on_a_server(frame, remote):
    X, y = frame[["amount", "region"]], frame["truth"]
    models = {"mine": pipeline(), "ours": scorefold.NaiveBayesClassifier("learned_wnb")}
    expected = [cross_validate(m, X, y, cv=2, scoring="roc_auc") for m in models.values()]
    for scoring in (scorefold, remote):
        compared = scoring.compare_cv(models, X, y, cv=2)
        means = compared.to_frame("results").set_index("name")["roc_auc"]
        assert means["ours"] == pytest.approx(expected[1]["test_score"].mean())
        for result, each in zip(compared.results, expected, strict=True):
            assert each["test_score"] == by_fold(result, "roc_auc")


def test_a_ga2m_classifier_stands_for_its_algorithm(frame):
    X, y, model = frame[["amount", "region"]], frame["truth"], scorefold.Ga2mClassifier(max_pairs=1)
    result = scorefold.cv(model, X, y, cv=2)
    assert (result.estimator.algorithm, result.estimator.max_pairs) == ("ga2m", 1)
    expected = cross_validate(model, X, y, cv=2, scoring="roc_auc")["test_score"]
    assert result.mean["roc_auc"] == pytest.approx(expected.mean())


def test_numbers_of_a_category_dtype_are_categories(frame, remote):
    X, y = frame[["amount", "shop"]], frame["truth"]
    expected = scorefold.cv("nb", X, y, categorical=["shop"]).mean
    assert expected != scorefold.cv("nb", X, y).mean
    for scoring in (scorefold, remote):
        assert scoring.cv("nb", X.astype({"shop": "category"}), y).mean == expected


def test_the_target_is_kept_from_the_model(frame):
    table = frame[["amount"]].assign(fraud=frame["truth"] == "fraud")
    expected = scorefold.cv(GaussianNB(), table[["amount"]], table["fraud"], cv=2).mean
    assert scorefold.cv(GaussianNB(), data=table, y="fraud", cv=2).mean == expected
    with pytest.raises(ValueError, match="still has the column 'fraud'"):
        scorefold.cv(GaussianNB(), table, table["fraud"])
    with pytest.raises(scorefold.RefusedError, match="gives the answer away"):
        scorefold.cv(GaussianNB(), table, frame["truth"], cv=2)


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [
        (LinearRegression(), {}, "a regressor"),
        (GaussianNB, {}, r"Pass an instance: GaussianNB\(\)"),
        (GaussianNB(), {"cv": [(range(120), range(100, 220))]}, "trains on and tests row 100"),
        (GaussianNB(), {"cv": [(range(120), [130, 130])]}, "tests row 130 twice"),
        (GaussianNB(), {"cv": [(range(120), [240])]}, "no choice among 240 rows"),
        (GaussianNB(), {"cv": {"splits": [{"train": [0], "test": [240]}]}}, "names row 240"),
        (GaussianNB(), {"cv": [(range(120), [])]}, "no row that counts"),
        (GaussianNB(), {"cv": [(range(9), [9])], "groups": np.arange(240) // 2}, "of its group"),
        (GaussianNB(), {"y": None}, "y: is needed"),
        (GaussianNB(), {"gates": [{"metric": "recal", "min": 0.5}]}, "recal"),
        (GaussianNB(), {"cv": {"folds": 1}}, r"cv\['folds'\]"),
    ],
)
def test_what_cannot_be_judged_is_refused(frame, model, options, said):
    with pytest.raises(scorefold.RefusedError, match=said):
        scorefold.cv(model, frame[["amount"]], **{"y": frame["truth"], **options})


def test_progress_is_shown_only_if_it_is_watched_or_asked_for(frame, capsys):
    scorefold.cv(GaussianNB(), frame[["amount"]], frame["truth"], cv=2)
    assert capsys.readouterr().err == ""
    scorefold.cv(GaussianNB(), frame[["amount"]], frame["truth"], cv=2, progress=True)
    assert "Fitting [" in capsys.readouterr().err


def test_repeats_may_be_named_columns_or_one_array(frame):
    data = frame.assign(a=np.where(frame["p"] > 0.5, "fraud", "ok"), b="ok")
    given = {"data": data, "y": "truth", "cv": {"folds": 2, "repeats": 2}}
    expected = (data["a"] == data["truth"]).mean() / 2 + (data["truth"] == "ok").mean() / 2
    for y_pred in (["a", "b"], data[["a", "b"]].to_numpy().T):
        result = scorefold.cv({"algorithm": "external", "y_pred": y_pred}, **given)
        assert result.mean["accuracy"] == pytest.approx(expected)


def test_scikit_learns_habits_are_taken_or_answered(frame):
    X, y = frame[["amount"]], frame["truth"]
    splits = tuple(splitters.KFold(3).split(X))
    expected = cross_validate(GaussianNB(), X, y, cv=splits)["test_score"]
    assert expected == by_fold(scorefold.cv(GaussianNB(), X, y, cv=splits), "accuracy")
    with pytest.raises(ValueError, match="Every score is in the result"):
        scorefold.cv(GaussianNB(), X, y, scoring="f1")


@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_margins_rank_the_rows_where_probabilities_are_clipped(frame, positive):
    X, y = frame[["amount"]], frame["truth"]
    model = SGDClassifier(loss="modified_huber", random_state=0)
    expected = cross_validate(model, X, y, scoring=["roc_auc", "neg_log_loss", "accuracy"])
    result = scorefold.cv(model, X, y, positive_label=positive)
    assert expected["test_roc_auc"] == by_fold(result, "roc_auc")
    assert -expected["test_neg_log_loss"] == by_fold(result, "log_loss")
    assert expected["test_accuracy"] == by_fold(result, "accuracy")
