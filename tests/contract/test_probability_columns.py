import pytest

from tests.contract.calls import problem

FILE = b"truth,p_cat,p_dog\ncat,0.9,0.1\ndog,0.2,0.8\ncat,0.7,0.3\n"


def score(client, columns, **query):
    params = {"y_true": "truth", "y_proba": columns, **query}
    return client.post("/metrics/file", params=params, content=FILE)


@pytest.mark.parametrize("order", [["cat", "dog"], ["dog", "cat"]])
def test_columns_in_the_order_of_the_labels_are_scored(client, order):
    answer = score(client, [f"p_{label}" for label in order], labels=order).json()
    assert answer["scores"]["accuracy"] == 1


def test_columns_named_for_the_classes_in_another_order_are_refused(client):
    assert "`labels`" in problem(score(client, ["p_dog", "p_cat"]))["detail"]
