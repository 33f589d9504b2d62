"""However rows are split into parts and tasks, the answer is that of the rows in memory."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE, SCORE_REGRESSION
from tests.parts.folders import assert_same, by_parts, in_memory, write_parts


def _numbers(random, n):
    return random.choice(
        [
            random.random(n),
            random.random(n).round(1),
            np.full(n, 0.5),
            np.where(random.random(n) < 0.8, 0.0, random.random(n)),
            # One row alone shows that these are no probabilities.
            np.where(np.arange(n) == random.integers(n), 7.0, random.random(n)),
            random.normal(size=n) + 1e6,
        ]
    )


def _classes(random, n, maybe):
    k = int(random.choice([2, 2, 3, 4]))
    names = np.array([[0, 1, 2, 3], ["no", "yes", "a", "b"]][random.integers(2)])[:k]
    shares = random.dirichlet(np.full(k, 2))
    columns, fields = {"y_true": random.choice(names, n, p=shares)}, {}
    if k == 2 and maybe(0.8):
        fields["positive_label"] = str(names[random.integers(2)])
    if k == 2 and maybe(0.7):
        columns["y_score"] = _numbers(random, n).astype(random.choice(["f4", "f8"]))
    elif maybe(0.7):
        shares = random.dirichlet(np.ones(k), n).round(random.choice([2, 15]))
        columns["y_proba"], fields["top_k"] = shares.tolist(), 2 if maybe() else None
    ranks = len(columns) > 1
    if not ranks or maybe(0.3):
        columns["y_pred"] = np.where(random.random(n) < 0.6, columns["y_true"], names[-1])
    elif k == 2 and maybe():
        fields["threshold"] = 0.3
    if maybe(0.3):
        fields |= {"labels": list(map(str, names)), "ordinal": maybe()}
    if ranks and maybe():
        fields |= {"curves": True, "curve_points": int(random.choice([2, 7, 500]))}
    metric = "average_precision" if ranks else "recall"
    fields["gates"] = [{"metric": metric, "min": 0.4, "label": str(random.choice(names))}]
    fields |= {"top_confusions": 3} if "y_pred" in columns else {}
    if maybe(0.3):
        fields["abstain"] = _abstaining(random, columns, maybe)
    return SCORE, columns, fields | {"beta": 2 if maybe() else None}


def _abstaining(random, columns, maybe):
    """Takes the answer from some rows of the `columns`."""
    silent = random.random(len(columns["y_true"])) < random.choice(
        [0.02, 0.4, 1], p=[0.3, 0.6, 0.1]
    )
    abstain = {"count_as": "skip"} if maybe() else {}
    for name in ("y_score", "y_proba"):
        if name in columns and ("y_pred" not in columns or maybe()):
            columns[name] = pa.array(columns[name], mask=silent)
    if "y_pred" in columns and maybe():
        words = random.choice(["unsure", "pass", "n/a"], len(silent))
        columns["y_pred"] = np.where(silent, words, columns["y_pred"].astype(str))
        return abstain | (
            {"undeclared": True} if maybe() else {"values": sorted(set(words.tolist()))}
        )
    if "y_pred" in columns:
        columns["y_pred"] = pa.array(columns["y_pred"], mask=silent)
    return abstain


def _estimates(random, n, maybe):
    true = _numbers(random, n)
    columns = {"y_true": true, "y_pred": true + _numbers(random, n)}
    return SCORE_REGRESSION, columns, {"gates": [{"metric": "mae", "max": 0.4}]}


def _case(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([1, 3, 40, 150, 150]))

    def maybe(chance=0.5):
        return bool(random.random() < chance)

    operation, columns, fields = (_estimates if maybe(0.25) else _classes)(random, n, maybe)
    if maybe():
        weights = random.exponential(size=n) * 10.0 ** random.choice([-60, 0, 60])
        columns["sample_weight"] = weights * (random.random(n) < random.choice([0.4, 1]))
    roles = {name: [name] if name == "y_proba" else name for name in columns}
    if maybe():
        columns["shop"] = random.choice(np.array(["a", "b", "A", None]), n).tolist()
        columns["size"] = random.choice([1.0, 2.0, 2.5], n, p=[0.5, 0.49, 0.01])
        roles["slices"], fields["cross_slices"] = ["shop", "size"], [["shop", "size"]]
        fields["gates"].append(fields["gates"][0] | {"slice": "size"})
    if maybe(0.4):
        columns["id"], roles["ids"], fields["worst_rows"] = np.arange(n), "id", 4
    if maybe(0.3):
        gaps = random.random(n) < random.choice([0.01, 0.5])
        columns["y_true"] = pa.array(columns["y_true"], mask=gaps)
        fields["missing"] = "drop" if maybe(0.8) else None
    table = pa.table(columns)
    return operation, table.sort_by("y_true") if maybe() else table, roles, fields


def _outcome(run):
    try:
        answer = run()
    except InvalidInputError as error:
        return error.code
    for gap in answer.get("slice_gaps", ()):
        # Between slices that score alike, rounding picks the best and the worst.
        del gap["best"], gap["worst"]
        # A difference is as exact as the scores that it lies between.
        gap["gap"] /= max(
            1, *(abs(each["scores"][gap["metric"]] or 0) for each in answer["slices"])
        )
    return answer


def check(seed, cuts, rows_a_task, rows_a_group):
    operation, table, roles, fields = _case(seed)
    with TemporaryDirectory() as name:
        cuts = [round(cut * len(table)) for cut in cuts]
        folder = write_parts(table, Path(name, "parts"), cuts, row_group_size=rows_a_group)
        one = Path(name, "one.parquet")
        expected = _outcome(lambda: in_memory(operation, table, one, roles, **fields))
        found = _outcome(lambda: by_parts(operation, folder, roles, rows_a_task, **fields))
    assert_same(found, expected)
    return expected


SPLITS = (
    st.integers(0, 2**32),
    st.lists(st.floats(0, 1), max_size=5),
    st.integers(30, 200),
    st.sampled_from([11, 1000]),
)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(*SPLITS)
def test_any_split_gives_the_answer_in_memory(seed, cuts, rows_a_task, rows_a_group):
    check(seed, cuts, rows_a_task, rows_a_group)


@pytest.mark.slow
@settings(max_examples=60, deadline=None)
@given(*SPLITS)
def test_many_more_splits(seed, cuts, rows_a_task, rows_a_group):
    check(seed, cuts, rows_a_task, rows_a_group)
