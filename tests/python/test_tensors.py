"""Outputs as a training loop leaves them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import scorefold

TRUE = np.array([0, 1, 2, 1, 2, 0])
PROBABILITIES = np.array([[6, 1, 1], [1, 6, 1], [1, 2, 5], [4, 3, 1], [2, 2, 4], [1, 5, 2]]) / 8
EXPECTED = {
    "accuracy": metrics.accuracy_score(TRUE, PROBABILITIES.argmax(1)),
    "log_loss": metrics.log_loss(TRUE, PROBABILITIES),
}
ONE_HOT = np.eye(3)[TRUE]


class Tensor:
    """Refuses to become an array in the same cases as PyTorch's, which is too large to install."""

    def __init__(self, values, *obstacles):
        self._values, self._obstacles = np.asarray(values), set(obstacles)
        self.shape = self._values.shape
        self.dtype = "torch.bfloat16" if "float" in obstacles else f"torch.{self._values.dtype}"

    def __getattr__(self, step):
        if step not in ("detach", "cpu", "to_dense", "float"):
            raise AttributeError(step)
        return lambda: Tensor(self._values, *self._obstacles - {step})

    def __array__(self, dtype=None, copy=None):
        if self._obstacles:
            raise RuntimeError(f"Call {self._obstacles} first.")
        return np.asarray(self._values, dtype)


def assert_right(result):
    assert {name: result.scores[name] for name in EXPECTED} == pytest.approx(EXPECTED)


@pytest.mark.parametrize("obstacle", ["detach", "cpu", "float"])
def test_tensors_are_read_whole_or_a_row_at_a_time(obstacle):
    assert_right(scorefold.metrics(Tensor(TRUE, "cpu"), y_proba=Tensor(PROBABILITIES, obstacle)))
    rows = [Tensor(row, obstacle) for row in PROBABILITIES]
    assert_right(scorefold.metrics([Tensor(each, "cpu") for each in TRUE], y_proba=rows))


@pytest.mark.parametrize(
    "truth",
    [ONE_HOT, ONE_HOT.tolist(), pd.Series(list(ONE_HOT)), pd.get_dummies(list("abcbca"))],
    ids=["array", "lists", "series", "dummies"],
)
def test_one_hot_truth_is_read(truth):
    assert_right(scorefold.metrics(truth, y_proba=PROBABILITIES))


@pytest.mark.parametrize("labels", [None, [2, 0, 1], ["c", "a", "b"]])
def test_the_places_of_one_hot_rows_are_those_of_the_probabilities(labels, tmp_path):
    frame = pd.DataFrame({"t": ONE_HOT.tolist(), "p": PROBABILITIES.tolist()})
    frame.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True)
    for data in (frame, path):
        assert_right(scorefold.metrics("t", y_proba="p", data=data, labels=labels))


def test_soft_targets_are_not_taken_for_classes():
    with pytest.raises(scorefold.RefusedError, match="3 values a row"):
        scorefold.metrics(PROBABILITIES, y_proba=PROBABILITIES)


@pytest.mark.parametrize("form", [list, np.array, lambda each: np.array(each, "float32")[:, None]])
def test_one_probability_is_the_positive_class_s(form):
    true, scores = [0, 1, 1, 0, 1], [0.125, 0.75, 0.375, 0.5, 0.625]
    found = scorefold.metrics(true, y_proba=form(scores)).scores
    assert found["log_loss"] == pytest.approx(metrics.log_loss(true, scores))


def test_one_logit_is_sent_to_y_score():
    with pytest.raises(scorefold.RefusedError, match="`y_score`; or its logit"):
        scorefold.metrics([0, 1], y_proba=np.array([[-2.0], [3.0]]), y_proba_are="logits")


def test_equal_indexes_of_other_types_line_up():
    index = pd.Index([0, 1, 2, 3], dtype="Int64")
    true, predicted = pd.Series([0, 1, 1, 0]), pd.Series([0, 1, 0, 0], index=index)
    assert scorefold.metrics(true, predicted).scores["accuracy"] == 0.75
    with pytest.raises(scorefold.RefusedError, match="another index"):
        scorefold.metrics(true, predicted[::-1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("obstacle", ["detach", "cpu", "float"])
def test_a_classifier_takes_tensors(obstacle):
    X, weights = np.tile(PROBABILITIES, (5, 1)), np.arange(1.0, 31)
    true, tensor = np.tile(TRUE, 5), Tensor(X, obstacle)
    expected = scorefold.NaiveBayesClassifier().fit(X, true, weights).predict_proba(X)
    model = scorefold.NaiveBayesClassifier().fit(
        tensor, Tensor(true, "cpu"), Tensor(weights, "cpu")
    )
    for rows in (tensor, [Tensor(row, obstacle) for row in X]):
        np.testing.assert_array_equal(model.predict_proba(rows), expected)
