"""Text that an answer repeats is counted in bytes, and a large model stays out of the server."""

from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from scorefold import operations
from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.limits import Limits, NotQuickError, QuickLimits
from scorefold.settings import Settings

# Each takes more bytes in JSON than it has characters.
LONG = "é\x01" * 250
ROWS = 120
Y = [LONG + "a", LONG + "b"] * (ROWS // 2)
X = [[row % 2 + row / 1000] for row in range(ROWS)]
TABLE = {"X": X, "y": Y, "estimator": {"algorithm": "nb"}}
NAMED = {**TABLE, "y": [0, 1] * (ROWS // 2), "feature_names": [LONG]}
WRONG = {"y_true": Y, "y_pred": [Y[0]] * ROWS}
BY_ROW = {"slices": {"row": list(range(ROWS))}}
CANDIDATES = [{"name": str(index), "y_pred": WRONG["y_pred"]} for index in range(10)]

CASES = {
    "labels": (operations.PREDICT, {"model": "labels", "X": X}),
    "rivals": (operations.PREDICT, {"model": "labels", "X": X, "explain": True}),
    "features": (operations.PREDICT, {"model": "names", "X": X, "explain": True}),
    "training": (operations.TRAIN, TABLE),
    "cv": (operations.CROSS_VALIDATE, {**TABLE, "return_predictions": True, "cv": {"repeats": 2}}),
    "estimators": (
        operations.COMPARE_ESTIMATORS,
        {"X": X, "y": Y, "estimators": [{"algorithm": "nb"}] * 3, "return_predictions": True},
    ),
    "classes": (operations.SCORE, WRONG),
    "slices": (operations.SCORE, WRONG | BY_ROW),
    "sets": (operations.SCORE_MULTILABEL, {k: [[y] for y in v] for k, v in WRONG.items()} | BY_ROW),
    "gates": (
        operations.SCORE_REGRESSION,
        {
            "y_true": [0] * ROWS,
            "y_pred": [1] * ROWS,
            "slices": {"a": [f"{row % 10}{LONG[:400]}" for row in range(ROWS)], "b": [0] * ROWS},
            "cross_slices": [["a", "b"]],
            "gates": [{"metric": "median_absolute_error", "max": 0, "slice": "a x b"}] * 50,
        },
    ),
    "candidates": (operations.COMPARE, {"y_true": Y, "candidates": CANDIDATES}),
    "threshold": (
        operations.FIND_THRESHOLD,
        {"y_true": Y, "y_score": [x for (x,) in X], "positive_label": Y[1]},
    ),
}


def call(operation, body, context):
    return operation(operation.request.model_validate(body), context)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with closing(Context(Settings(data_dir=tmp_path_factory.mktemp("sizes")))) as context:
        call(operations.TRAIN, {**TABLE, "name": "labels"}, context)
        call(operations.TRAIN, {**NAMED, "name": "names"}, context)
        yield context


@pytest.mark.parametrize("case", CASES)
def test_no_answer_repeats_more_text_than_the_limit(stored, case):
    answer = call(*CASES[case], stored).model_dump_json()
    # Messages quote 60 characters at most, and so do not count.
    repeated = answer.count(r"é\u0001" * 100) * 800
    tight = stored.but(limits=Limits(Settings(max_answer_bytes=repeated - 1)))
    with pytest.raises(InvalidInputError) as refusal:
        call(*CASES[case], tight)
    assert refusal.value.code == "limit_exceeded"
    assert "SCOREFOLD_MAX_ANSWER_BYTES" in refusal.value.detail


def test_by_default_a_long_label_is_answered_for_few_rows_only(stored):
    y = ["a" * 250_000, "b"] * (ROWS // 2)
    model = call(operations.TRAIN, {**TABLE, "y": y}, stored).id
    assert call(operations.PREDICT, {"model": model, "X": [[0]]}, stored).predictions == y[:1]
    with pytest.raises(InvalidInputError, match="bytes of labels"):
        call(operations.PREDICT, {"model": model, "X": [[0]] * 2_000}, stored)


def test_the_server_reads_no_document_of_a_large_model(stored):
    wide = {"X": [[f"{row:0200}"] for row in range(1200)], "y": [0, 1] * 600, "validate": False}
    body = {"model": call(operations.TRAIN, wide, stored).id, "X": [["a"]]}
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        with pytest.raises(NotQuickError):
            call(operations.PREDICT, body, stored.but(limits=QuickLimits(stored.settings)))
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    sql = " ".join(statements)
    assert "parameters_size" in sql
    assert "parameters" not in sql.replace("parameters_size", "")
