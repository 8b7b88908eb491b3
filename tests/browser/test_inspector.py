"""The inspector, against the real routes."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_it_shows_the_last_prompt_as_text(tab, llm):
    llm.replies = ["It is."]
    async with tab.page.expect_response("**/api/chat") as answer:
        await tab.type("Is &amp; an entity?")
    await (await answer.value).finished()
    await tab.open_settings()
    await tab.button("See the last prompt…").click()
    shown = tab.page.locator(".inspector-messages pre")
    await expect(shown.last).to_contain_text("Is &amp; an entity?")
    assert await shown.all_text_contents() == [message["content"] for message in llm.requests[-1]["messages"]]
