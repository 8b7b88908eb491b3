"""Lists, and what the voice controls show."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def stored(api):
    lists = (await api.get("/lists")).json()
    return {each["name"]: [(item["text"], item["done"]) for item in each["items"]] for each in lists}


async def test_a_spoken_list_is_shown_and_edited(server, api, new_tab):
    tab = await new_tab(viewport={"width": 320, "height": 568})
    page = tab.page
    await tab.visit(server.url)
    await tab.type("Add eggs, milk and <b>jam</b> to my shopping list")
    await expect(page.locator("#messages")).to_contain_text("I've added")
    await tab.button("Lists").click()
    await page.get_by_label("Done: eggs").check()
    await page.get_by_label("Edit: milk").fill("oat milk")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Done: oat milk")).to_be_focused()
    await page.get_by_label("Name of a new list").fill("Trip / Oslo")
    await page.keyboard.press("Enter")
    await expect(tab.dialog("Lists").locator(".result.bad")).to_contain_text("slash")
    await expect(page.get_by_label("Name of a new list")).to_have_value("Trip / Oslo")
    await page.get_by_label("Name of a new list").fill("Oslo?")
    await page.keyboard.press("Enter")
    await page.get_by_label("New item: Oslo?").fill("passport")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Done: passport")).to_be_visible()
    shopping = [("eggs", True), ("oat milk", False), ("<b>jam</b>", False)]
    assert await stored(api) == {"shopping": shopping, "todo": [], "notes": [], "Oslo?": [("passport", False)]}
    assert await tab.accessibility_faults() == []

    await tab.button("Remove ticked").click()
    await tab.button("Remove: <b>jam</b>").click()
    await expect(page.locator(".lists li")).to_have_count(2)
    for button, yes in (("Delete Oslo?", "Delete"), ("Clear Shopping", "Clear")):
        await tab.button(button).click()
        await page.get_by_role("alertdialog").get_by_role("button", name=yes).click()
    await expect(page.locator(".lists li")).to_have_count(0)
    assert await stored(api) == {"shopping": [], "todo": [], "notes": []}


async def test_a_quiet_spell_and_a_volume_are_shown_and_taken_back(api, tab):
    page = tab.page
    await tab.type("Set the volume to 3")
    await expect(page.locator("#messages")).to_contain_text("3 out of 10")
    await tab.type("Be quiet for two hours")
    await expect(page.locator("#quiet")).to_contain_text("Quiet until")
    await tab.call()
    await expect(page.locator("body")).to_have_attribute("data-listening", "dozing")
    assert (await tab.accessibility_faults(), await tab.out_of_view()) == ([], [])
    await tab.button("End now").click()
    await expect(page.locator("body")).to_have_attribute("data-listening", "open")
    await expect(page.locator("#quiet")).to_be_empty()

    await page.locator("#sound summary").click()
    await expect(page.locator("#asked")).to_contain_text("Voice at 3 out of 10")
    await tab.button("Reset").click()
    await expect(page.locator("#asked")).to_be_hidden()
    usual = {"volume": 6, "speech_rate": 1, "name": None, "quiet_until": None}
    assert (await api.get("/preferences")).json() == usual
