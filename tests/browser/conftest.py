"""A browser and a server serve most tests. They live on one event loop, so each module sets
`pytestmark = pytest.mark.asyncio(loop_scope="session")`. History is shared too: a test looks only at its own end of it.
"""

from contextlib import AsyncExitStack, suppress

import httpx
import numpy as np
import pytest
import pytest_asyncio
from playwright.async_api import Error, async_playwright, expect

from tests.browser import chromium
from tests.browser.bundle import ROOT, serve_bundled
from tests.browser.tab import RATE, Tab
from tests.fakes.llm_server import FakeLlm
from tests.process import ServerProcess, running
from tests.speech import write_wav

# Only turns a hang into a failure.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)

shared = pytest_asyncio.fixture(scope="package", loop_scope="session")
per_test = pytest_asyncio.fixture(loop_scope="session")


@pytest.fixture(scope="package")
def microphone_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("microphone") / "sound.wav"
    write_wav(path, np.zeros(RATE, np.float32), RATE)
    return path


@shared
async def browser(microphone_file):
    """Gives the whole Chromium if that is asked for, and otherwise its headless shell if that is installed."""
    async with async_playwright() as playwright, AsyncExitStack() as stack:
        chromium.find(playwright)  # so that a skip comes before a server is started
        launched = {}

        async def choose(*, whole):
            shell = None if whole else chromium.find_shell()
            if shell not in launched:
                starting = (
                    chromium.launch_shell(playwright, shell) if shell else chromium.launch(playwright, microphone_file)
                )
                launched[shell] = await stack.enter_async_context(await starting)
            return launched[shell]

        yield choose


@shared
async def shared_llm():
    async with FakeLlm() as fake:
        yield fake


@pytest.fixture
def llm(shared_llm):
    shared_llm.replies = ["Hello there."]
    shared_llm.requests.clear()
    return shared_llm


@shared
async def shared_server(browser, shared_llm, tmp_path_factory):
    """It hears and speaks in tones. Its LLM is named in config.toml, not by a flag, so that the page may change it."""
    data_dir = tmp_path_factory.mktemp("data")
    (data_dir / "config.toml").write_text(f'llm_url = "{shared_llm.url}"\nllm_model = "fake"\n')
    # The town would take the replies that a test has set, at times that depend on the hour.
    flags = "--asr-model", "whisper-base", "--town-model", "off"
    process = ServerProcess(data_dir, *flags, env={"PYTHONPATH": str(ROOT)}, module="tests.browser.tones")
    async with running(process):
        yield process


@pytest.fixture
def server(shared_server, llm):
    return shared_server


@per_test
async def api(server):
    """The shared server's routes. Afterwards it is back with Wren, and has no persona or voice of the user's own."""
    async with httpx.AsyncClient(base_url=f"{server.url}/api", trust_env=False, timeout=None) as client:
        yield client
        (await client.patch("/settings", json={"persona": "wren", "voice": None})).raise_for_status()
        for kind in ("personas", "voices"):
            for each in (await client.get(f"/{kind}")).json():
                if each.get("own") or each.get("source") == "folder":
                    (await client.delete(f"/{kind}/{each['id']}")).raise_for_status()


@per_test
async def new_tab(browser):
    """Opens blank tabs, each with storage of its own. Options are those of Playwright's `new_context`.

    With `bundled=False`, the page's modules come from the server one by one, as they do for a user.
    """
    tabs = []
    async with AsyncExitStack() as stack:

        async def open_tab(*, real_microphone=False, bundled=True, permissions=("microphone",), **options):
            chosen = await browser(whole=real_microphone or not permissions)
            # Animation is off unless asked for, since drawing it in software takes a core from the server.
            context = await chosen.new_context(**{"locale": "en-GB", "reduced_motion": "reduce", **options})
            await stack.enter_async_context(context)
            context.set_default_timeout(PATIENCE_MS)
            await context.grant_permissions(list(permissions))
            if bundled:
                await serve_bundled(context)
            tabs.append(Tab(await context.new_page()))
            await tabs[-1].attach(real_microphone=real_microphone)
            return tabs[-1]

        yield open_tab
        # Closing a context hangs up no call, which could then speak into the next test's history.
        for each in tabs:
            with suppress(Error):  # the test may have closed it
                await each.page.evaluate("dispatchEvent(new Event('pagehide'))")
    assert [error for tab in tabs for error in tab.errors] == []


@per_test
async def tab(server, new_tab):
    opened = await new_tab()
    await opened.visit(server.url)
    return opened
