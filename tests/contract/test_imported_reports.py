"""An import's `validation` is taken on trust, so a report cannot rely on what is in it."""

import pytest

from tests.contract.calls import post
from tests.contract.test_import import DOCUMENT


def report(client, scores, cv):
    validation = {"scores": scores, "nb_scores": scores, "cv": cv}
    model = post(client, "/models/import", {**DOCUMENT, "validation": validation}, 201)
    response = client.get(f"/models/{model['id']}/report")
    assert response.status_code == 200, response.text
    return response.text


def test_a_score_that_this_release_does_not_know_is_shown_plainly(client):
    page = report(client, {"f1": 0.5, "<later>": 0.321}, {"folds": 7})
    assert "&lt;later&gt;" in page
    assert "0.321" in page
    assert "over 7 folds" in page


@pytest.mark.parametrize("value", [-1.7e308, -2.0, 1.7e308, None])
def test_any_score_may_have_any_value(client, value):
    names = [metric["name"] for metric in client.get("/metrics").json()["items"]]
    page = report(client, dict.fromkeys(names, value), {"folds": 5})
    assert "nan%" not in page


def test_the_number_of_folds_may_be_absent(client):
    assert "Means over the folds" in report(client, {"f1": 0.5}, {})
