"""Ids, leaks and the positive class in a table to train on, in this process and on a server."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import scorefold

RANDOM, N = np.random.default_rng(11), 120
Y = np.where(np.arange(N) < 40, "elm", "ash")
NOISE = pd.DataFrame({"a": RANDOM.normal(size=N), "b": RANDOM.normal(size=N)})
FOLDS = {"folds": 3, "seed": 0}
IDS = {
    "n": np.arange(N),
    "ticket": np.arange(N) + 5001.0,
    "CustomerID": np.sort(RANDOM.choice(10**6, N, replace=False)),
    "order_no": np.r_[np.nan, 7, np.arange(1, N - 1) * 7],
    "uuid": [f"u{row:04}" for row in range(N)],
}


@pytest.fixture(params=["local", "remote"])
def scoring(request):
    return scorefold if request.param == "local" else request.getfixturevalue("remote")


def codes(result):
    return [warning.code for warning in result.warnings]


def refusal_of(call, *arguments, **options):
    with pytest.raises(scorefold.RefusedError) as refusal:
        call(*arguments, **options)
    return refusal.value.code


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("model", ["nb", GaussianNB()], ids=["ours", "own"])
def test_an_id_is_no_default_feature(scoring, model, name):
    result = scoring.cv(model, NOISE.assign(**{name: IDS[name]}), Y, cv=FOLDS)
    assert result.mean == scorefold.cv(model, NOISE, Y, cv=FOLDS).mean
    assert [w.feature for w in result.warnings if w.code == "feature_looks_like_id"] == [name]


@pytest.mark.parametrize("way", [{"features": ["n", "a"]}, {"as_is": ["feature_looks_like_id"]}])
@pytest.mark.parametrize("model", ["nb", GaussianNB()], ids=["ours", "own"])
def test_an_id_is_used_if_that_is_asked_for(scoring, model, way):
    result = scoring.cv(model, NOISE.assign(n=IDS["n"]), Y, cv=FOLDS, **way)
    assert result.mean["accuracy"] > 0.9
    assert "feature_looks_like_id" in codes(result)


def test_measurements_are_not_taken_for_ids():
    columns = {"paid": IDS["CustomerID"], "price_index": IDS["CustomerID"], "shop_id": IDS["n"] % 9}
    assert "feature_looks_like_id" not in codes(scorefold.cv("nb", NOISE.assign(**columns), Y))


def test_a_lone_counter_is_a_feature_unless_it_is_named_as_an_id():
    assert scorefold.cv("nb", {"dose": IDS["n"]}, Y, cv=FOLDS).mean["accuracy"] > 0.9
    assert refusal_of(scorefold.cv, "nb", {"id": IDS["n"]}, Y) == "feature_looks_like_id"


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, np.array])
def test_a_pipeline_still_finds_its_columns_by_position(convert):
    X = convert(pd.DataFrame({"id": IDS["n"], **NOISE}))
    columns = make_column_transformer(("drop", [1]), remainder="passthrough")
    result = scorefold.cv(make_pipeline(columns, GaussianNB()), X, Y, cv=3)
    expected = cross_val_score(GaussianNB(), NOISE[["b"]], Y, cv=3, scoring="roc_auc")
    assert result.mean["roc_auc"] == pytest.approx(expected.mean())
    assert np.array(X)[-1, 0] == N - 1


def test_a_stored_model_needs_no_id_and_keeps_the_positions_of_bare_columns(remote):
    X = pd.DataFrame({"id": IDS["n"], **NOISE})

    def scores(trained_on, rows):
        model = remote.models.train("nb", trained_on, Y, validate=False)
        assert "constant_feature" not in codes(model)
        return remote.models.predict(model, rows).y_score

    expected = pytest.approx(scores(NOISE, NOISE))
    assert scores(X, NOISE) == expected
    assert scores(X.to_numpy(), X.assign(id=10**6).to_numpy()) == expected


@pytest.mark.parametrize(
    "copy",
    [Y, Y == "elm", (Y == "ash") * 2.5 - 1, np.where(np.arange(N) % 7 == 0, np.nan, Y == "ash")],
    ids=["text", "boolean", "scaled", "gaps"],
)
def test_a_copy_of_the_target_is_refused(scoring, copy):
    X = NOISE.assign(outcome=copy)
    for model in ("nb", GaussianNB()):
        assert refusal_of(scoring.cv, model, X, Y) == "target_among_features"
    assert "target_among_features" in codes(scoring.cv("nb", X, Y, as_is=["target_among_features"]))


def test_a_strong_feature_or_a_lucky_one_is_no_copy():
    nearly = np.r_[0, (Y == "elm")[1:]]
    assert scorefold.cv("nb", NOISE.assign(sign=nearly), Y).mean["accuracy"] > 0.9
    lone = np.arange(30) == 4
    assert scorefold.cv("nb", np.eye(30), lone, cv={"strategy": "kfold"}).labels == [False, True]


def test_oversampled_rows_are_refused_unless_groups_hold_them_together(remote):
    rows = np.r_[np.arange(N), np.arange(40)]
    X, y = NOISE.to_numpy()[rows], Y[rows]
    for call, model in ((remote.cv, "nb"), (remote.models.train, "nb"), (remote.cv, GaussianNB())):
        assert refusal_of(call, model, X, y) == "repeated_rows"
    assert "repeated_rows" not in codes(scorefold.cv("nb", X, y, groups=rows))
    assert "repeated_rows" in codes(scorefold.cv("nb", X, y, as_is=["repeated_rows"]))


def test_a_doubled_table_is_refused_for_a_model_that_can_memorise_it():
    X, y = np.tile(NOISE, (2, 1)), np.tile(Y, 2)
    assert refusal_of(scorefold.cv, "random_forest", X, y) == "repeated_rows"
    assert scorefold.cv(GaussianNB(), X.round(), y).mean["roc_auc"] < 0.7


def test_many_numbers_in_quotes_are_refused_unless_they_are_codes(scoring):
    X = NOISE.assign(a=NOISE["a"].astype(str))
    assert refusal_of(scoring.cv, "nb", X, Y) == "numbers_as_text"
    assert "numbers_as_text" not in codes(scoring.cv("nb", X, Y, categorical=["a"]))
    ages = NOISE.assign(age=(RANDOM.integers(20, 50, N) + 20 * (Y == "elm")).astype(str))
    assert refusal_of(scoring.cv, "nb", ages, Y) == "numbers_as_text"
    shops = NOISE.assign(shop=(IDS["n"] % 20).astype(str))
    assert "numbers_as_text" in codes(scoring.cv("nb", shops, Y))
    padded = NOISE.assign(zip=[f"{row % 15:05}" for row in range(N)])
    assert "numbers_as_text" in codes(scoring.cv("nb", padded, Y))


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        *((yes, no, yes) for yes, no in [("positive", "negative"), ("Yes", "No"), ("T", "F")]),
        *((yes, no, yes) for yes, no in [("TRUE", "FALSE"), (1, 0), ("+", "-"), ("是", "否")]),
        ("tested_positive", "tested_negative", "tested_positive"),
        ("churn", "no churn", "churn"),
        ("toxic", "nontoxic", "toxic"),
        ("no", "yes", "yes"),
        ("ok", "not ok", "not ok"),
        ("y", "x", "x"),
        ("1", "0", "0"),
    ],
)
def test_a_class_that_affirms_is_positive_and_otherwise_the_rarer(common, rare, positive):
    y = np.where(Y == "ash", common, rare)
    assert scorefold.cv("nb", NOISE, y, cv=2).positive_label == positive


def test_a_name_and_its_aliases_keep_their_positive_class(remote):
    name, models, turned = (
        f"m{uuid.uuid4().hex[:8]}",
        remote.models,
        np.where(Y == "elm", "ash", "elm"),
    )

    def train(y, **options):
        return models.train("nb", NOISE, y, name=name, validate=False, **options)

    assert train(Y).positive_label == "elm"
    second = train(turned)
    assert (second.positive_label, codes(second)) == ("elm", ["positive_label_kept"])
    said = models.predict(second, NOISE)
    assert (np.array(said.y_score) > 0).tolist() == [each == "elm" for each in said.predictions]
    assert train(np.char.upper(turned)).positive_label == "ELM"
    assert codes(train(Y, positive_label="ash")) == ["positive_label_changed"]
    for version in (1, 2, 3):
        assert not models.set_alias(name, "live", version).warnings
    assert refusal_of(models.set_alias, name, "live", 4) == "positive_label_changed"
    assert refusal_of(models.set_alias, name, "live", 4, expected_version=1) == "alias_moved"
    assert models.aliases(name)[0].version == 3
    moved = models.set_alias(name, "live", 4, as_is=["positive_label_changed"])
    assert codes(moved) == ["positive_label_changed"]


def test_a_category_takes_the_spelling_that_training_had(remote):
    kinds = np.where(Y == "elm", RANDOM.choice(["Web", "a"], N), RANDOM.choice(["7", "a", "A"], N))
    model = remote.models.train("nb", {"kind": kinds}, Y, validate=False)
    said = remote.models.predict(model, {"kind": [" web", "07", "a.", "A", None]})
    expected = remote.models.predict(model, {"kind": ["Web", "7", None, "A", None]})
    assert said.y_score == expected.y_score
    assert codes(said) == ["unseen_category", "category_respelled"]


@pytest.mark.slow
def test_no_reference_set_is_refused_or_loses_a_feature(reference_data):
    paths = sorted(reference_data.glob("imbalanced*/*.csv"))
    assert paths
    for path in paths:
        result = scorefold.cv("knn", data=path, y="class", cv=2)
        assert "feature_looks_like_id" not in codes(result), path.name
