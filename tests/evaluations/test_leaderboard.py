from unittest.mock import patch

import numpy as np
import pytest
from sklearn.metrics import f1_score

from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE
from scorefold.storage.evaluations import EvaluationStore
from scorefold_schemas.compare import CompareRequest
from tests.evaluations.samples import IDS, TRUTH, N, scores, shuffled, taken, version

SKILLS = {"poor": 0.3, "good": 1.5, "twin": 1.5, "fair": 0.8}


def versions(board):
    return [each.version for each in board.items]


def test_it_is_the_ranking_of_a_comparison(runs):
    outputs = {name: scores(skill, seed) for seed, (name, skill) in enumerate(SKILLS.items())}
    for seed, name in enumerate(outputs):
        runs.add(shuffled(version(version=name, y_score=outputs[name]), seed // 2))
    candidates = [{"name": name, "y_score": each} for name, each in outputs.items()]
    request = CompareRequest(y_true=TRUTH, ids=IDS, candidates=candidates, metrics=["f1"])
    board = runs.board(metric="f1")
    for item, ranked in zip(board.items, COMPARE(request, runs.context).ranking, strict=True):
        expected = ranked.model_dump(exclude={"name", "p_adjusted"}) | {"version": ranked.name}
        assert item.model_dump() == expected
        assert item.score == pytest.approx(f1_score(TRUTH, np.array(outputs[ranked.name]) >= 0.5))
    assert [each.tied_with_best for each in board.items] == [True, True, False, False]
    assert versions(runs.board(metric="log_loss"))[2:] == ["fair", "poor"]


def test_only_what_is_alike_is_ranked_together(runs):
    other = runs.add(taken(version(9, version="fewer"), range(100)))
    runs.add({"confusion_matrix": [[8, 2], [1, 9]], "labels": [0, 1], "version": "matrix"})
    runs.add(version(9, version="weighted", sample_weight=[1, 2] * (N // 2)))
    flipped = [1 - each for each in scores(9)]
    runs.add(version(version="flipped", y_score=flipped, positive_label=0))
    runs.add(version(version="scores"))
    runs.add(version(version="labels", y_score=None, y_pred=TRUTH))
    assert (runs.board().metric, versions(runs.board())) == ("accuracy", ["labels", "scores"])
    board = runs.board(metric="roc_auc")
    assert (versions(board), board.left_out) == (["scores"], 5)
    named = [warning.message.rpartition(": ")[2].strip('".') for warning in board.warnings]
    assert named == ["fewer", "matrix", "flipped", "weighted", "labels"]
    assert versions(runs.board(test_set=other.test_set)) == ["fewer"]
    with pytest.raises(InvalidInputError, match=r"metric: .*nearest available one is `roc_auc`"):
        runs.board(metric="rocauc", test_set=other.test_set)


def test_a_limit_keeps_the_newest_and_the_baseline(runs):
    for skill in (4, 3, 2, 1):
        runs.add(version(skill / 4))
    runs.context.evaluations.set_baseline(runs.name, "1")
    assert versions(runs.board(limit=2)) == ["1", "3", "4"]


def test_a_repeat_reads_no_rows_until_the_runs_change(runs):
    runs.add(version(1))
    runs.add(version(2))
    first = runs.board()
    with patch.object(EvaluationStore, "open", side_effect=AssertionError):
        assert runs.board() == first
    runs.context.evaluations.delete_run(runs.name, "2")
    runs.add(version(0.1, version="2"))
    assert (versions(first), versions(runs.board())) == (["2", "1"], ["1", "2"])
