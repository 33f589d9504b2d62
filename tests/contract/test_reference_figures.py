"""Published and independently computed figures, reproduced over HTTP."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.model_selection import train_test_split

from tests.contract.calls import post
from tests.contract.samples import PAPER, train, warnings_about

GAUSSIAN = {"algorithm": "gaussian_nb"}
IMBALANCED_SETS = [
    *("abalone9-18", "car-good", "ecoli3", "flare-F", "glass2", "haberman", "ionosphere"),
    *("page-blocks0", "pima", "segment0", "spectfheart", "vehicle1", "yeast3"),
]
TWICE_FIVE = {"folds": 5, "repeats": 2, "seed": 0}
# Near-ties fall either way under another order of floating-point operations.
NEAR_TIES = 0.002


@pytest.fixture
def tutorial(reference_data):
    data = np.loadtxt(reference_data / "tutorial" / "multiple1.txt", delimiter=",")
    return {"X": data[:, :2].tolist(), "y": data[:, 2].tolist(), "estimator": GAUSSIAN}


def assert_means(answer, tolerance=1e-12, **expected):
    found = {name: answer["mean"][name] for name in expected}
    assert found == pytest.approx(expected, abs=tolerance), answer["estimator"]


def test_the_tutorials_holdout(client, tutorial):
    cv = {"strategy": "holdout", "test_size": 0.25, "seed": 7}
    answer = post(client, "/cv", {**tutorial, "cv": cv})
    assert_means(
        answer,
        recall_macro=0.9910714285714286,
        precision_macro=0.9903846153846154,
        f1_macro=0.9905525846702318,
    )
    matrix = [[22, 0, 0, 0], [0, 27, 1, 0], [0, 0, 25, 0], [0, 0, 0, 25]]
    assert answer["pooled"]["confusion_matrix"] == matrix


def test_the_tutorials_five_folds(client, tutorial):
    assert_means(
        post(client, "/cv", tutorial),
        accuracy=0.995,
        precision_weighted=0.9952380952380953,
        f1_weighted=0.9949968730456537,
    )


def test_the_tutorials_printed_figures_from_the_folds_of_old_scikit_learn(client, tutorial):
    X, _, y, _ = train_test_split(tutorial["X"], tutorial["y"], test_size=0.25, random_state=7)
    assignments = np.empty(len(y), dtype=int)
    for label in set(y):
        for fold, rows in enumerate(np.array_split(np.flatnonzero(np.equal(y, label)), 5)):
            assignments[rows] = fold
    cv = {"strategy": "predefined", "assignments": assignments.tolist()}
    assert_means(
        post(client, "/cv", {"X": X, "y": y, "estimator": GAUSSIAN, "cv": cv}),
        accuracy=0.9966101694915255,
        precision_weighted=0.996822033898305,
        f1_weighted=0.9966063988235516,
    )


def read_table(folder, name):
    categorical = json.loads((folder / "categorical.json").read_text())[name]
    (*names, _), *rows = csv.reader((folder / f"{name}.csv").read_text().splitlines())
    readers = [str if column in categorical else float for column in names]
    X = [[read(cell) for read, cell in zip(readers, row[:-1], strict=True)] for row in rows]
    return {"X": X, "y": [row[-1] for row in rows], "feature_names": names}


@pytest.mark.parametrize("name", IMBALANCED_SETS)
def test_the_papers_models_match_an_independent_implementation(client, reference_data, name):
    folder = reference_data / "imbalanced"
    table = read_table(folder, name)
    expected = json.loads((folder / "expected.json").read_text())[name]

    model = train(client, table, estimator=PAPER)
    assert model["positive_label"] == expected["positive_label"]
    aucs = [feature["auc"] for feature in model["features"]]
    assert aucs == pytest.approx(expected["feature_auc"], abs=NEAR_TIES)

    assert len(expected["cv"]) == 6
    for run in expected["cv"]:
        variant = PAPER if run["estimator"]["algorithm"] == "da_wnb" else {}
        body = {**table, "estimator": run["estimator"] | variant, "cv": TWICE_FIVE}
        assert_means(post(client, "/cv", body), NEAR_TIES, **run["mean"])


def on_every_set(client, reference_data, estimator):
    for name in IMBALANCED_SETS:
        table = read_table(reference_data / "imbalanced", name)
        yield (
            table,
            post(client, "/cv", {**table, "estimator": estimator, "cv": TWICE_FIVE})["mean"],
        )


@pytest.mark.slow
def test_learned_weights_reach_their_target(client, reference_data):
    means = [mean for _, mean in on_every_set(client, reference_data, {"algorithm": "learned_wnb"})]
    assert np.mean([mean["balanced_accuracy"] for mean in means]) >= 0.84
    assert np.mean([mean["roc_auc"] for mean in means]) >= 0.895


@pytest.mark.slow
def test_calibration_beats_the_class_priors_log_loss(client, reference_data):
    wins = [
        mean["log_loss"] < entropy(np.unique(table["y"], return_counts=True)[1])
        for table, mean in on_every_set(client, reference_data, {"calibrate": True})
    ]
    assert sum(wins) >= 11


@pytest.mark.parametrize(("name", "metric"), [("segment0", "recall"), ("page-blocks0", "accuracy")])
def test_the_papers_form_warns_where_it_fails_and_its_remedy_works(
    client, reference_data, name, metric
):
    table = read_table(reference_data / "imbalanced", name)
    (warning,) = warnings_about(train(client, table, estimator=PAPER), code="loses_to_nb")
    assert warning["metric"] == metric
    assert 'sharpening: "density"' in warning["message"]
    assert "`ga2m` or `learned_wnb`" in warning["message"]
    for remedy in (
        {},
        {"sharpening": "density"},
        {"algorithm": "ga2m"},
        {"algorithm": "learned_wnb"},
    ):
        assert not warnings_about(train(client, table, estimator=remedy), code="loses_to_nb")
