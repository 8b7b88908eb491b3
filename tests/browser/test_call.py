"""The call's controls, and how it fares when its connection does not."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.fakes.llm_server import error
from tests.support import until

pytestmark = pytest.mark.asyncio(loop_scope="session")

# It never ends, so it cannot answer a request for an action: a reply to that is held until it is whole.
LONG_REPLY = ["The tide was out that morning, and the gulls were loud. And so ", asyncio.Event(), "Never said."]


def containing(word):
    return re.compile(word, re.IGNORECASE)


async def test_a_muted_microphone_is_not_heard(tab, llm):
    await tab.call()
    await tab.button("Mute").click()
    await expect(tab.button("Mute")).to_have_attribute("aria-pressed", "true")
    await tab.speak("My secret.")
    await tab.page.keyboard.press("Alt+M")
    await expect(tab.button("Mute")).to_have_attribute("aria-pressed", "false")
    assert "listening" not in tab.states

    meter_has_risen = await tab.watch("$('#meter').ariaValueNow >= 50")
    await tab.speak("Good morning.", seconds=1.5)
    await expect(tab.asked.last).to_contain_text(containing("morning"))
    await until(lambda: "Good morning" in str(llm.requests))
    assert "secret" not in str(llm.requests)
    await meter_has_risen()


async def test_a_failed_spoken_turn_leaves_its_notice_up(tab, llm):
    llm.replies = [error(401, "Incorrect API key provided.")]
    await tab.call()
    await tab.speak("Good evening.")
    await expect(tab.asked.last).to_contain_text(containing("evening"))
    await tab.in_state("idle")
    await expect(tab.notice("llm_key")).to_be_visible()


async def test_push_to_talk_listens_only_while_held(tab, llm):
    llm.replies = [LONG_REPLY]
    await tab.call()
    await tab.button("Push to talk").click()
    await until(lambda: "push-to-talk" in [event["mode"] for event in tab.events("listening")])
    await tab.speak("My secret.")
    assert "listening" not in tab.states

    await tab.page.keyboard.down("Space")
    await tab.in_state("listening")
    await tab.speak("I sat by the window.")
    await tab.page.keyboard.up("Space")
    await expect(tab.asked.last).to_contain_text(containing("window"))
    await tab.until_spoken("tide")
    assert "secret" not in str(llm.requests)
    # A reply is stored only once a word of it has been heard.
    await expect(tab.page.locator("#caption-said")).to_contain_text("The tide was")

    await tab.button("Hold to talk").hover()
    await tab.page.mouse.down()
    await expect(tab.page.locator("#messages .message").last).to_contain_class("interrupted")
    # The release of a button that is held as the window loses focus never arrives.
    await tab.page.evaluate("dispatchEvent(new Event('blur'))")
    await tab.in_state("idle")


async def test_typed_words_are_answered_aloud_and_can_be_corrected_redone_and_stopped(tab, llm):
    await tab.call()
    llm.replies = ["A fine boat."]
    await tab.type("I bought a boat")
    await tab.until_spoken("boat")
    await expect(tab.replies.last).to_have_text("A fine boat.")

    llm.replies = ["A fine goat."]
    await tab.button("Correct").click()
    await expect(tab.box).to_have_value("I bought a boat")
    await tab.type("I bought a goat")
    await tab.until_spoken("goat")
    await expect(tab.replies.last).to_have_text("A fine goat.")
    await expect(tab.asked.last).to_have_text("I bought a goat")
    await expect(tab.page.locator("#messages")).not_to_contain_text(re.compile("bought a boat|fine boat"))

    llm.replies = [LONG_REPLY]
    await tab.button("Another reply").click()
    await tab.until_spoken("tide")
    await expect(tab.page.locator("#caption-said")).to_contain_text("The tide was")
    await expect(tab.page.locator("#avatar")).to_have_attribute("data-state", "speaking")
    await tab.page.keyboard.press("Escape")
    await tab.in_state("idle")
    await expect(tab.page.locator("#messages .message").last).to_contain_text("interrupted")
    await expect(tab.page.locator("#messages")).not_to_contain_text("fine goat")


async def test_the_mouth_follows_the_sound_and_the_sound_settings_apply(tab, llm, server):
    # The mood lasts from test to test, and an excited face rests with its mouth open.
    llm.replies = ["[calm] Ahoy out there on the wide grey sea tonight."]
    mouth_has_opened = await tab.watch("mouth() > 0.4")
    await tab.call()
    await tab.type("Say something")
    await tab.until_spoken("Ahoy")
    await mouth_has_opened()
    await tab.in_state("idle")
    await expect(tab.page.locator("#avatar .mouth")).to_have_css("scale", "1 0")

    await tab.page.click("#sound summary")
    await tab.page.get_by_label("Volume").fill("50")
    [output] = await tab.page.get_by_label("Speaker").select_option(label="Fake Audio Output 1")
    await expect(tab.page.locator("#voice")).to_have_js_property("sinkId", output)
    await tab.visit(server.url)
    await expect(tab.page.locator("#voice")).to_have_js_property("volume", 0.25)


async def test_the_call_comes_back_after_a_restart_with_its_history_mute_and_mode(tab, llm, server):
    await tab.call()
    await tab.button("Push to talk").click()
    await tab.button("Mute").click()
    await tab.type("Remember the blue door")
    await expect(tab.asked.last).to_have_text("Remember the blue door")

    await asyncio.to_thread(server.stop)
    try:
        await expect(tab.status).to_have_text("Reconnecting…")
        await tab.type("Are you there")
        await expect(tab.notice("offline")).to_be_visible()
        await expect(tab.box).to_have_value("Are you there")
        tab.sent.clear()
        tab.received.clear()
    finally:
        await asyncio.to_thread(server.start)
    await tab.in_phase("live")
    await expect(tab.notice("offline")).to_be_hidden()

    llm.replies = ["Still here."]
    await tab.box.press("Enter")
    await tab.until_spoken("Still here")
    assert "blue door" in str(llm.requests[-1])
    assert len(tab.events("caption")) == 1, "a resumed call has no greeting"
    assert {"t": "push-to-talk", "d": {"enabled": True}} in [message.get("data") for message in tab.sent]
    assert {"type": "trackStatus", "receiver_index": 0, "enabled": False} in [m.get("message") for m in tab.sent]


async def test_a_link_that_goes_quiet_is_replaced(server, new_tab):
    tab = await new_tab()
    await tab.page.clock.install()
    await tab.visit(server.url)
    await tab.call()
    await tab.page.evaluate("probe.unplugged = probe.channel; probe.channel.onmessage = null")
    async with tab.page.expect_request(lambda request: request.method == "POST") as offer:
        for _ in range(10):
            await tab.page.clock.fast_forward(1000)
    assert (await offer.value).post_data_json["requestData"] == {"resume": True}
    await tab.in_phase("live")


async def test_a_second_tab_takes_the_call_and_the_first_can_take_it_back(tab, server, new_tab):
    await tab.call()
    second = await new_tab()
    await second.visit(server.url)
    await second.call()
    await expect(tab.notice("replaced")).to_contain_text("another tab")
    await tab.in_phase("off")

    await tab.button("Continue here").click()
    await tab.in_phase("live")
    await expect(second.notice("replaced")).to_be_visible()
    await expect(tab.notice("replaced")).to_be_hidden()


async def test_a_refused_offer_is_explained_and_ends_the_call(tab):
    await tab.page.route("**/api/offer", lambda route: route.fulfill(status=400, json={"detail": "Not an offer."}))
    await tab.page.click("#start")
    await expect(tab.notice("refused")).to_contain_text("Not an offer.")
    await expect(tab.button("Start talking")).to_be_focused()
