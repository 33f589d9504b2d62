import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import metrics

import scorefold

TRUE, SCORES = [1, 0, 1, 0, 0, 1], [0.9, 0.2, 0.4, 0.6, 0.1, 0.8]
COLUMNS = {
    "list": list,
    "tuple": tuple,
    "numpy": np.array,
    "numpy column": lambda values: np.array(values)[:, None],
    "numpy objects": lambda values: np.array(values, object),
    "numpy scalars": lambda values: list(np.array(values)),
    "numpy strided": lambda values: np.repeat(values, 2)[::2],
    "pandas": pd.Series,
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas category": lambda values: pd.Categorical(values, sorted({*values}, reverse=True)),
    "pandas frame": lambda values: pd.DataFrame({"only": values}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values[:2], values[2:]]),
}


@pytest.mark.parametrize("form", COLUMNS)
@pytest.mark.parametrize("classes", [(0, 1), (False, True), (0.0, 1.0), ("ok", "fraud")])
def test_a_column_of_any_library(form, classes):
    make, true = COLUMNS[form], [classes[each] for each in TRUE]
    named = {"positive_label": np.str_("fraud")} if "ok" in classes else {}
    result = scorefold.metrics(make(true), y_score=make(SCORES), **named)
    assert result.positive_label == classes[1]
    assert result.scores["roc_auc"] == pytest.approx(metrics.roc_auc_score(TRUE, SCORES))
    assert result.scores["log_loss"] == pytest.approx(metrics.log_loss(TRUE, SCORES))


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pa.record_batch,
        lambda columns: pd.DataFrame(columns).to_dict("records"),
        lambda columns: pd.DataFrame(columns).to_records(),
    ],
)
def test_a_table_of_any_library(make):
    table = make({"t": TRUE, "p": SCORES, "side": list("aaabbb")})
    slices = scorefold.metrics("t", y_score="p", slices=["side"], data=table).to_frame("slices")
    assert slices["roc_auc"].tolist() == [1, 1]
    assert slices["accuracy"].tolist() == pytest.approx([2 / 3, 2 / 3])


@pytest.mark.parametrize("labels", [None, ["dog", "cat", "bird"]])
@pytest.mark.parametrize("where", ["here", "server"])
def test_a_frame_of_probabilities_goes_by_its_names(labels, where, remote):
    true = ["cat", "dog", "bird", "dog"]
    shares = pd.DataFrame(
        np.random.default_rng(0).dirichlet([1, 1, 1], 4), columns=["cat", "bird", "dog"]
    )
    scoring = scorefold if where == "here" else remote
    found = scoring.metrics(true, y_proba=shares, labels=labels).scores["log_loss"]
    assert found == pytest.approx(metrics.log_loss(true, shares[["bird", "cat", "dog"]]))


def test_a_reordered_frame_of_numbered_columns_goes_by_them():
    shares = pd.DataFrame(np.column_stack([1 - np.array(SCORES), SCORES]))
    for each in (shares, shares[[1, 0]], shares.to_numpy(), shares.to_numpy().tolist()):
        assert scorefold.metrics(TRUE, y_proba=each).scores["roc_auc"] == pytest.approx(8 / 9)


@pytest.mark.parametrize(
    "make", [pd.Categorical, lambda v, order: pl.Series(v, dtype=pl.Enum(order))]
)
def test_categories_in_an_order_of_their_own_leave_bare_probabilities_in_doubt(make):
    order, shares = ["low", "mid", "high"], np.eye(3)
    with pytest.raises(ValueError, match="could follow either"):
        scorefold.metrics(make(order, order), y_proba=shares)
    assert (
        scorefold.metrics(make(order, order), y_proba=shares, labels=order).scores["accuracy"] == 1
    )
    in_order = make(sorted(order), sorted(order))
    assert scorefold.metrics(in_order, y_proba=shares).scores["accuracy"] == 1


def test_rows_that_pandas_would_pair_otherwise_are_refused(frame):
    by_score = frame.sort_values("p")
    for misaligned in (
        {"y_score": by_score["p"]},
        {"y_score": frame["p"].reset_index(drop=True)},
        {"y_score": "p", "slices": by_score[["region"]]},
        {"y_score": "p", "sample_weight": by_score["old"]},
        {"y_proba": pd.DataFrame({"fraud": by_score["p"], "ok": 1 - by_score["p"]})},
    ):
        with pytest.raises(ValueError, match="has another index than"):
            scorefold.metrics("truth", data=frame, positive_label="fraud", **misaligned)
    with pytest.raises(ValueError, match="has another index than"):
        scorefold.cv("nb", frame[["amount"]], by_score["truth"])


