"""Appends that are committed together end as they would have one by one."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from scorefold.callers import ANONYMOUS
from scorefold.errors import UnavailableError
from scorefold.storage import schema
from scorefold.workflows.monitors import feeding
from scorefold.workflows.monitors.grouping import Member, append_together
from scorefold.workflows.repeats import store_once
from scorefold_schemas.monitor_batches import Appended, PredictionBatch, TruthBatch
from tests.contract.calls import post
from tests.monitors.driver import Driver, ago
from tests.storage.stores import count_rows, refuse_inserts


def member(monitor, key=None, **body):
    workflow, kind = feeding.append_predictions, PredictionBatch
    if not body.keys() & {"y_pred", "y_score"}:
        workflow, kind = feeding.append_truth, TruthBatch
    work = partial(feeding.feed, partial(workflow, monitor.name), kind.model_validate(body))
    return Member(ANONYMOUS, partial(store_once, work, Appended, key, lambda: repr(body)))


def test_a_group_leaves_the_windows_that_single_appends_do(context):
    first, second, alone = monitors = [Driver(context) for _ in range(3)]
    for each in monitors:
        each.put()
        each.predictions(ids=["start"], y_pred=[1], times=[ago(3)])
    sent = [{"ids": [n], "y_pred": [n % 3 % 2], "times": [ago(n % 2 + 1)]} for n in range(12)]
    sent += [{"ids": [n], "y_true": [n % 2]} for n in range(10)]
    members = [member(each, **body) for body in sent for each in (first, second)]
    assert [answer.n for answer in append_together(members, context)] == [1] * 44
    for body in sent:
        member(alone, **body).work(context)
    assert sum(window["n_labelled"] for window in alone.windows()) == 10
    assert first.windows() == second.windows() == alone.windows()


def test_a_refused_or_repeated_append_is_left_out_and_spoils_no_other(monitor):
    monitor.put()
    monitor.predictions(ids=["start"], y_pred=[1])
    members = [
        member(monitor, "once", ids=["a"], y_pred=[1]),
        member(monitor, ids=["b"], y_pred=[7]),
        member(monitor, "once", ids=["c"], y_pred=[0]),
        member(monitor, ids=["d"], y_pred=[0]),
    ]
    answers = append_together(members, monitor.context)
    assert [answer is not None for answer in answers] == [True, False, False, True]
    assert append_together(members[:1], monitor.context) == [None]
    assert members[0].work(monitor.context) == answers[0]
    assert monitor.stored_ids() == {"start", "a", "d"}


def test_a_first_append_settles_what_the_rest_of_its_group_may_send(monitor):
    monitor.put()
    members = [member(monitor, ids=["a"], y_pred=[1]), member(monitor, ids=["b"], y_score=[0.5])]
    assert append_together(members, monitor.context)[1] is None
    assert monitor.stored_ids() == {"a"}


def test_nothing_is_acknowledged_that_was_not_committed(monitor):
    monitor.put()
    database, only = monitor.context.database, member(monitor, "once", ids=["a"], y_pred=[1])
    refuse_inserts(database, "idempotency_keys")
    assert append_together([only], monitor.context) == [None]
    with pytest.raises(UnavailableError, match="disk_full"):
        only.work(monitor.context)
    assert count_rows(database, schema.monitor_batches) == 0


def test_many_callers_rows_all_arrive_once(client):
    path = "/monitors/crowded"
    client.put(path, json={"labels": [0, 1]}).raise_for_status()

    def send(n):
        # Each is sent twice under its key, and every tenth has a class that does not exist.
        body = {"ids": [n // 2], "y_pred": [1 if n // 2 % 10 else 7]}
        headers = {"Idempotency-Key": f"crowded-{n // 2}"}
        return client.post(f"{path}/predictions", json=body, headers=headers).status_code

    with ThreadPoolExecutor(16) as callers:
        statuses = list(callers.map(send, range(200)))
    assert statuses == [200 if n // 2 % 10 else 422 for n in range(200)]
    post(client, f"{path}/truth", {"ids": [1], "y_true": [1]})
    assert sum(each["n"] for each in client.get(f"{path}/windows").json()["items"]) == 90
    client.delete(path)
