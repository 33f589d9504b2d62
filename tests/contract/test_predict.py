import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tests.contract.calls import post, refused
from tests.contract.samples import (
    ESTIMATORS,
    TINY,
    blames,
    estimator_id,
    locations,
    numeric_table,
    predict,
    train,
    warnings_about,
)

PEOPLE = {
    "X": [[20, "red"], [25, "red"], [45, "blue"], [40, "blue"], [60, "blue"], [30, "red"]],
    "y": ["no", "no", "no", "yes", "yes", "no"],
    "feature_names": ["age", "colour"],
}


@pytest.fixture(scope="module")
def model(client):
    return train(client, PEOPLE, estimator={"algorithm": "nb"})


def ask(client, model, **table):
    return post(client, "/predict", {"model": model["id"], **table})


@pytest.mark.parametrize("positive", [0, 1])
def test_y_score_is_the_log_odds_of_the_positive_class(client, positive):
    table = numeric_table()
    answer = predict(client, train(client, table, positive_label=positive), table["X"])
    probabilities = np.array(answer["probabilities"])
    assert_allclose(expit(answer["y_score"]), probabilities[:, positive], atol=1e-12)
    assert answer["predictions"] == (probabilities / np.bincount(table["y"])).argmax(1).tolist()


def test_more_classes_have_no_y_score_and_take_no_threshold(client):
    model = train(client, numeric_table(classes=3))
    assert predict(client, model, [[0, 0, 0]]).get("y_score") is None
    body = {"model": model["id"], "X": [[0, 0, 0]], "threshold": 0.5}
    assert blames(refused(client, "/predict", body), "threshold")


@pytest.mark.parametrize("labels", [[False, True], [-3, 2**53 + 1], ["0", "1"], ["", "猫"]])
def test_labels_come_back_in_their_type(client, labels):
    model = train(
        client, {**TINY, "y": [labels[c] for c in TINY["y"]]}, as_is=["label_looks_missing"]
    )
    answer = predict(client, model, [[0], [1.2]])
    assert repr(answer["labels"]) == repr(answer["predictions"]) == repr(labels)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_row_is_positive_from_the_threshold_up(client, positive):
    table = numeric_table()
    model = train(client, table, positive_label=positive, estimator={"algorithm": "nb"})
    chances = [row[positive] for row in predict(client, model, table["X"])["probabilities"]]
    for threshold in [0, 0.1, 0.9, 1, *chances[:10]]:
        answer = predict(client, model, table["X"], threshold=threshold)
        assert [p == positive for p in answer["predictions"]] == [c >= threshold for c in chances]


def test_named_columns_match_in_any_order(client, model):
    expected = ask(client, model, X=[[42, "blue"], [50, None]])
    assert expected["warnings"] == []
    swapped = {"X": [["blue", 42], [None, 50]], "feature_names": ["colour", "age"]}
    assert ask(client, model, **swapped) == expected
    assert ask(client, model, records=[{"colour": "blue", "age": 42}, {"age": 50}]) == expected


def test_an_extra_column_is_ignored_with_a_warning(client, model):
    answer = ask(client, model, records=[{"age": 42, "colour": "blue", "town": "Leeds"}])
    assert answer["probabilities"] == ask(client, model, X=[[42, "blue"]])["probabilities"]
    assert any("town" in warning["message"] for warning in answer["warnings"])


def test_a_row_of_nulls_gets_the_priors(client, model):
    answer = ask(client, model, records=[{"age": None, "colour": None}])
    assert_allclose(answer["probabilities"], [[4 / 6, 2 / 6]])


def test_unseen_categories_are_counted(client, model):
    answer = ask(client, model, X=[[30, "green"]] * 7 + [[30, "red"], [30, None]])
    (warning,) = warnings_about(answer, feature="colour")
    assert "7" in warning["message"]


def test_a_row_predicts_the_same_alone_and_in_a_batch(client, model):
    together = ask(client, model, X=PEOPLE["X"])["y_score"]
    assert [ask(client, model, X=[row])["y_score"][0] for row in PEOPLE["X"]] == pytest.approx(
        together, rel=1e-12
    )


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=estimator_id)
@pytest.mark.parametrize("unit", [1e-300, 1e-100, 1, 1e99])
def test_a_value_far_from_the_training_rows_gets_a_finite_answer(client, estimator, unit):
    table = {**TINY, "X": [[x * unit] for (x,) in TINY["X"]]}
    answer = predict(client, train(client, table, estimator=estimator), [[1e100], [-1e100], [0]])
    assert np.isfinite(np.array(answer["y_score"], dtype=float)).all()
    assert_allclose(np.sum(answer["probabilities"], axis=1), 1)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ({}, "X"),
        ({"X": []}, "X"),
        ({"X": [[30]]}, "X"),
        ({"X": [[30, "red", 1]]}, "X"),
        ({"X": [[30]], "feature_names": ["age"]}, "colour"),
        ({"records": [{"age": 30}]}, "colour"),
        ({"records": [{"age": "30", "colour": "red"}]}, "age"),
        ({"X": [[True, "red"]]}, "age"),
        ({"X": [[1e101, "red"]]}, "X"),
        ({"X": [[30, "red"]], "records": [{"age": 30, "colour": "red"}]}, "records"),
        ({"X": [[30, "red"]], "threshold": 1.5}, "threshold"),
        ({"X": [[30, "red"]], "threshold": "0.5"}, "threshold"),
        ({"X": [[30, "red"]], "categorical": ["age"]}, "categorical"),
        ({"X": [[30, "red"]], "model": None}, "model"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(client, model, body, word):
    assert blames(refused(client, "/predict", {"model": model["id"], **body}), word)


def test_text_in_a_numeric_column_is_located_in_the_callers_order(client, model):
    table = {"X": [["red", 30], ["red", "old"]], "feature_names": ["colour", "age"]}
    answer = refused(client, "/predict", {"model": model["id"], **table})
    assert locations(answer) == [["body", "X", 1, 1]]
