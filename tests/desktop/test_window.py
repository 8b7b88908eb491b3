"""`voice-agent desktop` as a user meets it: the real Qt window on a virtual screen, and a real capture of speech."""

import asyncio
import io
import json
import re
import wave

import numpy as np
import psutil
import pytest
from playwright.async_api import Error, expect

from tests.browser.tab import PROBE, RATE
from tests.browser.tones import tone
from tests.desktop.companion import MICROPHONE, SILENCE, open_companion
from tests.desktop.screen import HEIGHT, WIDTH, open_screen
from tests.fakes.llm_server import FakeLlm
from tests.fakes.speech_server import FakeHttpServer
from tests.fakes.transcription_server import FakeTranscriptionServer
from tests.speech import share_heard, spoken, transcribe, write_wav
from tests.support import eventually, until
from tts.audio import Audio

QUESTION = "What is the weather like by the sea today?"
ANSWER = "The boats are all home and the water is calm."
WATCH = """() => {
    window.seen = {mouths: new Set(), pats: 0};
    const avatar = document.querySelector("#avatar");
    new MutationObserver(() => {
        seen.mouths.add(Number(avatar.style.getPropertyValue("--mouth")));
        seen.smiled ||= document.querySelector(".petted") && avatar.dataset.emotion === "happy";
    }).observe(avatar, {attributes: true});
    document.querySelector(".touch").addEventListener("click", () => (seen.pats += 1));
}"""


class ToneServer(FakeHttpServer):
    async def answer(self, request, reply):
        reply.whole(200, Audio(tone(request.body["input"], RATE), RATE).wav(), "audio/wav")


@pytest.fixture
async def engines(tmp_path):
    """The recognizer, and the flags that put it, the model and the voice on servers, which load nothing."""
    async with FakeLlm([ANSWER]) as llm, FakeTranscriptionServer(QUESTION) as recognizer, ToneServer() as speech:
        (voice := tmp_path / "voices" / "tones" / "voice.toml").parent.mkdir(parents=True)
        voice.write_text(f'engine = "openai"\nurl = "{speech.url}/v1"\nmodel = "m"\nvoice = "v"\n')
        flags = ["--llm-url", llm.url, "--llm-model", "fake", "--voice", "tones"]
        yield recognizer, [*flags, "--asr-url", f"{recognizer.url}/v1", "--asr-model", recognizer.model]


@pytest.fixture
def screen():
    with open_screen() as opened:
        yield opened


async def test_the_window_holds_a_spoken_turn_obeys_the_mouse_and_takes_its_server_with_it(screen, engines, tmp_path):
    recognizer, flags = engines
    # A place on a monitor that has since gone.
    (place := tmp_path / "desktop" / "window.json").parent.mkdir()
    place.write_text('{"version": 1, "x": 5000, "y": 3000, "size": 200}')
    async with open_companion(screen, tmp_path, *flags) as (process, tab):
        await tab.page.evaluate(PROBE)
        await tab.page.evaluate(WATCH)
        await hold_a_turn(tab, tmp_path / MICROPHONE, recognizer)
        await use_the_mouse(tab, screen, place)
        await try_to_stray(tab)

        family = psutil.Process(process.pid).children(recursive=True)
        assert any("voice_agent.cli.tethered" in each.cmdline() for each in family if is_alive(each))
        process.kill()
        await until(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def hold_a_turn(tab, microphone, recognizer):
    speech = spoken(QUESTION, RATE)
    await tab.in_state("idle")  # the echo canceller would cut into words said over the greeting
    # In silence the loudspeaker rests, and the turn has to wake it.
    await expect(tab.page.locator("#voice")).to_have_js_property("srcObject", None)
    await tab.page.locator("#voice").evaluate("(audio) => audio.addEventListener('play', probe.record, {once: true})")
    await tab.page.evaluate("seen.mouths.clear()")
    # Picking another microphone plays the file from its start, now that the call is up.
    write_wav(microphone, np.concatenate([SILENCE, speech, SILENCE]), RATE)
    await tab.page.locator("#microphone").select_option(label="Fake Audio Input 1", force=True)
    await expect(tab.page.locator(".bubble")).to_contain_text("water is calm", use_inner_text=True)
    await expect(tab.page.locator(".bubble #caption-said")).to_be_in_viewport(ratio=1)
    await tab.until_audible("The boats are all home")
    await expect(tab.asked.last).to_contain_text(QUESTION)
    mouths = "Math.min(...seen.mouths) < 0.2 && Math.max(...seen.mouths) > 0.5"
    await eventually(lambda: tab.page.evaluate(mouths))
    await tab.in_state("idle")

    # A pause in the speech may have sent it in pieces.
    heard = await asyncio.to_thread(lambda: [words_in(form["file"]) for form in recognizer.requests])
    assert share_heard(QUESTION, " ".join(heard)) >= 0.75, heard


def words_in(file):
    with wave.open(io.BytesIO(file)) as wav:
        return transcribe(np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 32768, wav.getframerate())


async def use_the_mouse(tab, screen, place):
    window = await screen.companion()
    assert (window["x"] + window["width"], window["y"] + window["height"]) == (WIDTH, HEIGHT)
    x, y = WIDTH - window["width"] // 2, HEIGHT - 100
    wallpaper = await screen.window_at(5, 5)
    assert await screen.window_at(x - 140, y) == wallpaper
    assert await screen.window_at(x - 92, y - 10) == wallpaper  # beside the bird, though inside its picture
    bird = await screen.window_at(x, y)
    assert bird != wallpaper

    await screen.xdotool("mousedown", 1, "mousemove", x - 30, y - 20)
    await eventually(screen.companion, lambda now: now["x"] == window["x"] - 30)
    await screen.xdotool("mousemove", x - 300, y - 300)
    await eventually(screen.companion, lambda now: now["x"] == window["x"] - 300)
    await screen.xdotool("mouseup", 1)
    await until(lambda: json.loads(place.read_text()) == {"version": 1, "x": x - 300, "y": HEIGHT - 300, "size": 200})
    await screen.xdotool("click", 1)
    await eventually(lambda: tab.page.evaluate("seen.pats && seen.smiled"))
    assert await tab.page.evaluate("seen.pats") == 1

    await screen.xdotool("click", 4)  # the wheel
    await until(lambda: json.loads(place.read_text())["size"] > 200)
    await eventually(screen.companion, lambda now: now["height"] > window["height"])

    # Mute is the menu's first item.
    await screen.xdotool("click", 3)
    await eventually(lambda: screen.window_at(x - 270, y - 290), lambda under: under != bird)
    await screen.xdotool("click", 1)
    await expect(tab.page.locator("#avatar")).to_have_attribute("data-listening", "muted")


async def try_to_stray(tab):
    ask = "navigator.mediaDevices.getUserMedia({video: true}).then(() => 'granted', (error) => error.name)"
    assert re.fullmatch("AbortError|NotAllowedError", await tab.page.evaluate(ask))
    # The same server by another name is another origin.
    elsewhere = tab.page.url.replace("127.0.0.1", "localhost")
    with pytest.raises(Error, match="ERR_ABORTED"):
        await tab.page.goto(elsewhere)
    assert await tab.page.evaluate("seen.pats") == 1
