"""Non-answers, and gates on one class, under cross-validation."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE_ESTIMATORS, CROSS_VALIDATE
from tests.workflows.experiments.test_own_models import ask

RNG = np.random.default_rng(0)
Y = np.arange(150) % 3
X = RNG.normal(size=(150, 2)) + Y[:, None]
GUESS = np.where(RNG.random(150) < 0.7, Y, RNG.integers(3, size=150))
ANSWERED = RNG.random(150) < 0.8
SAID = [int(g) if ANSWERED[row] else [None, "no idea"][row % 2] for row, g in enumerate(GUESS)]
MINE = {"algorithm": "external", "y_pred": SAID}
TESTS = [test for _, test in StratifiedKFold(5).split(X, Y)]


@pytest.mark.parametrize("count_as", ["wrong", "skip"])
def test_each_fold_counts_its_non_answers(context, count_as):
    answer = ask(
        CROSS_VALIDATE,
        context,
        y=Y.tolist(),
        estimator=MINE,
        abstain={"undeclared": True, "count_as": count_as},
        return_predictions=True,
        gates=[{"metric": "coverage", "min": 0.95}],
    )
    for fold, test in zip(answer.folds, TESTS, strict=True):
        rows = test[ANSWERED[test]] if count_as == "skip" else test
        coded = np.where(ANSWERED, GUESS, -1)[rows]
        f1 = metrics.f1_score(Y[rows], coded, labels=[0, 1, 2], average="macro")
        assert fold.scores["f1_macro"] == pytest.approx(f1)
        assert fold.scores["coverage"] == pytest.approx(ANSWERED[test].mean())
    assert answer.intervals["coverage"].low < ANSWERED.mean() < answer.intervals["coverage"].high
    assert sum(each.count for each in answer.pooled.non_answers) == (~ANSWERED).sum()
    assert [each.y_pred for each in answer.predictions] == np.where(ANSWERED, GUESS, None).tolist()
    assert answer.passed is False


def test_our_estimators_always_answer(context):
    body = {"X": X.tolist(), "y": Y.tolist(), "abstain": {"undeclared": True, "count_as": "skip"}}
    estimators, compared = [MINE, {"algorithm": "nb"}], ["coverage", "accuracy"]
    answer = ask(COMPARE_ESTIMATORS, context, **body, estimators=estimators, metrics=compared)
    assert answer.comparisons[0].difference == pytest.approx(ANSWERED.mean() - 1)
    assert "different_rows" in {warning.code for warning in answer.warnings}
    with pytest.raises(InvalidInputError) as raised:
        ask(CROSS_VALIDATE, context, **body)
    assert (raised.value.code, raised.value.loc) == ("no_effect", ("abstain",))


def test_a_fold_whose_positives_were_all_skipped_has_no_recall(context):
    scores = [None, 0.2, None, 0.1, 0.9, 0.3, 0.8, 0.4]
    answer = ask(
        CROSS_VALIDATE,
        context,
        y=[1, 0] * 4,
        estimator={"algorithm": "external", "y_score": scores},
        cv={"folds": 2},
        abstain={"count_as": "skip"},
        return_predictions=True,
    )
    assert [fold.scores["recall"] for fold in answer.folds] == [None, 1]
    assert [each.probabilities for each in answer.predictions[:2]] == [[], [0.8, 0.2]]


@pytest.mark.parametrize(
    ("abstain", "loc"),
    [
        ({"values": [1]}, ("abstain", "values", 0)),
        ({}, ("estimator", "y_pred", SAID.index("no idea"))),
    ],
)
def test_a_refusal_names_its_place(context, abstain, loc):
    with pytest.raises(InvalidInputError) as raised:
        ask(CROSS_VALIDATE, context, y=Y.tolist(), estimator=MINE, abstain=abstain)
    assert raised.value.loc == loc


def test_a_gate_takes_the_mean_of_one_class(context):
    def of_the_middle(model, X, y):
        return {
            "recall": metrics.recall_score(y == 1, model.predict(X) == 1),
            "roc_auc": metrics.roc_auc_score(y == 1, model.predict_proba(X)[:, 1]),
        }

    expected = cross_validate(GaussianNB(), X, Y, scoring=of_the_middle)
    gates = [{"metric": name, "label": 1, "min": 0.6} for name in ("recall", "roc_auc")]
    body = {"X": X.tolist(), "y": Y.tolist(), "estimator": {"algorithm": "gaussian_nb"}}
    for gate in ask(CROSS_VALIDATE, context, **body, gates=gates).gates:
        mean = expected[f"test_{gate.metric}"].mean()
        assert (gate.value, gate.status == "passed") == (pytest.approx(mean), mean >= 0.6)
    alone = ask(CROSS_VALIDATE, context, **body, gates=gates, cv={"strategy": "leave_one_out"})
    assert alone.gates[0].value == alone.pooled.per_class[1].recall


def test_labels_alone_give_a_class_no_ranking(context):
    mine, gate = MINE | {"y_pred": GUESS.tolist()}, {"metric": "roc_auc", "label": 1, "min": 0.5}
    with pytest.raises(InvalidInputError) as raised:
        ask(CROSS_VALIDATE, context, y=Y.tolist(), estimator=mine, gates=[gate])
    assert raised.value.loc == ("gates", 0, "metric")
