"""Faces, the town's errands and memory's search: nothing is lost, and nothing untrue is shown."""

import json

import pytest
from playwright.async_api import expect

from tests.persona.making import picture

pytestmark = pytest.mark.asyncio(loop_scope="session")

STYLED = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
<style>#a { fill: lime } .x, .y { fill: red; stroke: blue } circle { fill: gray }</style>
<circle id="a" class="x PART" r="4"/><circle class="y" fill="black" r="2"/></svg>"""


async def test_an_svg_keeps_the_colours_of_its_style_sheet(api, server, new_tab):
    id = (await api.post("/personas", json={"name": "Drawn"})).json()["id"]
    (await api.patch("/settings", json={"persona": id})).raise_for_status()
    (await api.put(f"/personas/{id}/face", content=STYLED.replace("PART", "eye"))).raise_for_status()
    tab = await new_tab()
    await tab.visit(server.url)
    for circle, fill in enumerate(("rgb(0, 255, 0)", "rgb(255, 0, 0)")):
        await expect(tab.page.locator("#avatar circle").nth(circle)).to_have_css("fill", fill)
    (await api.put(f"/personas/{id}/face", content=STYLED)).raise_for_status()
    await tab.page.reload()
    await expect(tab.page.locator("#avatar img")).to_be_visible()


async def test_an_earlier_face_comes_back_and_one_in_use_is_not_offered_for_deletion(api, server, new_tab):
    id = (await api.post("/personas", json={"name": "Painter"})).json()["id"]
    for seed, params in ((1, {}), (2, {"emotion": "happy"}), (3, {})):
        (await api.put(f"/personas/{id}/face", content=picture(seed), params=params)).raise_for_status()
    (await api.patch("/settings", json={"persona": id})).raise_for_status()
    tab = await new_tab(viewport={"width": 375, "height": 667})
    await tab.page.goto(server.url)
    await tab.button("Painter").click()
    await tab.button("Edit Painter").click()
    await tab.page.get_by_text("Pictures", exact=True).click()
    await tab.page.get_by_role("button", name="Bring back earlier face 1").click()
    await expect(tab.page.get_by_text("The face has been changed.")).to_be_visible()
    assert (await api.get(f"/personas/{id}/sprites/happy")).content == picture(2)
    assert await tab.accessibility_faults() == []
    await tab.button("Delete").click()
    await expect(tab.page.get_by_text("Painter is in use.")).to_be_visible()
    await expect(tab.page.get_by_role("alertdialog")).to_have_count(0)


async def test_a_typed_reward_stays_and_every_persona_that_eats_can_be_fed(api, server, new_tab):
    (await api.post("/personas", json={"name": "Nibbles", "vitals": True})).raise_for_status()
    tab = await new_tab(viewport={"width": 375, "height": 667})
    page, bag = tab.page, [{"good": "bread", "name": {"en": "bread", "zh": "面包"}, "food": True, "amount": 2}]
    await page.route("**/api/purse", lambda route: route.fulfill(json={"credits": 9, "checked_in": True, "bag": bag}))
    await page.goto(f"{server.url}/town")
    await page.get_by_role("tab", name="Errands").click()
    for name in ("Nibbles", "Tuanzi"):
        await expect(page.locator("#bag").get_by_role("button", name=name)).to_be_visible()
    reward, amount = page.locator("#bounty-reward"), page.locator("#bounty-amount")
    suggested = await reward.input_value()
    await amount.fill("5")
    await expect(reward).not_to_have_value(suggested)
    await reward.fill("7")
    await amount.fill("3")
    await page.get_by_label("Wanted").select_option("fish")
    await expect(reward).to_have_value("7")


async def test_a_fact_shows_no_cue_words_and_nonsense_finds_nothing(api, server, new_tab):
    id = (await api.post("/personas", json={"name": "Finder"})).json()["id"]
    (await api.patch("/settings", json={"persona": id})).raise_for_status()
    fact = {"kind": "fact", "time": "2024-03-01T09:00:00Z", "text": "Has a dog.", "situation": ["vet", "宠物"]}
    (await api.post("/memory/import", content=json.dumps(fact | {"scope": "scenario"}))).raise_for_status()
    tab = await new_tab()
    await tab.visit(server.url)
    await tab.button("Memory").click()
    rows = tab.page.locator(".memories > li")
    await expect(rows).to_contain_text(["Has a dog."])
    await expect(rows).not_to_contain_text(["宠物"])
    for words, count in (("xqzvwk blorf", 0), ("dogs", 1)):
        await tab.page.get_by_role("searchbox").fill(words)
        await expect(rows).to_have_count(count)
