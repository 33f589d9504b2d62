"""Whatever `/metrics` takes reaches a run, its comparison and its rank, with no list of its own."""

import pytest

from scorefold.operations import SCORE
from scorefold.workflows.evaluations.adding import Repeated
from scorefold.workflows.evaluations.scoring import result_in_detail
from scorefold_schemas.metrics import MetricsRequest
from tests.fields.cases import BASES, CASES
from tests.fields.rows import build

pytestmark = pytest.mark.slow

IN_LISTS = [case for case in CASES["score"] if not case.path.startswith("dataset")]


@pytest.mark.parametrize("case", IN_LISTS, ids=lambda case: case.path)
def test_an_option_of_metrics(runs, case):
    body = build("lists", BASES["score"] | case.given | {case.path: case.value})
    expected = SCORE(MetricsRequest.model_validate(body), runs.context)
    assert runs.add(body).result == expected
    assert isinstance(runs.add(body, version="1"), Repeated)
    assert result_in_detail(runs.name, "1", runs.context).scores == expected.scores
    if "confusion_matrix" in body:
        return
    for candidate in runs.add(body, against="1").comparison.candidates:
        assert candidate.scores == pytest.approx(expected.scores)
    board = runs.board()
    scores = [item.score for item in board.items]
    assert scores == pytest.approx([expected.scores[board.metric]] * 2)
