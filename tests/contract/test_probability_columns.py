from functools import partial

import pytest

from scorefold.tables.class_names import classes_in
from tests.contract.calls import warning_codes

FILE = b"truth,p_cat,p_dog\ncat,0.9,0.1\ndog,0.2,0.8\ncat,0.7,0.3\n"


def score(client, columns, **query):
    params = {"y_true": "truth", "y_proba": columns, **query}
    return client.post("/metrics/file", params=params, content=FILE)


@pytest.mark.parametrize("order", [["cat", "dog"], ["dog", "cat"]])
def test_columns_in_the_order_of_the_labels_are_scored(client, order):
    answer = score(client, [f"p_{label}" for label in order], labels=order).json()
    assert answer["scores"]["accuracy"] == 1


def test_columns_are_paired_with_the_classes_by_name(client):
    answer = score(client, ["p_dog", "p_cat"]).json()
    assert (answer["labels"], answer["scores"]["accuracy"]) == (["cat", "dog"], 1)
    assert "scores_look_inverted" not in warning_codes(answer)


def test_explicit_labels_rule_but_are_doubted(client):
    asked = partial(score, client, ["p_dog", "p_cat"], labels=["cat", "dog"])
    assert asked().json()["code"] == "scores_look_inverted"
    answer = asked(as_is=["scores_look_inverted"]).json()
    assert answer["scores"]["accuracy"] == 0
    assert "scores_look_inverted" in warning_codes(answer)


@pytest.mark.parametrize(
    ("names", "labels", "expected"),
    [
        (["p1", "p0"], [0, 1], [1, 0]),
        (["prob_yes", "prob_no"], ["No", "Yes"], ["Yes", "No"]),
        (["猫_概率", "鸟_概率", "狗_概率"], ["狗", "猫", "鸟"], ["猫", "鸟", "狗"]),
        (["P(Dog)", "P(Cat)"], ["cat", "dog"], ["dog", "cat"]),
        (["pdog", "pcat"], ["cat", "dog"], ["dog", "cat"]),
        (["p_spam", "p_not_spam"], ["not spam", "spam"], ["spam", "not spam"]),
        (["spamScore", "p(not spam)"], ["not spam", "spam"], ["spam", "not spam"]),
        (["proba_1.0", "proba_-1.0"], [-1, 1], [1, -1]),
        (["c10", "c1", "c0"], [0, 1, 10], [10, 1, 0]),
        ([".pred_TRUE", ".pred_FALSE"], [False, True], [True, False]),
        (["p_A", "p_a"], ["a", "A"], ["A", "a"]),
        (["p_owl", "p_dog", "p_cat"], ["cat", "dog"], ["owl", "dog", "cat"]),
        (["p1", "p2", "p3"], [0, 1, 2], None),
        (["first", "second"], ["cat", "dog"], None),
        (["cat_not_dog", "other"], ["cat", "dog"], None),
    ],
)
def test_the_classes_that_names_hold(names, labels, expected):
    assert repr(classes_in(names, labels)) == repr(expected)
