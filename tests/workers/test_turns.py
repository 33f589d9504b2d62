import asyncio

import pytest

from scorefold.errors import UnavailableError
from scorefold.workers.turns import Turns


async def waiting(turns, served, *projects):
    async def wait(project):
        await turns.take(project)
        served.append(project)

    tasks = [asyncio.create_task(wait(project)) for project in projects]
    await asyncio.sleep(0.01)
    return tasks


def test_only_a_project_that_holds_none_gets_the_spare_turn():
    async def served():
        found = []
        await waiting(Turns("worker", 2, 1, 60), found, *"aaaabbc")
        return found

    assert asyncio.run(served()) == ["a", "a", "b"]


def test_projects_alternate_however_many_one_has_waiting():
    async def served():
        turns, found = Turns("worker", 1, 0, 60), []
        await waiting(turns, found, *"aaaaabbc")
        for _ in range(7):
            turns.give_back(found[-1])
            await asyncio.sleep(0.01)
        return found

    assert "".join(asyncio.run(served())) == "abcabaaa"


@pytest.mark.parametrize("comes_first", [False, True])
def test_a_turn_is_not_lost_with_a_caller_that_left(comes_first):
    async def served():
        turns, found = Turns("worker", 1, 0, 60), []
        _, left, _ = await waiting(turns, found, *"abc")
        steps = [left.cancel, lambda: turns.give_back("a")]
        for step in reversed(steps) if comes_first else steps:
            step()
        await asyncio.sleep(0.01)
        return found

    assert asyncio.run(served()) == ["a", "c"]


def test_a_wait_ends_in_a_refusal():
    with pytest.raises(UnavailableError, match=r"no writer came free in 0\.01 seconds"):
        asyncio.run(Turns("writer", 0, 0, 0.01).take("a"))
