"""Pending reminders, and the settings for speaking first."""

import re

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_timer_counts_down_and_is_cancelled_and_quiet_hours_are_saved(server, api, new_tab):
    tab = await new_tab(viewport={"width": 320, "height": 568})
    page, rows = tab.page, tab.page.locator("#reminders li")
    await api.post("/chat", json={"message": "Remind me tomorrow at 3 p.m. to <b>stretch</b>"})
    await page.clock.install()
    await tab.visit(server.url)
    await tab.type("Set a timer for 50 minutes")
    await expect(rows).to_have_text([re.compile(r"50-minute timer(49|50):\d\d"), re.compile("<b>stretch</b>.*15:00")])
    await page.clock.fast_forward(600_000)
    await expect(rows.first).to_contain_text(re.compile(r"(39|40):\d\d"))
    assert (await tab.accessibility_faults(), await tab.out_of_view()) == ([], [])
    for text in ("50-minute timer", "<b>stretch</b>"):
        await tab.button(f"Cancel: {text}").click()
    await expect(page.locator("#reminders")).to_be_hidden()
    assert (await api.get("/reminders")).json() == []

    await tab.open_settings()
    await page.get_by_label("Small talk").select_option("never")
    await page.get_by_label("Quiet from").fill("23:30")
    await tab.apply_settings()
    values = (await api.get("/settings")).json()["values"]
    assert (values["initiative"], values["quiet_hours"]) == ("never", "23:30-08:00")
