"""The skills sheet, against the real routes."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_persona_asked_for_in_writing_arrives_and_the_sheet_undoes_it(tab, api):
    page = tab.page
    await tab.type("Let me talk to Barnaby")
    await expect(page.locator("#persona-name")).to_have_text("Barnaby")

    await tab.open_settings()
    await tab.button("Skills, search and tools…").click()
    entry = page.locator(".skill-log > li").first
    await expect(entry).to_contain_text("All right, here's Barnaby.")
    await entry.get_by_role("button", name="Undo").click()
    await expect(entry).to_contain_text("Undone")
    await expect(page.locator("#persona-name")).to_have_text("Wren")

    for wanted in (["clock"], []):
        async with page.expect_response("**/api/skills"):
            await page.get_by_label("Time and date").click()
        assert (await api.get("/settings")).json()["values"]["disabled_skills"] == wanted
