"""A guest on the page."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")

GUEST_ALONE = "mouth('.guest-face') > 0.2 && mouth() === 0 && $('#caption').dataset.speaker === 'Barnaby'"


async def test_a_guest_is_invited_speaks_with_its_own_mouth_and_leaves(tab, api):
    page = tab.page
    await page.set_viewport_size({"width": 390, "height": 800})
    await tab.call()
    guest_has_spoken = await tab.watch(GUEST_ALONE)
    await page.click("#open-personas")
    await tab.button("Invite Barnaby to the call").click()
    await expect(page.locator(".guest svg").first).to_be_visible()

    await guest_has_spoken()
    await expect(page.locator("#messages .who").last).to_have_text("Barnaby")
    assert await tab.out_of_view() == []

    await tab.button("Let Barnaby leave the call").click()
    await expect(page.locator(".guest")).to_have_count(0)
    assert (await api.get("/call/guests")).json() == {"guests": []}

    # Other tests share this server, and expect no trace of a guest.
    await page.click("#end")
    await tab.in_phase("off")
    for persona in ("wren", "barnaby"):
        (await api.delete("/memory", params={"all": True, "persona": persona})).raise_for_status()
