"""A dozing call, from the microphone to the history, the model and the mute route."""

import json
import logging

import pytest

from tests.dialogue.phone import Phone
from tests.support import until
from tests.wiring import open_app, open_http
from voice_agent.call.wake_gate import FOLLOW_UP_S
from voice_agent.dialogue.events import ListeningChanged, MuteRequested, UserWords
from voice_agent.transport import rtvi
from voice_agent.transport.controls import ClientState, control


@pytest.fixture
async def app(tmp_path, llm):
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", listening="wake") as app:
        yield app


@pytest.fixture
async def phone(app):
    phone = Phone(await app.conversation(), app.calls)
    phone.call.start(greet=False)
    yield phone
    await phone.call.close()


async def overhear(phone, text):
    phone.recognizer.transcripts.append(text)
    await phone.run(1, loud=True)
    await phone.run(2)
    await until(lambda: not phone.recognizer.transcripts)


async def converse(phone, text):
    await phone.say(text)
    await phone.run_until("speaking")
    await phone.run_until("idle")
    await phone.run(1.5)


def awake(phone):
    return phone.seen(ListeningChanged)[-1].awake


async def test_talk_that_is_not_for_it_goes_nowhere(phone, llm, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "voice_agent")
    llm.replies = ["Quite well."]
    await overhear(phone, "The first zebra is ours.")
    assert phone.events == [ListeningChanged("wake", awake=False, muted=False)]

    await converse(phone, "The second zebra too. Ren, how are you?")
    await converse(phone, "And the gulls?")
    assert awake(phone)
    await phone.run(FOLLOW_UP_S + 1)
    assert not awake(phone)
    await overhear(phone, "I told Wren about the third zebra.")

    assert [text for role, text in await phone.history() if role == "user"] == ["How are you?", "And the gulls?"]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("voice-agent.db*")).decode(errors="replace")
    assert "gulls" in stored and "gulls" in str(llm.requests)
    assert "zebra" not in f"{phone.events}{llm.requests}{caplog.text}{stored}"


async def test_the_name_then_a_pause_then_the_request_and_back_to_sleep(phone, llm):
    llm.replies = ["Quite well."]
    await converse(phone, "Hey Wren.")
    await converse(phone, "How are you?")
    await converse(phone, "Go to sleep.")
    assert not awake(phone)
    assert " ".join(clause.text for clause in phone.speaker.clauses).startswith("Yes? Quite well. All right.")
    assert [text for role, text in await phone.history() if role == "user"] == ["How are you?"]


async def test_typing_wakes_it(phone):
    phone.call.write("Hello.")
    assert awake(phone)
    await phone.run_until("idle")


async def test_a_client_chooses_its_mode_over_the_setting(app, phone):
    client = ClientState()

    async def send(name, **data):
        request = rtvi.parse(json.dumps({"label": "rtvi-ai", "type": "client-message", "data": {"t": name, "d": data}}))
        if isinstance(request.body, str):
            return request.body
        await control(phone.call, client, request.body, app.guests)
        return phone.seen(ListeningChanged)[-1].mode

    assert await send("push-to-talk", enabled=True) == "push-to-talk"
    assert await send("push-to-talk", enabled=False) == "wake"
    assert await send("listening", mode="push-to-talk") == "push-to-talk"
    assert await send("push-to-talk", enabled=False) == "open"
    assert await send("listening", mode=None) == "wake"
    assert "'open', 'push-to-talk' or 'wake'" in await send("listening", mode="asleep")
    assert not awake(phone)
    await send("wake")
    assert awake(phone)


async def test_the_mute_route_silences_the_call_and_tells_its_client(app, phone):
    async with open_http(app) as http:
        muted = await http.post("/api/microphone/toggle")
        assert muted.json() == {"mode": "wake", "awake": False, "muted": True}
        phone.recognizer.transcripts.append("Wren, hello.")
        await phone.run(1, loud=True)
        await phone.run(1)
        assert phone.recognizer.transcripts and not phone.seen(UserWords)

        assert (await http.put("/api/microphone", json={"muted": "no"})).status_code == 422
        assert (await http.put("/api/microphone", json={"muted": True})).json()["muted"]
        await http.post("/api/microphone/toggle")
        assert not (await http.get("/api/microphone")).json()["muted"]
        assert [event.muted for event in phone.seen(MuteRequested)] == [True, True, False]
        assert (await http.post("/api/microphone/toggle?user=somebody")).status_code == 409
