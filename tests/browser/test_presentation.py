"""Start-up, languages, themes, small screens, the keyboard and screen readers."""

import re

import pytest
from playwright.async_api import expect

from tests.fakes.llm_server import error

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_progress_and_failure_show_until_the_server_is_ready(server, new_tab):
    job = {"name": "whisper-base", "stage": "download", "done": 29_000_000, "total": 290_000_000}
    health = {"status": "starting", "detail": "Starting.", "progress": [job]}
    tab = await new_tab()
    await tab.page.route("**/healthz", lambda route: route.fulfill(status=503, json=health))
    await tab.page.goto(server.url)
    await expect(tab.page.get_by_role("progressbar", name="Downloading whisper-base")).to_have_attribute("value", "0.1")
    await expect(tab.button("Start talking")).to_be_disabled()
    await tab.type("Too early")

    health.update(status="failed", detail="The disk is full.", progress=[])
    await expect(tab.page.locator("#startup")).to_have_text("The disk is full.")
    await tab.page.unroute("**/healthz")
    await expect(tab.button("Start talking")).to_be_enabled()
    await expect(tab.page.locator("#startup")).to_be_hidden()
    await expect(tab.box).to_have_value("Too early")


async def test_chinese_follows_the_browser_and_choices_are_remembered(server, llm, new_tab):
    tab = await new_tab(locale="zh-CN", color_scheme="dark")
    page = tab.page
    await tab.visit(server.url)
    await expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    await expect(tab.button("开始聊天")).to_be_visible()
    llm.replies = [error(401, "Incorrect API key provided.")]
    await tab.type("你好")
    await expect(tab.notice("llm_key").locator("strong")).to_have_text("API 密钥被拒绝")
    await expect(tab.notice("llm_key").locator("[lang=en]")).to_contain_text("key")

    await tab.open_settings()
    worded = await page.locator("[data-text]").all_text_contents()
    assert [text for text in worded if not re.search("[一-鿿]", text) or "undefined" in text] == []
    dark = await page.evaluate("getComputedStyle(document.body).backgroundColor")
    await page.get_by_label("主题").select_option("light")
    await page.get_by_label("界面语言").select_option("en")
    await expect(tab.notice("llm_key")).to_contain_text("The API key was refused")

    await tab.visit(server.url)
    await expect(tab.button("Start talking")).to_be_visible()
    await expect(page.locator("body")).not_to_have_css("background-color", dark)


async def test_everything_fits_a_small_phone_either_way_up(server, new_tab):
    tab = await new_tab(viewport={"width": 320, "height": 568}, permissions=[])
    page = tab.page
    await tab.visit(server.url)
    await tab.type("w" * 300)
    await tab.call()
    await tab.button("Push to talk").click()
    await page.click("#sound summary")
    for width, height in [(740, 360), (320, 568)]:
        await page.set_viewport_size({"width": width, "height": height})
        assert await tab.out_of_view() == []
        assert await page.evaluate("document.documentElement.scrollWidth") == width
    await page.keyboard.press("Escape")
    await tab.open_settings()
    assert await tab.out_of_view() == []


async def test_the_keyboard_alone_runs_a_call(tab):
    keyboard = tab.page.keyboard
    for opener, dialog in [("Wren", "Personas"), ("Lists", "Lists"), ("Voices", "Voices"), ("Settings", "Settings")]:
        if opener == "Voices":
            await keyboard.press("Tab")
            await expect(tab.page.locator("#pop-out")).to_be_focused()
        await keyboard.press("Tab")
        await keyboard.press("Enter")
        await expect(tab.page.get_by_role("dialog", name=dialog)).to_be_visible()
        await keyboard.press("Escape")
        await expect(tab.button(opener)).to_be_focused()

    await keyboard.press("Tab")
    await keyboard.press("Enter")
    await expect(tab.page.locator("#announcer")).to_have_text("Call connected")
    await expect(tab.button("Mute")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        await keyboard.press(key)
    await expect(tab.page.get_by_label("Volume")).to_be_visible()
    for key in ("Escape", "Tab", "Enter"):
        await keyboard.press(key)
    await tab.in_phase("off")
    await expect(tab.button("Start talking")).to_be_focused()


async def test_axe_finds_no_fault_in_either_theme(server, new_tab):
    tab = await new_tab(permissions=[])
    await tab.visit(server.url)
    await tab.type("Is this readable?")
    await expect(tab.replies.last).to_have_text("Hello there.")
    await tab.call()
    await tab.button("Push to talk").click()
    for scheme in ("light", "dark"):
        await tab.page.emulate_media(color_scheme=scheme)
        await tab.page.click("#sound summary")
        assert await tab.accessibility_faults() == []
        await tab.open_settings()
        assert await tab.accessibility_faults() == []
        await tab.button("Close").click()
