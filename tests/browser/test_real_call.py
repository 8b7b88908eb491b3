"""The whole product as on a first run, with every engine real. Chromium's capture device plays a file."""

import asyncio
import os
import signal

import numpy as np
import psutil
import pytest
from playwright.async_api import expect

from tests.browser.tab import RATE
from tests.process import ServerProcess, free_port, running
from tests.speech import model, share_heard, spoken, transcribe, write_wav
from tests.support import eventually, until

pytestmark = pytest.mark.asyncio(loop_scope="session")

QUESTION = "What is the weather like by the sea today?"
SILENCE = np.zeros(RATE // 2, np.float32)
AUDIBLE = 0.01  # peak amplitude
ENOUGH_SPEECH_MS = 1500
# The model's words and Piper's sound are both drawn by chance, and a few replies are noise to any ear.
REPLIES = 5


async def test_it_starts_offline_holds_a_spoken_turn_and_ctrl_c_leaves_no_process(new_tab, microphone_file, tmp_path):
    for name in ("en_US-kristin-medium", "whisper-base", "smollm2-135m", "all-minilm-l6-v2"):
        model(name)
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "VOICE_AGENT_LLM_MODEL": "smollm2-135m"}
    async with running(ServerProcess(tmp_path, env=env)) as server:
        tab = await new_tab(real_microphone=True, bundled=False)
        await tab.visit(server.url)
        await tab.call()
        # The echo canceller would cut into words said over the greeting.
        await until(lambda: "thinking" in tab.states)
        await stop_the_reply(tab)
        await ask_aloud(tab, microphone_file)
        await hear_a_reply(tab)
        await tab.page.click("#end")

        await tab.page.click("#latency summary")
        stages = [int(text.removesuffix(" ms")) for text in await tab.page.locator("#latency dd").all_inner_texts()]
        total = float((await tab.page.inner_text("#latency-total")).removesuffix(" s"))
        assert len(stages) == 5
        assert 0 < sum(stages) == pytest.approx(total * 1000, abs=10)

        if os.name != "nt":  # Windows cannot send Ctrl+C to one process
            children = psutil.Process(server.process.pid).children(recursive=True)
            server.process.send_signal(signal.SIGINT)
            assert await asyncio.to_thread(server.process.wait) == 0
            assert children
            assert not any(child.is_running() for child in children)
        assert "Traceback" not in server.output


async def stop_the_reply(tab):
    await tab.page.keyboard.press("Escape")
    await until(lambda: tab.states[-1] == "idle")
    tab.received.clear()


async def ask_aloud(tab, microphone_file):
    """Picking another microphone plays the file from its start, now that the call is up."""
    write_wav(microphone_file, np.concatenate([SILENCE, spoken(QUESTION, RATE), SILENCE]), RATE)
    try:
        await tab.page.click("#sound summary")
        await tab.page.get_by_label("Microphone", exact=True).select_option(label="Fake Audio Input 1")
        await until(lambda: "listening" in tab.states)
        await tab.page.click("#sound summary")
        await tab.record()
        await eventually(tab.asked.all_inner_texts, lambda asked: share_heard(QUESTION, " ".join(asked)) >= 0.75)
    finally:
        write_wav(microphone_file, SILENCE, RATE)


async def hear_a_reply(tab):
    def finished_clauses():
        """The model may ramble, so a couple of seconds of it will do. They come in a list, as there may be none."""
        clauses = tab.events("caption")
        if tab.states[-1:] == ["idle"] and {"thinking", "speaking"} & {*tab.states}:
            return [clauses]
        return [clauses[:-1]] if sum(each["duration_ms"] for each in clauses[:-1]) > ENOUGH_SPEECH_MS else None

    failures = []
    for _ in range(REPLIES):
        [clauses] = await until(finished_clauses, patience=120)
        said = " ".join(clause["text"] for clause in clauses)
        await stop_the_reply(tab)
        # The server's events run ahead of the browser's sound.
        sound = await eventually(tab.recording, lambda sound: np.abs(sound[-RATE // 2 :]).max() < AUDIBLE)
        heard = await asyncio.to_thread(transcribe, without_long_silences(sound)[: 30 * RATE], RATE)
        if share_heard(said, heard) >= 0.5:
            return await expect(tab.page.locator("#messages .user + .assistant").last).to_be_visible()
        failures.append((said, heard))
        await tab.record()
        await tab.type(QUESTION)
    raise AssertionError(f"No reply was audible. What was said, and what was heard: {failures}")


def without_long_silences(sound):
    """Whisper tends to give up at one."""
    blocks = np.array_split(sound, max(3, len(sound) // (RATE // 5)))
    near_sound = np.convolve([np.abs(block).max() > AUDIBLE for block in blocks], [1, 1, 1], "same")
    return np.concatenate([SILENCE, *(block for block, keep in zip(blocks, near_sound, strict=True) if keep)])
