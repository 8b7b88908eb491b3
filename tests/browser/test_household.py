"""Members on the page, and a call where UDP cannot pass."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

from tests.server.served import OWNER, fake_speech, served
from tests.support import until
from tests.wiring import open_app

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def block_udp(tab):
    """Neither side learns the other's address, as through a tunnel."""

    async def without_candidates(route):
        if route.request.method == "PATCH":
            return await route.abort()
        answer = await (await route.fetch()).json()
        return await route.fulfill(json=answer | {"sdp": re.sub(r"a=(end-of-)?candidate.*\n", "", answer["sdp"])})

    def note(frame):
        if isinstance(frame, str):
            tab.received.append(json.loads(frame))

    await tab.page.route("**/api/offer", without_candidates)
    tab.page.on("websocket", lambda socket: socket.on("framereceived", note))


async def test_without_udp_the_call_goes_over_a_websocket(tab, llm):
    llm.replies = [["The tide was out that morning, and the gulls were loud. ", asyncio.Event(), "Never said."]]
    await block_udp(tab)
    mouth_has_opened = await tab.watch("mouth() > 0.2")
    await tab.call()
    assert await tab.page.evaluate("probe.channel.readyState") == "closed"
    await tab.record()
    await tab.speak("Good morning.")
    await expect(tab.asked.last).to_contain_text(re.compile("morning", re.IGNORECASE))
    await tab.until_spoken("tide")
    await tab.until_audible("The tide was out")
    await tab.page.keyboard.press("Escape")
    await tab.in_state("idle")
    await mouth_has_opened()


async def test_the_owner_invites_a_member_who_sees_only_their_part_until_removed(new_tab, llm, tmp_path):
    async with open_app(tmp_path, llm_url=llm.url, ice_hosts="127.0.0.1") as app, served(app, OWNER) as http:
        fake_speech(app)
        owner, member = await new_tab(), await new_tab(viewport={"width": 390, "height": 844}, bundled=False)
        await owner.visit(f"{http.base_url}/?token={OWNER}")
        await owner.open_settings()
        await owner.button("Members").click()
        await owner.field("Name").fill("Ann")
        await owner.button("Add").click()
        link = await owner.field("Link for Ann").input_value()
        assert await owner.page.get_by_alt_text("QR code").evaluate("(img) => img.decode().then(() => true)")
        assert await owner.accessibility_faults() == []

        link = f"{http.base_url}/?{link.partition('?')[2]}"
        beside = await owner.page.context.new_page()
        await beside.goto(link)
        await expect(beside.get_by_role("heading", name="This link is for Ann")).to_be_visible()
        assert (await (await beside.request.get(f"{http.base_url}/api/me")).json())["owner"]
        await beside.close()

        await member.page.request.get(f"{http.base_url}/?token={OWNER}")
        await member.page.goto(link)
        await member.page.get_by_role("button", name="Switch").click()
        await expect(member.page.locator("#start")).to_be_enabled()
        await expect(member.page.locator("#open-voices")).to_be_hidden()
        await member.page.click("#open-settings")
        await expect(member.dialog("Settings")).to_contain_text("You are here as Ann")
        await expect(member.page.locator("#llm_model")).to_be_hidden()
        await member.page.keyboard.press("Escape")
        await member.page.click("#open-personas")
        await member.button("Barnaby").click()
        await expect(member.page.locator("#persona-name")).to_have_text("Barnaby")
        assert app.persona_name == "wren"

        await member.call()
        await owner.button("Remove Ann").click()
        await owner.button("Remove").click()
        await expect(member.page.get_by_text("has been withdrawn")).to_be_visible()
        await until(lambda: not list(app.calls))
