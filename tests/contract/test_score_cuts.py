"""A cut on `y_score` means the same in every route."""

import numpy as np
import pytest

from scorefold.operations import PREDICT, TRAIN
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.predict import PredictRequest
from tests.contract.calls import post, refused, warning_codes
from tests.contract.samples import PAPER


def table(width=20):
    random = np.random.default_rng(5)
    y = (random.random(150) < 0.3).astype(int)
    X = random.normal(0.4 * y[:, None], 1, (150, width)).tolist()
    for index, row in enumerate(X):
        row.append("abc"[(index + y[index]) % 3])
        if index % 11 == 0:
            row[index % width] = None
    return X, y.tolist()


def train(client, y=None, **estimator):
    X, two = table()
    body = {"X": X, "y": y or two, "estimator": estimator, "validate": False}
    return post(client, "/models", body, 201)


@pytest.mark.parametrize("width", [1, 20, 300])
@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("algorithm", ["nb", "da_wnb", "learned_wnb"])
def test_a_score_does_not_depend_on_the_rows_beside_it(context, algorithm, calibrate, width):
    X, y = table(width)
    estimator = {"algorithm": algorithm, "calibrate": calibrate}
    model = TRAIN(TrainRequest(X=X, y=y, estimator=estimator, validate=False), context)

    def scores(rows):
        return PREDICT(PredictRequest(model=model.id, X=rows), context).y_score

    whole = scores(X)
    assert [scores([row])[0] for row in X[:40]] == whole[:40]
    assert scores(X[1:8]) == whole[1:8]


@pytest.mark.parametrize("positive", [0, 1])
def test_the_round_trip_flags_the_same_rows(client, positive):
    X, y = table()
    model = post(client, "/models", {"X": X, "y": y, "positive_label": positive}, 201)
    asked = {"model": model["id"], "X": X}
    scores = post(client, "/predict", asked)["y_score"]
    scored = {"y_true": y, "y_score": scores, "positive_label": positive}
    chosen = post(client, "/metrics/thresholds", scored)
    cut = chosen["threshold"]
    asked["y_score_threshold"] = cut
    answer = post(client, "/predict", asked)
    assert (answer["y_score_threshold"], answer["threshold"]) == (cut, None)
    flagged = [label == positive for label in answer["predictions"]]
    assert flagged == [score >= cut for score in scores]
    assert sum(flagged) == sum(row[positive] for row in chosen["confusion_matrix"])

    alone = asked | {"X": [X[scores.index(cut)]]}
    assert post(client, "/predict", alone)["predictions"] == [positive]
    alone["y_score_threshold"] = np.nextafter(cut, np.inf)
    assert post(client, "/predict", alone)["predictions"] == [1 - positive]


def test_the_answer_names_the_cut_that_applied(client):
    tuned, plain = train(client, threshold_objective="f1"), train(client, **PAPER)

    def cut(model, **given):
        answer = post(client, "/predict", {"model": model["id"], "X": table()[0], **given})
        return answer.get("y_score_threshold")

    assert cut(tuned) == tuned["y_score_threshold"]
    assert cut(tuned, y_score_threshold=0) == 0
    assert cut(tuned, threshold=0.5) is cut(plain) is None
    share = np.mean(table()[1])
    assert cut(train(client)) == pytest.approx(np.log(share / (1 - share)))


def test_refusals(client):
    asked = {"model": train(client)["id"], "X": table()[0]}
    both = asked | {"threshold": 0.5, "y_score_threshold": 0}
    assert refused(client, "/predict", both)["code"] == "conflicting_fields"
    for outside in (-0.1, 2.5):
        problem = refused(client, "/predict", asked | {"threshold": outside})
        assert "`y_score_threshold`" in problem["detail"]
    three = {"model": train(client, [0, 1, 2] * 50)["id"], "y_score_threshold": 0}
    assert refused(client, "/predict", asked | three)["code"] == "no_effect"


@pytest.mark.parametrize(
    ("low", "threshold", "warned"),
    [(-2, 0.5, True), (-2, 1, True), (-2, 0, False), (-2, -1, False), (0, 0.5, False)],
)
def test_a_threshold_that_may_be_meant_as_a_probability(client, low, threshold, warned):
    body = {"y_true": [0, 1, 1], "y_score": [low, 0.4, 1], "threshold": threshold}
    codes = warning_codes(post(client, "/metrics", body))
    assert ("threshold_not_a_probability" in codes) == warned
