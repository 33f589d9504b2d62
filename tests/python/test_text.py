"""Scores for sets of labels, labels of tokens, and the scorers of training loops."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import config_context
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.svm import LinearSVC

import scorefold
from tests.contract.calls import post

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(size=(40, 6, 3))
TAGS = (LOGITS + RANDOM.gumbel(size=LOGITS.shape)).argmax(-1)
TAGS[np.arange(6) >= RANDOM.integers(2, 7, (40, 1))] = -100
KEPT = TAGS != -100
PEERS = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}


def label_sets(seed, n=60):
    random = np.random.default_rng(seed)
    truth = (random.random((n, 3)) < 0.4).astype(int)
    truth[:2] = [[0], [1]]
    return truth, (0.3 * truth + 0.7 * random.random((n, 3))).round(1), random.uniform(0.1, 3, n)


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 10**6), st.booleans())
def test_scores_of_labels_are_scikit_learn_s(seed, weighed):
    truth, scores, weights = label_sets(seed)
    by = {"sample_weight": weights if weighed else None}
    found = scorefold.multilabel(truth, y_score=scores, threshold=0.4, **by)
    expected = sk.f1_score(truth, scores >= 0.4, average="micro", **by)
    assert found.scores["f1_micro"] == pytest.approx(expected)
    for name, peer in PEERS.items():
        for average in ("macro", "micro", "weighted"):
            expected = peer(truth, scores, average=average, **by)
            assert found.scores[f"{name}_{average}"] == pytest.approx(expected)
        own = [getattr(each, name) for each in found.per_class]
        assert own == pytest.approx(peer(truth, scores, average=None, **by))


def test_scores_of_labels_have_intervals_slices_and_gates_from_a_file(client, tmp_path):
    truth, scores, _ = label_sets(0)
    sets, halves = [np.array(list("abc"))[row == 1].tolist() for row in truth], [0, 1] * 30
    gates = [{"metric": "roc_auc", "label": "b", "min": 0.99, "on_interval": True}]
    options = {"gates": gates, "confidence": {"resamples": 100}}
    body = {"y_true": sets, "y_score": scores.tolist(), "slices": {"half": halves}}
    answer = post(client, "/metrics/multilabel", body | options)
    frame = pd.DataFrame(scores, columns=["p_a", "p_b", "p_c"]).assign(t=sets, half=halves)
    frame.to_parquet(path := tmp_path / "rows.parquet")
    named = {"y_score": ["p_c", "p_a", "p_b"], "slices": "half"}
    for data in (frame, path):
        found = scorefold.multilabel("t", data=data, **named, **options)
        assert found.scores == answer["scores"] and not found
    assert found.gates[0].interval == found.per_class[1].intervals["roc_auc"]
    assert all(i.low <= found.scores[name] <= i.high for name, i in found.intervals.items())
    expected = sk.roc_auc_score(truth[::2], scores[::2])
    assert found.slices[0].scores["roc_auc_macro"] == pytest.approx(expected)
    assert "rank a real case" in found.to_html()


@pytest.mark.parametrize(
    "form",
    [
        lambda each: each,
        lambda each: each.tolist(),
        lambda each: [each[:25], each[25:]],
        lambda each: [row[kept] for row, kept in zip(each, KEPT, strict=True)],
    ],
    ids=["array", "lists", "batches", "ragged"],
)
def test_tokens_are_scored_with_their_rows_as_groups(form):
    rows, weights = KEPT.nonzero()[0], np.linspace(1, 2, 40)
    options = {"y_proba_are": "logits", "ignore_labels": [-100], "confidence": {"resamples": 100}}
    by_row = {"sample_weight": weights, "slices": {"odd": np.arange(40) % 2}}
    found = scorefold.metrics(form(TAGS), y_proba=form(LOGITS), **by_row, **options)
    flat = {"sample_weight": weights[rows], "slices": {"odd": rows % 2}, "groups": rows}
    expected = scorefold.metrics(TAGS[KEPT], y_proba=LOGITS[KEPT], **flat, **options)
    assert found.model_dump() == expected.model_dump()
    labelled = scorefold.metrics(form(TAGS), form(LOGITS.argmax(-1)), ignore_labels=[-100])
    assert labelled.scores["accuracy"] == np.mean(LOGITS.argmax(-1)[KEPT] == TAGS[KEPT])


@pytest.mark.parametrize(
    ("truth", "predicted", "said"),
    [
        ([["O", "B"], ["O"]], [["O"], ["O", "B"]], "1 tokens in row 0"),
        ([["O", "B"], ["O", "B"]], [["O", "B"], ["O", None]], "token 1 of row 1"),
        ([[1, 1], [0, 1]], [[1, 0], [0, 1]], "`multilabel`"),
    ],
)
def test_what_is_no_label_a_token_is_refused(truth, predicted, said):
    with pytest.raises(scorefold.RefusedError, match=said):
        scorefold.metrics(truth, predicted)


@pytest.mark.parametrize(
    ("name", "peer", "classes"),
    [
        ("roc_auc", "roc_auc", ["no", "yes"]),
        ("average_precision", "average_precision", [0, 1]),
        ("log_loss", "neg_log_loss", list("abc")),
        ("f1_macro", "f1_macro", list("abc")),
        ("roc_auc@fpr=0.1", None, [0, 1]),
    ],
)
def test_a_scorer_is_scikit_learn_s(name, peer, classes):
    X, y = make_classification(90, 6, n_informative=3, n_classes=len(classes), random_state=0)
    peer = peer or sk.make_scorer(sk.roc_auc_score, response_method="predict_proba", max_fpr=0.1)
    ours, theirs = (
        cross_val_score(LogisticRegression(), X, np.array(classes)[y], scoring=each, cv=2)
        for each in (pickle.loads(pickle.dumps(scorefold.scorer(name))), peer)
    )
    assert ours == pytest.approx(theirs)


def test_a_trainer_gets_only_the_scores_named():
    evaluated = SimpleNamespace(predictions=(LOGITS, None), label_ids=TAGS)
    assert scorefold.compute_metrics(["f1_macro", "log_loss"])(evaluated) == pytest.approx(
        {
            "f1_macro": sk.f1_score(TAGS[KEPT], LOGITS[KEPT].argmax(1), average="macro"),
            "log_loss": sk.log_loss(TAGS[KEPT], softmax(LOGITS[KEPT], axis=1)),
        }
    )
    truth, scores, _ = label_sets(0)
    found = scorefold.compute_metrics(["roc_auc_macro"])((scores - 0.45, truth.astype(float)))
    assert found == pytest.approx({"roc_auc_macro": sk.roc_auc_score(truth, scores)})
    with pytest.raises(scorefold.RefusedError, match="f1_macro"):
        scorefold.compute_metrics(["f1_marco"])


@pytest.mark.parametrize("routes", [False, True])
def test_a_search_s_weights_reach_the_scorer(routes):
    X, y = make_classification(90, random_state=0)
    with config_context(enable_metadata_routing=routes):
        model, peer = LogisticRegression(), sk.get_scorer("neg_log_loss")
        if routes:
            model.set_fit_request(sample_weight=True)
            peer.set_score_request(sample_weight=True)
        scoring = {"ours": scorefold.scorer("log_loss"), "theirs": peer}
        search = GridSearchCV(model, {"C": [1]}, scoring=scoring, refit=False, cv=2)
        found = search.fit(X, y, sample_weight=np.arange(90) % 7).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("mean_cost", {}, "costs: is needed"),
        ("mean_cost", {"costs": {"fp": 1, "fn": np.ones(9)}}, "a cost a row"),
        ("fbeta", {"beta": -1}, "beta"),
        ("demographic_parity_ratio", {}, "compares groups"),
    ],
)
def test_a_scorer_that_could_never_score_is_refused_at_once(name, options, said):
    with pytest.raises(scorefold.RefusedError, match=said):
        scorefold.scorer(name, **options)


def test_margins_of_named_classes_need_the_positive_one():
    X, y = [[0.0], [1.0], [4.0], [5.0]], ["bad", "bad", "good", "good"]
    model, name = LinearSVC().fit(X, y), "recall@fpr=0.1"
    assert scorefold.scorer(name, positive_label="bad")(model, X, y) == 1
    with pytest.raises(scorefold.RefusedError, match="positive_label"):
        scorefold.scorer(name)(model, X, y)


@pytest.mark.parametrize(
    ("outputs", "truth"),
    [
        (LOGITS, TAGS),
        (LOGITS.argmax(-1), TAGS),
        (LOGITS[:, 0], TAGS[:, 0]),
        (LOGITS[:, 0], (LOGITS[:, 0] + LOGITS[:, 1] > 0).astype(float)),
    ],
    ids=["tokens", "chosen", "rows", "sets"],
)
def test_batches_of_unequal_size_score_as_their_whole(outputs, truth):
    compute = scorefold.compute_metrics(["f1_macro"])
    assert compute((np.split(outputs, [25]), np.split(truth, [25]))) == compute((outputs, truth))


def test_one_probability_a_row_is_not_taken_for_a_logit():
    with pytest.raises(scorefold.RefusedError, match="Pass the logits"):
        scorefold.compute_metrics(["accuracy"])((np.linspace(0, 1, 40), np.arange(40) // 20))
