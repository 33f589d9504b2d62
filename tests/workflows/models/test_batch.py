"""Predicting a dataset into a new one, and downloading it."""

import csv
import tracemalloc
from io import StringIO

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from scorefold.errors import InvalidInputError
from scorefold.jobs.work import LeaseLostError
from scorefold.operations import PREDICT, SCORE
from scorefold.tables.files import stored
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold.workflows.datasets.content import download
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.predict import PredictRequest
from tests.workflows.models.samples import (
    content,
    orders,
    predicted,
    prepared,
    store,
    table_of,
    train,
)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stored, "_BATCH_ROWS", 32)


def as_csv(context, dataset):
    text = b"".join(download(dataset, "csv", context)).decode()
    return list(csv.reader(StringIO(text, newline="")))


def test_the_rows_are_scikit_learns_and_can_be_scored(context, tmp_path):
    old, new, names = orders(), orders(seed=1), ["amount", "age"]
    model = train(context, old, names, estimator={"algorithm": "gaussian_nb"})
    made = predicted(context, model, store(context, tmp_path, new), keep=["id", "class"])
    peer, X = GaussianNB().fit(table_of(old, names)["X"], old["class"]), table_of(new, names)["X"]
    rows = content(context, made.id)
    assert list(rows) == ["id", "class", "y_pred", "y_score", "p_fraud", "p_ok"]
    assert [column.name for column in made.columns] == list(rows)
    assert (rows["id"], rows["y_pred"]) == (new["id"], peer.predict(X).tolist())
    assert rows["p_fraud"] == pytest.approx(peer.predict_proba(X)[:, 0])
    named = {"id": made.id, "y_true": "class", "y_score": "y_score"}
    scored = SCORE(MetricsRequest(dataset=named, positive_label="fraud"), context)
    is_fraud = np.array(new["class"]) == "fraud"
    assert scored.scores["roc_auc"] == pytest.approx(roc_auc_score(is_fraud, rows["p_fraud"]))


@pytest.mark.parametrize(
    ("classes", "cut"),
    [((0, 1), {"threshold": 0.2}), ((True, False), {"y_score_threshold": 1.0}), ("abc", {})],
)
def test_batches_answer_as_the_whole_does(context, tmp_path, classes, cut):
    columns = orders(classes=list(classes))
    model = train(context, columns)
    columns["channel"][40] = columns["channel"][80] = "phone"
    columns["age"][:40] = [None] * 40
    dataset = store(context, tmp_path, columns)
    made = predicted(context, model, dataset, **cut)
    whole = PREDICT(PredictRequest(model=model, dataset={"id": dataset}, **cut), context)
    rows = content(context, made.id)
    assert repr(rows["y_pred"]) == repr(whole.predictions)
    assert rows.get("y_score") == whole.y_score
    shares = np.transpose([values for name, values in rows.items() if name.startswith("p_")])
    assert shares == pytest.approx(np.array(whole.probabilities))
    assert made.warnings == whole.warnings
    assert [each.code for each in made.warnings] == ["extra_feature", "unseen_category"]


def test_a_fault_in_a_late_batch_names_its_row_and_stores_nothing(context, tmp_path):
    columns = orders()
    model = train(context, columns)
    columns["amount"][70] = "lots"
    dataset, before = store(context, tmp_path, columns), context.files.names()
    with pytest.raises(InvalidInputError, match='Row 71, column "amount"'):
        predicted(context, model, dataset)
    assert context.files.names() == before


def test_an_attempt_that_lost_its_job_leaves_nothing(context, tmp_path):
    def lost(_write):
        raise LeaseLostError

    model, dataset = prepared(context, tmp_path, orders())
    before = context.files.names(), context.datasets.page(None, 1)
    with pytest.raises(LeaseLostError):
        predicted(context.but(commit=lost), model, dataset)
    assert (context.files.names(), context.datasets.page(None, 1)) == before


@pytest.mark.parametrize(("keep", "code"), [("ids", "unknown_column"), ("p_ok", "duplicate_name")])
def test_what_cannot_be_kept_is_refused(context, tmp_path, keep, code):
    model, dataset = prepared(context, tmp_path, orders() | {"p_ok": [1] * 90})
    with pytest.raises(InvalidInputError) as refusal:
        predicted(context, model, dataset, keep=[keep])
    assert (refusal.value.code, refusal.value.loc[0]) == (code, "keep")


def test_text_stays_text_in_csv_and_is_unchanged_in_parquet(context, tmp_path):
    notes = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", 'a,"b"\nc', "-1.5", "地区", "007", "x"] * 10
    columns = orders(classes=("=bad", "ok")) | {"=note": notes, "code": ["1.10", "1.1"] * 45}
    made = predicted(context, *prepared(context, tmp_path, columns), keep=["=note", "code"])
    header, *rows = as_csv(context, made.id)
    assert header == ["'=note", "code", "y_pred", "y_score", "p_=bad", "p_ok"]
    assert [row[0] for row in rows[:9]] == [*(f"'{each}" for each in notes[:4]), *notes[4:9]]
    assert [row[1] for row in rows] == columns["code"]
    assert {row[2] for row in rows} == {"'=bad", "ok"}
    exact = content(context, made.id)
    assert exact["=note"] == notes
    assert [float(row[3]) for row in rows] == exact["y_score"]


def test_an_empty_cell_of_a_single_column_keeps_its_row(context, tmp_path):
    parquet.write_table(pa.table({"a": [1, None, 3]}), tmp_path / "a")
    dataset = create_dataset(tmp_path / "a", ReadOptions(), context).id
    assert as_csv(context, dataset) == [["a"], ["1"], [""], ["3"]]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_rows(context, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_BATCH_ROWS", 10_000)
    model = train(context, orders(), ["amount"])

    def peak(rows):
        amounts = np.random.default_rng(0).normal(size=rows)
        parquet.write_table(pa.table({"amount": amounts}), tmp_path / "a")
        dataset, held = create_dataset(tmp_path / "a", ReadOptions(), context).id, []
        before = pa.total_allocated_bytes()

        def note(*_):
            held.append(pa.total_allocated_bytes() - before + tracemalloc.get_traced_memory()[1])

        tracemalloc.start()
        try:
            predicted(context.but(report=note), model, dataset, keep=["amount"])
        finally:
            tracemalloc.stop()
        return max(held)

    assert peak(1_000_000) < 1.5 * peak(250_000)
