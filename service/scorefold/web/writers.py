"""Where small writes wait: in the event loop, so that they hold no thread and no connection."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from scorefold.context import Context
from scorefold.workers.turns import Turns
from scorefold.workflows.monitors.grouping import Member, append_together

# With the groups', these leave 16 of Starlette's 40 threads to readers.
_THREADS, _SPARE_THREADS, _GROUP_THREADS = 16, 4, 4
_APPENDS_A_GROUP = 64


class _Waiting(NamedTuple):
    member: Member[Response]
    answer: "asyncio.Future[Response | None]"


class Writers:
    def __init__(self, context: Context) -> None:
        """Groups of appends work in `context`."""
        self._context = context
        patience = context.settings.max_request_seconds
        self._turns = Turns("writer", _THREADS, _SPARE_THREADS, patience)
        self._group_turns = asyncio.Semaphore(_GROUP_THREADS)
        # For each project whose appends are under way, those that wait and the task that serves.
        self._lanes: dict[str, tuple[deque[_Waiting], asyncio.Task[None]]] = {}

    @asynccontextmanager
    async def turn(self, project: str) -> AsyncIterator[None]:
        """Leave to write on a thread."""
        await self._turns.take(project)
        try:
            yield
        finally:
            self._turns.give_back(project)

    async def append(self, member: Member[Response]) -> Response | None:
        """Commits an append with the project's others that wait. None if it is to go alone."""
        project = member.caller.project
        if project not in self._lanes:
            self._lanes[project] = deque(), asyncio.create_task(self._serve(project))
        waiting = _Waiting(member, asyncio.get_running_loop().create_future())
        self._lanes[project][0].append(waiting)
        return await waiting.answer

    async def _serve(self, project: str) -> None:
        """No append waits for company: a group is those that came during the one before."""
        queue = self._lanes[project][0]
        try:
            while queue:
                async with self._group_turns:
                    size = min(len(queue), _APPENDS_A_GROUP)
                    await self._commit([queue.popleft() for _ in range(size)])
        finally:
            del self._lanes[project]

    async def _commit(self, group: list[_Waiting]) -> None:
        # A server that stops cancels its requests, and has told their callers so.
        if not (group := [each for each in group if not each.answer.cancelled()]):
            return
        members = [each.member for each in group]
        try:
            answers = await run_in_threadpool(append_together, members, self._context)
        except Exception as error:
            for each in group:
                if not each.answer.cancelled():
                    each.answer.set_exception(error)
        else:
            for each, answer in zip(group, answers, strict=True):
                if not each.answer.cancelled():
                    each.answer.set_result(answer)
