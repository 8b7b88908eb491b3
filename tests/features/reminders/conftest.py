"""The app on a wall clock that only the test moves."""

import asyncio
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm
from tests.wiring import open_app, open_http
from voice_agent.app import App
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.profile import Profile
from voice_agent.features.reminders import scheduler


class Clock:
    now = datetime(2026, 3, 4, 14, tzinfo=ZoneInfo("Asia/Shanghai"))  # a Wednesday

    def move(self, **length):
        self.now += timedelta(**length)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for owner in (App, Profile):
        monkeypatch.setattr(owner, "now", lambda _: clock.now)
    monkeypatch.setattr(scheduler, "LOOK_EVERY_S", 0.002)
    return clock


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm() as server:
        yield server


@pytest.fixture
def start_app(tmp_path, llm, clock):
    return lambda: open_app(tmp_path, llm_url=llm.url, llm_model="fake", timezone="Asia/Shanghai", embeddings="off")


@pytest.fixture
async def app(start_app):
    async with start_app() as app:
        yield app


@pytest.fixture
async def http(app):
    async with open_http(app) as client:
        yield client


@pytest.fixture
def tell(app):
    """Type a message, and get the reply."""

    async def tell(text, user=None):
        exchange = pipeline.ask(await app.conversation(user), text)
        exchange.commit()
        return "".join([chunk async for chunk in write_reply(exchange)])

    return tell


@pytest.fixture
async def dial(app):
    phones = []

    async def dial(to=app, user=None, greet=False):
        phones.append(phone := Phone(await to.conversation(user), to.calls))
        phone.call.start(greet)
        return phone

    yield dial
    await asyncio.gather(*(phone.call.close() for phone in phones))
