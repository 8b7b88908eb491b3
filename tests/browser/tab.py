"""One browser tab on the page, driven as a user would drive it."""

import base64
import json
import re
from pathlib import Path

import numpy as np
from playwright.async_api import expect

from tests.browser.chromium import node_package
from tests.speech import spoken, transcribe
from tests.support import until

RATE = 16_000
AUDIBLE = 0.1  # peak amplitude
LISTENING_TRIES = 10
PROBE = Path(__file__).with_name("probe.js").read_text(encoding="utf-8")
OUT_OF_VIEW = """[...document.querySelectorAll('button, summary, input, select, textarea, .card, .text')]
    .filter((each) => each.checkVisibility())
    .filter((each) => {
        const {left, right, top, bottom} = each.getBoundingClientRect();
        const scrolls = each.closest('#history, #notices, .sheet-body');
        return left < 0 || right > innerWidth || (!scrolls && (top < 0 || bottom > innerHeight));
    })
    .map((each) => each.id || each.className)"""


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def share_heard(said, heard):
    """The share of the distinct words said that are among those heard."""
    return len(set(words(said)) & set(words(heard))) / len(set(words(said)))


def without_long_silences(sound):
    """Whisper tends to give up at one."""
    blocks = np.array_split(sound, max(3, len(sound) // (RATE // 5)))
    near_sound = np.convolve([np.abs(block).max() > AUDIBLE / 10 for block in blocks], [1, 1, 1], "same")
    return np.concatenate([block for block, keep in zip(blocks, near_sound, strict=True) if keep])


class Tab:
    def __init__(self, page):
        self.page = page
        self.errors = []  # uncaught exceptions, and breaches of the content security policy
        self.sent = []  # data channel messages, pings aside
        self.received = []
        self.status = page.locator("#status")
        self.asked = page.locator("#messages .user .text")
        self.replies = page.locator("#messages .assistant .text")
        self.box = page.locator("#text")

    async def attach(self, *, real_microphone):
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        await self.page.expose_function("reportTraffic", self._note)
        await self.page.add_init_script(PROBE if real_microphone else f"{PROBE}\nprobe.takeOverMicrophone();")

    def _note(self, direction, text):
        if text.startswith("{"):
            getattr(self, direction).append(json.loads(text))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def notice(self, code):
        return self.page.locator(f"#notices [data-code={code}]")

    def events(self, kind):
        """Our own events of one type, as they have come down the data channel."""
        return [m["data"] for m in self.received if m["type"] == "server-message" and m["data"]["type"] == kind]

    async def visit(self, url):
        await self.page.goto(url)
        await expect(self.page.locator("#start")).to_be_enabled()
        await expect(self.page.locator("#avatar svg")).to_be_attached()

    async def call(self):
        await self.page.click("#start")
        await self.in_phase("live")

    async def in_phase(self, phase):
        await expect(self.page.locator("body")).to_have_attribute("data-call", phase)

    async def in_state(self, state):
        await expect(self.page.locator("body")).to_have_attribute("data-state", state)

    async def type(self, text):
        await self.box.fill(text)
        await self.box.press("Enter")

    async def speak(self, text):
        """Returns when the words have been said."""
        await self.page.evaluate("probe.speak", base64.b64encode(spoken(text, RATE).astype("<f4").tobytes()).decode())

    async def record(self):
        await self.page.evaluate("probe.record()")

    async def recording(self):
        """What has played since `record`, once a little more has."""
        return np.frombuffer(base64.b64decode(await self.page.evaluate("probe.recording()")), "<f4")

    async def until_audible(self, text):
        """Wait until Whisper makes out most of `text` in what has played since `record`.

        The server's events run ahead of the browser's sound, and by more on a busy machine, hence the retries.
        """
        for _ in range(LISTENING_TRIES):
            sound = await self.recording()
            heard = transcribe(without_long_silences(sound), RATE) if np.abs(sound).max() > AUDIBLE else ""
            if share_heard(text, heard) >= 0.5:
                return
        raise AssertionError(f"{text!r} was not audible: the page played {heard!r}")

    async def until_spoken(self, text):
        """Wait until the server has begun to play a clause with this text in it."""
        try:
            await until(lambda: any(text in caption["text"] for caption in self.events("caption")))
        except TimeoutError:
            raise AssertionError(f"{text!r} was not spoken. The last events: {self.received[-12:]}") from None

    async def open_settings(self):
        await self.page.click("#open-settings")
        await expect(self.page.locator("#user_name")).to_be_enabled()

    async def apply_settings(self):
        """Returns the changes that were sent."""
        async with self.page.expect_request(lambda request: request.method == "PATCH") as sent:
            await self.button("Apply").click()
        await expect(self.page.locator("#settings-result")).to_contain_text("Applied")
        return (await sent.value).post_data_json

    def dialog(self, name):
        return self.page.get_by_role("dialog", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True).locator("visible=true")

    async def drop(self, name, data):
        await self.page.evaluate("([name, data]) => probe.drop(name, data)", [name, base64.b64encode(data).decode()])

    async def out_of_view(self):
        return await self.page.evaluate(OUT_OF_VIEW)

    async def accessibility_faults(self):
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(node_package("axe-core/axe.min.js").read_text(encoding="utf-8"))
        found = await self.page.evaluate("axe.run({preload: false}).then((result) => result.violations)")
        return [(fault["id"], node["target"], node["failureSummary"]) for fault in found for node in fault["nodes"]]
