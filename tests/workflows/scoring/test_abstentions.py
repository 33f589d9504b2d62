import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE, CROSS_VALIDATE, SCORE
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.cv import CvRequest
from scorefold_schemas.metrics import MetricsRequest
from tests.queries import ask_file

TRUTH = ["pos", "neg"] * 10
JUNK = ["I cannot say", "Maybe", *TRUTH[2:]]


@pytest.fixture
def ask(context):
    return lambda **body: SCORE(MetricsRequest.model_validate(body), context).model_dump()


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}


def noisy(n, classes=3, silent=0.2, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=n)
    proba = rng.dirichlet(np.ones(classes), n) + np.eye(classes)[truth] * rng.random((n, 1))
    proba /= proba.sum(1, keepdims=True)
    answers = np.where(rng.random(n) < silent, None, proba.argmax(1))
    return {"y_true": truth.tolist(), "y_pred": answers.tolist(), "y_proba": proba.tolist()}


@pytest.mark.parametrize(("rows", "is_warned"), [(19, False), (20, True)])
def test_one_stray_label_is_doubted_if_it_is_common(ask, rows, is_warned):
    answer = ask(y_true=TRUTH * 5, y_pred=["unsure"] * rows + (TRUTH * 5)[rows:])
    assert ("stray_predictions" in codes(answer)) == is_warned


def test_a_second_class_that_the_truth_lacks_is_no_stray(ask):
    assert "stray_predictions" not in codes(ask(y_true=[0] * 60, y_pred=[0, 1] * 30))


def test_junk_no_longer_counts_as_classes(ask):
    plain = ask(y_true=TRUTH, y_pred=JUNK)
    assert "stray_predictions" in codes(plain)
    assert plain["scores"]["f1_macro"] == pytest.approx(0.474, abs=1e-3)
    answer = ask(y_true=TRUTH, y_pred=JUNK, abstain={"undeclared": True})
    expected = metrics.f1_score(TRUTH, JUNK, labels=["pos", "neg"], average="macro")
    assert (answer["scores"]["f1_macro"], answer["scores"]["coverage"]) == (expected, 0.9)
    assert (answer["labels"], answer["confusion_matrix"]) == (["neg", "pos"], [[9, 0], [0, 9]])
    assert answer["non_answers"] == [{"value": each, "count": 1} for each in JUNK[:2]]


@pytest.mark.parametrize(
    ("body", "loc", "said"),
    [
        ({"y_pred": [None, 1]}, ("y_pred", 0), "`abstain`"),
        ({"y_pred": [None, "?"], "abstain": {"values": ["?"]}}, ("y_pred", 0), "null"),
        ({"y_pred": [None, "?"], "abstain": {}}, ("y_pred", 1), "a string"),
        ({"y_pred": [0, 1], "abstain": {"values": [1]}}, ("abstain", "values", 0), "a class"),
        ({"y_pred": [None, 1], "y_score": [None, None], "abstain": {}}, ("y_score", 1), "null"),
        ({"y_score": [0.1, 0.9], "abstain": {"undeclared": True}}, ("abstain", "undeclared"), ""),
        ({"y_true": ["lo", "hi"], "y_pred": ["lo", "hi"], "ordinal": True}, ("labels",), "order"),
    ],
)
def test_a_mistake_is_named(ask, body, loc, said):
    with pytest.raises(InvalidInputError) as raised:
        ask(**{"y_true": [0, 1]} | body)
    assert raised.value.loc == loc and said in raised.value.detail


def test_dropping_missing_rows_keeps_those_without_an_answer(ask):
    answer = ask(y_true=[0, 1, None], y_pred=[0, None, 1], abstain={}, missing="drop")
    assert (answer["n"], answer["scores"]["accuracy"]) == (2, 0.5)


def test_rows_without_scores_are_misses_but_are_not_ranked(ask):
    answer = ask(y_true=[0, 1, 1, 0], y_score=[0.2, 0.9, None, 0.6], abstain={})
    assert (answer["scores"]["recall"], answer["scores"]["roc_auc"]) == (0.5, 1)
    assert answer["scores"]["log_loss"] == pytest.approx(-np.log([0.8, 0.9, 0.4]).mean())
    assert "unranked_rows" in codes(answer)


