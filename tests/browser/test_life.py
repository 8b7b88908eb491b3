"""Scenes, vitals and care."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")

SCENES = {
    "states": {
        "free": {"label": "At leisure", "next": ["busy"]},
        "busy": {"label": "Baking", "next": ["free", "asleep"], "permits": ["pet"], "refusals": {"play": ["Floury!"]}},
        "asleep": {"label": "Asleep", "next": ["free"]},
    }
}


async def test_the_scene_moves_and_care_is_given_or_declined(server, api, new_tab):
    persona = {"name": "Crumb", "description": "A baker.", "vitals": True, "scenes": SCENES}
    (await api.post("/personas", json=persona)).raise_for_status()
    await api.patch("/settings", json={"persona": "crumb"})
    tab = await new_tab(viewport={"width": 320, "height": 568})
    page = tab.page
    scene, face = page.locator("#scene summary"), page.locator("#avatar")
    await page.clock.install()
    await tab.visit(server.url)

    await expect(page.get_by_role("meter", name="Hunger")).to_have_attribute("aria-valuenow", "30")
    await tab.button("Feed").click()
    await expect(page.get_by_role("meter", name="Hunger")).to_have_attribute("aria-valuenow", "10")
    await expect(tab.replies).to_have_count(1)
    for _ in range(6):
        await api.post("/personas/crumb/actions", json={"action": "play"})
    await tab.button("Play").click()
    await expect(face).to_have_attribute("data-emotion", "excited")
    await expect(page.locator("#warnings")).to_have_text("Getting sleepy")

    await scene.click()
    await expect(page.locator("#scene-moves button")).to_have_text(["Baking"])
    await tab.button("Baking").click()
    await expect(page.locator("#scene-moves button")).to_have_text(["At leisure", "Asleep"])
    await expect(page.locator("#scene-changes li").first).to_contain_text("From this page")
    assert await tab.accessibility_faults() == []
    assert await tab.out_of_view() == []
    await page.keyboard.press("Escape")
    await tab.button("Play").click()
    await expect(tab.notice("declined")).to_contain_text("Floury!")

    await api.put("/personas/crumb/scene", json={"state": "free"})
    await page.clock.fast_forward(20_000)
    await expect(scene).to_contain_text("At leisure")

    await tab.call()
    async with page.expect_response("**/actions") as answer:
        await tab.button("Pet").click()
    reaction = (await (await answer.value).json())["reply"]
    await tab.until_spoken(reaction.split()[0])
    await expect(face).to_have_attribute("data-emotion", "happy")
    await expect(tab.asked).to_have_count(9)
