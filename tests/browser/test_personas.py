"""The picker, imports and the editor."""

import asyncio
import base64
import json
import re
from pathlib import Path

import av
import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


def picture(width):
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height, codec.pix_fmt = width, 8, "rgb24"
    [packet] = codec.encode(av.VideoFrame(width, 8, "rgb24"))
    return f"data:image/png;base64,{base64.b64encode(bytes(packet)).decode()}"


def card(name):
    assets = [
        {"type": "icon", "name": "main", "ext": "png", "uri": picture(10)},
        {"type": "emotion", "name": "happy", "ext": "png", "uri": picture(20)},
    ]
    data = {"name": name, "description": "<i>A ferry pilot.</i>", "first_mes": "All aboard.", "assets": assets}
    return json.dumps({"spec": "chara_card_v3", "spec_version": "3.0", "data": data}).encode()


async def test_a_dropped_card_takes_over_a_call(tab, llm, api):
    page = tab.page
    llm.replies = ["This is for Wren's history alone. " * 3]
    await tab.call()
    await tab.type("Only Wren hears this.")
    await tab.until_spoken("history alone")

    await tab.drop("notes.json", b"[]")
    await expect(tab.dialog("Personas")).to_contain_text("That file cannot be used")
    await tab.drop("wren.json", card("Wren"))
    await expect(tab.field("Import it as")).to_have_value("Wren 2")
    assert await tab.accessibility_faults() == []
    await tab.field("Import it as").fill("Odile")
    await page.keyboard.press("Enter")
    await expect(tab.dialog("Personas").get_by_text("<i>A ferry pilot.</i>")).to_be_visible()
    await tab.button("Odile").click()

    await expect(page.locator("h1")).to_have_text("Odile")
    await tab.until_spoken("All aboard")
    await expect(page.locator("#messages .text")).to_have_text(["All aboard."])
    await expect(page.locator("#avatar img")).to_have_js_property("naturalWidth", 10)
    llm.replies = ["[happy] Fine, a crossing, and with the sea so flat."]
    has_bobbed = await tab.watch("getComputedStyle($('#avatar')).translate.includes('-')")
    await tab.type("Shall we go?")
    await expect(page.locator("#avatar img")).to_have_js_property("naturalWidth", 20)
    await has_bobbed()

    await tab.button("Odile").click()
    await tab.dialog("Personas").get_by_role("button", name="Wren", exact=True).click()
    await expect(tab.asked.last).to_have_text("Only Wren hears this.")
    await expect(page.locator("#messages")).not_to_contain_text("crossing")
    await expect(page.locator("#avatar")).to_have_attribute("data-art", "rigged")


async def test_a_thousand_personas_are_searched_and_only_those_in_view_are_fetched(tab, server, api):
    fetched = []
    personas = (await api.get("/personas")).json()
    extra = personas[0] | {"active": False, "bundled": False, "aliases": []}
    personas += [extra | {"id": f"p{n}", "name": f"Zoë {n}", "avatar": f"/face/{n}"} for n in range(1000)]
    await tab.page.route("**/api/personas", lambda route: route.fulfill(json=personas))
    tab.page.on("request", lambda request: "/face/" in request.url and fetched.append(request.url.partition("?")[0]))
    await tab.button("Wren").click()
    cards = tab.page.locator(".personas li")
    await tab.page.get_by_text("Show more").click()
    await expect(cards).to_have_count(96)
    await tab.page.fill("[type=search]", "zoe 987")
    await expect(cards).to_contain_text(["Zoë 987"])
    await expect(tab.button("Zoë 987").locator("svg")).to_be_attached()
    assert f"{server.url}/face/987" in fetched
    assert len(fetched) < 48


async def test_a_persona_is_made_edited_exported_and_deleted(tab, api):
    page = tab.page
    question = page.get_by_role("alertdialog")
    await page.set_viewport_size({"width": 320, "height": 568})
    await page.emulate_media(color_scheme="dark")
    await tab.button("Wren").click()
    await tab.button("New persona").click()
    await tab.field("Name").fill("Pip")
    await tab.field("Who they are").fill("A lighthouse mouse.")
    await tab.button("Create").click()
    await expect(tab.button("Talk to Pip")).to_be_focused()
    entry = {"keys": ["lamp"], "content": "It turns.", "probability": 40}
    await api.put("/personas/pip", json={"lore": [entry], "values": ["Two\nlines"]})

    await tab.button("Edit").click()
    await tab.field("Name").fill("Wren")
    for section in ("Character", "Lorebook", "Shop", "Export"):
        await page.locator("summary").get_by_text(section, exact=True).click()
    await tab.field("Taboos").fill("Cats\n\nOwls")
    await tab.button("Add to Attitudes to others").click()
    await tab.field("Who").fill("Barnaby")
    await tab.field("Attitude").fill("Owes him cheese.")
    await page.locator("summary").get_by_text("lamp").click()
    await tab.field("Content").fill("It turns all night.")
    await tab.button("Add to Goods").click()
    await page.keyboard.type("Wick")
    await tab.field("Price").fill("-1")
    await tab.button("Save").click()
    await expect(tab.field("Price")).to_have_accessible_description(re.compile("at least 0"))
    assert await tab.accessibility_faults() == []
    assert await tab.out_of_view() == []
    await tab.field("Price").fill("3")
    await tab.button("Save").click()
    await expect(tab.field("Name").first).to_have_accessible_description(re.compile("is taken"))
    await tab.field("Name").first.fill("Pippa")

    await page.keyboard.press("Escape")
    await question.get_by_role("button", name="Cancel").click()
    await tab.button("Save").click()
    await expect(tab.dialog("Edit Pippa")).to_contain_text("Saved.")
    saved = (await api.get("/personas/pip")).json()
    fields = saved["fields"]
    assert (fields["taboos"], fields["values"]) == (["Cats", "Owls"], ["Two\nlines"])
    assert fields["attitudes"] == {"Barnaby": "Owes him cheese."}
    assert [(good["name"], good["price"]) for good in fields["goods"]] == [("Wick", 3)]
    assert [(each["content"], each["probability"]) for each in fields["lore"]] == [("It turns all night.", 40)]
    async with page.expect_download() as download:
        await page.get_by_role("link", name="V2 JSON").click()
    assert json.loads((await (await download.value).path()).read_bytes())["data"]["name"] == "Pippa"

    await page.keyboard.press("Escape")
    await asyncio.to_thread(Path(saved["file"]).write_text, 'name = "Pippa"\nvitals = "perhaps"\n')
    await tab.button("Edit Pippa").click()
    await expect(tab.dialog("Edit Pippa").locator(".notice")).to_contain_text("line 2: vitals")
    await tab.button("Delete").click()
    await question.get_by_role("button", name="Delete").click()
    await expect(tab.button("Edit Pippa")).to_be_hidden()
    assert (await api.get("/personas/pip")).status_code == 404
