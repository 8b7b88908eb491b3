"""Two pages, a link that dies, and a hasty hand."""

import asyncio

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def stored(api, count):
    return [each["text"] for each in (await api.get("/history", params={"limit": count})).json()["messages"]]


async def test_a_page_follows_another_device_and_never_corrects_its_newer_message(tab, api):
    await tab.type("I have a cat")
    await expect(tab.button("Another reply")).to_be_visible()
    await tab.in_state("idle")
    await tab.page.route("**/api/changes", lambda route: route.abort())
    await tab.page.route("**/api/history*", lambda route: route.abort())
    await api.post("/chat", json={"message": "Written on the phone"})
    await tab.button("Correct").click()
    await tab.type("I have a hat")
    await expect(tab.notice("conflict")).to_contain_text("no longer your last message")
    assert (await stored(api, 4))[::2] == ["I have a cat", "Written on the phone"]

    await tab.page.unroute_all()
    await expect(tab.asked.last).to_have_text("Written on the phone")
    await expect(tab.page.locator("#correcting")).to_be_hidden()
    await expect(tab.box).to_have_value("I have a hat")
    await api.patch("/settings", json={"persona": "barnaby"})
    await expect(tab.page.locator("#persona-name")).to_have_text("Barnaby")


async def test_typed_messages_keep_their_order_and_outlive_the_link(tab, api, llm):
    llm.replies = [["It began with a storm. ", "Then ", asyncio.Event(), "never."]]
    await tab.type("Tell me a story")
    await expect(tab.page.locator("#draft")).to_contain_text("storm")
    llm.replies = ["Very well."]
    await tab.type("Not that one")
    order = ["Tell me a story", "It began with a storm.", "Not that one", "Very well."]
    await expect(tab.page.locator("#messages .text").nth(-3)).to_contain_text(order[1])
    await expect(tab.replies.last).to_have_text(order[-1])
    assert [text[: len(start)] for text, start in zip(await stored(api, 4), order, strict=True)] == order

    # The first arrives, and word of that is lost. The second never leaves.
    await tab.call()
    await tab.page.evaluate("probe.channel.onmessage = null")
    await tab.type("Into the void")
    await tab.type("And after it")
    await expect(tab.page.locator("#unsent .text")).to_have_text(["Into the void", "And after it"])
    await tab.page.evaluate("probe.channel.onclose()")
    await expect(tab.asked.last).to_have_text("And after it")
    await expect(tab.page.locator("#unsent li")).to_have_count(0)

    await tab.in_phase("live")
    await tab.page.evaluate("probe.unplugged = probe.channel")
    await tab.type("Just as it died")
    await tab.page.evaluate("probe.channel.onclose()")
    await expect(tab.asked.last).to_have_text("Just as it died")
    texts = ["Into the void", "And after it", "Just as it died"]
    assert [text for text in await stored(api, 10) if text in texts] == texts


async def test_a_double_click_acts_once_and_the_x_can_be_undone(server, api, new_tab):
    for hour, task in enumerate(("stretch", "shop", "swim"), 9):
        await api.post("/chat", json={"message": f"Remind me tomorrow at {hour} a.m. to {task}"})
    await api.post("/lists/shopping", json={"items": ["eggs", "jam"]})
    tab = await new_tab(has_touch=True)
    await tab.visit(server.url)
    page, rows = tab.page, tab.page.locator("#reminders .about")

    async def double_click(button, until):
        """With its halves far enough apart for the page to have changed between them."""
        await button.click()
        await until
        await page.mouse.down(click_count=2)
        await page.mouse.up(click_count=2)

    await double_click(tab.button("Cancel: stretch"), expect(rows).to_have_count(2))
    await tab.button("Undo").click()
    await expect(rows).to_have_text(["stretch", "shop", "swim"])

    await page.click("#open-lists", click_count=2)
    items = tab.dialog("Lists").locator("section").first.locator("li")
    await double_click(tab.button("Remove: eggs"), expect(items).to_have_count(1))
    await tab.dialog("Lists").get_by_role("button", name="Undo").click()
    await expect(items).to_have_count(2)
    await page.keyboard.press("Escape")

    await double_click(page.locator("#start"), tab.in_phase("live"))
    await expect(page.locator("#mute")).to_have_attribute("aria-pressed", "false")
    await tab.in_phase("live")
    await tab.box.fill("two words")
    await tab.box.dblclick(position={"x": 8, "y": 20})
    assert await tab.box.evaluate("(box) => box.value.slice(box.selectionStart, box.selectionEnd).trim()") == "two"

    await api.delete("/lists/shopping")
    for each in (await api.get("/reminders")).json():
        await api.delete(f"/reminders/{each['id']}")
