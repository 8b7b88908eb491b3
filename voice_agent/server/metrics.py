"""Figures for Prometheus."""

import asyncio
from copy import deepcopy

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from voice_agent.server.context import TheApp, TheConnections
from voice_agent.telemetry import Tally

router = APIRouter()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(app: TheApp, connections: TheConnections) -> PlainTextResponse:
    figures = deepcopy(app.telemetry.tally), len(connections.calls()), len(asyncio.all_tasks())
    return PlainTextResponse(await asyncio.to_thread(_text, *figures), media_type="text/plain; version=0.0.4")


def _text(tally: Tally, calls: int, tasks: int) -> bytes:
    from voice_agent.server.exposition import Reading

    return Reading(tally, calls, tasks).text()
