"""Training keeps groups whole."""

import numpy as np
import pytest
import sklearn
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from scorefold.estimators import NaiveBayesClassifier
from scorefold.limits import Limits
from scorefold.operations import TRAIN
from scorefold_schemas.models import TrainRequest
from tests.contract.calls import post, refused, warning_codes
from tests.contract.samples import PAPER, POOR_MODELS

# Most of these tables are too small for any model to beat the constant.
pytestmark = pytest.mark.filterwarnings(*POOR_MODELS)
INNER = [
    {"algorithm": "nb", "calibrate": True},
    {"algorithm": "nb", "threshold_objective": "f1"},
    {"algorithm": "da_wnb", "feature_auc": "out_of_fold"},
]


def patients(n_groups=24):
    """A patient's rows are nearly copies, and tell little of another's class."""
    random, groups = np.random.default_rng(3), np.arange(5 * n_groups) // 5
    X = random.normal(size=(n_groups, 6))[groups] + random.normal(0, 0.05, (len(groups), 6))
    return {"X": X.tolist(), "y": (groups % 2).tolist(), "groups": groups.tolist()}


def devices(client, group=lambda i: i // 5):
    lines = [f"{group(i)},d{i // 5},{i // 5 % 2}" for i in range(100)]
    stored = client.post("/datasets", content="\n".join(["u,dev,y", *lines])).json()
    return {"dataset": {"id": stored["id"], "target": "y", "groups": "u"}}


def message(model, code):
    [found] = [warning["message"] for warning in model["warnings"] if warning["code"] == code]
    return found


def test_a_device_does_not_give_its_own_class_away(client):
    model = post(client, "/models", devices(client), 201)
    assert model["validation"]["scores"]["roc_auc"] == 0.5
    document = client.get(f"/models/{model['id']}/export").json()
    assert post(client, "/models/import", document, 201)["validation"] == model["validation"]
    assert "each group kept whole" in client.get(f"/models/{model['id']}/report").text


def test_validation_is_scikit_learns(client):
    body = patients() | {"estimator": {"algorithm": "gaussian_nb"}}
    X, y, aucs = np.array(body["X"]), np.array(body["y"]), []
    splitter = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    for train, test in splitter.split(X, y, body["groups"]):
        joint = GaussianNB().fit(X[train], y[train]).predict_joint_log_proba(X[test])
        aucs.append(roc_auc_score(y[test], joint[:, 1] - joint[:, 0]))
    scores = post(client, "/models", body, 201)["validation"]["scores"]
    assert scores["roc_auc"] == pytest.approx(np.mean(aucs))


@pytest.mark.parametrize("estimator", INNER)
def test_validation_is_that_of_cv(client, estimator):
    body = patients() | {"estimator": estimator, "sample_weight": [0, 1, 2] * 40}
    found = post(client, "/models", body, 201)["validation"]
    folded = post(client, "/cv", body | {"cv": found["cv"]})
    assert found["scores"] == pytest.approx(folded["mean"], rel=1e-12)


@pytest.mark.parametrize("estimator", INNER)
def test_inner_folds_keep_groups_here_and_in_python(client, estimator):
    body = patients()
    X, y = body["X"], body["y"]
    model = post(client, "/models", body | {"estimator": estimator, "validate": False}, 201)
    assert "groups_not_used" not in warning_codes(model)
    scores = post(client, "/predict", {"model": model["id"], "X": X})["y_score"]
    margins = np.array(scores) - model.get("y_score_threshold", 0)
    grouped = NaiveBayesClassifier(**estimator).fit(X, y, groups=np.array(body["groups"]))
    assert margins == pytest.approx(grouped.decision_function(X))
    assert margins != pytest.approx(
        NaiveBayesClassifier(**estimator).fit(X, y).decision_function(X)
    )


def test_too_few_groups_to_validate(client):
    model = post(client, "/models", patients(9), 201)
    assert model["validation"] is None
    assert "5 groups of every class, and class 1 has 4" in message(model, "not_validated")


@pytest.mark.parametrize("estimator", [*INNER, {"algorithm": "auto"}])
def test_one_group_is_too_few_for_inner_folds(client, estimator):
    model = post(client, "/models", devices(client, lambda _: 7) | {"estimator": estimator}, 201)
    assert "not_validated" in warning_codes(model)
    assert "too few" in message(model, "groups_not_used")


def test_groups_too_many_to_stratify(context):
    limits = Limits(dict(context.settings) | {"max_work": 1e6})
    model = TRAIN(TrainRequest(**patients(60)), context.but(limits=limits)).model_dump()
    assert "steps of stratifying" in message(model, "not_validated")


def test_a_gap_among_groups(client):
    gappy = devices(client, lambda i: "" if i == 3 else i // 5) | {"name": "gappy-groups"}
    assert refused(client, "/models", gappy)["code"] == "groups_not_used"
    assert client.get("/models/gappy-groups").status_code == 404
    model = post(client, "/models", gappy | {"as_is": ["groups_not_used"]}, 201)
    assert model["validation"] is None
    assert '"u"' in message(model, "not_validated")
    body = patients()
    body["groups"][3] = None
    assert refused(client, "/models", body)["code"] == "invalid_label"
    assert refused(client, "/models", body | {"groups": [1]})["code"] == "length_mismatch"


def test_groups_with_nothing_to_bear_on(client):
    model = post(client, "/models", patients() | {"validate": False, "estimator": PAPER}, 201)
    assert "no inner folds" in message(model, "groups_not_used")


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_passes_groups_only_when_asked(routing):
    X, y, groups = map(np.array, patients().values())
    model, params = NaiveBayesClassifier(calibrate=True), {"groups": groups}

    def losses(**given):
        found = cross_validate(model, X, y, cv=GroupKFold(3), scoring="neg_log_loss", **given)
        return found["test_score"].tolist()

    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            unasked = losses(params=params)
            model.set_fit_request(groups=True)
            assert losses(params=params) != unasked
        else:
            assert losses(groups=groups, params=params) != losses(groups=groups)
