"""A call in Chromium over the WebSocket, beside one over WebRTC: the time to connect, and to fall silent when stopped.

uv run python -m benchmarks.fallback
"""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.async_api import async_playwright

from tests.browser import chromium
from tests.browser.tab import Tab
from tests.browser.test_household import block_udp
from tests.fakes.llm_server import FakeLlm
from tests.process import ServerProcess

ROUNDS = 9
STORY = "The keeper climbed the long stairs at dusk and counted every step. " * 3
# It presses Stop in the middle of a loud sound, and listens to the track that the page plays.
STOP = """async () => {
    const context = new AudioContext(), samples = new Float32Array(512);
    const meter = new AnalyserNode(context, {fftSize: samples.length});
    context.createMediaStreamSource(document.querySelector('#voice').srcObject).connect(meter);
    const above = (level) => (meter.getFloatTimeDomainData(samples), samples.some((each) => Math.abs(each) > level));
    const nap = () => new Promise((resolve) => setTimeout(resolve, 4));
    for (const began = performance.now(); !above(0.1); await nap()) {
        if (performance.now() - began > 20000) throw new Error('The reply was never audible');
    }
    const pressed = performance.now();
    document.querySelector('#interrupt').click();
    let last = pressed;
    for (; performance.now() - pressed < 1500; await nap()) if (above(0.01)) last = performance.now();
    await context.close();
    return last - pressed;
}"""


async def measure(browser, url, udp):
    context = await browser.new_context(locale="en-GB", reduced_motion="reduce", permissions=["microphone"])
    tab = Tab(await context.new_page())
    await tab.attach(real_microphone=False)
    await tab.visit(url)
    if not udp:
        await block_udp(tab)
    began = time.monotonic()
    await tab.page.click("#start")
    await tab.page.wait_for_selector("body[data-call=live]")
    connecting, stops = 1000 * (time.monotonic() - began), []
    for _ in range(ROUNDS):
        await tab.type("Tell me a story.")
        await tab.page.wait_for_selector("body[data-state=speaking]")
        await asyncio.sleep(0.5)
        stops.append(await tab.page.evaluate(STOP))
    await context.close()
    return connecting, median(stops)


async def main(folder):
    async with FakeLlm([STORY]) as llm, async_playwright() as playwright:
        server = ServerProcess(folder, "--llm-url", llm.url, "--llm-model", "fake", "--persona", "wren")
        try:
            await asyncio.to_thread(server.start)
            async with await playwright.chromium.launch(
                executable_path=chromium.find(playwright), args=chromium.FLAGS
            ) as browser:
                direct, fallback = [await measure(browser, server.url, udp) for udp in (True, False)]
        finally:
            await asyncio.to_thread(server.stop)
    for name, ours, theirs in zip(("To connect", "To fall silent, median"), fallback, direct, strict=True):
        print(f"{name}: WebSocket {ours:.0f} ms, WebRTC {theirs:.0f} ms, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
