"""The studio, against the real routes and fake speech servers."""

import asyncio
import json
import re

import numpy as np
import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.tab import RATE
from tests.browser.tones import tone
from tests.fakes.gpt_sovits import FakeGptSovits, encoded, pitch_of
from tests.fakes.speech_server import FakeSpeechServer
from tests.speech import model
from tests.support import eventually, until
from tests.tts.packs import LINES, write_pack

pytestmark = pytest.mark.asyncio(loop_scope="session")

SENTENCE = "The rain stopped before noon, so we took the long way home."
CORRECTED = "The rain stopped before noon, so we took the long way home!"


@pytest_asyncio.fixture(autouse=True, loop_scope="session")
async def usual_port(tab):
    """The page's search for a server goes to the address in this list, or nowhere."""
    urls = []

    async def redirect(route):
        if "9880" not in route.request.post_data:
            await route.continue_()
        elif urls:
            await route.continue_(post_data={"url": urls[0]})
        else:
            await route.fulfill(json={"found": False})

    await tab.page.route("**/api/voices/server", redirect)
    return urls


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
    await expect(tab.dialog("Voices")).to_contain_text(f"every persona still speaks as {other}")
    assert (await api.get("/settings")).json()["values"]["voice"] == other
    await page.get_by_role("status").get_by_role("button", name="Let each use its own").click()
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
    assert (await api.get("/personas/wren")).json()["voice"] is None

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


async def test_a_packs_folder_is_imported_and_a_hung_preview_is_cancelled(tab, api, usual_port, tmp_path):
    page = tab.page
    async with FakeGptSovits() as speech:
        usual_port.append(speech.url)
        await tab.button("Voices").click()
        await tab.button("Import a voice pack").click()
        await expect(tab.dialog("Import a voice pack")).to_contain_text("A GPT-SoVITS server is running there")
        await tab.field("GPT-SoVITS server").fill(speech.url)
        async with page.expect_file_chooser() as choosing:
            await tab.button("Choose a folder").click()
        await (await choosing.value).set_files(write_pack(tmp_path / "小雪"))
        await expect(tab.field("Name")).to_have_value("小雪")
        assert await tab.accessibility_faults() == []
        await tab.button("Save").click()
        await expect(tab.dialog("Voices")).to_contain_text(f"Happy: {LINES['happy']}")

    hung_up = asyncio.Event()
    await page.route("**/api/voices/preview", lambda _: None)
    page.on("requestfailed", lambda _: hung_up.set())
    await tab.button("Preview 小雪").click()
    await tab.button("Cancel the preview").click()
    await hung_up.wait()
    await expect(tab.button("Preview 小雪")).to_have_attribute("aria-pressed", "false")


async def test_two_voices_are_blended(tab, api):
    await tab.button("Voices").click()
    await tab.page.get_by_text("Mandarin (").click()
    await expect(tab.button("Preview Xiaoxiao")).to_be_visible()
    await tab.button("Blend two voices").click()
    await tab.field("First voice").select_option("zf_xiaoxiao")
    await tab.field("Mix").fill("30")
    await expect(tab.dialog("Blend two voices")).to_contain_text("Xiaoxiao 70% · Bella 30%")
    await tab.field("Name").fill("Mine")
    assert await tab.accessibility_faults() == []
    await tab.button("Save").click()
    await expect(tab.button("Use Mine")).to_be_visible()
    [saved] = [voice for voice in (await api.get("/voices")).json() if voice["name"] == "Mine"]
    assert (saved["engine"], saved["language"]) == ("kokoro", "zh")
