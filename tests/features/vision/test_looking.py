import asyncio
import base64
import io
import json
import random
from contextlib import asynccontextmanager

import pytest
from PIL import Image
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import FakeLlm, error
from tests.server.served import OWNER, bearer, served
from tests.skills.rig import redo, say
from tests.support import until
from tests.talk import tail
from tests.wiring import open_app
from voice_agent import locales
from voice_agent.features.vision import sharing
from voice_agent.features.vision.feature import VisionFeature
from voice_agent.features.vision.sharing import OpenPage
from voice_agent.persona.editing import update_persona

SEEN = "A heron on a jetty."


def jpeg(size=(40, 30), kind="JPEG"):
    Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1])).save(file := io.BytesIO(), kind)
    return base64.b64encode(file.getvalue()).decode()


FRAME = jpeg()


def line(name):
    return locales.line("en", f"vision.{name}")


def frames(llm):
    contents = (request["messages"][-1]["content"] for request in llm.requests)
    return [content[0]["image_url"]["url"] for content in contents if isinstance(content, list)]


@pytest.fixture
async def llm(no_leaked_tasks):
    async with FakeLlm(["Just chat."]) as server:
        yield server


@pytest.fixture
async def eyes(no_leaked_tasks):
    async with FakeLlm([SEEN]) as server:
        yield server


@pytest.fixture
async def app(tmp_path, llm, eyes):
    flags = {"llm_url": llm.url, "llm_api_key": "the-chat-key", "embeddings": "off", "turn_log_text": "on"}
    async with open_app(tmp_path, vision_url=eyes.url, **flags) as app:
        yield app


async def share(app, source, frame=FRAME, user="local"):
    """As a page would, without the socket. Returns a list that grows by one for each frame that is asked for."""
    asked = []

    async def send(event):
        if event["type"] == "frame":
            asked.append(event)
            if frame:
                page.give(frame)

    page, shared = OpenPage(send), app.feature(VisionFeature).sharing
    await shared.join(user, page)
    await shared.share(user, page, [source], added=True)
    return asked


async def test_one_frame_goes_for_a_turn_that_needs_it_and_nothing_keeps_it(app, llm, eyes, caplog):
    caplog.set_level("INFO")
    asked = await share(app, "screen")
    for text in ("Tell me a joke about owls.", "I see, thank you.", "Set a timer for five minutes.", "我明白了，谢谢"):
        await say(app, text)
    assert not asked and not eyes.requests
    for count, text in enumerate(["Um, what's that bird on the left?", "Could you read this for me?", "这是什么鸟"], 1):
        assert await say(app, text) == "Just chat."
        assert SEEN in tail(llm) and text in eyes.requests[-1]["messages"][-1]["content"][1]["text"]
        assert frames(eyes) == [f"data:image/jpeg;base64,{FRAME}"] * count and len(asked) == count
    assert not frames(llm) and "the-chat-key" not in json.dumps(eyes.headers)
    assert SEEN not in repr(await app.skills.runner.runs("local", 10))
    await app.close()
    stored = b"".join(path.read_bytes() for path in app.settings.data_dir.rglob("*") if path.is_file())
    assert b"that bird on the left" in stored
    for trace in (FRAME[-200:-100].encode(), base64.b64decode(FRAME)[-200:-100]):
        assert trace not in stored + caplog.text.encode()


async def test_a_dropped_picture_is_for_the_next_message_and_for_another_reply_to_it(app, llm, eyes):
    await share(app, "picture")
    await say(app, "My grandad's, from 1962.")
    assert await redo(app) == "Just chat." and SEEN in tail(llm)
    await say(app, "Tell me a joke about owls.")
    assert len(frames(eyes)) == 2


async def test_a_story_can_be_shown_things_too(app, llm):
    update_persona(app.personas, "wren", {"story": True})
    assert await say(app, "Look at my screen.") == "Just chat."
    await share(app, "camera")
    await say(app, "*I hold out my hand.* What is this?")
    assert SEEN in tail(llm)


async def test_in_a_call_no_frame_is_taken_before_the_turn_is_over(app, llm):
    asked, phone = await share(app, "camera"), Phone(await app.conversation())
    await phone.say("What am I holding")
    assert phone.call.reply and not phone.call.reply.exchange.committed.is_set() and not asked
    await phone.run_until("speaking")
    await phone.call.close()
    assert len(asked) == 1 and SEEN in tail(llm)


async def test_with_nothing_shared_it_says_so_only_if_asked_to_look(app):
    asked = await share(app, "screen", user="Sam")
    assert await say(app, "Hey, can you see what's on my screen?") == line("nothing_shared")
    for text in ("What's this?", "I dropped my phone and the screen broke.", "Should I get a better camera?"):
        assert await say(app, text) == "Just chat."
    assert not asked


