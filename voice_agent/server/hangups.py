"""Stopping a request's work when the caller hangs up. Starlette sees to that only for a streamed response."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from fastapi import Request

T = TypeVar("T")


async def unless_hung_up(request: Request, work: Coroutine[Any, Any, T]) -> T | None:
    """None if the caller hung up first. The request's body must have been read."""
    working = asyncio.create_task(work)

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        working.cancel()

    watching = asyncio.create_task(watch())
    try:
        return await working
    except asyncio.CancelledError:
        if not watching.done():
            raise
        return None
    finally:
        watching.cancel()
