"""Sharing a few workers or threads between projects."""

import asyncio
from collections import Counter, deque

from scorefold.errors import UnavailableError
from scorefold_schemas.codes import Code


def overloaded(why: str) -> UnavailableError:
    remedy = "Try again after Retry-After, or send a job."
    return UnavailableError(Code.OVERLOADED, f"The service is busy: {why}.", remedy)


class Turns:
    """A semaphore whose next turn goes to the project that holds fewest. For the event loop.

    One project may take all `size` turns, so `spare` more are kept for those that hold none.
    """

    def __init__(self, what: str, size: int, spare: int, patience: float) -> None:
        self._what, self._size, self._spare, self._patience = what, size, spare, patience
        self._held: Counter[str] = Counter()
        # Among projects that hold as many, the first here is next.
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    async def take(self, project: str) -> None:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(project, deque()).append(turn)
        self._hand_out()
        try:
            async with asyncio.timeout(self._patience):
                await turn
        except BaseException as error:
            # The turn may have come just as the wait ended.
            if not turn.cancelled():
                self.give_back(project)
            if isinstance(error, TimeoutError):
                why = f"no {self._what} came free in {self._patience:g} seconds"
                raise overloaded(why) from None
            raise

    def give_back(self, project: str) -> None:
        self._held[project] -= 1
        if project in self._waiting:
            self._waiting[project] = self._waiting.pop(project)
        self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting:
            project = min(self._waiting, key=self._held.__getitem__)
            if self._held.total() >= self._size + (0 if self._held[project] else self._spare):
                return
            queue = self._waiting.pop(project)
            if not (turn := queue.popleft()).cancelled():
                self._held[project] += 1
                turn.set_result(None)
            if queue:
                self._waiting[project] = queue