async def test_the_chat_model_looks_if_no_other_is_named(tmp_path):
    async with FakeLlm([SEEN, "A fine bird."]) as llm, open_app(tmp_path, llm_url=llm.url, embeddings="off") as app:
        await share(app, "window")
        assert await say(app, "What do you see?") == "A fine bird."
        assert len(frames(llm)) == 1 and SEEN in tail(llm)


@pytest.mark.parametrize(
    ("flavour", "refusal", "sent"),
    [
        *((flavour, error(500, "unused"), 0) for flavour in ("ollama", "llama", "lmstudio")),
        ("deepseek", error(400, "messages[0]: unknown variant `image_url`, expected `text`"), 1),
        ("generic", error(400, "Invalid content type. image_url is only supported by certain models."), 1),
        ("vllm", error(400, "fake is not a multimodal model"), 1),
    ],
)
async def test_a_model_that_takes_no_images_is_owned_up_to(tmp_path, flavour, refusal, sent):
    server = FakeLlm(flavour=flavour, no_images=refusal, own_routes=True)
    async with server as llm, open_app(tmp_path, llm_url=llm.url, embeddings="off") as app:
        await share(app, "screen")
        assert await say(app, "What's on my screen?") == line("no_model")
        assert len(frames(llm)) == sent


async def test_the_embedded_model_is_owned_up_to_without_taking_a_frame(tmp_path):
    async with open_app(tmp_path, embeddings="off") as app:
        asked = await share(app, "screen")
        assert await say(app, "What's on my screen?") == line("no_model")
        assert not asked


async def test_failures_are_said_without_the_frame(app, eyes, monkeypatch):
    eyes.replies = [error(500, f"Cannot decode {FRAME}")]
    await share(app, "screen")
    reply = await say(app, "What's on my screen?")
    assert "Cannot decode" in reply and FRAME[:50] not in reply
    monkeypatch.setattr(sharing, "FRAME_SECONDS", 0)
    await share(app, "camera", frame=None)
    assert await say(app, "What do you see?") == line("no_frame")


async def test_a_look_ends_with_its_page(app, eyes):
    eyes.replies = [[asyncio.Event()]]
    await share(app, "screen")
    reply, shared = asyncio.create_task(say(app, "What's on my screen?")), app.feature(VisionFeature).sharing
    await until(lambda: eyes.requests)
    await shared.leave("local", shared.page_of("local"))
    assert await reply == line("too_slow")
    await eyes.hung_up.wait()


async def test_over_the_socket(app, eyes):
    @asynccontextmanager
    async def page(token=OWNER):
        url = f"ws://{http.base_url.netloc.decode()}/api/vision"
        async with connect(url, additional_headers=bearer(token), proxy=None) as socket:
            assert await told(socket) == {"type": "sharing", "sources": []}
            yield socket

    async def told(socket):
        return json.loads(await socket.recv())

    async def look(socket, frame):
        await socket.send(json.dumps({"type": "share", "sources": ["screen"], "added": True}))
        assert await told(socket) == {"type": "sharing", "sources": ["screen"]}
        reply = asyncio.create_task(say(app, "What's on my screen?"))
        assert await told(socket) == {"type": "frame"}
        await socket.send(json.dumps({"type": "frame", "jpeg": frame}))
        return await reply

    async with served(app, OWNER) as http:
        made = (await http.post("/api/members", json={"name": "Sam"}, headers=bearer(OWNER))).json()
        async with page() as desktop, page(made["token"]) as member:
            async with page() as browser:
                assert await look(browser, FRAME) == "Just chat."
                assert await told(desktop) == {"type": "sharing", "sources": ["screen"]}
                await desktop.send(json.dumps({"type": "stop", "source": "screen"}))
                assert await told(browser) == await told(desktop) == {"type": "stop", "source": "screen"}
            assert await told(desktop) == {"type": "sharing", "sources": []}

            await http.delete("/api/members/Sam", headers=bearer(OWNER))
            await member.send(json.dumps({"type": "share", "sources": ["camera"]}))
            with pytest.raises(ConnectionClosed, match="no longer works"):
                await member.recv()  # nor was it told anything of the owner's sharing

        bad = {
            "A" * 970_000: "limited to 720 kB",
            jpeg((2049, 8)): "2048 pixels",
            jpeg(kind="PNG"): "JPEG",
            "é": "JPEG",
        }
        for frame, reason in bad.items():
            await until(lambda: not app.feature(VisionFeature).sharing.page_of("local"))
            async with page() as browser:
                assert await look(browser, frame) == line("no_frame")
                await browser.wait_closed()
                assert reason in browser.close_reason
        assert len(frames(eyes)) == 1
