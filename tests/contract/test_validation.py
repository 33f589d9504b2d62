"""Every trained model is cross-validated beside plain `nb`."""

import pytest

from tests.contract.calls import post, warning_codes
from tests.contract.samples import mixed_table, numeric_table, row_weights, train, warnings_about


@pytest.mark.parametrize(
    ("classes", "estimator"),
    [(2, {"threshold_objective": "f1"}), (3, {"algorithm": "learned_wnb"})],
)
def test_validation_is_what_cv_gives_on_its_folds(client, classes, estimator):
    table = {**mixed_table(90, classes), "sample_weight": row_weights()}
    validation = train(client, table, estimator=estimator)["validation"]
    for key, fitted in (("scores", estimator), ("nb_scores", {"algorithm": "nb"})):
        answer = post(client, "/cv", {**table, "estimator": fitted, "cv": validation["cv"]})
        assert validation[key] == pytest.approx(answer["mean"], rel=1e-12)


@pytest.mark.parametrize(
    ("rare", "asked", "validated", "warned"),
    [
        (5, None, True, False),
        (4, None, False, True),
        (5, False, False, False),
        (4, False, False, False),
    ],
)
def test_validation_needs_five_rows_a_class_and_can_be_declined(
    client, rare, asked, validated, warned
):
    table = {"X": numeric_table(30)["X"], "y": ["rare"] * rare + ["common"] * (30 - rare)}
    model = train(client, table, validate=asked)
    assert (model["validation"] is not None) == validated
    assert len(warnings_about(model, code="not_validated", label="rare")) == warned


@pytest.mark.parametrize(
    ("classes", "options", "metric", "remedy"),
    [
        (2, {"priors": [0.99, 0.01]}, "recall", "learned_wnb"),
        (3, {"priors": [0.5, 0.499, 0.001]}, "recall", "learned_wnb"),
        (2, {"priors": [0.01, 0.99]}, "accuracy", "calibrate"),
        (2, {"algorithm": "wnb", "weights": [0, 0, 1], "calibrate": True}, "recall", "threshold_"),
    ],
)
def test_a_clear_loss_to_nb_names_the_score_and_a_remedy(client, classes, options, metric, remedy):
    model = train(client, numeric_table(300, classes), estimator={"algorithm": "nb", **options})
    (warning,) = warnings_about(model, code="loses_to_nb")
    assert (warning["metric"], warning["label"]) == (metric, classes - 1)
    assert remedy in warning["message"]
    assert f"{model['validation']['scores']['accuracy']:.2f}" in warning["message"]


def test_a_remedy_for_several_classes_offers_no_threshold(client):
    estimator = {"algorithm": "wnb", "weights": [0, 0, 0.01]}
    for options in (estimator, {**estimator, "calibrate": True}):
        model = train(client, numeric_table(300, 3), estimator=options)
        (warning,) = warnings_about(model, code="loses_to_nb", metric="recall")
        assert "threshold" not in warning["message"]


def test_the_warning_starts_at_ten_points(client):
    warned = set()
    for prior in (0.2, 0.25, 0.3, 0.4, 0.6, 0.7, 0.8):
        estimator = {"algorithm": "nb", "priors": [1 - prior, prior]}
        model = train(client, numeric_table(300), estimator=estimator)
        own, plain = model["validation"]["scores"], model["validation"]["nb_scores"]
        loss = max(plain[name] - own[name] for name in ("recall", "accuracy"))
        assert ("loses_to_nb" in warning_codes(model)) == (loss > 0.1 - 1e-9)
        warned.add("loses_to_nb" in warning_codes(model))
    assert warned == {True, False}
