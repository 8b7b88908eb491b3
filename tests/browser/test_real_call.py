"""The whole product, with every engine real. Chromium's capture device plays a file."""

import re

import numpy as np
import pytest
from playwright.async_api import expect

from tests.browser.tab import RATE, share_heard
from tests.speech import spoken, write_wav
from tests.support import until

pytestmark = pytest.mark.asyncio(loop_scope="session")

QUESTION = "What is the weather like by the sea today?"
ENOUGH_SPEECH_MS = 1500


async def test_speech_goes_in_its_words_appear_and_speech_comes_back(embedded_server, new_tab, microphone_file):
    tab = await new_tab(real_microphone=True, bundled=False)
    await tab.visit(embedded_server.url)
    await tab.call()

    # Picking another microphone plays the file from its start, now that the call is up.
    silence = np.zeros(RATE // 2, np.float32)
    write_wav(microphone_file, np.concatenate([silence, spoken(QUESTION, RATE), silence]), RATE)
    try:
        await tab.page.click("#sound summary")
        await tab.page.get_by_label("Microphone", exact=True).select_option(label="Fake Audio Input 1")
        await until(lambda: {"type": "state", "state": "listening"} in tab.events("state"))
        await tab.record()
        await expect(tab.asked.last).to_contain_text(re.compile("weather.*today", re.IGNORECASE))
    finally:
        write_wav(microphone_file, silence, RATE)
    assert share_heard(QUESTION, await tab.asked.last.inner_text()) >= 0.75

    await expect(tab.page.locator("#messages .user + .assistant")).to_be_visible()
    reply_id = tab.events("caption")[-1]["message_id"]

    def finished_clauses():
        """The model may ramble, so a couple of seconds of it will do."""
        clauses = [caption for caption in tab.events("caption") if caption["message_id"] == reply_id]
        if tab.events("state")[-1]["state"] == "idle":
            return clauses
        return clauses[:-1] if sum(clause["duration_ms"] for clause in clauses[:-1]) > ENOUGH_SPEECH_MS else None

    await tab.until_audible(" ".join(clause["text"] for clause in await until(finished_clauses)))
    await tab.page.click("#end")

    await tab.page.click("#latency summary")
    stages = [int(text.removesuffix(" ms")) for text in await tab.page.locator("#latency dd").all_inner_texts()]
    total = float((await tab.page.inner_text("#latency-total")).removesuffix(" s"))
    assert len(stages) == 5
    assert 0 < sum(stages) == pytest.approx(total * 1000, abs=10)
