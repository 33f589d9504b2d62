import hmac
from base64 import b64decode, b64encode
from datetime import timedelta

import pytest

from scorefold.errors import InvalidInputError, NotFoundError
from scorefold.jobs.sender import Sender
from scorefold.storage.leases import Leases
from scorefold.storage.outbox import Outcome
from scorefold_schemas.events import JobEvent
from tests.jobs.calls import wait_for
from tests.receiver import Receiver
from tests.webhooks.conftest import LEASE

DAY = 86_400


def versions(messages):
    return [message.json()["data"]["version"] for message in messages]


def test_a_message_is_signed_as_the_standard_says_and_sent_once(hooks, clock):
    webhook = hooks.add(path="/in/a?token=1")
    hooks.announce("猫")
    (message,) = hooks.send()
    signed = f"{message.id}.{message.headers['webhook-timestamp']}.".encode() + message.body
    digest = hmac.digest(b64decode(webhook.secret.removeprefix("whsec_")), signed, "sha256")
    assert message.headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"
    assert (message.path, message.json()["type"]) == ("/in/a?token=1", "run.created")
    assert (versions([message]), message.json()["timestamp"]) == (["猫"], clock.now.isoformat())
    clock.advance(DAY)
    assert hooks.send() == []


def test_an_event_reaches_only_its_projects_webhooks_that_want_it(hooks):
    blue = hooks.of("blue")
    own, theirs = hooks.add(), blue.add(path="/blue")
    hooks.add("run.failed", path="/in/failed")
    hooks.announce()
    assert [message.path for message in hooks.send()] == ["/in"]
    assert [each.id for each in blue.listed()] == [theirs.id]
    for reach in (lambda: blue.failures(own), lambda: blue.context.webhooks.delete(own.id)):
        with pytest.raises(NotFoundError):
            reach()


def test_an_event_is_lost_only_with_its_cause_or_its_webhook(hooks):
    webhook, project = hooks.add("job.finished", "run.created"), hooks.context.project
    with pytest.raises(KeyError), project.writing() as connection:
        project.announce(connection, "job.finished", JobEvent(id="a", kind="cv", status="failed"))
        raise KeyError
    assert hooks.send() == []
    hooks.announce()
    hooks.context.webhooks.delete(webhook.id)
    assert hooks.send() == []
    audit = [(each.action, each.target) for each in project.records(None, 9)[0]]
    assert audit == [("delete_webhook", webhook.id), ("create_webhook", webhook.id)]


def test_every_ending_of_a_job_is_told_without_its_rows(hooks):
    hooks.add("job.finished")
    jobs, leases = hooks.context.jobs, Leases(hooks.context.database, hooks.context.settings)
    with hooks.context.project.writing() as connection:
        ids = [jobs.insert("cv", '"row"', lambda job: job.id, connection) for _ in range(3)]
    leases.succeed(leases.claim(), lambda _: '"row"')
    leases.fail(leases.claim(), '"row"')
    jobs.cancel(ids[2])
    assert [message.json()["data"] for message in hooks.send()] == [
        {"id": job, "kind": "cv", "status": status, "url": f"/ui/jobs/{job}"}
        for job, status in zip(ids, ["succeeded", "failed", "cancelled"], strict=True)
    ]


def test_a_refused_message_is_tried_for_days_under_one_id_and_blocks_no_other(hooks, clock):
    webhook, started = hooks.add(), clock.now
    hooks.receiver.answer = lambda message: 500 if versions([message]) == ["bad"] else 200
    for version in ("bad", "good"):
        hooks.announce(version)
    assert versions(hooks.send()) == ["bad", "good"] and hooks.send() == []
    while (failure := hooks.failures(webhook)[0]).retry_at:
        clock.now = failure.retry_at
        assert [message.id for message in hooks.send()] == [failure.event_id]
    assert (failure.status, failure.attempts) == (500, len(hooks.receiver.tried) - 1)
    assert timedelta(days=3) <= clock.now - started < timedelta(days=3.5)
    for days, left in ((6, 1), (1, 0)):
        clock.advance(days * DAY)
        hooks.outbox.delete_old()
        assert len(hooks.failures(webhook)) == left


def test_what_an_outage_held_back_follows_the_first_message_that_arrives(hooks, clock):
    webhook, hooks.receiver.answer = hooks.add(), lambda _: 503
    hooks.announce("old")
    for _ in range(6):
        clock.advance(3_600)
        hooks.send()
    clock.advance(2)
    hooks.receiver.answer = lambda _: 200
    hooks.announce("new")
    assert versions(hooks.send()) == ["new", "old"] and hooks.failures(webhook) == []


