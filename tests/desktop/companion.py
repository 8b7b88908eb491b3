"""The real `voice-agent desktop`, with its own server, a file for a microphone, and its page open to inspection."""

import sys
from contextlib import asynccontextmanager

import httpx
import numpy as np
from playwright.async_api import async_playwright, expect

from tests.browser.chromium import FLAGS
from tests.browser.tab import RATE, Tab
from tests.desktop.screen import running
from tests.process import environment, free_port
from tests.speech import write_wav
from tests.support import eventually

MICROPHONE = "microphone.wav"  # in the data directory
SILENCE = np.zeros(RATE // 4, np.float32)
PATIENCE_S = 120  # only turns a hang into a failure

expect.set_options(timeout=PATIENCE_S * 1000)


@asynccontextmanager
async def open_companion(screen, data_dir, *options, motion=False):
    """Yields the command's process and its page, once the call is live. `options` are flags of the command."""
    microphone, port = write_wav(data_dir / MICROPHONE, SILENCE, RATE), free_port()
    flags = [flag for flag in FLAGS if " " not in flag]  # Qt splits the variable at every space
    flags += [] if motion else ["--force-prefers-reduced-motion"]  # drawing it in software takes a core
    env = environment(
        DISPLAY=screen.display,
        QT_QPA_PLATFORM="xcb",
        LC_ALL="C.UTF-8",
        QTWEBENGINE_CHROMIUM_FLAGS=" ".join([*flags, f"--use-file-for-fake-audio-capture={microphone}%noloop"]),
        QTWEBENGINE_REMOTE_DEBUGGING=f"127.0.0.1:{port}",
    )
    command = [sys.executable, "-m", "voice_agent", "desktop", "--data-dir", data_dir, "--port", free_port()]
    command += ["--persona", "wren", "--token", "a&b=c", *options]
    inspector = f"http://127.0.0.1:{port}"
    with running(*command, "--embeddings", "off", "--town", "off", env=env, cwd=data_dir) as process:
        async with async_playwright() as playwright, httpx.AsyncClient(trust_env=False) as http:

            async def has_page():
                assert process.poll() is None, "the command has ended"
                try:
                    return any("Wren" in page["title"] for page in (await http.get(f"{inspector}/json")).json())
                except httpx.TransportError:
                    return False

            await eventually(has_page)
            browser = await playwright.chromium.connect_over_cdp(inspector, no_defaults=True)
            tab = Tab(browser.contexts[0].pages[0])
            await tab.in_phase("live")
            yield process, tab
