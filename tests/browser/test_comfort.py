"""A small phone, the settings' manners, the pop-out's controls, and a volume that the system keeps to itself."""

import pytest
from playwright.async_api import expect

from tests.fakes.llm_server import error

pytestmark = pytest.mark.asyncio(loop_scope="session")

ON_TOP = """(card) => {
    const {left, bottom} = card.getBoundingClientRect();
    return bottom > document.querySelector("#history").getBoundingClientRect().top
        && card.contains(document.elementFromPoint(left + 30, bottom - 10));
}"""
AS_ON_IOS = "Object.defineProperty(HTMLMediaElement.prototype, 'volume', {get: () => 1, set() {}})"


async def test_a_small_phone_keeps_room_for_the_conversation_and_settings_keep_what_is_typed(server, api, new_tab, llm):
    await api.patch("/settings", json={"persona": "barnaby"})
    for minutes in (30, 40, 50):
        await api.post("/chat", json={"message": f"Set a timer for {minutes} minutes"})
    for state in ("restocking", "open"):
        await api.put("/personas/barnaby/scene", json={"state": state})
    tab = await new_tab(viewport={"width": 375, "height": 667})
    page = tab.page
    await tab.visit(server.url)
    llm.replies = [error(401, "Incorrect API key provided.", code="invalid_api_key")]
    await tab.type("Anyone home?")
    await expect(page.get_by_role("alert")).to_be_visible()
    await expect(page.locator("#reminders li")).to_have_count(3)
    assert (await page.locator("#history").bounding_box())["height"] > 150
    await page.click("#scene summary")
    await expect(page.locator("#scene-changes li").first).to_be_visible()
    assert await page.locator("#scene .card").evaluate(ON_TOP)
    for each in (await api.get("/reminders")).json():
        await api.delete(f"/reminders/{each['id']}")

    await tab.open_settings()
    address, key = tab.field("Address"), tab.field("API key")
    await address.fill(llm.url.removeprefix("http://"))
    await key.fill("two words")
    await page.keyboard.press("Escape")
    await page.get_by_role("alertdialog").get_by_role("button", name="Cancel").click()
    await expect(key).to_have_value("two words")
    await tab.button("Test").click()
    await expect(page.locator("#llm-result")).to_contain_text("it should be ASCII")
    await expect(page.locator("#llm-result")).not_to_contain_text("Value error")
    await tab.button("Apply").click()
    await expect(key).to_be_focused()
    await expect(page.locator("#llm-key-field")).to_contain_text("It should be ASCII")
    await key.clear()
    await tab.apply_settings()
    await expect(address).to_have_value(llm.url)
    await page.keyboard.press("Escape")
    await expect(tab.dialog("Settings")).to_be_hidden()


async def test_the_slider_works_where_the_volume_is_locked_and_the_pop_out_has_the_calls_keys(server, new_tab, llm):
    llm.replies = ["The boats are all home."]
    tab = await new_tab()
    await tab.page.add_init_script(AS_ON_IOS)
    await tab.visit(server.url)
    await tab.call()
    peaks = []
    for volume in ("100", "70"):
        await tab.page.click("#sound summary")
        await tab.field("Volume").fill(volume)
        await tab.record()
        await tab.type("Where are the boats?")
        await tab.until_audible("The boats are all home")
        await tab.in_state("idle")
        peaks.append(abs(await tab.recording()).max())
    assert peaks[1] / peaks[0] == pytest.approx(0.7**2, abs=0.15)

    await tab.button("Push to talk").click()
    async with tab.page.context.expect_page() as opening:
        await tab.page.click("#pop-out")
    small = await opening.value
    await small.get_by_role("button", name="Mute").click()
    keys = small.keyboard
    for press, key, listening in (
        (keys.press, "Alt+KeyM", "held"),
        (keys.down, "Space", "open"),
        (keys.up, "Space", "held"),
    ):
        await press(key)
        await expect(small.locator("#avatar")).to_have_attribute("data-listening", listening)
    await small.get_by_role("button", name="End the call").click()
    await tab.in_phase("off")
