"""The classifiers read a frame as the scoring calls do."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import scorefold
from scorefold import Ga2mClassifier, NaiveBayesClassifier

RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(4, size=200)
Y = (RANDOM.random(200) < 0.1 + 0.25 * CODES).astype(int)
AMOUNTS = RANDOM.normal(Y)
DAYS = pd.Series(pd.date_range("2026-01-01", periods=4)[CODES])
CATEGORIES = {
    "times": DAYS,
    "dates": DAYS.dt.date,
    "zoned times": DAYS.dt.tz_localize("Europe/Berlin"),
    "category of times": DAYS.astype("category"),
    "periods": DAYS.dt.to_period("D"),
    "bins": pd.cut(CODES, 4),
    "category of numbers": pd.Categorical(CODES),
    "mixed category": pd.Categorical(np.array([1, 2, "many", "none"], object)[CODES]),
}


def with_amounts(column):
    return pd.DataFrame({"amount": AMOUNTS, "other": column})


def probabilities(X, kind=NaiveBayesClassifier):
    return kind().fit(X, Y).predict_proba(X)


@pytest.mark.parametrize("kind", CATEGORIES)
def test_a_column_is_read_as_its_values_in_words_and_as_cv_reads_it(kind):
    X, folds = with_amounts(CATEGORIES[kind]), StratifiedKFold(3)
    assert probabilities(X) == pytest.approx(probabilities(with_amounts([f"v{c}" for c in CODES])))
    model = NaiveBayesClassifier("nb")
    found = scorefold.cv(model, X, Y, cv=folds).pooled.scores["accuracy"]
    assert found == pytest.approx((cross_val_predict(model, X, Y, cv=folds) == Y).mean())


@pytest.mark.parametrize("column", [pd.array(CODES, "Int64"), list(map(Decimal, CODES.tolist()))])
def test_numbers_of_any_type_are_amounts(column):
    assert probabilities(with_amounts(column)) == pytest.approx(probabilities(with_amounts(CODES)))


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda X: pl.from_pandas(X).lazy(),
        lambda X: pl.from_pandas(X).cast({"other": pl.Date}),
        pa.table,
        lambda X: X.astype({"other": "datetime64[ns]"}),
        lambda X: X.to_dict("list"),
        lambda X: X.to_dict("records"),
    ],
)
def test_any_library_and_unit_of_time_gives_one_model(convert):
    X = with_amounts(DAYS).assign(region=np.where(AMOUNTS > 1, "north", "south"))
    model = NaiveBayesClassifier().fit(convert(X), Y)
    assert model.feature_names_in_.tolist() == list(X)
    assert model.predict_proba(X) == pytest.approx(probabilities(X))
    assert model.predict_proba(convert(X)) == pytest.approx(probabilities(X))


@pytest.mark.parametrize("kind", [NaiveBayesClassifier, Ga2mClassifier])
def test_a_column_of_an_unsupported_type_is_left_out(kind):
    X = with_amounts(pd.to_timedelta(CODES, "D"))
    with pytest.warns(scorefold.ScorefoldWarning, match='"other" was left out'):
        found = probabilities(X, kind)
    assert found == pytest.approx(probabilities(X[["amount"]], kind))
    with pytest.raises(ValueError, match='"other" cannot be used'):
        kind().fit(with_amounts(CODES), Y).predict(X)


def test_a_time_that_differs_in_every_row_is_left_out_by_both():
    X = with_amounts(pd.date_range("2026-01-01", periods=len(Y)))
    with pytest.warns(scorefold.ScorefoldWarning, match='not used as features: "other"'):
        assert probabilities(X) == pytest.approx(probabilities(X[["amount"]]))
    assert scorefold.cv("nb", X, Y).mean == scorefold.cv("nb", X[["amount"]], Y).mean


def test_a_word_among_numbers_is_refused_by_both():
    X = with_amounts(["?", *map(str, AMOUNTS[1:])])
    for call in (NaiveBayesClassifier().fit, lambda *rows: scorefold.cv("nb", *rows)):
        with pytest.raises(ValueError, match=r"""X\['other'\] at position 0: is "\?", among"""):
            call(X, Y)


@pytest.mark.parametrize("kind", ["category of times", "bins"])
def test_a_pickle_that_holds_its_categories_as_objects_still_knows_them(kind):
    X = with_amounts(CATEGORIES[kind])
    model = NaiveBayesClassifier().fit(X, Y)
    # As releases kept them: the column's own objects, in order of appearance.
    model._schema.categories["other"] = {v: n for n, v in enumerate(X["other"].unique())}
    assert pickle.loads(pickle.dumps(model)).predict_proba(X) == pytest.approx(probabilities(X))
