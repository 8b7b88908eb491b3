"""The memory sheet, clearing the chat view, and memory's settings, against the real routes."""

import json

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")

KEY = "sk-only-for-this-test"
MARKUP = "<b>Biscuit</b> the beagle hates thunder."


def lines(*records):
    return "".join(json.dumps({"time": "2024-03-01T09:00:00Z"} | each) + "\n" for each in records).encode()


def past():
    """The oldest two messages are beyond the working context, so only recall can bring them up."""
    said = ["I live in Leeds.", MARKUP, *(f"Filler number {number}." for number in range(44)), "We moved to Yolk."]
    messages = [{"id": f"m/{index}", "role": "user", "text": text} for index, text in enumerate(said)]
    home = {"kind": "fact", "scope": "general", "key": "home"}
    return lines(
        *messages,
        home | {"text": "Lives in Leeds.", "sources": ["m/0"]},
        home | {"text": "Lives in York.", "sources": ["m/46"], "time": "2024-03-02T09:00:00Z"},
        {"kind": "summary", "text": "They spoke of Leeds.", "sources": ["m/0"]},
    )


async def test_memory_is_imported_recalled_corrected_and_forgotten(api, server, llm, new_tab):
    made = await api.post("/personas", json={"name": "Keeper", "description": "Remembers things."})
    (await api.patch("/settings", json={"persona": made.json()["id"]})).raise_for_status()
    tab = await new_tab(viewport={"width": 320, "height": 568})
    page, sheet = tab.page, tab.dialog("Keeper\u2019s memory")
    rows, question = page.locator(".memories > li"), page.get_by_role("alertdialog")
    await tab.visit(server.url)
    await tab.button("Memory").click()
    await tab.drop("bad.jsonl", lines({"role": "user", "text": "Fine."}, {"role": "user"}))
    await expect(sheet).to_contain_text('Line 2 has no "text"')
    async with page.expect_file_chooser() as chooser:
        await tab.button("Import").click()
    await (await chooser.value).set_files({"name": "past.jsonl", "mimeType": "text/plain", "buffer": past()})
    await expect(sheet).to_contain_text("50 new, 0 already here")

    await expect(rows).to_contain_text(["always in mind"])
    await page.get_by_text("Source and history").click()
    await expect(rows.locator("li .words")).to_have_text(["We moved to Yolk.", "Lives in Leeds."])
    assert await tab.out_of_view() == []
    assert await tab.accessibility_faults() == []
    await tab.button("Pin: Lives in York.").click()
    await expect(page.get_by_role("button", name="Pin: Lives in York.", pressed=True)).to_be_focused()

    await page.get_by_role("radio", name="Messages").check()
    await tab.button("Correct: We moved to Yolk.").click()
    await tab.field("What to remember").fill("We moved to York.")
    await tab.button("Save").click()
    await expect(tab.asked.last).to_have_text("We moved to York.")
    await expect(sheet).to_contain_text("Corrected.")
    await tab.button("Older").click()
    await expect(sheet).to_contain_text("31\u201347 of 47")
    await tab.field("Search memory").fill("Leeds")
    await expect(sheet).to_contain_text("best first")
    await tab.button("Forget: They spoke of Leeds.").click()
    await question.get_by_role("checkbox").check()
    await tab.button("Forget").click()
    await expect(tab.asked.first).to_have_text(MARKUP)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Export").click()
    exported = (await (await download.value).path()).read_text(encoding="utf-8")
    assert "We moved to York." in exported
    assert "Leeds" not in exported
    await tab.button("Close").click()

    await tab.button("Clear").click()
    await tab.type("What does my beagle hate?")
    await expect(tab.replies).to_have_text(["Hello there."])
    await tab.visit(server.url)
    await expect(tab.asked).to_have_text(["What does my beagle hate?"])
    await expect(page.locator("#cleared")).to_contain_text("Keeper still remembers")
    await tab.button("What this reply recalled").click()
    await expect(tab.dialog("Recalled")).to_contain_text(MARKUP)
    await tab.button("Close").click()
    await tab.button("Bring the messages back").click()
    await expect(tab.asked).to_have_count(47)

    await tab.button("Memory").click()
    await tab.button("Forget all").click()
    await expect(tab.button("Forget everything")).to_be_disabled()
    await question.get_by_role("checkbox", name="I understand").check()
    await tab.button("Forget everything").click()
    await expect(sheet).to_contain_text("Forgotten")
    await expect(tab.asked).to_have_count(0)
    assert (await api.get("/memory/items")).json()["total"] == 0


