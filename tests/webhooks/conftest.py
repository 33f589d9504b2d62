"""`hooks` runs a test on both databases, and `lone` on SQLite alone."""

from contextlib import closing

import pytest

from scorefold.callers import Caller
from scorefold.context import Context
from scorefold.jobs.posting import attempt
from scorefold.limits import Limits
from scorefold.settings import Settings
from scorefold.storage.outbox import Outbox
from scorefold.workflows import webhooks
from scorefold_schemas.events import RunEvent
from scorefold_schemas.webhooks import WebhookQuery, WebhookRequest
from tests.receiver import Receiver
from tests.storage.conftest import (
    clock,
    context,
    database,
    database_url,
    new_database_url,
    new_schema,
)

__all__ = ["clock", "context", "database", "database_url", "new_database_url", "new_schema"]

LEASE = 30


class Hooks:
    """A project's webhooks, which send only when told to."""

    def __init__(self, context, receiver):
        self.context, self.receiver = context, receiver
        self.outbox = Outbox(context.database, LEASE)
        self.set(webhook_prefixes=f"default={receiver.url}/in,blue={receiver.url}/blue")

    def set(self, **changed):
        settings = Settings(**dict(self.context.settings) | changed)
        self.context = self.context.but(settings=settings, limits=Limits(settings))

    def of(self, project):
        return Hooks(self.context.but(caller=Caller("key", project)), self.receiver)

    def add(self, *events, path="/in", **more):
        body = {"url": self.receiver.url + path, "events": list(events or ["run.created"])}
        return webhooks.create_webhook(WebhookRequest(**body | more), self.context)

    def announce(self, version="1", kind="run.created", **more):
        event = {"evaluation": "churn", "version": version, "n": 4, "scores": {"f1": 0.5}}
        with self.context.project.writing() as connection:
            self.context.project.announce(connection, kind, RunEvent(**event | more))

    def send(self):
        """Makes every attempt that is due, and gives their messages."""
        before = len(self.receiver.tried)
        for hold, first in self.outbox.claim():
            due = first
            while due is not None:
                due = self.outbox.settle(hold, due, attempt(hold, due, self.context.settings))
        return self.receiver.tried[before:]

    def failures(self, webhook, **query):
        return webhooks.list_failures(webhook.id, WebhookQuery(**query), self.context).items

    def listed(self):
        return webhooks.list_webhooks(WebhookQuery(), self.context).items


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as running:
        yield running


@pytest.fixture
def hooks(context, receiver):
    return Hooks(context, receiver)


@pytest.fixture
def lone(tmp_path, receiver):
    with closing(Context(Settings(data_dir=tmp_path))) as opened:
        yield Hooks(opened, receiver)
