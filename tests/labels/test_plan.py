"""Which rows a plan draws."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import spearmanr

import scorefold
from tests.contract.calls import post

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")


def drawn(plan):
    return [each.row for each in plan.items]


@pytest.mark.parametrize("n", [8, 9, 41, 300, 9_999, 10_000])
@pytest.mark.parametrize("has_judge", [False, True])
def test_weights_give_back_each_side_and_each_answer_of_the_judge(rows, n, has_judge):
    plan = scorefold.plan_labels(y_score=rows.score, n=n, judge=rows.judge if has_judge else None)
    cells, weights = (rows.score >= 0.5) + 2 * has_judge * rows.judge, plan.to_frame().sample_weight
    assert len(set(drawn(plan))) == n
    assert np.bincount(cells[drawn(plan)], weights) == pytest.approx(np.bincount(cells))
    assert Counter(each.stratum for each in plan.items) == {s.name: s.n for s in plan.strata}
    assert all(min(each.rows, 2) <= each.n <= each.rows for each in plan.strata)


def test_a_row_is_drawn_as_often_as_its_weight_says():
    scores, totals = np.linspace(0, 0.6, 60), np.zeros(60)
    for seed in range(400):
        for item in scorefold.plan_labels(y_score=scores, n=30, seed=seed).items:
            totals[item.row] += item.sample_weight
    assert totals / 400 == pytest.approx(1, abs=0.3)


def test_the_order_tells_nothing_and_the_seed_decides(rows):
    first, again, other = (
        scorefold.plan_labels(y_score=rows.score, n=1000, seed=seed) for seed in (None, 0, 1)
    )
    assert abs(spearmanr(range(1000), rows.score[drawn(first)])[0]) < 0.1
    assert first.items == again.items != other.items
    assert (rows.score[drawn(first)] >= 0.5).mean() > 5 * (rows.score >= 0.5).mean()


def test_every_form_of_the_same_predictions_gives_one_plan(rows, client, server):
    plan, both = scorefold.plan_labels(y_score=rows.score, n=200), [1 - rows.score, rows.score]
    names = np.where(rows.score >= 0.5, "spam", "ham")
    for form in (
        {"y_proba": np.column_stack(both)},
        {"y_proba": dict(zip(["p_ham", "p_spam"], both, strict=True)), "positive_label": "spam"},
        {"y_score": 10 * rows.score, "threshold": 5},
        {"y_score": rows.score, "y_pred": names},
        {"y_score": np.max(both, axis=0), "y_pred": names, "y_score_of": "predicted"},
    ):
        assert scorefold.plan_labels(n=200, **form).items == plan.items
    body = {"y_score": rows.score.tolist(), "n": 200}
    assert post(client, "/labels/plan", body)["items"] == plan.model_dump()["items"]
    with scorefold.Client(server.url, trust_env=False) as remote:
        named = remote.plan_labels(y_score=rows.score, n=200, ids=np.arange(10_000) + 7)
    assert [each.id - 7 for each in named.items] == drawn(plan)


def test_a_rare_class_among_several_gets_its_labels():
    random = np.random.default_rng(0)
    proba = random.dirichlet([8, 5, 1.5], 5000)
    predicted, names = proba.argmax(1), np.array(["a", "b", "c"])
    judge = np.where(random.random(5000) < 0.9, names[predicted], "unsure")
    plan = scorefold.plan_labels(y_proba=proba, labels=names, judge=judge, n=300)
    assert (predicted[drawn(plan)] == 2).mean() > 5 * (predicted == 2).mean()
    assert sum(each.sample_weight for each in plan.items if judge[each.row] == "unsure") == (
        pytest.approx((judge == "unsure").sum())
    )


def test_a_model_that_flags_nothing_is_checked_where_it_nearly_does(rows):
    low = rows.score / 2
    plan = scorefold.plan_labels([0] * len(low), y_score=low, n=200)
    assert plan.positive_label is None
    assert np.mean(low[drawn(plan)] > np.quantile(low, 0.99)) > 0.1


def test_it_says_where_nothing_is_gained(rows):
    def about(**given):
        return [each.metric for each in scorefold.plan_labels(n=100, **given).warnings]

    assert about(y_score=rows.score) == ["roc_auc"]
    assert about(y_score=rows.score, threshold=np.median(rows.score)) == ["roc_auc", "accuracy"]
    assert about(y_score=rows.score, judge=rows.judge) == []


SCORES = {"y_score": [0.1, 0.2, 0.3, 0.7, 0.8, 0.9], "n": 4}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"n": 7}, "only 6 rows"),
        ({"n": 3}, "give 4 at least"),
        ({"judge": [0, 0, 1, 1, 0, 0]}, "give 6 at least"),
        ({"judge": [0, 1]}, "has 2 rows"),
        ({"judge": [0.1, 0, 0, 0, 0, 0]}, "a fraction"),
        ({"judge": [[0]] * 6}, "a list"),
        ({"ids": [1, 2, 3, 4, 5, 5]}, "repeats the id 5"),
        ({"y_score": [1, 2, 3, 4, 5, 6]}, "does not lie within"),
        ({"y_score": [0.1, None, 0.3, 0.7, 0.8, 0.9]}, "is null"),
        ({"labels": [*"abc"]}, "ranks two classes"),
        ({"y_score": None, "y_pred": [*"aabbcc"], "y_proba": [[0.5, 0.5]] * 6}, "of 2 classes"),
        ({"y_score": []}, "is empty"),
        ({"y_score": None}, "is needed"),
        ({"y_score": None, "y_pred": [*"aabbcc"], "judge": [*"xxxyyy"]}, "the classes are"),
        ({"y_score": None, "y_pred": [*"aaabbb"], "positive_label": "c"}, "the classes are"),
    ],
)
def test_refusals(client, changes, said):
    answer = client.post("/labels/plan", json=SCORES | changes)
    assert answer.status_code == 422 and said in answer.json()["detail"]


def test_a_class_that_the_judge_hardly_ever_confirms_is_still_sampled():
    predicted = np.repeat([0, 1, 2], [2000, 2000, 150])
    judge = np.arange(4150) % 2
    judge[-1] = 2
    for seed in range(20):
        plan = scorefold.plan_labels(y_pred=predicted, judge=judge, n=20, seed=seed)
        weights = [item.sample_weight for item in plan.items if predicted[item.row] == 2]
        assert sum(weights) == pytest.approx(150)
