"""Removed data, a returning member, another persona's export, and the choices in Forget all."""

import zipfile

import pytest
from playwright.async_api import expect

from tests.learning.test_erasing import holders
from tests.server.served import served
from tests.talk import chat
from tests.wiring import open_app

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_owner_erases_what_is_left_behind_and_then_everything(new_tab, llm, tmp_path):
    flags = {"llm_url": llm.url, "ice_hosts": "127.0.0.1", "embeddings": "off", "town": "off"}
    async with open_app(tmp_path, **flags) as app, served(app) as http:
        await http.post("/api/members", json={"name": "Ann"})
        await http.post("/api/personas", json={"name": "Mira", "description": "A keeper."})
        for user, persona, text in (
            ("Ann", "wren", "I went to Zanzibar."),
            (None, "mira", "I went to Timbuktu."),
            (None, "barnaby", "I went to Samarkand."),
            (None, "wren", "Remind me in two hours to fly to Samarkand."),
            (None, "wren", "Add saffron to my shopping list."),
        ):
            await chat(await app.conversation(user, persona), text)
        await http.delete("/api/members/Ann")
        await http.delete("/api/personas/mira")
        tab = await new_tab(viewport={"width": 360, "height": 700})
        page, question = tab.page, tab.page.get_by_role("alertdialog")
        await tab.visit(str(http.base_url))

        await tab.open_settings()
        await tab.button("Members").click()
        await tab.field("Name").fill("ann")
        await tab.button("Add").click()
        await question.get_by_role("checkbox").check()
        await tab.button("Add member").click()
        await tab.button("Remove Ann").click()
        await tab.button("Remove").click()
        await expect(page.get_by_text("No members yet.")).to_be_visible()
        await page.keyboard.press("Escape")

        await tab.button("Removed data").click()
        sheet = tab.dialog("Removed data")
        await expect(sheet.locator("strong")).to_have_text(["Ann", "Mira"])
        assert (await tab.out_of_view(), await tab.accessibility_faults()) == ([], [])
        for name, secret in (("Ann", "Zanzibar"), ("Mira", "Timbuktu")):
            async with page.expect_download() as download:
                await page.get_by_role("link", name=f"Export the data of {name}").click()
            archive = zipfile.ZipFile(await (await download.value).path())
            assert secret.encode() in b"".join(map(archive.read, archive.namelist()))
            await tab.button(f"Erase the data of {name}").click()
            await question.get_by_role("checkbox").check()
            await tab.button("Erase").click()
            await expect(sheet).to_contain_text(f"The data of {name} is erased.")
            assert await holders(app, secret) == set()
        await expect(sheet).to_contain_text("Nothing is left behind.")
        await page.keyboard.press("Escape")
        await page.keyboard.press("Escape")

        await tab.button("Memory").click()
        sheet, exported = tab.dialog("Wren\u2019s memory"), await app.memory.export_lines("local", "barnaby")
        await tab.drop("barnaby.jsonl", exported)
        await question.get_by_role("button", name="Cancel").click()
        await expect(sheet).not_to_contain_text("Importing")
        assert b"I went" not in await app.memory.export_lines("local", "wren")
        await tab.drop("barnaby.jsonl", exported)
        await tab.button("Import anyway").click()
        await expect(sheet).to_contain_text("Imported")

        await tab.button("Forget all").click()
        for checkbox in await question.get_by_role("checkbox").all():
            await checkbox.check()
        assert await tab.out_of_view() == []
        await tab.button("Forget everything").click()
        await expect(sheet).to_contain_text("Forgotten")
        assert await holders(app, "Samarkand") | await holders(app, "saffron") == set()
