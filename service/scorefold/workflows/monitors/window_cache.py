"""Windows' answers: worked out once, and kept until their rows or the definition change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2b
from math import inf
from time import monotonic

from pydantic import TypeAdapter

from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.release import fingerprint
from scorefold.storage.monitors.records import Answer, OvertakenError
from scorefold.storage.monitors.rewriting import keep_answers
from scorefold.workflows.monitors.describing import Describer
from scorefold.workflows.monitors.history import History, Span
from scorefold.workflows.monitors.readings import Readings
from scorefold.workflows.monitors.window import has_default_truth, is_due
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Window, WindowSlice

# Kinds of answer. Each slicing's is a digest of its name.
WHOLE, READINGS = "whole", "readings"
CATCHING_UP = Code.CATCHING_UP
_SLICES = TypeAdapter(list[WindowSlice])
_KEEP_SECONDS = 2
_WINDOWS_A_QUERY = 24


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()


@contextmanager
def open_window_cache(name: str, context: Context, patience: float = inf) -> Iterator[WindowCache]:
    """A monitor's window cache. After `patience` seconds it `is_late`, but keeps its work."""
    with context.monitors.snapshot(name) as snapshot:
        cache = WindowCache(History(snapshot), context, patience)
        try:
            yield cache
        finally:
            cache.keep()


class WindowCache:
    def __init__(self, history: History, context: Context, patience: float) -> None:
        self.history, self._context = history, context
        self._deadline, self._least_work = monotonic() + patience, patience / 2
        self._definition = definition = history.definition
        self._describer = Describer(history, context.settings)
        scoring = (definition.form, definition.default_truth)
        is_uncut = definition.form.threshold is None and not history.inventory.are_probabilities
        self._scoring = _digest(fingerprint(), scoring, is_uncut, definition.request.time_zone)
        self._watching = _digest([(rule.metric, rule.slice) for rule in definition.alerts])
        self._unkept: list[Answer] = []
        self._kept_at = monotonic()

    @property
    def is_late(self) -> bool:
        return monotonic() > self._deadline

    def check_time(self) -> None:
        if self.is_late:
            cause = "The monitor has many windows to score, and is catching up."
            raise UnavailableError(CATCHING_UP, cause, "Try again: it goes on where it stopped.")

    def keep(self) -> None:
        answers, self._unkept, self._kept_at = self._unkept, [], monotonic()
        if answers:
            # A full disk should not stop a read.
            with suppress(OvertakenError, UnavailableError):
                keep_answers(self._context.database, self.history.monitor, answers, READINGS)

    def _note(self, answer: Answer) -> Answer:
        if self._least_work:
            # However long it took to pass the answers that are kept, a turn makes headway.
            self._deadline = max(self._deadline, monotonic() + self._least_work)
            self._least_work = 0
        self._unkept.append(answer)
        if monotonic() - self._kept_at > _KEEP_SECONDS:
            self.keep()
        return answer

    def spans(self, start: int, end: int) -> list[Span]:
        """The windows between two edges. Of one that has expired, only the edges are known."""
        history, around = self.history, self._definition.calendar.around
        expired = history.snapshot.answered(WHOLE, start, min(end, history.monitor.expired_before))
        return [Span(*around(each), 0, 0, 0) for each in expired] + history.spans(start, end)

    def _has_expired(self, span: Span) -> bool:
        return span.start < self.history.monitor.expired_before

    def _stamp(self, span: Span, *more: object) -> str:
        phase = [f(span, self._definition, self.history.now) for f in (is_due, has_default_truth)]
        return _digest(self._scoring, span, phase, more)

    def _answers(
        self, span: Span, stored: Sequence[Answer], slicings: Collection[str]
    ) -> list[Answer]:
        describer, current = self._describer, {each.kind: each for each in stored}

        def answer(kind: str, stamp: str, work: Callable[[], str]) -> Answer:
            if kind in current and current[kind].stamp == stamp:
                return current[kind]
            return self._note(Answer(span.start, kind, stamp, work()))

        def whole() -> str:
            return describer.whole(span).model_dump_json()

        def sliced(name: str) -> str:
            return _SLICES.dump_json(describer.slices(span, name)).decode()

        stamp = self._stamp(span, describer.scores_depend_on(span))
        return [
            answer(WHOLE, self._stamp(span, describer.whole_depends_on(span)), whole),
            *(answer(_digest(name), stamp, partial(sliced, name)) for name in slicings),
        ]

    def answers(
        self, spans: Sequence[Span], slicings: Collection[str] | None = None
    ) -> Iterator[list[Answer]]:
        """For each window, its own answer and those of the `slicings`, or of all."""
        kinds = None if slicings is None else [WHOLE, *map(_digest, slicings)]
        held = [
            name for name in self.history.inventory.slices if slicings is None or name in slicings
        ]
        for at in range(0, len(spans), _WINDOWS_A_QUERY):
            some, stored = spans[at : at + _WINDOWS_A_QUERY], defaultdict(list)
            for each in self.history.snapshot.answers(kinds, some[0].start, some[-1].end):
                if each.kind != READINGS:
                    stored[each.start].append(each)
            for span in some:
                found = stored[span.start]
                yield found if self._has_expired(span) else self._answers(span, found, held)

    def readings(self, end: int) -> list[tuple[Span, Readings]]:
        """The readings of every window before `end` that is due."""
        stored = {each.start: each for each in self.history.snapshot.answers([READINGS], 0, end)}
        found = []
        for span in self.spans(0, end):
            if not is_due(span, self._definition, self.history.now) and not self._has_expired(span):
                continue
            stamp = self._watching
            if not self._has_expired(span):
                stamp = self._stamp(span, stamp, self._describer.scores_depend_on(span))
            answer = stored.get(span.start)
            if answer is None or answer.stamp != stamp:
                readings = Readings.of(self._for_alerts(span), self._definition.alerts)
                answer = self._note(Answer(span.start, READINGS, stamp, readings.dump()))
                self.check_time()
            found.append((span, Readings.parse(answer.document)))
        return found

    def _for_alerts(self, span: Span) -> Window:
        if not self._has_expired(span):
            return self._describer.for_alerts(span)
        slicings = {rule.slice for rule in self._definition.alerts if rule.slice is not None}
        return to_window(next(self.answers([span], slicings)))


def to_window(answers: Sequence[Answer]) -> Window:
    window = Window.model_validate_json(next(a.document for a in answers if a.kind == WHOLE))
    slices = [s for a in answers if a.kind != WHOLE for s in _SLICES.validate_json(a.document)]
    window.slices = sorted(slices, key=lambda each: each.name)
    return window
