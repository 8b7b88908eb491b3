"""Without a microphone the page says why, and typing is still answered aloud."""

import re

import pytest
from playwright.async_api import expect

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
