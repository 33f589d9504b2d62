"""What a batch may hold, and how a bad one is refused."""

from datetime import timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from scorefold.errors import ScorefoldError, UnavailableError
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold_schemas.files import ReadOptions
from tests.monitors.driver import NOON, ago, codes

GOOD = {"ids": ["a", "b", "c"], "y_score": [0.1, 0.6, 0.9], "times": [ago(1)] * 3}


def refusal(call, **body):
    with pytest.raises(ScorefoldError) as raised:
        call(**body)
    return raised.value


def store(monitor, content):
    path = monitor.context.settings.data_dir / "upload"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return create_dataset(path, ReadOptions(), monitor.context).id


@pytest.mark.parametrize(
    ("change", "code", "loc"),
    [
        ({"times": [ago(1), "2026-06-16T10:00:00", ago(1)]}, "invalid_time", ("times", 1)),
        ({"times": [ago(1), ago(1), "2026-06-16"]}, "invalid_time", ("times", 2)),
        ({"times": [1781697600, ago(1), ago(1)]}, "invalid_time", ("times", 0)),
        ({"times": [ago(1), None, [1]]}, "invalid_time", ("times", 1)),
        ({"times": [ago(1), ago(-2), ago(1)]}, "out_of_range", ("times", 1)),
        ({"times": [ago(1), ago(1), "0001-01-01T00:00:00+05:00"]}, "out_of_range", ("times", 2)),
        ({"times": [ago(1), "1970-01-01T00:00:00Z", ago(1)]}, "out_of_range", ("times", 1)),
        ({"y_true": [0, 2, 1]}, "unknown_label", ("y_true", 1)),
        ({"y_true": [0, 1, "1"]}, "unknown_label", ("y_true", 2)),
        ({"ids": ["a", "", "c"]}, "invalid_id", ("ids", 1)),
        ({"ids": [1, True, None]}, "invalid_id", ("ids", 1)),
        ({"ids": [1, 2, 1e19]}, "invalid_id", ("ids", 2)),
        ({"ids": ["x" * 201, "b", "c"]}, "invalid_id", ("ids", 0)),
        ({"ids": None}, "missing_field", ("ids",)),
        ({"y_score": [0.1, 0.2]}, "length_mismatch", ("y_score",)),
        ({"records": [{"x": 1}]}, "length_mismatch", ("records",)),
        ({"y_score": [0.1, None, 0.2]}, "not_a_number", ("y_score", 1)),
        ({"y_score": [0.1, 0.2, 7]}, "out_of_range", ("y_score", 2)),
        ({"y_score": None, "y_pred": [0, 1, 1]}, "conflicting_outputs", ("y_pred",)),
        ({"records": [{"x": "high"}] * 3}, "mixed_feature_types", ("records",)),
        ({"slices": {"r\0": ["a", "b", "c"]}}, "invalid_field", ("slices",)),
        ({"records": [{"x\0": 1}] * 3}, "invalid_field", ("records",)),
        ({"slices": {"r": ["a", "b", 0.5]}}, "mixed_label_types", ("slices", "r", 2)),
        # The first bad row, though a later one is in a column that is checked earlier.
        ({"times": [ago(1), ago(1), "x"], "ids": ["a", None, "c"]}, "invalid_id", ("ids", 1)),
        ({"y_score": [3, 0.2, None], "y_true": [0, 5, 0]}, "out_of_range", ("y_score", 0)),
    ],
)
def test_a_bad_batch_is_refused_whole(lone, change, code, loc):
    lone.put()
    lone.predictions(ids=["z"], y_score=[0.5], records=[{"x": 1}])
    error = refusal(lone.predictions, **GOOD | change)
    assert (error.status, error.code, error.loc) == (422, code, loc)
    assert (lone.record().pending_rows, lone.stored_ids()) == (1, {"z"})


def test_times_in_any_zone_and_form_are_one_moment(lone):
    lone.put(window="hour")
    forms = ["2026-06-16T10:30:00Z", "2026-06-16t10:30:00.123456789z", "2026-06-16 16:00:00+05:30"]
    lone.predictions(**GOOD | {"times": forms})
    assert [(w["start"], w["n"]) for w in lone.windows()] == [("2026-06-16T10:00:00Z", 3)]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"ids": [7, "7", 7.0]}, "repeated_ids"),
        ({"times": [ago(hours=-2)] * 3}, "future_times"),
        ({"y_score": [-2, 0, 3]}, "no_threshold"),
    ],
)
def test_a_likely_mistake_is_stored_with_a_warning(lone, change, code):
    lone.put()
    assert codes(lone.predictions(**GOOD | change)) == {code}
    assert lone.windows()[0]["n"] == (1 if code == "repeated_ids" else 3)


