"""The real app in this process, without its speech models."""

from contextlib import asynccontextmanager

import httpx

from tests.support import MODELS_DIR
from voice_agent.app import App
from voice_agent.configuration import Configuration
from voice_agent.server.api import create_api
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig


@asynccontextmanager
async def open_app(data_dir, **flags):
    flags = {"persona": "wren", "data_dir": data_dir, "models_dir": MODELS_DIR} | flags
    app = App(Configuration(flags, {}, dotenv=data_dir / ".env"))
    app.ready = True
    try:
        yield app
    finally:
        await app.close()


@asynccontextmanager
async def open_http(app, token=None):
    connections = ConnectionManager(IceConfig(["127.0.0.1"]))
    transport = httpx.ASGITransport(create_api(app, connections, token))
    try:
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8000") as http:
            yield http
    finally:
        await connections.close()