@pytest.mark.parametrize(
    "make",
    [list, np.array, pd.Series, pl.Series, lambda v: pd.array(v, "Float64"), np.ma.masked_invalid],
)
def test_a_gap_is_refused_by_its_position_or_dropped(make):
    scores = make([*SCORES[:3], np.nan, *SCORES[4:]])
    with pytest.raises(ValueError, match=r'y_score at position 3: is missing.*missing="drop"'):
        scorefold.metrics(TRUE, y_score=scores)
    with pytest.warns(scorefold.ScorefoldWarning, match="1 of 6") as caught:
        result = scorefold.metrics(TRUE, y_score=scores, missing="drop")
    assert (result.n, result.scores["roc_auc"], caught[0].filename) == (5, 1, __file__)


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"y_pred": TRUE[1:]}, "y_pred: has 5 rows, but y_true has 6"),
        ({"y_pred": "guess"}, "names the column 'guess', but there is no table"),
        ({"y_pred": "gues", "data": {"guess": TRUE}}, "The nearest is 'guess'"),
        ({"y_pred": [1, 0, 1, 0, 0, "x"]}, "y_pred: mixes int and str"),
        ({"y_pred": iter(TRUE)}, "Pass a list or an array"),
        ({"y_pred": SCORES}, "y_pred at position 0"),
        ({"y_score": np.ones((6, 2)) / 2}, "go in `y_proba`"),
        ({"y_score": SCORES, "treshold": 0.3}, "treshold"),
        ({"y_score": SCORES, "confidence": 95}, r"confidence\['level'\]"),
        ({"y_score": SCORES, "slices": np.array(TRUE)}, "slices: needs names"),
        ({"y_score": [np.inf, *SCORES[1:]], "missing": "drop"}, "y_score at position 0"),
    ],
)
def test_a_mistake_is_named_in_pythons_terms(keywords, said, remote):
    with pytest.raises(scorefold.RefusedError, match=said):
        scorefold.metrics(TRUE, **keywords)
    with pytest.raises(scorefold.RefusedError):
        remote.metrics(TRUE, **keywords)


def test_a_score_of_named_classes_needs_the_positive_one(frame):
    with pytest.raises(ValueError, match="positive_label: is needed"):
        scorefold.metrics("truth", y_score="p", data=frame)


@pytest.mark.parametrize("make", [np.array, sparse.csr_array, pd.DataFrame])
def test_label_sets_as_a_matrix(make):
    true, said = np.random.default_rng(0).integers(2, size=(2, 30, 4))
    found = scorefold.multilabel(make(true), make(said)).scores["f1_macro"]
    assert found == pytest.approx(metrics.f1_score(true, said, average="macro"))


def test_the_servers_limits_do_not_apply(monkeypatch):
    monkeypatch.setenv("SCOREFOLD_MAX_CLASSES", "2")
    classes = np.arange(2001)
    assert scorefold.metrics(classes, classes, matrices=False).scores["accuracy"] == 1


def test_arrays_do_not_become_python_objects():
    n, random = 200_000, np.random.default_rng(0)
    table = pl.DataFrame({"t": random.choice(["ok", "fraud"], n), "p": random.random(n)})
    scorefold.metrics("t", y_score="p", data=table[:9], positive_label="fraud")
    tracemalloc.start()
    try:
        scorefold.metrics("t", "t", data=table, as_is=["truth_as_output"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # A list of such strings alone takes 60 bytes a row.
    assert peak < 50 * n


@pytest.mark.slow
def test_it_needs_no_pandas_server_or_database(tmp_path):
    program = """
import sys
class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoPandas())
import scorefold
print(type(scorefold.metrics([0, 1], [0, 1]).to_frame()).__module__.split(".")[0])
scorefold.Client, scorefold.cv("nb", [[0.0], [1.0], [4.0], [5.0]], [0, 0, 1, 1], cv=2)
print([name for name in ("fastapi", "starlette", "sqlalchemy") if name in sys.modules])
"""
    finished = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert finished.stdout == "polars\n[]\n", finished.stderr
    assert list(tmp_path.iterdir()) == []


def test_an_arrow_table_is_an_indicator_matrix():
    truth, said = pa.table({"a": [1, 0], "b": [1, 1]}), pa.table({"a": [1, 0], "b": [0, 1]})
    assert scorefold.multilabel(truth, said).scores["hamming_loss"] == 0.25


def test_one_string_stands_for_a_list_of_one():
    candidates = {"new": {"y_pred": [0, 1, 1, 1]}, "old": {"y_pred": [0, 0, 1, 1]}}
    found = scorefold.compare([0, 1, 1, 0], candidates, metrics="f1")
    assert [each.metric for each in found.comparisons] == ["f1"]


def test_a_job_needs_a_client():
    with pytest.raises(ValueError, match="job: has no effect without a `Client`"):
        scorefold.metrics([0, 1], [0, 1], job=True)