def test_a_threshold_cuts_the_rows_that_are_stored(lone):
    lone.put()
    lone.predictions(**GOOD | {"y_score": [-2, 1, 3]}, y_true=[0, 0, 1])
    assert lone.windows()[0]["scores"]["precision"] is None
    for threshold, precision in ((0, 0.5), (2, 1.0)):
        lone.put(threshold=threshold)
        assert lone.windows()[0]["scores"]["precision"] == precision


def test_slices_are_limited_within_a_week_and_not_for_ever(lone):
    lone.limit(max_monitor_slices=8)
    lone.put()
    for day in range(20):
        lone.day(day, n=2, model_version=f"nightly-{day}")
        lone.day(day, n=2, tag="x", slices={"user": [day] * 2})
        if day == 3:
            lone.compact()
    error = refusal(lone.predictions, ids=[1, 2], y_pred=[0, 1], slices={"user": ["u", "v"]})
    assert error.code == "limit_exceeded" and "SCOREFOLD_MAX_MONITOR_SLICES" in error.detail


def test_a_day_that_would_be_too_large_to_read_is_refused(lone):
    lone.limit(max_monitor_bytes=60_000)
    lone.put()
    lone.day(1, n=500)
    lone.compact()
    assert "2026-06-16" in refusal(lone.day, days_ago=1, n=500, tag="x").detail
    # One wide row would widen them all.
    wide = {"ids": ["w"], "y_pred": [1], "records": [dict.fromkeys("abcdefghij", 1)]}
    assert refusal(lone.predictions, **wide).code == "limit_exceeded"
    lone.day(2, n=500)
    assert isinstance(refusal(lone.day, days_ago=3, n=500), UnavailableError)
    lone.keep_up()
    lone.day(3, n=500)
    assert [w["n"] for w in lone.windows()] == [500] * 3


def test_a_mistaken_first_batch_is_undone_by_erasing_it(lone):
    lone.put()
    lone.predictions(ids=["a"], y_pred=[1])
    lone.erase("a")
    lone.keep_up()
    assert lone.predictions(**GOOD)["n"] == 3


def test_a_dataset_gives_the_windows_that_its_lists_give(lone):
    labels = ["1", "2", "other"]
    lone.put(labels)
    lines = [
        f"{n:03},{ago(n % 2)},{n % 2 + 1},{n % 3 % 2 + 1},{n % 2},{n // 9},{n}" for n in range(18)
    ]
    dataset = store(lone, "\n".join(["key,at,guess,y,shop,v,amount", *lines]))
    named = {"id": dataset, "ids": "key", "times": "at", "y_pred": "guess", "slices": ["shop"]}
    lone.predictions(dataset=named | {"model_version": "v", "records": ["amount"]})
    lone.truth(dataset={"id": dataset, "ids": "key", "y_true": "y"})
    from_dataset, lone.name = lone.windows(), "lists"
    lone.put(labels)
    for line in lines:
        key, at, guess, y, shop, version, _ = line.split(",")
        row = {"ids": [key], "times": [at], "y_pred": [guess], "y_true": [y]}
        lone.predictions(**row, slices={"shop": [int(shop)]}, model_version=version)
    assert from_dataset == lone.windows()
    assert [w["n_labelled"] for w in from_dataset] == [9, 9]


def test_a_fault_in_a_dataset_names_its_row_and_column(lone):
    lone.put()
    dataset = store(lone, f"key,at,p\n1,{ago(1)},0.5\n2,2026-06-16 10:00,0.5\n")
    named = {"id": dataset, "ids": "key", "times": "at", "y_score": "p"}
    detail = refusal(lone.predictions, dataset=named).detail
    assert 'Row 2, column "at"' in detail and "no zone" in detail


def test_parquet_keeps_its_timestamps_float32_cuts_and_named_columns(lone):
    lone.put(["no", "yes"], positive_label="yes", threshold=0.7)
    at = pa.array([NOON - timedelta(days=1)] * 2, pa.timestamp("ns", "Asia/Tokyo"))
    yes = np.float32([0.7, 0.1])
    parquet.write_table(
        pa.table({"id": [1, 2], "at": at, "p_yes": yes, "p_no": 1 - yes}), file := BytesIO()
    )
    named = {"id": store(lone, file.getvalue()), "ids": "id", "times": "at"}
    lone.predictions(dataset=named | {"y_proba": ["p_yes", "p_no"]}, model_version="3")
    lone.truth(ids=["1", "2"], y_true=["yes", "no"])
    (window,) = lone.windows()
    assert (window["start"], window["scores"]["accuracy"]) == ("2026-06-16T00:00:00Z", 1)
    assert window["slices"][0]["value"] == "3"


