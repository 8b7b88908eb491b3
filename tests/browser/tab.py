"""One browser tab on the page, driven as a user would drive it."""

import base64
import json
from pathlib import Path

import numpy as np
from playwright.async_api import expect

from tests.browser.chromium import node_package
from tests.browser.tones import phrases_in, tone
from tests.support import eventually, until

RATE = 16_000
# After a phrase, so that the server has had all of it before the test goes on.
PAUSE = np.zeros(RATE * 2 // 5, np.float32)
PROBE = Path(__file__).with_name("probe.js").read_text(encoding="utf-8")
OUT_OF_VIEW = """[...document.querySelectorAll('button, summary, input, select, textarea, .card, .text')]
    .filter((each) => each.checkVisibility())
    .filter((each) => {
        const {left, right, top, bottom} = each.getBoundingClientRect();
        if (each.closest('#reminders li + li')) return false; // they scroll sideways
        const scrolls = each.closest('#history, #notices, .sheet-body');
        return left < 0 || right > innerWidth || (!scrolls && (top < 0 || bottom > innerHeight));
    })
    .map((each) => each.id || each.className)"""
WATCH = """() => {
    const watching = {seen: false}, $ = (selector) => document.querySelector(selector);
    const mouth = (face = "#avatar") => Number($(face)?.style.getPropertyValue("--mouth"));
    new MutationObserver(() => (watching.seen ||= Boolean(CONDITION))).observe(document.body, {
        subtree: true,
        attributeFilter: ["style", "class", "aria-valuenow", "data-emotion", "data-speaker"],
    });
    return watching;
}"""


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

    @property
    def states(self):
        return [event["state"] for event in self.events("state")]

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

    async def speak(self, phrase, seconds=None):
        """Returns when the phrase, one of `tones.PHRASES`, has been said."""
        sound = np.concatenate([tone(phrase, RATE, seconds), PAUSE])
        await self.page.evaluate("probe.speak", base64.b64encode(sound.astype("<f4").tobytes()).decode())

    async def record(self):
        await self.page.evaluate("probe.record()")

    async def recording(self):
        """What has played since `record`, once a little more has."""
        return np.frombuffer(base64.b64decode(await self.page.evaluate("probe.recording()")), "<f4")

    async def until_audible(self, phrase):
        """Wait until its tone is in what has played since `record`."""
        await eventually(self.recording, lambda sound: phrase in phrases_in(sound, RATE))

    async def watch(self, condition):
        """From now on, try this JavaScript expression at each change of a style or of a sign of what goes on.

        Returns a function that waits for it to have been true. Polling would miss a moment on a busy machine.
        """
        watching = await self.page.evaluate_handle(WATCH.replace("CONDITION", condition))
        return lambda: self.page.wait_for_function("(watching) => watching.seen", arg=watching, polling=50)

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
        run = "axe.run({preload: false, resultTypes: ['violations']}).then((result) => result.violations)"
        found = await self.page.evaluate(run)
        return [(fault["id"], node["target"], node["failureSummary"]) for fault in found for node in fault["nodes"]]
