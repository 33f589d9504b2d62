"""The scikit-learn classifier: its conformance, and its agreement with the service."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from scorefold.compute.estimators.algorithms import ALGORITHMS
from scorefold.estimators import Ga2mClassifier, NaiveBayesClassifier
from scorefold.estimators.classifier import FAMILY
from scorefold_schemas.estimators import Estimator
from tests.contract.calls import post
from tests.contract.samples import (
    POOR_MODELS,
    estimator_id,
    mixed_table,
    numeric_table,
    predict,
    row_weights,
    train,
)

# Most of these tables are too small for any model to beat the constant.
pytestmark = pytest.mark.filterwarnings(*POOR_MODELS)
PLAIN = [{"algorithm": algorithm} for algorithm in FAMILY]
TUNED = [
    {"form": "da2", "sharpening": "density", "feature_auc": "out_of_fold", "seed": 3},
    {"algorithm": "wnb", "weights": [2, 0, 1, 0.5, 3], "priors": "uniform", "var_smoothing": 0.1},
    {"calibrate": True},
    {"algorithm": "nb", "resampling": "smote"},
]
THRESHOLDS = [
    {"algorithm": "nb", "threshold_objective": "f1"},
    {"algorithm": "nb", "threshold_costs": {"fp": 1, "fn": 9}},
]


def named_table(classes=2):
    """Categories come first, unlike in the computed order, and the rare class sorts first."""
    table = mixed_table(classes=classes)
    names = ["ok", "fraud", "other"]
    return {"X": [row[::-1] for row in table["X"]], "y": [names[label] for label in table["y"]]}


# With `auto`, each of the checks' hundreds of fits is a search.
CHECKED = [
    pytest.param(options, marks=[pytest.mark.slow] if options == {"algorithm": "auto"} else [])
    for options in [*PLAIN, {"calibrate": True}]
    if options != {"algorithm": "ga2m"}
]


@pytest.mark.parametrize("options", CHECKED, ids=estimator_id)
def test_scikit_learns_checks_pass(options):
    results = check_estimator(NaiveBayesClassifier(**options), on_skip=None)
    unpassed = {result["check_name"] for result in results if result["status"] != "passed"}
    # That one runs only where SciPy was started in its array API mode.
    assert unpassed <= {"check_array_api_input"}


@pytest.mark.slow
def test_scikit_learns_checks_pass_for_ga2m():
    results = check_estimator(Ga2mClassifier(), on_skip=None)
    unpassed = {result["check_name"] for result in results if result["status"] != "passed"}
    assert unpassed <= {"check_array_api_input"}


def test_ga2m_has_the_services_pairs_and_explanations(client):
    table = named_table(3)
    stored = train(client, table, estimator={"algorithm": "ga2m", "max_pairs": 2}, validate=False)
    model = pickle.loads(pickle.dumps(Ga2mClassifier(max_pairs=2).fit(**table)))
    pairs = {(p["rows"]["feature"], p["columns"]["feature"]): p["weight"] for p in stored["pairs"]}
    assert model.pairs_ == pytest.approx(pairs)
    found = model.explain(table["X"])
    for row, expected in enumerate(
        predict(client, stored, table["X"], explain=True)["explanations"]
    ):
        assert (found["label"][row], found["against"][row]) == (
            expected["label"],
            expected["against"],
        )
        assert found["base"][row] == pytest.approx(expected["base"])
        shares = {name: values[row] for name, values in found["contributions"].items()}
        assert shares == pytest.approx(expected["contributions"])


def test_ga2m_has_its_last_fits_aucs_and_pickles_no_rows():
    random, model = np.random.default_rng(0), Ga2mClassifier(max_pairs=0)
    assert not hasattr(pickle.loads(pickle.dumps(model)), "feature_aucs_")
    for width in (2, 3):
        X = random.normal(size=(4000, width))
        y = X[:, -1] > random.normal(size=4000)
        pickled = pickle.dumps(model.fit(X, y))
        assert len(pickled) < X.nbytes / 4
        expected = NaiveBayesClassifier("nb").fit(X, y).feature_aucs_
        assert pickle.loads(pickled).feature_aucs_ == pytest.approx(expected)
        assert model.feature_aucs_ == pytest.approx(expected)


def test_ga2m_warns_of_its_caps():
    with pytest.warns(UserWarning, match="100 commonest categories"):
        Ga2mClassifier().fit([[f"id{n}"] for n in range(102)], [0, 1] * 51)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("NaiveBayesClassifier", NaiveBayesClassifier())


def test_every_option_of_the_family_is_a_parameter():
    standard = set().union(
        *(ALGORITHMS[name].options for name in ALGORITHMS if name not in FAMILY)
    ) - {"seed"}
    # In Python, a search is GridSearchCV's work.
    elsewhere = {"name", "search", "y_pred", "y_score", "y_proba", "threshold"}
    expected = Estimator.model_fields.keys() - standard - elsewhere
    parameters = NaiveBayesClassifier().get_params() | Ga2mClassifier().get_params()
    assert parameters.keys() == expected | {"categorical", "positive_label"}


@pytest.mark.parametrize("weights", [None, [0, 0, *row_weights(88)]], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("options", "classes"),
    [(options, classes) for options in PLAIN + TUNED for classes in (2, 3)]
    + [(options, 2) for options in THRESHOLDS],
    ids=str,
)
def test_predictions_and_features_are_the_services(client, options, classes, weights):
    table = named_table(classes)
    stored = train(client, table, estimator=options, sample_weight=weights, validate=False)
    rows = [*table["X"], [True, "unseen", 0.0, None, 1.0]]
    answer = predict(client, stored, rows)

    model = NaiveBayesClassifier(**options).fit(table["X"], table["y"], importance=weights)
    assert model.classes_.tolist() == answer["labels"]
    assert model.positive_label_ == answer["positive_label"]
    assert model.predict(rows).tolist() == answer["predictions"]
    np.testing.assert_allclose(model.predict_proba(rows), answer["probabilities"], atol=1e-9)
    assert (model.options_, model.chosen_) == (stored["estimator"], stored.get("chosen"))
    assert model.threshold_ == stored.get("y_score_threshold")
    features = pd.DataFrame(stored["features"])
    np.testing.assert_allclose(model.feature_weights_, features["weight"])
    np.testing.assert_allclose(model.feature_aucs_, features["auc"])
    np.testing.assert_array_equal(model.selected_, features["selected"])
    np.testing.assert_array_equal(model.is_categorical_, features["type"] == "categorical")

    margins = model.decision_function(rows)
    if classes == 2:
        expected = (model.threshold_ or 0) - np.array(answer["y_score"])
        np.testing.assert_allclose(margins, expected, atol=1e-9)
    decided = margins.argmax(1) if classes > 2 else (margins > 0).astype(int)
    assert model.classes_[decided].tolist() == answer["predictions"]


@pytest.mark.parametrize("algorithm", ["nb", "d_wnb", "da_wnb", "learned_wnb"])
def test_cross_validation_gives_the_scores_of_cv(client, algorithm):
    table, scores = mixed_table(), ["roc_auc", "recall", "balanced_accuracy"]
    cv = {"folds": 3, "repeats": 2, "seed": 4}
    answer = post(client, "/cv", {**table, "estimator": {"algorithm": algorithm}, "cv": cv})
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=4)
    model = NaiveBayesClassifier(algorithm)
    found = cross_validate(model, table["X"], table["y"], cv=splitter, scoring=scores)
    for score in scores:
        expected = [fold["scores"][score] for fold in answer["folds"]]
        assert found[f"test_{score}"] == pytest.approx(expected)


def test_a_pipeline_in_a_grid_search_scores_as_with_gaussian_nb():
    table = numeric_table(classes=3)

    def search(model):
        pipeline = make_pipeline(StandardScaler(), model)
        grid = {f"{pipeline.steps[1][0]}__var_smoothing": np.logspace(-9, 1, 3)}
        found = GridSearchCV(pipeline, grid, scoring="neg_log_loss").fit(table["X"], table["y"])
        return found.cv_results_["mean_test_score"]

    assert search(NaiveBayesClassifier("gaussian_nb")) == pytest.approx(search(GaussianNB()))


@pytest.mark.parametrize(
    "dtypes",
    [
        {},
        {"text": "category", "flag": "category"},
        {"text": "string", "flag": "boolean", "a": "Float64"},
        {"text": object, "a": object},
    ],
    ids=str,
)
def test_a_data_frame_is_read_as_its_rows_are(dtypes):
    table = named_table()
    frame = pd.DataFrame(table["X"], columns=["flag", "text", "a", "b", "c"]).astype(dtypes)
    expected = NaiveBayesClassifier().fit(table["X"], table["y"]).decision_function(table["X"])
    for X in (frame, frame.to_numpy()):
        model = NaiveBayesClassifier().fit(X, pd.Series(table["y"], dtype="category"))
        np.testing.assert_allclose(model.decision_function(X), expected)


def test_numbers_are_categories_by_index_name_or_dtype(client):
    codes = [[row[0], None if row[1] > 1 else round(row[1])] for row in numeric_table()["X"]]
    table = {"X": codes, "y": numeric_table()["y"]}
    expected = predict(client, train(client, table, categorical=["x1"]), codes)["y_score"]
    frame = pd.DataFrame(codes, columns=["size", "code"])
    for X, categorical in [
        (frame.to_numpy(), np.array([1])),
        (frame.to_numpy(), ["x1"]),
        (frame, ["code"]),
        (frame.astype({"code": "Int64"}), [1]),
        (frame.astype({"code": "category"}), None),
    ]:
        model = NaiveBayesClassifier(categorical=categorical).fit(X, table["y"])
        np.testing.assert_allclose(model.decision_function(X) + model.threshold_, expected)


@pytest.mark.parametrize(
    ("common", "rare", "given", "positive"),
    [(1, 0, None, 1), (True, False, None, True), (1, -1, None, 1), (2, 1, None, 1), (2, 1, 2, 2)],
)
def test_the_positive_class(common, rare, given, positive):
    table = numeric_table()
    y = np.where(table["y"], rare, common)
    model = NaiveBayesClassifier(positive_label=given).fit(table["X"], y)
    assert model.positive_label_ == positive


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "random_forest"}, "algorithm: .* Choose from"),
        ({"form": "da3"}, "form: .*da1"),
        ({"algorithm": "nb", "form": "da1"}, "form: has no effect"),
        ({"priors": (0.2, 0.3, 0.5)}, "priors: has 3 values"),
        ({"algorithm": "wnb", "weights": {"nope": 1}}, "weights: names"),
        ({"threshold_costs": {"fp": -1, "fn": 1}}, r"threshold_costs\['fp'\]"),
        ({"algorithm": "auto", "metric": "nope"}, "metric"),
        ({"categorical": [3]}, "index below 3"),
        ({"categorical": [True, False, False]}, "index below 3"),
        ({"categorical": ["nope"]}, "no feature"),
        ({"categorical": "x0"}, "must be a list"),
        ({"positive_label": 7}, "the classes are 0, 1"),
    ],
    ids=str,
)
def test_a_bad_option_is_a_value_error_and_leaves_no_model(options, message):
    table = numeric_table()
    model = NaiveBayesClassifier().fit(**table).set_params(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(**table)
    with pytest.raises(NotFittedError):
        model.predict(table["X"])


def test_bad_data_is_refused():
    table = numeric_table()
    model = NaiveBayesClassifier().fit(**table)
    with pytest.raises(ValueError, match=r"X\[0\]\[1\]: is Infinity"):
        model.predict(np.array([[0, np.inf, 0]]))
    with pytest.raises(ValueError, match=r"""X\['x2'\] at position 0: is "text". Put a"""):
        model.predict([[0, 0, "text"]])
    with pytest.raises(ValueError, match=r"importance\[0\]: is -1"):
        model.fit(**table, importance=-np.ones(90))
    with pytest.warns(UserWarning, match="Numbers held as strings"):
        model.fit(np.array(table["X"]).astype(str), table["y"])


def test_a_pickled_model_does_not_hold_its_training_rows():
    table = numeric_table(rows=5000)
    assert len(pickle.dumps(NaiveBayesClassifier().fit(**table))) < 5000
