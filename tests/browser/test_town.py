"""The town page, on a real server."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")
MARKUP = "<img src=x onerror=alert(1)>"


async def test_it_opens_beside_a_call_and_runs_the_user_s_errands(tab, api):
    await tab.call()
    async with tab.page.context.expect_page() as opened:
        await tab.page.get_by_role("link", name="Town").click()
    page = await opened.value
    page.on("pageerror", lambda error: tab.errors.append(str(error)))
    await expect(page.get_by_role("heading", level=1)).to_have_text("Gannet Harbour")
    await page.get_by_role("tab", name="News").press("ArrowLeft")
    for on in (False, True):
        await page.get_by_label("Let the town live").set_checked(on)
        await expect(page.locator("#town-off")).to_be_visible(visible=not on)
    await expect(page.locator(".token .face svg")).to_have_count(3)

    await page.get_by_role("tab", name="Errands").click()
    await page.get_by_role("button", name="Check in").click()
    await expect(page.locator("#credits")).to_have_text("50 credits")
    await page.get_by_label("Wanted").select_option("fish")
    # Too little for any resident to take it meanwhile.
    for reward, said in (("51", "You have only 50 credits."), ("1", "It is on the board.")):
        await page.get_by_label("Reward").fill(reward)
        await page.get_by_role("button", name="Pin it up").click()
        await expect(page.locator("#bounty-foot")).to_contain_text(said)
    await expect(page.locator("#credits")).to_have_text("49 credits")
    await page.get_by_role("button", name="Take down Fish × 2").click()
    await expect(page.locator("#credits")).to_have_text("50 credits")
    assert [each["state"] for each in (await api.get("/bounties")).json() if each["mine"]] == ["cancelled"]
    await tab.in_phase("live")


async def test_any_town_is_drawn_and_lives_on_a_phone_in_chinese(server, new_tab, api):
    town = (await api.get("/town?language=zh")).json()
    start, later, end = (f"2026-01-06T22:{minute}:00+00:00" for minute in ("00", "20", "40"))
    places = [
        {"id": id, "name": MARKUP, "kind": "castle", "x": x, "y": 50, "uses": []} for id, x in (("a", 0), ("b", 100))
    ]
    step = {"time": start, "perceived": [MARKUP], "recalled": [], "decided": "走", "action": "move", "by": "routine"}
    resident = {"place": "a", "walk": None, "doing": "看海", "plan": [], "steps": [step], "relationships": []}
    resident |= {"asleep": False, "credits": 3, "goods": []}
    walker = resident | {"id": "wren", "name": "甲", "walk": {"path": ["a", "b"], "start": start, "end": end}}
    lines = [{"speaker": "tuanzi", "text": text, "time": time} for text, time in ((MARKUP, start), ("再见", later))]
    town |= {"places": places, "roads": [["a", "b"]], "time": start, "weather": {"sky": "rain", "text": "下雨"}}
    town |= {"residents": [walker, resident | {"id": "tuanzi", "name": "乙"}], "events": []}
    town |= {"talks": [{"id": 1, "place": "a", "residents": ["tuanzi"], "lines": lines}]}

    tab = await new_tab(locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 740})
    page = tab.page
    await page.route("**/api/town?*", lambda route: route.fulfill(json=town))
    await page.goto(f"{server.url}/town")
    await expect(page.locator(".bubble")).to_have_text(MARKUP)
    await expect(page.locator("#talks li")).to_have_count(1)
    await expect(page.locator("#scene")).to_have_attribute("data-light", "night")
    token = page.locator(".token.walking button")
    before = await token.bounding_box()

    town["time"] = later
    await token.press("Enter")
    await expect(page.locator(".bubble")).to_have_text("再见")
    assert (await token.bounding_box())["x"] > before["x"] + 80
    await expect(page.locator("#resident dd").first).to_have_text(MARKUP)
    assert await page.locator("img").count() == 0
    for name in ("居民", "差事"):
        await page.get_by_role("tab", name=name).click()
        assert await tab.accessibility_faults() == []
    assert await page.evaluate("document.documentElement.scrollWidth") == 360
