import pytest
from pydantic import ValidationError
from scipy.stats import binomtest

from scorefold.errors import ConflictError
from scorefold.workflows.monitors import registry
from scorefold_schemas.monitors import MonitorQuery
from tests.monitors.driver import ago, codes
from tests.monitors.test_feeding import refusal, store

RECALL = [{"metric": "recall"}]


@pytest.mark.parametrize(
    ("fields", "loc"),
    [
        ({"labels": [1]}, ("labels",)),
        ({"labels": [1, 1]}, ("labels", 1)),
        ({"labels": "abc", "threshold": 0.5}, ("threshold",)),
        ({"labels": "ab", "threshold": 0.5}, ("positive_label",)),
        ({"default_y_true": 2}, ("default_y_true",)),
        ({"open_days": 9, "retention_days": 8}, ("open_days",)),
        ({"open_days": 1, "truth_delay_hours": 25}, ("truth_delay_hours",)),
        ({"alerts": RECALL}, ("alerts", 0)),
        ({"alerts": [{"metric": "recal", "min": 0.5}]}, ("alerts", 0, "metric")),
        ({"alerts": [{"metric": "recall", "min": 70}]}, ("alerts", 0, "min")),
        ({"alerts": [{"metric": "f1", "min": 0.5, "tolerance": 0.1}]}, ("alerts", 0, "tolerance")),
        ({"reference": {"start": ago(2), "end": ago(1)}}, ("reference",)),
    ],
)
def test_a_definition_that_cannot_work_is_refused(lone, fields, loc):
    assert refusal(lone.put, **fields).loc == loc


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../etc/passwd", "Europe", "", "a\0b"])
def test_an_unknown_zone_is_refused(lone, zone):
    with pytest.raises(ValidationError, match="IANA"):
        lone.put(time_zone=zone)


def test_monitors_are_limited_but_can_still_be_changed(lone):
    lone.limit(max_monitors=1)
    lone.put()
    assert lone.put(window="week")["window"] == "week"
    lone.name = "second"
    assert "SCOREFOLD_MAX_MONITORS" in refusal(lone.put).detail


@pytest.mark.parametrize(
    ("rows", "change"),
    [
        ({"y_pred": [1]}, {"labels": [1, 0]}),
        ({"y_score": [0.5]}, {"labels": [0, 1, 2]}),
        ({"y_score": [0.5]}, {"positive_label": 0}),
        (None, {"labels": [1, 0]}),
    ],
)
def test_a_change_that_the_rows_cannot_take_is_a_conflict(lone, rows, change):
    lone.put(**change)
    lone.put()
    lone.predictions(ids=["a"], **rows) if rows else lone.truth(ids=["a"], y_true=[1])
    for _ in ("pending", "compacted"):
        assert isinstance(refusal(lone.put, **change), ConflictError)
        lone.compact()


def test_a_class_can_be_added_beside_predicted_labels(lone):
    lone.put()
    lone.predictions(ids=["a", "b"], y_pred=[0, 1], y_true=[0, None])
    lone.put([0, 1, 2])
    lone.truth(ids=["b"], y_true=[2])
    assert lone.windows()[0]["scores"]["accuracy"] == 0.5


def test_a_reference_is_copied_and_gives_its_intervals_end(lone):
    dataset = store(lone, "y,guess\n" + "1,1\n" * 32 + "1,0\n" * 8 + "0,0\n" * 400)
    reference = {"id": dataset, "y_true": "y", "y_pred": "guess"}
    assert codes(lone.put(reference=reference, alerts=RECALL)) == {"small_reference"}
    lone.context.datasets.delete(dataset)
    lone.put(
        reference=reference, alerts=[{"metric": "recall", "tolerance": 0.05}, {"metric": "fnr"}]
    )
    answer, low = lone.alerts(), binomtest(32, 40).proportion_ci(method="wilson").low
    assert [each["bound"] for each in answer["alerts"]] == pytest.approx([low - 0.05, 1 - low])
    assert codes(answer) == {"small_reference"}
    error = refusal(lone.put, reference=reference, alerts=[{"metric": "roc_auc"}])
    assert error.loc == ("alerts", 0)


def test_a_fault_in_a_reference_is_placed_there(lone):
    reference = {"id": store(lone, "y,guess\n1,1\n0,2\n"), "y_true": "y", "y_pred": "guess"}
    assert 'Row 2, column "guess"' in refusal(lone.put, reference=reference).detail
    assert refusal(lone.put, reference=reference | {"y_pred": "p"}).loc == ("reference", "y_pred")


