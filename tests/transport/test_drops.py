"""Networks that are slow, or that go."""

import asyncio
import gc
import threading
import time
import weakref

import aioice.ice
import aioice.stun
import psutil
import pytest
from aiortc import RTCSctpTransport

from tests.fakes.llm_server import FakeLlm
from tests.light_caller import LightCaller
from tests.server.served import fake_speech
from tests.support import until
from tests.wiring import open_app, open_http
from voice_agent.server import run
from voice_agent.transport import audio_in
from voice_agent.transport.aiortc_internals import report_unless_hung_up

STORY = "One. " + "Two three four five six seven eight nine ten eleven twelve. " * 9


@pytest.fixture
async def app(tmp_path, no_leaked_tasks):
    async with FakeLlm([STORY]) as llm, open_app(tmp_path, llm_url=llm.url) as app:
        fake_speech(app)
        yield app


async def test_calls_dropped_in_mid_reply_keep_what_was_heard_and_leave_nothing(app, monkeypatch):
    def held():
        decoders = [each for each in threading.enumerate() if each.name.endswith("decoder")]
        return len(decoders), len(psutil.Process().net_connections("udp"))

    async def drop(user, goodbye):
        async with LightCaller(http, user) as caller:
            caller.send("send-text", {"content": "A story."})
            await caller.expect("bot-output", spoken_status="completed")
            calls.extend(weakref.ref(call) for call in app.calls)
            if not goodbye:
                caller.vanish()
                monkeypatch.setattr(aioice.stun, "RETRY_RTO", 0.005)

    monkeypatch.setattr(aioice.ice, "CONSENT_INTERVAL", 0.05)
    before, calls = held(), []
    async with open_http(app) as http:
        await drop("Ann", goodbye=True)
        await drop("Bo", goodbye=False)
        await until(lambda: held() == before)
        monkeypatch.undo()
        async with LightCaller(http, "Bo") as again:
            again.send("send-text", {"content": "Go on."})
            await until(lambda: again.sounds)
    gc.collect()
    assert calls
    assert not any(call() for call in calls)
    question, answer, *_ = await (await app.conversation("Bo")).log.latest(10)
    assert (question.text, answer.heard_text[:4]) == ("A story.", "One.")
    assert len(answer.heard_text) < len(STORY.strip())


async def test_a_check_that_the_other_end_is_there_outlasts_a_lost_packet(app, monkeypatch):
    async with open_http(app) as http, LightCaller(http, "Ann") as caller:
        ice = caller.peer.sctp.transport.transport._connection
        (pair,) = ice._nominated.values()
        send, held = pair.protocol.send_stun, []
        monkeypatch.setattr(aioice.stun, "RETRY_RTO", 0.1)
        pair.protocol.send_stun = lambda *message: send(*message) if held else held.append(message)
        await ice._pair_request(pair, ice.build_request(pair, nominate=False), consent=True)
        assert held


async def test_what_an_ended_call_leaves_in_cycles_is_freed(monkeypatch):
    class Call:
        def __init__(self):
            self.itself = self

    monkeypatch.setattr(run, "COLLECT_DELAY_S", 0)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    ended, call = asyncio.Event(), Call()
    left, keeping = weakref.ref(call), asyncio.create_task(run.release_memory(ended))
    gc.collect()  # which makes it old, as a call of any length is
    del call
    assert left()
    ended.set()
    await until(lambda: not ended.is_set())
    assert not left()
    keeping.cancel()


async def test_only_a_resend_to_a_caller_who_has_gone_is_kept_out_of_the_log(caplog):
    class Gone:
        _forward_tsn_chunk = True

        async def _send_chunk(self, _):
            raise ConnectionError("Cannot send data, not connected")

    for work in (RTCSctpTransport._transmit(Gone()), Gone()._send_chunk(None)):
        await asyncio.wait([task := asyncio.create_task(work)])
        context = {"message": work.__name__, "future": task, "exception": task.exception()}
        report_unless_hung_up(asyncio.get_running_loop(), context)
    assert [record.message.split()[0] for record in caplog.records] == ["_send_chunk"]


async def test_silence_is_made_up_for_a_quiet_sender_but_not_for_our_own_stall(monkeypatch):
    monkeypatch.setattr(audio_in, "_POLL_S", 0.01)
    heard = []
    audio_input = audio_in.Microphone(heard.append)
    clock = asyncio.create_task(audio_input.listen())
    await asyncio.sleep(0)
    time.sleep(0.05)  # noqa: ASYNC251
    for _ in range(3):
        await asyncio.sleep(0)
    assert not heard
    await until(lambda: heard)
    clock.cancel()
    assert (len(heard[0]), heard[0].any()) == (480, False)
