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


NOTIFICATIONS = """window.shown = [];
window.Notification = class {
    static permission = "default";
    static requestPermission = async () => (Notification.permission = "granted");
    constructor(title) { shown.push(title); }
};"""
# The loudest sample that reaches the element in one round of the chime.
PEAK = """async () => {
    const audio = document.querySelector("#chime"), context = new AudioContext(), meter = context.createAnalyser();
    if (audio.paused || audio.muted || !audio.volume) return 0;
    meter.fftSize = 32768;
    context.createMediaStreamSource(audio.srcObject).connect(meter);
    const samples = new Float32Array(meter.fftSize);
    while (!samples.some((each) => each > 0.1)) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        meter.getFloatTimeDomainData(samples);
    }
    return Math.max(...samples);
}"""


async def test_a_timer_rings_and_notifies_with_no_call_until_a_button_is_pressed(server, api, new_tab):
    tab = await new_tab(viewport={"width": 320, "height": 568})
    page, rows = tab.page, tab.page.locator("#reminders li")
    await page.add_init_script(NOTIFICATIONS)
    await tab.visit(server.url)
    await tab.type("Remind me tomorrow at 9 to stretch")
    await tab.button("Allow notifications").click()
    await expect(tab.notice("notifications")).to_be_hidden()
    for button, left in (("Stop", 1), ("Snooze", 2)):
        await tab.type("Set a tea timer for 1 second")
        await expect(rows.first).to_have_text("teaSnoozeStop")
        await expect(page.locator("#chime")).to_have_js_property("paused", False)
        assert await page.evaluate(PEAK) > 0.1
        assert (await tab.accessibility_faults(), await tab.out_of_view()) == ([], [])
        await rows.get_by_role("button", name=button, exact=True).click()
        await expect(page.locator("#chime")).to_have_js_property("srcObject", None)
        await expect(rows).to_have_count(left)
    assert await page.evaluate("shown") == ["tea", "tea"]
    await tab.type("Pause the timer")
    await expect(rows.last).to_have_text("teaPaused")
    for each in (await api.get("/reminders")).json():
        await api.delete(f"/reminders/{each['id']}")


async def test_the_browsers_zone_is_offered_and_moves_a_daily_alarm(server, api, new_tab):
    await api.patch("/settings", json={"timezone": "Europe/London"})
    await api.post("/chat", json={"message": "Wake me every day at 7"})
    tab = await new_tab(timezone_id="Asia/Tokyo")
    await tab.visit(server.url)
    await expect(tab.notice("time_zone")).to_contain_text("Europe/London → Asia/Tokyo")
    await tab.button("Use it for the clock and reminders").click()
    await expect(tab.notice("time_zone")).to_be_hidden()
    (alarm,) = (await api.get("/reminders")).json()
    assert alarm["due"].endswith("T07:00:00+09:00")
    await api.delete(f"/reminders/{alarm['id']}")
    await api.patch("/settings", json={"timezone": None})
