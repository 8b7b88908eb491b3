"""The conversation with no call up."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.fakes.llm_server import error

pytestmark = pytest.mark.asyncio(loop_scope="session")

MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>'


async def test_a_reply_streams_in_and_can_be_corrected_and_redone(tab, llm, server):
    rest = asyncio.Event()
    llm.replies = [["A kite needs wind. ", "And ", rest, "string."]]
    await tab.type("I made a kite")
    await expect(tab.page.locator("#history")).to_contain_text("A kite needs wind.")
    await tab.in_state("thinking")
    rest.set()
    await expect(tab.replies.last).to_have_text("A kite needs wind. And string.")
    await expect(tab.page.locator("#announcer")).to_have_text("Wren: A kite needs wind. And string.")

    llm.replies = ["Save me a slice."]
    await tab.box.press("ArrowUp")
    await expect(tab.box).to_have_value("I made a kite")
    await tab.type("I made a cake")
    await expect(tab.replies.last).to_have_text("Save me a slice.")

    llm.replies = ["Lemon, I hope."]
    await tab.button("Another reply").click()
    await expect(tab.replies.last).to_have_text("Lemon, I hope.")
    shown = await tab.page.locator("#messages .text").all_inner_texts()
    assert shown[-2:] == ["I made a cake", "Lemon, I hope."]
    assert not [text for text in shown if "kite" in text or "slice" in text]

    await tab.visit(server.url)
    await expect(tab.page.locator("#messages .text").nth(-2)).to_have_text("I made a cake")


async def test_a_stopped_reply_keeps_what_was_shown(tab, llm):
    llm.replies = [["It began with a storm. ", "Then ", asyncio.Event(), "never."]]
    await tab.type("Tell me a long story")
    await expect(tab.page.locator("#draft")).to_contain_text("storm")
    await tab.button("Stop the reply").click()
    await tab.in_state("idle")
    await expect(tab.replies.last).to_contain_text("It began with a storm.")


async def test_a_failure_is_shown_once_and_the_next_try_works(tab, llm):
    llm.replies = [error(401, "Incorrect API key provided.", code="invalid_api_key")]
    await tab.type("Anyone home?")
    await expect(tab.page.get_by_role("alert")).to_contain_text("The API key was refused")

    llm.replies = ["Home and dry."]
    await tab.button("Another reply").click()
    await expect(tab.replies.last).to_have_text("Home and dry.")
    await expect(tab.asked.last).to_have_text("Anyone home?")
    await expect(tab.page.get_by_role("alert")).to_have_count(0)


async def test_enter_within_an_input_method_or_with_shift_does_not_send(tab):
    await tab.box.fill("ni hao")
    await tab.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await tab.box.press("Shift+Enter")
    await expect(tab.box).to_have_value("ni hao\n")


async def test_text_stays_text(server, new_tab):
    """Canned answers, since the server strips markup from replies before the page could be tried by it."""
    persona = {
        "id": "x",
        "name": MARKUP,
        "language": "en",
        "description": MARKUP,
        "avatar": None,
        "sprites": {},
        "active": True,
    }
    messages = [message(1, MARKUP, "user"), message(2, MARKUP, "assistant")]
    tab = await new_tab()
    await tab.page.route("**/api/personas", lambda route: route.fulfill(json=[persona]))
    await tab.page.route("**/api/history*", lambda route: route.fulfill(json={"messages": messages, "more": False}))
    await tab.page.route("**/api/chat", lambda route: route.fulfill(status=502, json={"detail": MARKUP}))
    await tab.visit(server.url)
    await tab.type("Hello")
    for place in (tab.page.locator("h1"), tab.asked, tab.replies, tab.notice("general").locator("p")):
        await expect(place).to_have_text(MARKUP)
    await expect(tab.page.locator("img, b")).to_have_count(0)


async def test_earlier_messages_load_without_losing_the_place(server, new_tab):
    def page_of_history(route):
        earlier = "before=50" in route.request.url
        messages = [message(n, f"Note {n}", "user") for n in (range(50) if earlier else range(50, 100))]
        return route.fulfill(json={"messages": messages, "more": not earlier})

    tab = await new_tab()
    await tab.page.route("**/api/history*", page_of_history)
    await tab.visit(server.url)
    await expect(tab.page.get_by_text("Note 99", exact=True)).to_be_in_viewport()
    await tab.button("Show earlier messages").click()
    await expect(tab.asked).to_have_text([f"Note {n}" for n in range(100)])
    await expect(tab.page.get_by_text("Note 51", exact=True)).to_be_in_viewport()
    await expect(tab.button("Show earlier messages")).to_be_hidden()


def message(number, text, role):
    return {"id": str(number), "role": role, "text": text, "interrupted": False, "time": "2026-01-02T10:00:00+00:00"}
