import asyncio

import pytest

from scorefold.errors import StalledError
from scorefold.web import body


def test_a_body_that_trickles_in_is_cut_off(monkeypatch):
    monkeypatch.setattr(body, "_STALLED_SECONDS", 0.2)

    async def trickle():
        for _ in range(100):
            await asyncio.sleep(0.02)
            yield b"x"

    async def spool():
        async with body.spooled(trickle()):
            pass

    with pytest.raises(StalledError, match="bytes a second"):
        asyncio.run(spool())
