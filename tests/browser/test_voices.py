"""The studio, against the real routes and fake speech servers."""

import json
import re

import numpy as np
import pytest
from playwright.async_api import expect

from tests.browser.tab import RATE
from tests.browser.tones import tone
from tests.fakes.gpt_sovits import FakeGptSovits, encoded, pitch_of
from tests.fakes.speech_server import FakeSpeechServer
from tests.speech import model
from tests.support import eventually, until

pytestmark = pytest.mark.asyncio(loop_scope="session")

SENTENCE = "The rain stopped before noon, so we took the long way home."
CORRECTED = "The rain stopped before noon, so we took the long way home!"


def as_file(sound):
    return encoded((sound * 32767).astype(np.int16), RATE, "flac", "flac")


def pitch(sound):
    return np.abs(np.fft.rfft(sound)).argmax() * RATE / len(sound)


def microphone_states(tab):
    return [message["message"]["enabled"] for message in tab.sent if message["type"] == "signalling"]


async def test_a_voice_is_recorded_saved_and_swapped_to_in_mid_call(tab, llm, api):
    page = tab.page
    async with FakeGptSovits() as speech:
        await tab.call()
        await tab.button("Voices").click()
        await tab.button("New voice").click()
        await tab.button("Record").click()
        await expect(page.get_by_role("timer")).to_be_visible()
        assert await page.evaluate("probe.constraints.echoCancellation || probe.constraints.noiseSuppression") is False
        await until(lambda: not microphone_states(tab)[-1])
        await tab.speak(SENTENCE, seconds=3.5)
        await tab.button("Stop").click()
        await expect(tab.field("Transcript")).to_have_value(re.compile("long way home"))
        await until(lambda: microphone_states(tab)[-1])
        assert [each for each in tab.events("message") if each["message"]["role"] == "user"] == []

        await tab.field("Transcript").fill(CORRECTED)
        await tab.field("Name").fill("Mia")
        await tab.field("GPT-SoVITS server").fill(speech.url)
        speech.mounts = {}
        tab.sent.clear()
        await tab.button("Preview").click()
        await expect(tab.field("Path mapping")).to_be_focused()
        await until(lambda: microphone_states(tab) == [False, True])
        assert {"t": "interrupt", "d": {}} in [message.get("data") for message in tab.sent]
        await expect(tab.field("Path mapping")).to_have_accessible_description(re.compile("cannot see the clip"))
        assert await tab.accessibility_faults() == []

        speech.mounts = None
        await tab.button("Save").click()
        await tab.button("Use it now").click()
        await expect(tab.button("In use: Mia")).to_be_focused()
        await page.keyboard.press("Escape")

        llm.replies = ["This is my new voice."]
        await tab.record()
        await tab.type("How do you sound?")
        await tab.until_spoken("my new voice")
        asked = next(each.body for each in speech.syntheses if "my new voice" in each.body["text"])
        assert asked["prompt_text"] == CORRECTED
        await eventually(tab.recording, lambda sound: abs(pitch(sound) - pitch_of(asked["ref_audio_path"])) <= 4)


async def test_voices_are_added_through_failures_assigned_and_removed(tab, api):
    page = tab.page
    clip = as_file(tone(SENTENCE, RATE, seconds=4))
    model("en_US-kristin-medium")
    [other, *_] = [voice["id"] for voice in (await api.get("/voices")).json() if voice["installed"]]
    await api.patch("/settings", json={"voice": other})
    await page.set_viewport_size({"width": 320, "height": 568})
    await tab.drop("mia.flac", clip)
    await expect(tab.field("Transcript")).to_be_visible()
    await tab.field("Transcript").fill(CORRECTED)
    await tab.drop("silence.flac", as_file(np.zeros(4 * RATE)))
    await expect(tab.dialog("New voice")).to_contain_text("Nothing could be heard")
    await tab.field("Name").fill(other)
    await tab.button("Save").click()
    await expect(tab.field("Name")).to_have_accessible_description(re.compile("name is taken"))
    assert await tab.out_of_view() == []

    # Closing the form loses nothing, and nor does a server that has forgotten the clip.
    await page.keyboard.press("Escape")
    await tab.button("New voice").click()
    await expect(tab.field("Transcript")).to_have_value(CORRECTED)
    await tab.field("Name").fill("<b>Mia</b>")
    await page.route("**/api/voices", lambda route: route.fulfill(status=404, json={"code": "not_found"}), times=1)
    await tab.button("Save").click()
    await tab.button("Make it Wren’s voice").click()
    await expect(tab.button("In use: <b>Mia</b>")).to_be_visible()
    assert (await api.get("/settings")).json()["values"]["voice"] is None

    await tab.button("More about <b>Mia</b>").click()
    await tab.drop("happy.flac", clip)
    await tab.button("Save the clip").click()
    await expect(tab.field("Emotion")).to_contain_text("Happy (has a clip)")
    assert await tab.accessibility_faults() == []
    await tab.button("Remove").click()
    await page.get_by_role("alertdialog").get_by_role("button", name="Remove").click()
    await expect(tab.button("In use: <b>Mia</b>")).to_be_hidden()
    assert "Mia" not in json.dumps((await api.get("/voices")).json())

    async with FakeSpeechServer(key="right") as speech:
        await tab.button("Add an OpenAI-compatible voice").click()
        form = {
            "Name": "Bo",
            "Address": f"{speech.url}/v1",
            "Model": "m",
            "Voice on the server": "v",
            "API key": "wrong",
        }
        sheet = tab.dialog("Add an OpenAI-compatible voice")
        for name, value in form.items():
            await sheet.get_by_label(name, exact=True).fill(value)
        await tab.button("Preview").click()
        await expect(tab.field("API key")).to_have_accessible_description(re.compile("refused the key"))
        await tab.field("API key").fill("right")
        await tab.button("Save").click()
        async with tab.page.expect_response("**/api/voices/preview"):
            await tab.button("Preview Bo").click()
        await tab.button("Use Bo").click()
        await expect(tab.button("In use: Bo")).to_be_visible()
        assert speech.requests[-1].headers["authorization"] == "Bearer right"
        assert await tab.accessibility_faults() == []
        await tab.button("Let each use its own").click()
        await expect(tab.button("Use Bo")).to_be_visible()
