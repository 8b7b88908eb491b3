"""Showing it a screen, the camera or a picture, and bringing it a role-player's files."""

import base64
import io
import json

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.persona.making import as_json, as_png, card

pytestmark = pytest.mark.asyncio(loop_scope="session")

# The browser's chooser cannot be driven, so the screen is a canvas. The camera is Chromium's own test picture.
SCREEN = """() => {
    const canvas = Object.assign(document.createElement("canvas"), {width: 3200, height: 1800});
    const context = canvas.getContext("2d"), stream = canvas.captureStream();
    window.paint = (fillStyle) => Object.assign(context, {fillStyle}).fillRect(0, 0, 3200, 1800);
    window.screenTrack = stream.getVideoTracks()[0];
    navigator.mediaDevices.getDisplayMedia = async () => (paint("blue"), stream);
    navigator.mediaDevices.getUserMedia = async (wanted) =>
        (window.camera = await MediaDevices.prototype.getUserMedia.call(navigator.mediaDevices, wanted));
}"""


def frames(llm):
    contents = (request["messages"][-1]["content"] for request in llm.requests)
    urls = [content[0]["image_url"]["url"] for content in contents if isinstance(content, list)]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


async def ask(tab, llm, text):
    llm.replies = [f"That is answer {len(llm.requests)}."]
    await tab.type(text)
    await expect(tab.replies.last).to_have_text(llm.replies[0])


async def choose(tab, name):
    await tab.page.get_by_title("Show Wren something").click()
    await tab.button(name).click()


async def playing(tab):
    await tab.page.wait_for_function("() => document.querySelector('.shared video')?.readyState > 1")


async def test_a_screen_and_the_camera_are_shown_as_shared_and_give_a_frame_when_asked(server, new_tab, llm):
    tab, desktop = await new_tab(permissions=("microphone", "camera")), await new_tab()
    await tab.visit(server.url)
    await desktop.page.add_init_script("window.desktopShell = new Promise(() => {}); sessionStorage.shut = true")
    await desktop.page.goto(server.url)
    sign, on_character = tab.page.locator("#composer .sharing"), desktop.page.locator(".companion .sharing")
    await tab.page.evaluate(SCREEN)
    await choose(tab, "Share a screen or window")
    for each in (sign, on_character):
        await expect(each).to_have_text("Sharing your screen", use_inner_text=True)
        await expect(each).to_be_in_viewport()
    await playing(tab)
    await ask(tab, llm, "Tell me a joke about owls.")
    assert not frames(llm)
    await tab.page.evaluate("paint('red')")
    await ask(tab, llm, "What's on my screen?")
    [frame] = frames(llm)
    red, _, blue = frame.getpixel((5, 5))
    assert frame.size == (1600, 900) and red > 200 > blue
    await tab.page.evaluate("screenTrack.dispatchEvent(new Event('ended'))")
    for each in (sign, on_character):
        await expect(each).to_be_hidden()

    await tab.page.set_viewport_size({"width": 375, "height": 667})
    await choose(tab, "Share the camera")
    await playing(tab)
    await ask(tab, llm, "What am I holding?")
    assert len(frames(llm)) == 2
    await tab.page.get_by_title("Show Wren something").click()
    assert await tab.out_of_view() == [] and await tab.accessibility_faults() == []
    await on_character.get_by_role("button", name="Stop sharing").click()
    await expect(sign).to_be_hidden()
    assert await tab.page.evaluate("camera.getVideoTracks()[0].readyState") == "ended"


async def test_a_dropped_picture_is_shown_and_a_dropped_card_or_lorebook_is_imported(tab, llm, api):
    Image.new("RGBA", (30, 20)).save(clear := io.BytesIO(), "PNG")
    await tab.drop("broken.jpg", b"\xff\xd8 not really")
    await expect(tab.notice("picture_unreadable")).to_be_visible()
    await tab.drop("sketch.PNG", clear.getvalue())
    await expect(tab.page.locator("#composer .sharing")).to_have_text("Showing a picture")
    await ask(tab, llm, "From last summer.")
    assert [(each.size, each.getpixel((0, 0))) for each in frames(llm)] == [((30, 20), (255, 255, 255))]
    await tab.button("Take the picture away").click()

    opening = "*She looks up from the wheel and wipes the spray from her eyes.* Hello."
    await tab.drop("Odile.png", as_png(card(name="", first_mes=opening)))
    await expect(tab.dialog("Personas")).to_contain_text("This card has no name")
    await expect(tab.field("Import it as")).to_have_value("Odile")
    await tab.page.keyboard.press("Enter")
    await expect(tab.button("Edit Odile")).to_be_visible()
    await tab.drop("world.json", as_json({"entries": {"3": {"uid": 3, "key": ["mill"], "content": "It burned."}}}))
    await tab.field("Add it to").select_option(label="Odile")
    await tab.button("Add the entries").click()
    await expect(tab.dialog("Personas")).to_contain_text("Entries added to Odile’s lorebook: 1.")

    await tab.button("Edit Odile").click()
    for section in ("Role-play", "Lorebook", "mill"):
        await tab.page.locator("summary").get_by_text(section, exact=True).click()
    await expect(tab.field("Story mode")).to_be_checked()
    await tab.field("Keywords").fill("mill, wheel\nflour")
    await tab.button("Save").click()
    await expect(tab.dialog("Edit Odile")).to_contain_text("Saved.")
    exported = json.loads((await api.get("/personas/odile/export?format=json")).content)
    [entry] = exported["data"]["character_book"]["entries"]
    assert (entry["id"], entry["keys"]) == (3, ["mill", "wheel", "flour"])

    await tab.page.keyboard.press("Escape")
    await tab.button("Odile").click()
    await expect(tab.page.locator("h1")).to_have_text("Odile")
    llm.replies = ["*An arrow hits the <b>mast</b>.* Down! It's 2 * 3 * 4 men."]
    await tab.type("What was that?")
    await expect(tab.replies.last).to_have_text(llm.replies[0])
    await expect(tab.replies.last.locator("em")).to_have_text(["*An arrow hits the <b>mast</b>.*"])
