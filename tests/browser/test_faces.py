"""VRM models, the sign of whether it is listening, and the pop-out."""

import av
import numpy as np
import pytest
from playwright.async_api import expect

from tests import vrm

pytestmark = pytest.mark.asyncio(loop_scope="session")

# A second avatar beside the stage's own, so that its state can be set at will.
ADD_AVATAR = """async (vrm) => {
    const {Avatar} = await import("/static/js/avatar/avatar.js");
    const host = Object.assign(document.createElement("div"), {id: "second"});
    host.style.cssText = "position: fixed; top: 0; z-index: 9; width: 200px; height: 200px; background: #fff";
    document.body.append(host);
    window.second = new Avatar(host);
    second.setState("idle");
    await second.load({url: null, sprite: false, vrm});
}"""
NO_WEBGL = """const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return kind === "webgl2" ? null : getContext.call(this, kind, options);
};"""
UPDATE_STORE = """async (changes) => {
    const {update} = await import(new URL("store.js", document.querySelector("script[type=module]").src));
    update(changes);
}"""
LISTENING = {
    "open": {"phase": "live", "micOpen": True, "muted": False, "serverMode": "open", "awake": True},
    "muted": {"muted": True},
    "held": {"serverMode": "push-to-talk"},
    "off": {"phase": "off"},
    "dozing": {"serverMode": "wake", "awake": False},
}
TRIES = 100  # a model draws on its own clock


async def colours(element):
    """A function that gives the rows and columns at which a colour is on the screen."""
    (frame,) = av.CodecContext.create("png", "r").decode(av.Packet(await element.screenshot()))
    pixels = frame.to_ndarray(format="rgb24").astype(int)
    return lambda colour: np.nonzero(np.abs(pixels - colour).max(axis=2) < 12)


async def until_shown(element, *wanted):
    """Wait until, of the face's parts, these are the ones to be seen."""
    for _ in range(TRIES):
        where = await colours(element)
        if (seen := {part for part in (vrm.EYES, vrm.MOUTH, vrm.CHEEKS) if where(part)[0].size}) == set(wanted):
            return where
    raise AssertionError(f"{seen} can be seen, not {wanted}")


async def test_a_model_of_either_version_faces_us_with_its_arms_down_and_speaks_smiles_and_dozes(api, tab):
    for version in (0, 1):
        (await api.put("/personas/barnaby/face", content=vrm.make_vrm(version))).raise_for_status()
        await tab.page.evaluate(ADD_AVATAR, f"/api/personas/barnaby/vrm?version={version}")
        face = tab.page.locator("#second")
        where = await until_shown(face, vrm.EYES)
        (head_rows, head_columns), (arm_rows, _) = where(vrm.SKIN), where(vrm.ARMS)
        assert 0 < head_rows.min() < 30 and 90 < head_columns.mean() < 110
        assert arm_rows.min() > head_rows.max() and np.ptp(arm_rows) > 50

        await tab.page.evaluate("second.setState('speaking'), second.setEmotion('happy'), second.setMouth(1)")
        await until_shown(face, vrm.EYES, vrm.MOUTH, vrm.CHEEKS)
        await tab.page.evaluate("second.setState('idle'), second.setMouth(0), second.setListening('dozing')")
        await until_shown(face)
        await tab.page.evaluate("second.load({url: null}), second.host.remove()")


async def test_a_model_is_chosen_in_the_editor_and_its_libraries_are_fetched_only_then(api, server, new_tab):
    tab = await new_tab(bundled=False)
    await tab.visit(server.url)
    libraries = "performance.getEntriesByType('resource').filter(({name}) => name.includes('/vendor/')).length"
    await tab.page.click("#open-personas")
    await tab.button("Edit Wren").click()
    await tab.page.get_by_text("Pictures", exact=True).click()
    assert await tab.page.evaluate(libraries) == 0

    async def choose(content):
        async with tab.page.expect_file_chooser() as chooser:
            await tab.button("Choose a face…").click()
        await (await chooser.value).set_files({"name": "a.vrm", "mimeType": "", "buffer": content})

    await choose(vrm.make_vrm()[:-50])
    await expect(tab.dialog("Edit Wren")).to_contain_text("cut short")
    await choose(vrm.make_vrm())
    await expect(tab.page.locator("#avatar canvas")).to_be_attached()
    assert await tab.page.evaluate(libraries) == 1

    # This one passes the server's check, but has no skeleton.
    await choose(vrm.glb({"asset": {"version": "2.0"}, "extensions": {"VRMC_vrm": {}}}))
    await expect(tab.notice("vrm")).to_be_attached()
    await expect(tab.page.locator("#avatar svg")).to_be_attached()


async def test_without_webgl_the_picture_stays_and_the_page_says_why(api, server, new_tab):
    (await api.put("/personas/wren/face", content=vrm.make_vrm())).raise_for_status()
    tab = await new_tab(bundled=False)
    await tab.page.add_init_script(NO_WEBGL)
    await tab.visit(server.url)
    await expect(tab.notice("no_webgl")).to_contain_text("needs WebGL 2")


async def test_each_way_of_listening_has_a_shape_of_its_own_and_dozing_shuts_the_eyes(server, new_tab):
    tab = await new_tab(bundled=False)
    await tab.visit(server.url)
    eye, shapes = tab.page.locator("#avatar .eye").first, set()
    for listening, state in LISTENING.items():
        await tab.page.evaluate(UPDATE_STORE, LISTENING["open"] | state)
        await expect(tab.page.locator("body")).to_have_attribute("data-listening", listening)
        await expect(eye).to_be_visible(visible=listening != "dozing")
        drawing = """async (sign) => {
            const response = await fetch(getComputedStyle(sign, "::after").maskImage.slice(5, -2));
            return response.ok && sign.checkVisibility() && response.text();
        }"""
        shapes.add(await tab.page.locator("#avatar .sign").evaluate(drawing))
    assert len(shapes) == 5 and all(shapes)
    await expect(tab.page.locator("#avatar .when-dozing").first).to_be_visible()


async def test_the_pop_out_carries_the_call_and_gives_the_character_back(tab, llm):
    llm.replies = ["I am over here now."]
    await tab.call()
    async with tab.page.context.expect_page() as opening:
        await tab.page.click("#pop-out")
    small = await opening.value
    await expect(small.locator("#avatar svg")).to_be_visible()
    await tab.type("Where are you?")
    await expect(small.locator("#caption-said")).to_contain_text("over here")
    await expect(small.locator("#caption-said")).to_be_in_viewport()
    await small.get_by_role("button", name="Mute").click()
    await expect(small.locator("#avatar")).to_have_attribute("data-listening", "muted")

    await tab.button("Bring back").click()
    await expect(tab.page.locator(".figure #avatar svg")).to_be_visible()
    await expect(tab.status).to_be_visible()