def test_retry_after_holds_back_every_message(hooks, clock):
    hooks.add()
    hooks.receiver.answer = lambda _: (429, {"Retry-After": "90"})
    for version in "12":
        hooks.announce(version)
    assert versions(hooks.send()) == ["1"]
    hooks.receiver.answer = lambda _: 200
    clock.advance(89)
    assert hooks.send() == []
    clock.advance(1)
    assert sorted(versions(hooks.send())) == ["1", "2"]


def test_a_410_disables_the_webhook(hooks, clock):
    webhook, hooks.receiver.answer = hooks.add(), lambda _: 410
    for version in "12":
        hooks.announce(version)
    assert len(hooks.send()) == 1
    hooks.announce()
    clock.advance(DAY)
    assert hooks.send() == [] and hooks.listed()[0].disabled_at
    assert [(each.status, each.retry_at) for each in hooks.failures(webhook)] == [(410, None)] * 2


def test_a_dead_senders_message_goes_to_another_when_its_lease_ends(hooks, clock):
    webhook = hooks.add()
    hooks.announce()
    ((hold, due),) = hooks.outbox.claim()
    clock.advance(LEASE - 1)
    assert hooks.send() == []
    clock.advance(1)
    ((_, again),) = hooks.outbox.claim()
    assert again == due
    # The first was only frozen, and has no say any more.
    assert hooks.outbox.settle(hold, due, Outcome(410, "Gone.")) is None
    assert hooks.failures(webhook) == [] and hooks.outbox.claim() == []


def test_a_redirect_is_not_followed(lone):
    webhook = lone.add()
    lone.receiver.answer = lambda _: (307, {"Location": f"{lone.receiver.url}/elsewhere"})
    lone.announce()
    assert [message.path for message in lone.send()] == ["/in"]
    assert "Redirects are not followed" in lone.failures(webhook)[0].error


def test_a_prefix_that_was_taken_away_is_not_called(lone):
    webhook = lone.add()
    lone.announce()
    lone.set(webhook_prefixes=f"default={lone.receiver.url}/other")
    assert lone.send() == []
    assert "SCOREFOLD_WEBHOOK_PREFIXES" in lone.failures(webhook)[0].error


def test_an_answer_that_trickles_is_cut_off(lone):
    webhook, lone.receiver.answer = lone.add(), lambda _: "trickle"
    lone.set(webhook_timeout_seconds=0.2)
    lone.announce()
    lone.send()
    assert lone.failures(webhook)[0].error == "No answer came within 0.2 s."


def test_secrets_are_not_listed_even_in_a_failure(lone):
    with Receiver() as gone:
        lone.set(webhook_prefixes=f"default={gone.url}")
    slack = lone.add(url=f"{gone.url}/services/token", format="slack")
    lone.add(url=f"{gone.url}/in?token")
    lone.announce()
    lone.send()
    assert [(each.url, each.secret) for each in lone.listed()] == [
        (f"{gone.url}/in?...", None),
        (f"{gone.url}/...", None),
    ]
    (failure,) = lone.failures(slack)
    assert failure.error.startswith("Could not connect") and "token" not in failure.error


def test_a_project_has_a_limit(lone):
    lone.set(max_webhooks=1)
    lone.add()
    with pytest.raises(InvalidInputError, match="SCOREFOLD_MAX_WEBHOOKS"):
        lone.add()


def test_users_text_stays_text_in_slack(lone):
    lone.add("run.failed", format="slack")
    gates = ["recall for <!channel> & *b*\n<https://a.test|c>", *["&" * 999] * 40]
    lone.announce(kind="run.failed", passed=False, gates=gates, url="https://ml.test/ui/a")
    body = lone.send()[0].json()
    words, link = (block["text"] for block in body["blocks"])
    assert words["type"] == "plain_text" and len(words["text"]) <= 3_000 and not body["mrkdwn"]
    assert words["text"].splitlines()[:2] == [
        "Run churn 1 did not pass its gates.",
        "• recall for &lt;!channel&gt; &amp; *b*\\n&lt;https://a.test|c&gt;",
    ]
    assert link["text"] == "<https://ml.test/ui/a|Open in Scorefold>" and "<" not in body["text"]


def test_two_senders_send_each_event_once_past_receivers_that_hang(hooks):
    hooks.set(webhook_timeout_seconds=600, drain_seconds=0.1)
    receiver = hooks.receiver
    receiver.answer = lambda message: 200 if message.path == "/in" else "trickle"
    for path in [*(f"/in/{number}" for number in range(8)), "/in"]:
        hooks.add(path=path)
    senders = [Sender(hooks.context), Sender(hooks.context)]
    try:
        for number in range(10):
            hooks.announce(str(number))
        wait_for(lambda: len(receiver.taken) >= 10 and len(receiver.tried) >= 18)
        assert (versions(receiver.taken), len(receiver.tried)) == (list("0123456789"), 18)
    finally:
        receiver.closing.set()
        for sender in senders:
            sender.stop()
