"""The microphone: when it listens, how it comes back, and what the page does without one."""

import re

import pytest
from playwright.async_api import expect

from tests.support import until

pytestmark = pytest.mark.asyncio(loop_scope="session")

# Chromium's fake devices cannot be unplugged, so their absence is acted.
NO_DEVICE = """
window.plugged = navigator.mediaDevices.getUserMedia;
navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError'));
probe.unplugMicrophone();
"""
PLUG_IN = """
navigator.mediaDevices.getUserMedia = plugged;
navigator.mediaDevices.dispatchEvent(new Event('devicechange'));
"""
# The clock jumps, and the device is not ready the first time that it is asked for.
SUSPEND = """
const [now, getUserMedia] = [Date.now, navigator.mediaDevices.getUserMedia];
Date.now = () => now() + 3600_000;
navigator.mediaDevices.getUserMedia = () => {
    navigator.mediaDevices.getUserMedia = (wanted) => getUserMedia(wanted).finally(() => (window.renewed = true));
    return Promise.reject(new DOMException('', 'NotReadableError'));
};
null;
"""


async def listening(tab, how):
    await expect(tab.page.locator("body")).to_have_attribute("data-listening", how)


async def assert_typing_is_answered_aloud(tab, llm):
    llm.replies = ["Surely."]
    await tab.type("Can I type instead?")
    await tab.until_spoken("Surely")


async def test_denied_and_then_allowed(server, llm, new_tab):
    tab = await new_tab(permissions=[])
    await tab.visit(server.url)
    await tab.call()
    await expect(tab.notice("mic_denied")).to_contain_text("You can still type")
    await assert_typing_is_answered_aloud(tab, llm)

    await tab.page.context.grant_permissions(["microphone"])
    await tab.button("Try again").click()
    await expect(tab.notice("mic_denied")).to_be_hidden()
    await tab.in_state("idle")
    await tab.speak("Hear my voice.")
    await expect(tab.asked.last).to_contain_text(re.compile("voice", re.IGNORECASE))


async def test_unplugged_and_plugged_in_again(tab, llm):
    await tab.call()
    await tab.page.evaluate(NO_DEVICE)
    await expect(tab.notice("mic_missing")).to_contain_text("No microphone was found")
    await assert_typing_is_answered_aloud(tab, llm)

    await tab.page.evaluate(PLUG_IN)
    await expect(tab.notice("mic_missing")).to_be_hidden()
    await expect(tab.status).to_contain_text("can hear you")


async def test_the_wake_word_and_a_hotkeys_mute_outlast_a_suspend(tab, api, llm):
    await tab.call()
    await tab.page.click("#sound summary")
    await tab.field("Listening").select_option("wake")
    await tab.page.keyboard.press("Escape")
    await listening(tab, "dozing")
    await api.post("/microphone/toggle")
    await listening(tab, "muted")

    tab.received.clear()
    await tab.page.evaluate(SUSPEND)
    await tab.page.wait_for_function("() => window.renewed")
    await until(
        lambda: tab.events("listening")[-1:] == [{"type": "listening", "mode": "wake", "awake": False, "muted": True}]
    )
    assert any(message["type"] == "bot-ready" for message in tab.received)
    await listening(tab, "muted")

    await tab.button("Mute").click()
    await expect(tab.status).to_have_text("Dozing. Say “Wren” to talk")
    await tab.speak("Wren, do you like the rain?")
    await expect(tab.asked.last).to_have_text(re.compile("^Do you like"))
    await listening(tab, "open")


async def test_insecure_origin(server, llm, new_tab):
    """Browsers trust every loopback address, so Playwright plays a plain-HTTP proxy under another name."""
    origin = "http://companion.test"

    async def proxy(route):
        request = route.request
        headers = {name: value for name, value in request.headers.items() if name not in ("origin", "referer")}
        await route.fulfill(response=await route.fetch(url=request.url.replace(origin, server.url), headers=headers))

    tab = await new_tab()
    await tab.page.route(f"{origin}/**", proxy)
    await tab.visit(origin)
    await tab.call()
    await expect(tab.notice("mic_insecure")).to_contain_text("HTTPS")
    await assert_typing_is_answered_aloud(tab, llm)
    await tab.page.unroute_all(behavior="ignoreErrors")
