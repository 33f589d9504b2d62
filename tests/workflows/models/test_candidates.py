"""Stored models in a comparison, and gates between candidates."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import accuracy_score, log_loss, recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE, PREDICT, TRAIN
from scorefold.reports import comparison_report
from scorefold.workflows.models.transfer import export_model, import_model
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.predict import PredictRequest
from tests.workflows.models.samples import orders, predicted, store, table_of, train

GAUSSIAN = {"estimator": {"algorithm": "gaussian_nb"}}
NEW = orders(600, seed=1)
IS_FRAUD = np.array(NEW["class"]) == "fraud"


@pytest.fixture(scope="module")
def models(context):
    return {name: train(context, orders(), [name], **GAUSSIAN) for name in ("amount", "age")}


def compare(context, models, rows=NEW, **fields):
    candidates = [{"name": name, "model": model} for name, model in models.items()]
    body = {**table_of(rows), "y_true": rows["class"], "candidates": candidates} | fields
    return COMPARE(CompareRequest.model_validate(body), context)


def peer(name, old, new):
    fitted = GaussianNB().fit(np.c_[old[name]], old["class"])
    return fitted.predict(np.c_[new[name]]), fitted.predict_proba(np.c_[new[name]])


def codes(answer):
    return [warning.code for warning in answer.warnings]


def test_scores_and_slices_are_scikit_learns_from_lists_and_datasets(context, models, tmp_path):
    answer = compare(context, models, slices={"channel": NEW["channel"]})
    web = np.array(NEW["channel"]) == "web"
    for found in answer.candidates:
        labels, shares = peer(found.name, orders(), NEW)
        assert (found.model_id, found.positive_label) == (models[found.name], "fraud")
        assert found.scores["accuracy"] == pytest.approx(accuracy_score(NEW["class"], labels))
        assert found.scores["log_loss"] == pytest.approx(log_loss(NEW["class"], shares))
        assert found.scores["roc_auc"] == pytest.approx(roc_auc_score(IS_FRAUD, shares[:, 0]))
        on_web = roc_auc_score(IS_FRAUD[web], shares[web, 0])
        assert found.slices[1].scores["roc_auc"] == pytest.approx(on_web)
    assert (answer.winner, answer.warnings) == ("amount", [])
    named = {"id": store(context, tmp_path, NEW), "y_true": "class", "slices": ["channel"]}
    named["candidates"] = [{"name": name, "model": model} for name, model in models.items()]
    assert COMPARE(CompareRequest(dataset=named), context) == answer


@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_a_threshold_cuts_the_positive_class_probability(context, models, positive):
    shares = peer("age", orders(), NEW)[1][:, int(positive == "ok")]
    candidates = [
        {"name": "model", "model": models["age"], "threshold": 0.4},
        {"name": "column", "y_score": shares.tolist(), "threshold": 0.4},
    ]
    answer = compare(context, {}, candidates=candidates, positive_label=positive)
    model, column = answer.candidates
    assert model.scores == pytest.approx(column.scores)
    assert model.threshold == 0.4


def test_a_tuned_cut_is_kept_and_log_odds_rank_where_probabilities_tie(context, models):
    tuned = {"algorithm": "nb", "threshold_costs": {"fp": 1, "fn": 20}}
    model, far = train(context, orders(), estimator=tuned), dict(NEW)
    far["amount"] = (np.array(NEW["amount"]) * 40).tolist()
    said = PREDICT(PredictRequest(model=model, **table_of(far)), context)
    found = compare(context, models | {"age": model}, far).candidates[1].scores
    assert found["recall"] == recall_score(NEW["class"], said.predictions, pos_label="fraud")
    assert found["roc_auc"] == pytest.approx(roc_auc_score(IS_FRAUD, said.y_score))


def test_models_may_know_other_classes_than_each_other_and_the_truth(context):
    old, new = orders(classes=list("abc")), orders(seed=2, classes=list("abc"))
    two = orders(classes=list("bc"))
    models = {
        "all": train(context, old, ["amount"], labels=list("cab"), **GAUSSIAN),
        "two": train(context, two, ["amount"], **GAUSSIAN),
    }
    answer = compare(context, models, new)
    wanted = [peer("amount", old, new)[1], np.c_[np.zeros(90), peer("amount", two, new)[1]]]
    for found, shares in zip(answer.candidates, wanted, strict=True):
        auc = roc_auc_score(new["class"], shares, multi_class="ovr")
        assert found.scores["roc_auc_ovr"] == pytest.approx(auc)
        assert found.scores["log_loss"] == pytest.approx(log_loss(new["class"], shares))
    assert codes(answer).count("training_lacks_class") == 1
    assert compare(context, models, two).candidates[0].labels == list("abc")


def delong(first, second):
    """The interval of the difference of two AUCs, from every pair of rows."""
    wins = [np.sign(s[IS_FRAUD, None] - s[~IS_FRAUD]) / 2 for s in (first, second)]
    gaps = wins[0] - wins[1]
    variance = sum(gaps.mean(axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1))
    return norm.interval(0.95, gaps.mean(), np.sqrt(variance))


def test_a_gate_turns_at_the_ends_of_the_interval(context, models):
    low, high = delong(*(peer(name, orders(), NEW)[1][:, 0] for name in ("age", "amount")))
    gate = {"metric": "roc_auc", "candidate": "age", "against": "amount"}
    margins = [None, -high - 1e-6, -high + 1e-6, -low - 1e-6, -low + 1e-6]
    answer = compare(context, models, gates=[gate | {"margin": each} for each in margins])
    statuses = ["failed", "failed", "inconclusive", "inconclusive", "passed"]
    assert [each.status for each in answer.gates] == statuses
    assert (answer.gates[0].low, answer.gates[0].high) == pytest.approx((low, high))
    assert answer.passed is False
    assert comparison_report(answer).count('class="status inconclusive"') == 2


@pytest.mark.parametrize("metric", ["log_loss", "error_rate", "brier_score", "f1"])
def test_the_better_model_passes_whichever_way_the_score_runs(context, models, metric):
    better = {"metric": metric, "candidate": "amount", "against": "age"}
    worse = better | {"candidate": "age", "against": "amount"}
    answer = compare(context, models, gates=[better, worse, worse | {"margin": 0.9}])
    assert [each.status for each in answer.gates] == ["passed", "failed", "passed"]
    first, second = (each.scores[metric] for each in answer.candidates)
    assert answer.gates[1].difference == pytest.approx(second - first)
    # A gate's own score does not make a winner harder to find.
    assert answer.comparisons == compare(context, models).comparisons
    assert compare(context, models, gates=[better]).passed is True


def test_an_undefined_score_never_passes_and_a_tie_warns(context):
    def judged(y_true):
        candidates = [{"name": name, "y_pred": [1, 0, 1, 0]} for name in "ab"]
        gates = [{"metric": "recall", "candidate": "a", "against": "b"}]
        return COMPARE(CompareRequest(y_true=y_true, candidates=candidates, gates=gates), context)

    assert judged([0, 0, 0, 0]).gates[0].status == "inconclusive"
    assert "zero_width_interval" in codes(judged([1, 0, 1, 0]))


def test_the_training_dataset_warns_wherever_the_model_meets_it(context, tmp_path):
    seen, unseen = store(context, tmp_path, orders()), store(context, tmp_path, NEW)
    named = {"id": seen, "target": "class", "ignore": ["id"]}
    model = TRAIN(TrainRequest(dataset=named, validate=False), context)
    copy = import_model(export_model(model.id, context), context)
    assert model.dataset_id == copy.dataset_id == seen
    other = train(context, orders(seed=2), ["age"])
    candidates = [{"name": "new", "model": model.id}, {"name": "old", "model": other}]
    for dataset in (seen, unseen):
        # The slice is one of the model's features too.
        named = {"id": dataset, "y_true": "class", "candidates": candidates, "slices": ["channel"]}
        for answer in (
            COMPARE(CompareRequest(dataset=named), context),
            PREDICT(PredictRequest(model=model.id, dataset={"id": dataset}), context),
            predicted(context, model.id, dataset),
        ):
            assert codes(answer).count("scored_on_training_data") == (dataset == seen)


def test_a_class_that_the_truth_spells_otherwise_is_known_to_the_model(context, models):
    answer = compare(context, models, y_true=[c.replace("fr", "Fr") for c in NEW["class"]])
    assert answer.candidates[0].positive_label == "Fraud"
    assert answer.candidates[0].scores == compare(context, models).candidates[0].scores
    assert "training_lacks_class" not in codes(answer)


def test_rows_without_truth_are_dropped_with_their_features(context, models):
    gappy = NEW | {"class": [None, *NEW["class"][1:]]}
    rest = {name: values[1:] for name, values in NEW.items()}
    dropped = compare(context, models, gappy, missing="drop")
    assert dropped.candidates == compare(context, models, rest).candidates


GATE = {"metric": "f1", "candidate": "age", "against": "amount"}
COLUMNS = [{"name": name, "y_pred": NEW["class"]} for name in "ab"]


@pytest.mark.parametrize(
    ("fields", "code", "loc"),
    [
        ({"X": None, "feature_names": None}, "missing_field", ("X",)),
        ({"y_true": NEW["class"][1:]}, "length_mismatch", ("X",)),
        ({"feature_names": ["amount", "years", "channel"]}, "missing_feature", ("X",)),
        ({"y_true": [0, 1] * 300}, "unknown_label", ("candidates", 0, "model")),
        ({"labels": ["ok", "bad"]}, "unknown_label", ("candidates", 0, "model")),
        ({"candidates": [*COLUMNS, COLUMNS[0] | {"name": "third"}]}, "no_effect", ("X",)),
        ({"gates": [GATE | {"against": "x"}]}, "unknown_candidate", ("gates", 0, "against")),
        ({"gates": [GATE | {"against": "age"}]}, "conflicting_fields", ("gates", 0, "against")),
        ({"gates": [GATE | {"margin": 2}]}, "out_of_range", ("gates", 0, "margin")),
        ({"gates": [GATE | {"metric": "mae"}]}, "unknown_metric", ("gates", 0, "metric")),
    ],
)
def test_refusals(context, models, fields, code, loc):
    with pytest.raises(InvalidInputError) as refusal:
        compare(context, models, **fields)
    assert (refusal.value.code, refusal.value.loc) == (code, loc)


def test_candidates_that_cannot_be_read_alike_are_refused(context, models):
    flipped = train(context, orders(), positive_label="ok")
    with pytest.raises(InvalidInputError, match=r"positive_label.*differ"):
        compare(context, models | {"age": flipped})
    for more in ({"y_pred": NEW["class"]}, {"threshold": 1.5}):
        candidates = [COLUMNS[0], {"name": "m", "model": flipped, **more}]
        with pytest.raises(InvalidInputError) as refusal:
            compare(context, {}, candidates=candidates)
        assert refusal.value.loc == ("candidates", 1, *more)


@pytest.mark.parametrize("algorithm", ["gaussian_nb", "da_wnb", "learned_wnb"])
def test_the_training_rows_warn_however_they_come_again(context, algorithm):
    seen, features = orders(600), ["channel", "amount", "age"]
    model = train(context, seen, features, estimator={"algorithm": algorithm})
    copy = import_model(export_model(model, context), context).id
    found = {"new": model, "copy": copy, "old": train(context, orders(seed=2), ["age"])}
    backwards = {name: values[::-1] for name, values in seen.items()}
    for rows in (backwards, NEW):
        *same, old = compare(context, found, rows).candidates
        for new in same:
            assert ("scored_on_training_data" in codes(new)) == (rows is backwards)
        assert "scored_on_training_data" not in codes(old)


@pytest.mark.parametrize("n_seen", [0, 100, 600])
def test_no_gate_passes_on_rows_that_either_model_was_trained_on(context, n_seen):
    seen, features = orders(2000, seed=3), ["channel", "amount", "age"]
    weighted = train(context, seen, features, sample_weight=[1, 2] * 1000)
    found = {"good": weighted, "poor": train(context, orders(seed=2), ["age"])}
    rows = {name: seen[name][:n_seen] + NEW[name][n_seen:] for name in NEW}
    gates = [
        {"metric": "roc_auc", "candidate": a, "against": b, "margin": margin}
        for a, b, margin in (("good", "poor", 0), ("poor", "good", 0.9))
    ]
    answer = compare(context, found, rows, gates=gates)
    status, winner = ("inconclusive", None) if n_seen else ("passed", "good")
    assert [gate.status for gate in answer.gates] == [status] * 2
    assert (answer.passed, answer.winner) == (not n_seen, winner)


@pytest.mark.parametrize("levels", [2, 8, 14, 30])
def test_new_rows_of_coarse_features_are_not_taken_for_training_rows(context, levels):
    random = np.random.default_rng(levels)
    X, y = random.integers(levels, size=(2, 1500, 3)).tolist(), [0, 1] * 750
    model = TRAIN(TrainRequest(X=X[0], y=y, validate=False), context).id
    candidates = [{"name": "model", "model": model}, {"name": "none", "y_pred": [0] * 1500}]
    for rows in X:
        answer = COMPARE(CompareRequest(X=rows, y_true=y, candidates=candidates), context)
        assert ("scored_on_training_data" in codes(answer)) == (rows is X[0])
