"""Threads that send queued events. Each busy webhook has its own, so none waits for another."""

import logging
from threading import Event, Thread
from time import monotonic

from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.jobs.loops import start_loop
from scorefold.logs import log, trace
from scorefold.storage.outbox import Delivery, Hold, Outbox, Outcome

_POLL_SECONDS = 0.25
_SWEEP_SECONDS = 3_600
# An attempt that is cut short is made again once its lease has ended.
_DRAIN_SECONDS = 2


class Sender:
    def __init__(self, context: Context) -> None:
        self._settings = context.settings
        self._outbox = Outbox(context.database, 2 * self._settings.webhook_timeout_seconds)
        self._stopping = Event()
        self._sending: list[Thread] = []
        self._loops = [
            start_loop("webhook", self._dispatch, _POLL_SECONDS, self._stopping),
            start_loop("webhook", self._outbox.delete_old, _SWEEP_SECONDS, self._stopping),
        ]

    def stop(self) -> None:
        self._stopping.set()
        deadline = monotonic() + min(_DRAIN_SECONDS, self._settings.drain_seconds)
        for thread in (*self._loops, *self._sending):
            thread.join(deadline - monotonic())

    def _dispatch(self) -> None:
        self._sending = [thread for thread in self._sending if thread.is_alive()]
        for claimed in self._outbox.claim():
            thread = Thread(target=self._send, args=claimed, name="webhook", daemon=True)
            thread.start()
            self._sending.append(thread)

    def _send(self, hold: Hold, due: Delivery | None) -> None:
        whose = {"webhook": hold.id, "project": hold.project}
        try:
            while due is not None:
                outcome = self._attempt(hold, due)
                if outcome.error is not None:
                    how = {
                        "event": due.event,
                        "attempt": due.attempts + 1,
                        "status": outcome.status,
                    }
                    log(logging.WARNING, "webhook failed", **whose, **how)
                due = self._outbox.settle(hold, due, outcome, go_on=not self._stopping.is_set())
        except UnavailableError as error:
            log(logging.WARNING, "webhook waits for the store", **whose, detail=error.detail)

    def _attempt(self, hold: Hold, due: Delivery) -> Outcome:
        # Imported here, so that a server without webhooks starts no later for them.
        from scorefold.jobs.posting import attempt

        try:
            return attempt(hold, due, self._settings)
        except Exception as error:
            # Counted as a failure, or this one event would block all that follow it.
            log(logging.ERROR, "webhook runner failed", webhook=hold.id, trace=trace(error))
            return Outcome(error="The service could not send it. Its log says where it failed.")