async def test_a_dialog_lists_all_that_will_go(api, server, new_tab):
    made = await api.post("/personas", json={"name": "Lister", "description": "Lists things."})
    (await api.patch("/settings", json={"persona": made.json()["id"]})).raise_for_status()
    fact = {"kind": "fact", "origin": "quote", "sources": ["said"]}
    records = lines(
        {"id": "said", "role": "user", "text": "I live in Leeds. I like jazz. My name is Ada."},
        {"role": "assistant", "text": "Leeds has good jazz."},
        *(fact | {"text": text} for text in ("I live in Leeds.", "I like jazz.", "My name is Ada.")),
        {"kind": "summary", "text": "They spoke of Leeds.", "sources": ["said"]},
    )
    (await api.post("/memory/import", content=records)).raise_for_status()
    tab = await new_tab(viewport={"width": 390, "height": 740})
    page, rows = tab.page, tab.page.locator(".memories > li > .words")
    erased, withheld = (page.get_by_role("alertdialog").locator("ul").nth(n).locator(".words") for n in (0, 1))
    await tab.visit(server.url)
    await tab.button("Memory").click()
    await tab.button("Correct: I live in Leeds.").click()
    await tab.field("What to remember").fill("I live in York.")
    await tab.button("Save").click()
    await expect(erased).to_have_text(["They spoke of Leeds."])
    await expect(withheld).to_have_count(2)
    assert await tab.accessibility_faults() == []
    await tab.button("Cancel").click()
    await expect(tab.field("What to remember")).to_have_value("I live in York.")
    await tab.button("Save").click()
    await tab.button("Correct it").click()
    await tab.button("Share with every persona: I live in York.").click()
    await expect(page.get_by_text("corrected by you · shared with every persona")).to_be_visible()

    await tab.button("Forget: I like jazz.").click()
    await expect(erased).to_have_text(["I like jazz."])
    await page.get_by_role("alertdialog").get_by_role("checkbox").check()
    await expect(erased).to_have_count(4)
    assert "My name is Ada." in await erased.all_text_contents()
    assert await tab.out_of_view() == []
    await tab.button("Forget").click()
    await expect(rows).to_have_text(["I live in York."])
    await expect(page.get_by_text("Forgotten: 4 in all.")).to_be_visible()
    await tab.button("Share with every persona: I live in York.").click()
    await expect(page.get_by_text("No longer shared.")).to_be_visible()


async def test_memory_settings_apply_and_their_keys_never_come_back(api, tab, llm):
    page = tab.page
    changes = {"backup_model": "spare", "backup_url": llm.url, "backup_api_key": KEY}
    try:
        await tab.open_settings()
        await page.locator("#memory-settings summary").click()
        await tab.field("Backup model").fill("spare")
        await tab.field("Backup server").fill(llm.url)
        await tab.field("Backup key").fill(KEY)
        await tab.field("Search by meaning").select_option("off")
        assert await tab.apply_settings() == changes | {"embeddings": "off"}
        await expect(tab.field("Backup key")).to_have_value("")
        await expect(page.locator("#backup_api_key-hint")).to_contain_text("A key is saved")
        await tab.button("Close").click()
        await tab.button("Memory").click()
        await expect(page.get_by_text("Search by meaning is off")).to_be_visible()
    finally:
        (await api.patch("/settings", json=dict.fromkeys([*changes, "embeddings"]))).raise_for_status()
