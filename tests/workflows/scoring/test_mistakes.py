from collections import Counter

import numpy as np
import pytest

from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE_REGRESSION
from scorefold_schemas.regression import RegressionRequest
from tests.workflows.scoring.test_abstentions import ask, codes, noisy

__all__ = ["ask"]


def test_the_worst_rows_have_the_largest_log_loss_and_their_place_as_sent(ask):
    rows = noisy(100)
    rows["y_true"][0], weights = None, [1, 0, *[2] * 98]
    ids = [f"text-{row}" for row in range(100)]
    answer = ask(**rows, sample_weight=weights, ids=ids, abstain={}, missing="drop", worst_rows=5)
    wrong = [r for r in range(2, 100) if rows["y_pred"][r] not in (None, rows["y_true"][r])]
    losses = {r: -np.log(rows["y_proba"][r][rows["y_true"][r]]) for r in wrong}
    assert answer["worst_rows"] == [
        {"row": r, "id": ids[r], "y_true": rows["y_true"][r], "y_pred": rows["y_pred"][r]}
        | {"loss": pytest.approx(losses[r])}
        for r in sorted(wrong, key=losses.get, reverse=True)[:5]
    ]


def test_margins_rank_by_their_distance_past_the_threshold_and_labels_not_at_all(ask):
    answer = ask(y_true=[1, 0, 1, 0], y_score=[-2, 3, 5, 9], threshold=1, worst_rows=9)
    assert [(each["row"], each["loss"]) for each in answer["worst_rows"]] == [
        (3, 8),
        (0, 3),
        (1, 2),
    ]
    answer = ask(y_true=[1, 0, 1], y_pred=[1, 1, 0], worst_rows=1)
    assert answer["worst_rows"][0]["row"] == 1 and "unranked_rows" in codes(answer)
    assert ask(y_true=[1, 0], y_score=[0.9, 0.1], worst_rows=1)["worst_rows"] == []


def test_regression_lists_its_largest_errors(context):
    request = RegressionRequest(y_true=[1, 2, 3], y_pred=[2, 2, -1], ids=[7, 8, 9], worst_rows=3)
    listed = SCORE_REGRESSION(request, context).worst_rows
    assert [(each.id, each.y_pred, each.loss) for each in listed] == [(9, -1, 4), (7, 2, 1)]


def test_confusions_are_counted_with_no_answer_among_them(ask):
    rows = noisy(300)
    pairs = Counter(p for p in zip(rows["y_true"], rows["y_pred"], strict=True) if p[0] != p[1])
    listed = ask(**rows, abstain={}, top_confusions=99)["top_confusions"]
    assert {(each["y_true"], each["y_pred"]): each["count"] for each in listed} == pairs
    assert [each["share"] for each in listed] == [n / pairs.total() for _, n in pairs.most_common()]
    matrix = {"labels": ["a", "b"], "confusion_matrix": [[5, 1], [3, 2]], "top_confusions": 1}
    assert ask(**matrix)["top_confusions"] == [
        {"y_true": "b", "y_pred": "a", "count": 3, "share": 0.75}
    ]


def test_a_thousand_classes_take_twelve_slices_without_their_matrices(ask):
    truth = (np.arange(12_000) // 12).tolist()
    body = {"y_true": truth, "y_pred": truth, "slices": {"month": list(range(12)) * 1000}}
    with pytest.raises(InvalidInputError, match="`matrices`"):
        ask(**body)
    answer = ask(**body, matrices=False)
    found = [(each["confusion_matrix"], each["scores"]["f1_macro"]) for each in answer["slices"]]
    assert found == [(None, 1)] * 12 and answer["confusion_matrix"] is None


def test_worst_rows_are_measured_from_where_the_labels_turn(ask):
    rows = {"y_true": [1, 0, 1, 0, 1], "y_score": [90, 60, 40, 10, 5], "y_pred": [1, 1, 0, 0, 0]}
    found = [(each["row"], each["loss"]) for each in ask(**rows, worst_rows=3)["worst_rows"]]
    assert found == [(4, 45), (1, 10), (2, 10)]
