"""Inputs that would give a believable wrong figure, each beside a sound one that is like it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score
from sklearn.model_selection import StratifiedKFold

import scorefold
from scorefold.errors import InvalidInputError
from scorefold.operations import CROSS_VALIDATE
from scorefold.settings import Settings
from scorefold.tables.files.formats.columnar import read_columnar
from scorefold.tables.files.stored import open_table, write_table
from scorefold_schemas.cv import CvRequest

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")

ROWS = 300
RANDOM = np.random.default_rng(0)
TRUE = RANDOM.integers(3, size=ROWS)
PREDICTED = np.where(RANDOM.random(ROWS) < 0.75, TRUE, RANDOM.integers(3, size=ROWS))
BINARY = RANDOM.integers(2, size=ROWS)
SCORES = 1 / (1 + np.exp(1.5 - 3 * BINARY + RANDOM.normal(size=ROWS)))
NOISE = pd.DataFrame(RANDOM.normal(size=(ROWS, 2)), columns=["a", "b"])
ACCURACY = accuracy_score(TRUE, PREDICTED)


def named(names, codes, first=()):
    return [*first, *np.array(names, object)[codes[len(first) :]]]


def refused(call, *arguments, **options):
    with pytest.raises(scorefold.RefusedError) as caught:
        call(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("classes", [[1, 3, 5], [1, 2, 4], [0, 2, 4], [2, 3, 4]])
def test_predictions_that_an_encoder_numbered_are_refused(classes):
    true = named(classes, TRUE)
    assert refused(scorefold.metrics, true, PREDICTED) == "no_shared_labels"
    assert scorefold.metrics(true, named(classes, PREDICTED)).scores["accuracy"] == ACCURACY


def test_so_are_those_of_a_model_that_never_gives_the_last_class():
    true = named([2, 3, 4], TRUE, first=[5] * 4)
    assert refused(scorefold.metrics, true, PREDICTED) == "no_shared_labels"


@pytest.mark.parametrize("word", ["None", "NA"])
def test_dropping_gaps_does_not_drop_a_class_that_the_model_knows(word):
    classes = [word, "Mild", "Severe"]
    rows = named(classes, TRUE, first=[None]), named(classes, PREDICTED)
    assert refused(scorefold.metrics, *rows, missing="drop") == "label_looks_missing"
    found = scorefold.metrics(*rows, missing="drop", labels=classes)
    assert found.scores["accuracy"] == accuracy_score(TRUE[1:], PREDICTED[1:])


def test_rows_that_are_blank_on_both_sides_are_dropped():
    rows = (named(list("abc"), each, first=["NA"] * 50) for each in (TRUE, PREDICTED))
    found = scorefold.metrics(*rows, missing="drop")
    assert found.scores["accuracy"] == accuracy_score(TRUE[50:], PREDICTED[50:])


@pytest.mark.parametrize(
    ("classes", "mark"),
    [
        *((list("abc"), mark) for mark in ["(null)", "<missing>", "N.A.", ".", "--", "-1"]),
        ([1, 2, 3], -1),
        ([0, 1, 2], -9),
    ],
)
def test_other_marks_of_a_missing_truth(classes, mark):
    rows = named(classes, TRUE, first=[mark] * 20), named(classes, PREDICTED)
    assert refused(scorefold.metrics, *rows) == "label_looks_missing"
    found = scorefold.metrics(*rows, ignore_labels=[mark])
    assert found.scores["accuracy"] == accuracy_score(TRUE[20:], PREDICTED[20:])


@pytest.mark.parametrize(
    "classes", [[".", ",", "NN"], ["+", "-", "0"], ["A", "A-", "A+"], ["1-2", "12", "1.20"]]
)
def test_classes_that_differ_in_signs_stay_apart(classes):
    found = scorefold.metrics(named(classes, TRUE), named(classes, PREDICTED))
    assert found.scores["accuracy"] == ACCURACY


@pytest.mark.parametrize(
    "written", [["not_spam", "**spam**", "1.0"], ['"not-spam."', "spam!", "1"]]
)
def test_predictions_with_punctuation_take_the_truths_spelling(written):
    found = scorefold.metrics(named(["not spam", "spam", "1"], TRUE), named(written, PREDICTED))
    assert found.scores["accuracy"] == ACCURACY


@pytest.mark.parametrize("name", ["p_neg", "prob_negative", "score_false"])
def test_a_score_that_is_named_after_the_negative_class(name):
    columns = {"y_true": "y", "y_score": name}
    backwards, right = (pd.DataFrame({"y": BINARY, name: each}) for each in (1 - SCORES, SCORES))
    assert refused(scorefold.metrics, data=backwards, **columns) == "scores_look_inverted"
    assert scorefold.metrics(data=right, **columns).scores["roc_auc"] > 0.9


def test_a_confidence_without_its_prediction_or_in_percent():
    confidence, code = np.maximum(SCORES, 1 - SCORES), "scores_contradict_predictions"
    data = pd.DataFrame({"y": BINARY, "confidence": confidence})
    assert refused(scorefold.metrics, data=data, y_true="y", y_score="confidence") == code
    assert refused(scorefold.metrics, BINARY, SCORES > 0.5, y_score=100 * confidence) == code
    assert scorefold.metrics(BINARY, SCORES > 0.5, y_score=50 + 50 * SCORES).scores["roc_auc"] > 0.9


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("step", np.arange(ROWS)[::-1] * 10),
        ("patient_id", np.arange(ROWS) // 5),
        ("SK_ID_CURR", np.r_[RANDOM.permutation(150), 150 + RANDOM.permutation(150)] * 7),
    ],
)
def test_other_ids_of_rows_that_were_numbered_by_class(name, values):
    found = scorefold.cv("da_wnb", NOISE.assign(**{name: values}), np.arange(ROWS) >= 150)
    assert found.pooled.scores["roc_auc"] < 0.65


def test_the_targets_dummy_columns_are_refused_but_not_one_telling_feature():
    table = NOISE.assign(first=TRUE == 0)
    assert scorefold.cv("nb", table, TRUE).pooled.scores["accuracy"] < 0.8
    table = table.assign(second=TRUE == 1)
    assert refused(scorefold.cv, "nb", table, TRUE) == "target_among_features"


def ordered_frame(levels, used=(0, 1, 3)):
    codes = {"t": np.array(used)[TRUE], "p": np.array(used)[PREDICTED]}
    kappa = cohen_kappa_score(*codes.values(), labels=range(len(levels)), weights="quadratic")
    columns = {k: pd.Categorical.from_codes(v, levels, ordered=True) for k, v in codes.items()}
    return pd.DataFrame(columns), pytest.approx(kappa)


def kappa_of(path, **options):
    found = scorefold.metrics(data=str(path), y_true="t", y_pred="p", ordinal=True, **options)
    return found.scores["cohen_kappa_quadratic"]


WORDS = ["low", "mid", "high", "extreme"]


@pytest.mark.parametrize(
    ("write", "levels", "used"),
    [
        ("to_parquet", WORDS, (0, 1, 3)),
        ("to_feather", WORDS, (0, 1, 3)),
        ("to_feather", [0, 30, 60, 180], (0, 1, 3)),
        ("to_parquet", [0, 30, 180], (0, 1, 2)),
        ("to_parquet", [1, 2, 3, 4], (0, 1, 3)),
    ],
)
def test_a_files_ordered_category_gives_its_order(write, levels, used, tmp_path):
    frame, kappa = ordered_frame(levels, used)
    getattr(frame, write)(tmp_path / "rows")
    assert kappa_of(tmp_path / "rows") == kappa


def test_a_polars_enum_gives_its_order_and_a_dataset_keeps_it(tmp_path):
    frame, kappa = ordered_frame(WORDS)
    columns = {name: pl.Series(list(frame[name]), dtype=pl.Enum(WORDS)) for name in frame}
    pl.DataFrame(columns).write_parquet(path := tmp_path / "rows")
    assert kappa_of(path) == kappa
    with (tmp_path / "stored").open("w+b") as file:
        write_table(read_columnar(path, "Parquet", Settings()), ["t", "p"], file)
        assert open_table(file).cells("t").levels == WORDS


def test_levels_that_parquet_has_lost_must_be_listed(tmp_path):
    frame, kappa = ordered_frame(levels := [0, 30, 60, 180])
    frame.to_parquet(path := tmp_path / "rows")
    assert refused(kappa_of, path) == "missing_field"
    assert kappa_of(path, labels=levels) == kappa


def test_the_order_of_the_rows_is_not_taken_for_that_of_the_levels(tmp_path):
    ordered_frame(WORDS)[0].to_parquet(path := tmp_path / "rows", use_dictionary=False)
    assert refused(kappa_of, path) == "missing_field"


def test_unlabelled_rows_beside_the_scores_of_two_classes():
    true = named([0, 1], BINARY, first=[-1] * 20)
    assert refused(scorefold.metrics, true, y_score=SCORES) == "label_looks_missing"
    assert scorefold.metrics(true, y_score=SCORES, ignore_labels=[-1]).scores["roc_auc"] > 0.9


def test_a_missing_word_among_answers_gets_a_remedy_that_works():
    rows = named(list("abc"), TRUE), named(list("abc"), PREDICTED, first=["NA"] * 20)
    with pytest.raises(scorefold.RefusedError, match="undeclared"):
        scorefold.metrics(*rows, abstain={"values": [None]}, missing="drop")
    found = scorefold.metrics(*rows, abstain={"undeclared": True}, missing="drop")
    assert found.scores["accuracy"] == pytest.approx((TRUE == PREDICTED)[20:].sum() / ROWS)


def test_predictions_that_are_listed_by_unshuffled_folds(context):
    random = np.random.default_rng(1)
    y = (random.random(600) < 0.15).astype(int)
    scores = 3 * y + random.normal(size=len(y))
    order = np.concatenate([test for _, test in StratifiedKFold().split(y, y)])

    def validate(y_score):
        estimator = {"algorithm": "external", "y_score": y_score.tolist(), "threshold": 1.5}
        return CROSS_VALIDATE(CvRequest(y=y.tolist(), estimator=estimator), context)

    assert validate(scores).pooled.scores["roc_auc"] > 0.97
    with pytest.raises(InvalidInputError, match="fold after fold"):
        validate(scores[order])


@pytest.mark.parametrize("library", [pd, pl])
def test_a_series_of_scores_is_judged_by_its_name_too(library):
    frame = library.DataFrame({"y": [1, 0, 1, 0], "p0": [0.2, 0.7, 0.4, 0.9]})
    assert refused(scorefold.metrics, frame["y"], y_score=frame["p0"]) == "scores_look_inverted"
    found = scorefold.metrics(frame["y"], y_score=frame["p0"], positive_label=0)
    assert found.scores["roc_auc"] == 1
