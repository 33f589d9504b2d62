"""External estimators, nested search and gates, beside scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from scorefold.compute.folds.splits import assign_folds
from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE_ESTIMATORS, CROSS_VALIDATE, LIST_SPLITS, PREDICT, TRAIN
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold.workflows.models.transfer import export_model, import_model
from scorefold_schemas.cv import SplitsRequest
from scorefold_schemas.files import ReadOptions

RNG = np.random.default_rng(0)
Y = (np.arange(120) % 3 == 0).astype(int)
X = (RNG.normal(size=(120, 3)) + Y[:, None] * [1, 0.5, 0]).round(3)
TABLE = {"X": X.tolist(), "y": Y.tolist()}
SCORES = {"y_score": np.where(Y, 0.8, 0.3).tolist()}


def ask(operation, context, **body):
    return operation(operation.request.model_validate(body), context)


def own_predictions(context, cv, model):
    """For each repeat, the probabilities of the rows that it tests."""
    folds = LIST_SPLITS(SplitsRequest(y=Y.tolist(), cv=cv), context).folds
    repeats = [[None] * len(Y) for _ in range(folds[-1].repeat + 1)]
    for fold in folds:
        shares = model.fit(X[fold.train], Y[fold.train]).predict_proba(X[fold.test])
        for row, each in zip(fold.test, shares.tolist(), strict=True):
            repeats[fold.repeat][row] = each
    return repeats, [(fold.train, fold.test) for fold in folds]


@pytest.mark.parametrize(
    "cv",
    [
        {"folds": 4, "repeats": 2},
        {"strategy": "stratified_holdout", "repeats": 3},
        {"strategy": "time_series", "folds": 3},
        {"strategy": "predefined", "assignments": [-1] * 20 + [7, 2] * 50},
    ],
)
def test_an_external_model_gets_what_ours_gets(context, cv):
    y_proba, splits = own_predictions(context, cv, GaussianNB())
    external = {"algorithm": "external", "name": "mine", "y_proba": y_proba}
    estimators = [external, {"algorithm": "gaussian_nb"}]
    answer = ask(COMPARE_ESTIMATORS, context, **TABLE, cv=cv, estimators=estimators)
    mine, ours = answer.results
    assert mine.mean == pytest.approx(ours.mean) and answer.comparisons[0].difference == 0
    expected = cross_validate(GaussianNB(), X, Y, cv=splits, scoring="roc_auc")["test_score"]
    assert [fold.scores["roc_auc"] for fold in mine.folds] == pytest.approx(expected)
    if ours.intervals is not None:
        assert mine.intervals["f1"].low == pytest.approx(ours.intervals["f1"].low)
    assert mine.estimator.model_dump() == {"algorithm": "external", "name": "mine"}


def test_labels_alone_need_no_features_and_have_no_ranking(context):
    labels = {"algorithm": "external", "name": "labels", "y_pred": Y.tolist()}
    estimators = [
        labels,
        {"algorithm": "external", "y_score": (1 - np.array(SCORES["y_score"])).tolist()},
    ]
    answer = ask(
        COMPARE_ESTIMATORS, context, y=TABLE["y"], estimators=estimators, return_predictions=True
    )
    assert [each.mean["accuracy"] for each in answer.results] == [1, 0]
    assert "roc_auc" not in answer.results[0].mean
    assert answer.warnings[0].message.startswith("external: The scores rank the truth backwards")
    with pytest.raises(InvalidInputError, match="not available"):
        ask(COMPARE_ESTIMATORS, context, y=TABLE["y"], estimators=estimators, metrics=["roc_auc"])


def test_in_a_dataset_its_columns_are_no_features_of_the_others(context, tmp_path):
    lines = [
        f"{x},{y},{y},{'oops' if row == 50 else y}"
        for row, (x, y) in enumerate(zip(X[:, 2], Y, strict=True))
    ]
    (path := tmp_path / "rows.csv").write_text("\n".join(["noise,y,first,second", *lines]))
    dataset = {"id": create_dataset(path, ReadOptions(), context).id, "target": "y"}

    def compare(columns, **more):
        estimators = [{"algorithm": "external", "y_pred": columns}, {"algorithm": "decision_tree"}]
        return ask(
            COMPARE_ESTIMATORS,
            context,
            dataset=dataset | more,
            estimators=estimators,
            cv={"repeats": 2},
        )

    mine, ours = compare(["first", "first"], ignore=["second"]).results
    assert mine.mean["accuracy"] == 1 and ours.mean["accuracy"] < 0.7
    with pytest.raises(InvalidInputError) as raised:
        compare(["first", "third"])
    assert raised.value.loc == ("estimators", 0, "y_pred")


@pytest.mark.parametrize(
    ("outputs", "more", "loc"),
    [
        ({}, {}, ("estimator", "y_pred")),
        ({"y_score": [0.5] * 119}, {}, ("estimator", "y_score")),
        ({"y_score": "p"}, {}, ("estimator", "y_score")),
        (SCORES, {"cv": {"repeats": 2}}, ("estimator",)),
        (
            {"y_score": [[0.5] * 120, [0.5] * 119 + [None]]},
            {"cv": {"repeats": 2}},
            ("estimator", "y_score", 1, 119),
        ),
        (
            {"y_pred": [0] * 119 + [2]},
            {"y": [None, *TABLE["y"][1:]], "missing": "drop"},
            ("estimator", "y_pred", 119),
        ),
        ({"y_score": [3.0] * 120}, {}, ("estimator", "threshold")),
        (SCORES, {"y": np.where(Y, "a", "b").tolist()}, ("positive_label",)),
        (SCORES, {"sample_weight": [0] + [1] * 119}, ("sample_weight",)),
        (SCORES | {"calibrate": True}, {}, ("estimator", "calibrate")),
        (SCORES | {"algorithm": "nb"}, {"X": TABLE["X"]}, ("estimator", "y_score")),
    ],
)
def test_predictions_that_cannot_be_those_of_the_folds_are_refused(context, outputs, more, loc):
    with pytest.raises(InvalidInputError) as raised:
        ask(
            CROSS_VALIDATE,
            context,
            **{"y": TABLE["y"]} | more,
            estimator={"algorithm": "external"} | outputs,
        )
    assert raised.value.loc == loc


class OurInnerFolds:
    def split(self, _X, y, **_more):
        dealt = assign_folds(y, None, 0)
        return ((np.flatnonzero(dealt != f), np.flatnonzero(dealt == f)) for f in range(5))

    def get_n_splits(self, *_rows, **_more):
        return 5


def test_a_search_is_a_grid_search_inside_cross_validation(context):
    grid = {"min_samples_leaf": [1, 8], "max_depth": [None, 1, 2]}
    estimator = {"algorithm": "decision_tree", "search": grid, "metric": "f1"}
    answer = ask(CROSS_VALIDATE, context, **TABLE, estimator=estimator)
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0), grid, scoring="f1", cv=OurInnerFolds()
    )
    expected = cross_validate(search, X, Y, cv=5, scoring=["f1", "roc_auc"], return_estimator=True)
    for name in ("f1", "roc_auc"):
        assert [fold.scores[name] for fold in answer.folds] == pytest.approx(
            expected[f"test_{name}"]
        )
    chosen = [{option: getattr(fold.chosen, option) for option in grid} for fold in answer.folds]
    assert chosen == [each.best_params_ for each in expected["estimator"]]
    assert len(answer.choices) > 1 and sum(each.folds for each in answer.choices) == 5
    again = ask(CROSS_VALIDATE, context, **TABLE, estimator=answer.estimator.model_dump())
    assert again.mean == answer.mean


def test_a_searched_model_is_its_choice_and_survives_an_export(context):
    estimator = {"algorithm": "nb", "search": {"priors": [[0.999, 0.001], "uniform"]}}
    model = ask(TRAIN, context, **TABLE, estimator=estimator, validate=False)
    plain = ask(TRAIN, context, **TABLE, estimator=model.chosen.model_dump(), validate=False)
    imported = import_model(export_model(model.id, context), context)
    assert (model.chosen.priors, imported.chosen) == ("uniform", model.chosen)
    first, second = (
        ask(PREDICT, context, model=m.id, X=TABLE["X"]).y_score for m in (imported, plain)
    )
    assert first == second


@pytest.mark.parametrize(
    ("estimator", "loc"),
    [
        ({"search": {"C": [1]}}, ("search", "C")),
        ({"search": {"form": ["da1", "da3"]}}, ("search", "form", 1)),
        ({"search": {"priors": ["uniform", [0.5, 0.25, 0.25]]}}, ("search", "priors", 1)),
        ({"search": {"form": []}}, ("search", "form")),
        ({"search": {"form": ["da1"]}, "form": "da2"}, ("search", "form")),
        ({"search": {"form": ["da1"]}, "C": 1}, ("C",)),
        ({"search": {"calibrate": [True]}, "algorithm": "auto"}, ("search",)),
    ],
)
def test_a_search_that_cannot_run_names_its_value(context, estimator, loc):
    with pytest.raises(InvalidInputError) as raised:
        ask(CROSS_VALIDATE, context, **TABLE, estimator=estimator)
    assert raised.value.loc == ("estimator", *loc)


def test_gates_hold_the_means_and_their_intervals(context):
    y_proba, _ = own_predictions(context, {}, LogisticRegression())
    body = {"y": TABLE["y"], "estimator": {"algorithm": "external", "y_proba": y_proba[0]}}
    mean = ask(CROSS_VALIDATE, context, **body).mean["roc_auc"]
    bounds = [{"min": mean - 0.01}, {"min": mean - 0.01, "on_interval": True}, {"min": mean + 0.01}]
    answer = ask(
        CROSS_VALIDATE, context, **body, gates=[{"metric": "roc_auc"} | each for each in bounds]
    )
    assert [gate.status for gate in answer.gates] == ["passed", "inconclusive", "failed"]
    assert answer.passed is False


@pytest.mark.parametrize("role", ["y_pred", "y_score", "y_proba"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_predictions_that_are_listed_fold_after_fold_are_doubted(context, role, n_classes):
    random, cv = np.random.default_rng(0), {"folds": 5, "seed": 0}
    y = random.integers(n_classes, size=600)
    shares = random.random((600, n_classes)) + 0.6 * np.eye(n_classes)[y]
    shares /= shares.sum(1, keepdims=True)
    role = "y_proba" if (role, n_classes) == ("y_score", 3) else role
    right = {"y_pred": shares.argmax(1), "y_score": shares[:, 1], "y_proba": shares}[role]
    folds = LIST_SPLITS(SplitsRequest(y=y.tolist(), cv=cv), context).folds
    appended = np.concatenate([right[fold.test] for fold in folds])
    sent = {"right": right, "noise": random.permutation(right), "appended": appended}
    estimators = [{"algorithm": "external", "name": n, role: v.tolist()} for n, v in sent.items()]
    body = {"y": y.tolist(), "cv": cv, "estimators": estimators}
    with pytest.raises(InvalidInputError, match=r"appended: .* fold after fold") as refusal:
        ask(COMPARE_ESTIMATORS, context, **body)
    assert refusal.value.code == "predictions_off_folds"
    answer = ask(COMPARE_ESTIMATORS, context, **body, as_is=["predictions_off_folds"])
    (doubt,) = (each for each in answer.warnings if each.code == "predictions_off_folds")
    assert doubt.message.startswith("appended: The predictions seem to be listed fold after fold")
    assert answer.results[2].warnings[0].code == "predictions_off_folds"


def test_one_repeats_scores_sent_for_all_are_doubted(context):
    cv = {"folds": 4, "repeats": 2}
    first, second = own_predictions(context, cv, GaussianNB())[0]
    for y_proba, expected in (([first, second], []), ([first, first], ["predictions_off_folds"])):
        estimator = {"algorithm": "external", "y_proba": y_proba}
        body = {"y": TABLE["y"], "cv": cv, "estimator": estimator}
        answer = ask(CROSS_VALIDATE, context, **body, as_is=expected)
        assert [each.code for each in answer.warnings] == expected
    with pytest.raises(InvalidInputError, match="very same scores"):
        ask(CROSS_VALIDATE, context, **body)


def test_the_offsets_of_folds_in_sorted_rows_are_no_other_order(context):
    y, cv = np.arange(4000) // 2000, {"folds": 4}
    # A model that learns nothing, and gives each fold one score.
    scores = np.tile(np.repeat([0.49, 0.51, 0.49, 0.51], 500), 2)
    estimator = {"algorithm": "external", "y_score": scores.tolist()}
    answer = ask(CROSS_VALIDATE, context, y=y.tolist(), cv=cv, estimator=estimator)
    assert answer.mean["roc_auc"] == 0.5


@pytest.mark.parametrize(
    ("outputs", "fields", "said"),
    [
        ({"y_score": [[0.3, 0.7]] * 120}, {}, "Rows of probabilities go in `y_proba`"),
        (SCORES, {"X": TABLE["X"][:5]}, "has 120 rows, but `X` has 5"),
        (SCORES, {"categorical": ["x0"]}, "categorical: has no effect"),
    ],
)
def test_what_does_not_fit_an_external_model_is_refused(context, outputs, fields, said):
    estimator = {"algorithm": "external", **outputs}
    with pytest.raises(InvalidInputError) as refusal:
        ask(CROSS_VALIDATE, context, y=TABLE["y"], estimator=estimator, **fields)
    assert said in refusal.value.detail