def test_a_period_stays_as_it_was_copied(lone):
    lone.put()
    rows, _ = lone.day(5), lone.day(4, recall=0.5)
    period = {"start": ago(5), "end": ago(4)}
    lone.put(reference=period, alerts=RECALL)
    bound = lone.alert()["bound"]
    assert bound == pytest.approx(binomtest(180, 200).proportion_ci(method="wilson").low)
    lone.erase(*rows["ids"])
    lone.put(reference=period, alerts=RECALL, window="week")
    lone.compact()
    assert lone.alert()["bound"] == bound
    assert lone.stored_ids().isdisjoint(rows["ids"])


def test_a_period_with_uneven_truth_is_no_reference(lone):
    lone.put()
    rows = lone.day(5, recall=1, labelled=False)
    lone.truth(ids=rows["ids"][1::2] + rows["ids"][:20:2], y_true=[1] * 200 + [0] * 10)
    assert refusal(lone.put, reference={"start": ago(6), "end": ago(4)}).code == "uneven_truth"


@pytest.mark.parametrize(
    ("columns", "rows", "threshold", "differs"),
    [
        ({"y_score": "p"}, {"y_score": [0.4], "y_pred": [1]}, None, True),
        ({"y_score": "p"}, {"y_score": [0.4], "y_pred": [1]}, 0.3, False),
        ({"y_pred": "y"}, {"y_score": [0.4]}, None, True),
        ({"y_score": "p"}, {"y_score": [40]}, 0.5, True),
        ({"y_score": "p"}, {"y_proba": [[0.6, 0.4]]}, None, False),
    ],
)
def test_a_reference_that_is_cut_or_scaled_otherwise_is_doubted(
    lone, columns, rows, threshold, differs
):
    reference = {"id": store(lone, "y,p\n1,0.9\n1,0.4\n0,0.1\n"), "y_true": "y", **columns}
    lone.put(reference=reference, alerts=RECALL, threshold=threshold)
    assert "reference_differs" not in codes(lone.alerts())
    lone.predictions(ids=["a"], **rows)
    assert ("reference_differs" in codes(lone.alerts())) == differs


def test_a_period_is_copied_again_under_another_default_truth(lone):
    lone.put()
    ids = list(range(400))
    lone.predictions(ids=ids, times=[ago(5)] * 400, y_pred=[0, 1] * 200)
    lone.truth(ids=ids[:200], y_true=[1, 1, 0, 0] * 50)
    fields = {"reference": {"start": ago(6), "end": ago(4)}, "alerts": [{"metric": "precision"}]}
    assert "partial_truth" in codes(lone.put(**fields))
    assert "partial_truth" not in codes(lone.put(**fields, default_y_true=0))
    low = binomtest(50, 200).proportion_ci(method="wilson").low
    assert lone.alert()["bound"] == pytest.approx(low)


def test_a_period_that_has_not_ended_is_refused(lone):
    lone.put()
    lone.day(1)
    error = refusal(lone.put, reference={"start": ago(2), "end": ago(-30)})
    assert error.loc == ("reference", "end")


def test_a_cursor_outlives_a_change_of_window(lone):
    lone.put()
    lone.day(2, n=4), lone.day(1, n=4)
    cursor = lone.page(limit=1)["next_cursor"]
    lone.put(window="week")
    assert [(w["n"], w["n_labelled"]) for w in lone.windows(cursor=cursor)] == [(8, 8)]


def test_a_status_that_no_job_refreshes_is_not_shown(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.5}])
    lone.day(1)
    lone.keep_up()
    assert registry.get_monitor(lone.name, lone.context).status == "passed"
    lone.wait(2)
    (listed,) = registry.list_monitors(MonitorQuery(), lone.context).items
    for shown in (listed, registry.get_monitor(lone.name, lone.context)):
        assert (shown.status, shown.warnings[0].code) == ("inconclusive", "stale_status")


def test_leaving_retention_out_drops_no_rows(lone):
    lone.put(retention_days=900)
    lone.day(500, n=2)
    assert refusal(lone.put).loc == ("retention_days",)
    assert lone.put(retention_days=400)["retention_days"] == 400


def test_a_dataset_with_times_is_scored_by_its_windows(lone):
    """Recall is 0.5 on three days with 20 positives, and 1 on a day with 200."""
    rows = [f"2013-03-0{day}T12:00:00Z,1,{i % 2}" for day in (1, 2, 3) for i in range(20)]
    text = "\n".join(["at,y,p", *rows, *["2013-03-04T12:00:00Z,1,1"] * 200])
    reference = {"id": store(lone, text), "y_true": "y", "y_pred": "p"}
    lone.put(reference=reference, alerts=RECALL)
    assert lone.alert()["bound"] > 0.8
    lone.put(reference=reference | {"times": "at"}, alerts=RECALL)
    assert lone.alert()["bound"] == pytest.approx(0.625 - 0.25 / 2)