@pytest.mark.parametrize("count_as", ["wrong", "skip"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_slice_is_scored_as_its_rows_alone(ask, count_as, weighted):
    rows, values = noisy(90), np.arange(90) % 6
    rows["y_pred"] = np.where(values == 5, None, np.array(rows["y_pred"], object)).tolist()
    rows |= {"sample_weight": (1 + np.arange(90) % 7).tolist()} if weighted else {}
    options = {"abstain": {"count_as": count_as}, "ordinal": True, "labels": [0, 1, 2], "top_k": 2}
    for part in ask(**rows, **options, slices={"v": values.tolist()})["slices"]:
        own = {name: column[part["value"] :: 6] for name, column in rows.items()}
        alone = ask(**own, **options)
        assert part["scores"] == pytest.approx(alone["scores"])
        assert (part["n"], part["confusion_matrix"]) == (alone["n"], alone["confusion_matrix"])


@pytest.mark.parametrize("count_as", ["wrong", "skip"])
def test_intervals_are_as_wide_as_fresh_samples_vary(ask, count_as):
    options = {"abstain": {"count_as": count_as}, "ordinal": True}
    answer = ask(**noisy(600, 4, silent=0.4), **options, confidence={})
    fresh = [ask(**noisy(600, 4, 0.4, seed), **options)["scores"] for seed in range(1, 120)]
    for name, interval in answer["intervals"].items():
        spread = 2 * 1.96 * np.std([each[name] for each in fresh])
        assert interval["low"] <= answer["scores"][name] <= interval["high"], name
        assert name == "ece" or 0.75 < (interval["high"] - interval["low"]) / spread < 1.4, name
    exact = binomtest(round(600 * answer["scores"]["coverage"]), 600).proportion_ci(method="wilson")
    assert answer["intervals"]["coverage"]["low"] == pytest.approx(exact.low)


def test_candidates_are_compared_on_coverage_and_on_what_they_answered(context):
    rows = noisy(400, silent=0)
    shy = [y if y == true else None for y, true in zip(rows["y_pred"], rows["y_true"], strict=True)]
    candidates = [{"name": "shy", "y_pred": shy}, {"name": "bold", "y_pred": rows["y_pred"]}]

    def compare(count_as):
        body = {"y_true": rows["y_true"], "candidates": candidates, "ordinal": True}
        body |= {"metrics": ["accuracy", "coverage", "mean_step_error"]}
        request = CompareRequest.model_validate(body | {"abstain": {"count_as": count_as}})
        return COMPARE(request, context).model_dump()

    wrong, skipping = compare("wrong"), compare("skip")
    accuracy, coverage, steps = wrong["comparisons"]
    assert (accuracy["difference"], coverage["test"]) == (0, "mcnemar") and steps["low"] > 0
    assert coverage["difference"] == pytest.approx(-shy.count(None) / 400)
    assert skipping["winner"] == "shy" and "different_rows" in codes(skipping)


def test_words_in_a_file_leave_its_integer_classes_alone(context, tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("y,said\n1,1\n2,5.0\n5,five-ish\n5,\n2,2\n1,n/a\n")
    query = {
        "y_true": "y",
        "y_pred": "said",
        "abstain_undeclared": True,
        "ordinal": True,
        "abstain": "skip",
    }
    answer = ask_file(SCORE, path, context, **query)
    assert (answer.labels, answer.scores["coverage"]) == ([1, 2, 5], 0.5)
    assert answer.scores["mean_step_error"] == 1


def test_a_gap_between_integers_counts_as_steps_unless_labels_give_the_order(ask):
    rows = {"y_true": [1, 2, 5, 5, 1], "y_pred": [1, 5, 2, 5, 2], "ordinal": True}
    for labels, grid in ((None, [1, 2, 3, 4, 5]), ([1, 2, 5], [1, 2, 5]), ([2, 5, 1], [2, 5, 1])):
        expected = metrics.cohen_kappa_score(
            *list(rows.values())[:2], labels=grid, weights="linear"
        )
        assert ask(**rows, labels=labels)["scores"]["cohen_kappa_linear"] == pytest.approx(expected)


def test_folds_have_the_ordered_scores_and_pooled_curves(context):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    body = {"X": (y + rng.normal(size=90))[:, None].tolist(), "y": y.tolist(), "ordinal": True}
    body |= {"return_predictions": True, "curves": True, "matrices": False, "top_confusions": 1}
    answer = CROSS_VALIDATE(CvRequest.model_validate(body), context)
    for fold in answer.folds:
        own = [each for each in answer.predictions if each.fold == fold.fold]
        expected = np.mean([abs(y[each.row] - each.y_pred) for each in own])
        assert fold.scores["mean_step_error"] == pytest.approx(expected)
    assert answer.intervals["cohen_kappa_quadratic"].low < answer.mean["cohen_kappa_quadratic"]
    assert (len(answer.pooled.curves), answer.pooled.confusion_matrix) == (3, None)


def test_risk_is_the_error_rate_of_the_surest_answers(ask):
    rows = noisy(200)
    curve = ask(**rows, abstain={}, curves=True)["risk_coverage"]
    answered = [row for row, y in enumerate(rows["y_pred"]) if y is not None]
    answered.sort(key=lambda row: -rows["y_proba"][row][rows["y_pred"][row]])
    wrong = np.cumsum([rows["y_pred"][row] != rows["y_true"][row] for row in answered])
    kept = np.arange(1, len(answered) + 1)
    assert curve["coverage"] == pytest.approx(kept / 200)
    assert curve["risk"] == pytest.approx(wrong / kept)


def test_a_slice_of_groups_may_have_no_answer(ask):
    answer = ask(
        y_true=TRUTH,
        y_pred=[None] * 4 + TRUTH[4:],
        abstain={"count_as": "skip"},
        groups=list(range(20)),
        slices={"silent": [True] * 4 + [False] * 16},
        confidence={"resamples": 100},
    )
    found = [(each["n"], each["scores"]["coverage"]) for each in answer["slices"]]
    assert found == [(16, 1), (0, 0)]


def test_the_class_that_a_binary_truth_implies_is_an_answer(ask):
    abstain = {"undeclared": True, "count_as": "skip"}
    scores = ask(y_true=[1] * 4, y_pred=[1, 0, 1, None], abstain=abstain)["scores"]
    assert (scores["accuracy"], scores["coverage"]) == (2 / 3, 0.75)


def test_a_row_of_no_weight_declares_no_class(ask):
    rows = {"y_true": ["a", "b", "c"], "y_pred": ["a", "c", "c"], "sample_weight": [1, 1, 0]}
    answer = ask(**rows, abstain={"undeclared": True})
    assert (answer["labels"], answer["scores"]["coverage"]) == (["a", "b"], 0.5)


@pytest.mark.parametrize(
    ("cell", "other"), [("-1.0", "3.0"), ("-1.0", "oops"), ("-1.50", "3"), ("2.50", "oops")]
)
def test_a_non_answer_may_be_named_as_the_file_writes_it(context, tmp_path, cell, other):
    path = tmp_path / "rows.csv"
    path.write_text(f"y_true,y_pred\n1,1.0\n2,{cell}\n3,{other}\n")
    query = {"y_true": "y_true", "y_pred": "y_pred", "abstain_values": [cell, "oops"]}
    answer = ask_file(SCORE, path, context, **query)
    assert answer.labels == [1, 2, 3]
    assert answer.scores["coverage"] == pytest.approx(1 / 3 if other == "oops" else 2 / 3)


@pytest.mark.parametrize(("stray", "is_warned"), [(99, True), (-1, True), (6, False), (3, False)])
def test_one_prediction_far_off_an_ordered_scale_is_doubted(ask, stray, is_warned):
    truth = [1, 2, 4, 5] * 10
    answer = ask(
        y_true=truth, y_pred=[stray, *truth[1:]], ordinal=True, as_is=["stray_predictions"]
    )
    assert ("stray_predictions" in codes(answer)) == is_warned
