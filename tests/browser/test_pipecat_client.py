"""RTVI, proved against the official JavaScript client rather than our own reading of the protocol."""

from pathlib import Path

import pytest
from playwright.async_api import Error

from tests.browser.bundle import bundle, can_bundle
from tests.browser.chromium import node_package
from tests.support import unavailable, until

pytestmark = pytest.mark.asyncio(loop_scope="session")

QUESTION = "Can you see the harbor from there?"
ANSWER = "The boats are all home for the night."
PAGE = '<!doctype html><button>Call</button><audio autoplay></audio><script type="module" src="client.js"></script>'


@pytest.fixture
def script():
    for name in ("esbuild", "@pipecat-ai/client-js", "@pipecat-ai/small-webrtc-transport"):
        node_package(name)
    if not can_bundle():
        unavailable("no Node: install Node 20 or later and run npm install")
    return bundle(Path(__file__).with_name("pipecat_client.js"))


async def test_the_official_client_holds_a_spoken_call(script, server, llm, new_tab):
    llm.replies = [ANSWER]
    tab = await new_tab()
    page, calls = tab.page, []

    def seen(callback):
        return [data for name, data in calls if name == callback]

    await page.expose_function("reportCallback", lambda name, data=None: calls.append((name, data)))
    await page.route("**/pipecat/", lambda route: route.fulfill(body=PAGE, content_type="text/html"))
    await page.route("**/pipecat/client.js", lambda route: route.fulfill(body=script, content_type="text/javascript"))
    await page.goto(f"{server.url}/pipecat/")
    await page.click("button")  # browsers play sound only after a gesture
    await page.evaluate("void client.connect({webrtcRequestParams: {endpoint: '/api/offer'}})")
    [ready] = await until(lambda: seen("onBotReady"))
    assert ready["version"].startswith("2.")

    await tab.record()
    await tab.speak(QUESTION)
    await until(lambda: any("night" in output["text"] for output in seen("onBotOutput")))
    await until(lambda: [event["state"] for event in seen("onServerMessage") if "state" in event][-1] == "idle")
    await until(lambda: len(seen("onBotStoppedSpeaking")) == len(seen("onBotStartedSpeaking")) > 0)
    await tab.until_audible("The boats are all home")
    assert QUESTION in " ".join(each["text"] for each in seen("onUserTranscript") if each["final"])
    assert len(seen("onUserStartedSpeaking")) == len(seen("onUserStoppedSpeaking")) > 0
    assert "latency" in [event["type"] for event in seen("onServerMessage")]

    llm.replies = ["Received."]
    await page.evaluate("client.sendText('A note from Pipecat')")
    await until(lambda: "Received." in [output["text"].strip() for output in seen("onBotOutput")])
    assert "A note from Pipecat" in llm.requests[-1]["messages"][-1]["content"]

    await page.evaluate("client.sendClientRequest('ping')")
    with pytest.raises(Error, match="no-such-request"):
        await page.evaluate("client.sendClientRequest('no-such-request').catch((no) => Promise.reject(no.data.error))")
    assert seen("onError") == []
    await page.evaluate("client.disconnect()")
