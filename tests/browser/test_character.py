"""The character's art and captions."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")

UNRULY_ART = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" onload="alert(1)">
  <script>alert(2)</script><style>@import '/sheet.css'; * { position: fixed; stroke: url(/other.svg#paint) }</style>
  <foreignObject><p xmlns="http://www.w3.org/1999/xhtml">Words</p></foreignObject>
  <image href="/picture.png"/><a href="/elsewhere"><rect width="9" height="9"/></a>
  <linearGradient id="text" href="/other.svg#paint"/>
  <circle class="eye" r="4" onclick="alert(3)" stroke="url(/other.svg#paint)" mask="u\\72l(/mask.png)"
    style="fill: url(#text); position: fixed"/>
</svg>"""
TAMED_ART = (
    '<svg width="40" height="20" viewBox="0 0 40 20"><linearGradient id="text"></linearGradient>'
    '<circle class="eye" r="4" fill="url(#text)"></circle></svg>'
)


async def visit_with_art(new_tab, server, art):
    """The content security policy is off, so that the page's own filter is all that is tried."""
    tab = await new_tab(bypass_csp=True)
    persona = {"id": "x", "name": "Pip", "language": "en", "description": "", "avatar": art and "/art", "active": True}
    persona["sprites"] = {}
    await tab.page.route("**/api/personas", lambda route: route.fulfill(json=[persona]))
    await tab.page.route("**/art", lambda route: route.fulfill(body=art, content_type="image/svg+xml"))
    await tab.visit(server.url)
    return tab


async def test_a_users_art_can_only_draw(server, new_tab):
    tab = await visit_with_art(new_tab, server, UNRULY_ART)
    assert await tab.page.locator("#avatar svg").evaluate("(svg) => svg.outerHTML") == TAMED_ART


@pytest.mark.parametrize("art", [None, "Not a picture"])
async def test_absent_or_broken_art_gives_the_default_face(server, new_tab, art):
    tab = await visit_with_art(new_tab, server, art)
    await expect(tab.page.get_by_role("img", name="Picture of Pip").locator(".eye")).to_have_count(2)
    await expect(tab.page.locator("#avatar #skin")).to_be_attached()


async def test_it_breathes_and_blinks_unless_motion_is_reduced(server, new_tab):
    tab = await new_tab(reduced_motion="no-preference")
    await tab.page.clock.install(time=0)
    await tab.page.clock.pause_at(1)
    await tab.visit(server.url)
    art, eye = tab.page.locator("#avatar svg"), tab.page.locator("#avatar .eye").first
    await expect(art).to_have_css("animation-name", "breathe")
    await tab.page.clock.fast_forward(6000)
    await expect(eye).to_have_css("scale", "1.05 0.08")
    await expect(art).to_have_css("animation-play-state", "paused")
    assert await art.evaluate("(art) => art.getAnimations()[0].currentTime") > 0

    await tab.page.emulate_media(reduced_motion="reduce")
    await expect(art).to_have_css("animation-name", "none")
    await expect(eye).to_have_css("scale", "none")


async def test_captions_keep_step_freeze_and_resume(server, new_tab):
    """Drives the module alone on a stopped clock, which is the only way to say when a word should show."""
    tab = await new_tab()
    page = tab.page
    await page.clock.install(time=0)
    await page.clock.pause_at(1)
    await tab.visit(server.url)
    await page.evaluate("import('/static/js/stage/captions.js').then((m) => { window.captions = new m.Captions() })")

    async def shown(action, after_ms):
        await page.evaluate(f"captions.{action}")
        await page.clock.run_for(after_ms)
        return (await page.text_content("#caption-said")).strip()

    clause = "play({message_id: 'a', text: 'one two six ten,', duration_ms: 1600})"
    assert await shown(clause, 500) == "one"
    assert await shown("setState('speaking')", 500) == "one two"
    assert await shown("setState('listening')", 5000) == "one two"
    assert await shown("hear('ahem')", 0) == "ahem"
    assert await shown("hear('')", 0) == "one two"
    assert await shown("setState('speaking')", 400) == "one two six"
    assert await shown("play({message_id: 'a', text: 'and done.', duration_ms: 9000})", 100) == "one two six ten, and"

    # A duration that was overestimated must not hide the end of a reply that was heard whole.
    await shown("follow({id: 'a', role: 'assistant', text: 'one two six ten, and done.', interrupted: false})", 0)
    assert await shown("setState('idle')", 0) == "one two six ten, and done."

    await shown("setState('speaking')", 0)
    assert await shown("play({message_id: 'b', text: '今天天气很好', duration_ms: 1200})", 500) == "今天天"

    # The companion view has no history, so it shows a reply that no voice could say.
    unspoken = "follow({id: 'c', role: 'assistant', text: 'Only written.', interrupted: false})"
    await page.evaluate("captions.line.parentElement.classList.add('companion')")
    await shown("setState('thinking')", 0)
    assert await shown(unspoken, 0) == "今天天"
    assert await shown("setState('idle')", 0) == "Only written."