@pytest.mark.parametrize(
    "ids",
    [
        pa.array([Decimal(1), Decimal(2**60 + 1)], pa.decimal128(38, 2)),
        pa.array([1, 2.0**53]),
        pa.array([1, 2.0**24 + 1], pa.float32()),
        "1\n1.23457E+18\n",
    ],
)
def test_ids_that_a_file_has_rounded_are_refused(lone, ids):
    lone.put()
    if isinstance(ids, str):
        content = "key,y\n" + ids.replace("\n", ",1\n")
    else:
        parquet.write_table(pa.table({"key": ids, "y": [1, 1]}), file := BytesIO())
        content = file.getvalue()
    error = refusal(lone.truth, dataset={"id": store(lone, content), "ids": "key", "y_true": "y"})
    assert error.code == "invalid_id" and 'Row 2, column "key"' in error.detail


def test_ids_and_versions_that_look_like_numbers_stay_as_written(lone):
    lone.put()
    dataset = store(lone, "phone,guess,v\n+4915,1,1.0\n4916,0,2.0\n+4917,0,\n")
    lone.predictions(
        dataset={"id": dataset, "ids": "phone", "y_pred": "guess", "model_version": "v"}
    )
    lone.predictions(ids=["a"], y_pred=[1], model_version="2.0")
    assert lone.stored_ids() == {"+4915", "4916", "+4917", "a"}
    slices = [(each["value"], each["n"]) for each in lone.windows()[0]["slices"]]
    assert slices == [("1.0", 1), ("2.0", 2), (None, 1)]


def test_records_may_all_be_empty(lone):
    lone.put()
    assert lone.predictions(**GOOD, records=[{}] * 3)["n"] == 3


def test_a_long_id_in_a_truth_or_an_erasure_stops_no_prediction(lone):
    lone.limit(max_monitor_bytes=60_000)
    lone.put()
    lone.day(1, n=500)
    lone.compact()
    lone.truth(ids=["x" * 200], y_true=[1])
    lone.erase("y" * 200)
    lone.compact()
    lone.day(1, n=100, tag="x")
    assert lone.windows()[0]["n"] == 600


def test_a_lowered_limit_stops_only_the_days_that_are_past_it(lone):
    lone.put()
    lone.day(2, n=500)
    lone.compact()
    lone.limit(max_monitor_bytes=20_000)
    lone.day(1, n=10)
    assert refusal(lone.day, days_ago=2, n=2).code == "limit_exceeded"


def test_a_small_window_of_logits_is_not_cut_like_probabilities(lone):
    lone.put()
    times = [ago(2), ago(2), ago(1), ago(1)]
    lone.predictions(ids=[1, 2, 3, 4], times=times, y_score=[-3, 4, 0.2, 0.4], y_true=[0, 1] * 2)
    for window in lone.windows():
        assert (window["scores"]["recall"], window["scores"]["roc_auc"]) == (None, 1)
        assert window["scores"].get("log_loss") is None and "no_threshold" in codes(window)


def test_scores_that_change_their_scale_under_a_threshold_are_doubted(lone):
    lone.put(threshold=0.7)
    assert codes(lone.predictions(**GOOD)) == set()
    assert codes(lone.predictions(**GOOD | {"y_score": [10, 60, 90]})) == {"scale_changed"}


def test_a_time_in_an_expired_window_is_not_blamed_on_retention(lone):
    lone.put(retention_days=2)
    lone.day(1)
    lone.wait(5)
    lone.keep_up()
    lone.put(retention_days=100)
    detail = refusal(lone.day, days_ago=1).detail
    assert "expired" in detail and "retention_days" not in detail


@pytest.mark.parametrize("unusual", [[], ["2026-06-15t23:59:59.999999999z"]])
def test_a_time_falls_in_the_day_of_its_instant_however_it_is_written(lone, unusual):
    lone.put()
    before = ["2026-06-15T23:59:59.999999Z", "2026-06-16 01:59:59+02:00", *unusual]
    times = [*before, "2026-06-16T00:00:00Z", "2026-06-15T18:30-0530", "2026-06-16T02:00:00+02"]
    lone.predictions(ids=times, times=times, y_pred=[1] * len(times))
    counts = {window["start"][:10]: window["n"] for window in lone.windows()}
    assert counts == {"2026-06-15": len(before), "2026-06-16": 3}
