"""The settings sheet, against the real settings routes."""

import pytest
from playwright.async_api import expect

from tests.fakes.llm_server import FakeLlm
from tests.support import until

pytestmark = pytest.mark.asyncio(loop_scope="session")

KEY = "sk-only-for-this-test"


async def test_an_llm_is_tested_and_applied_and_its_key_never_comes_back(tab, llm, server):
    page, answers = tab.page, []
    page.on("response", lambda response: "/api/settings" in response.url and answers.append(response))
    async with FakeLlm(["From the other model."], models=["small", "large"], api_key=KEY) as other:
        try:
            await tab.open_settings()
            await page.get_by_label("Address").fill(other.url)
            await page.get_by_label("Model", exact=True).fill("large")
            await page.get_by_label("API key").fill("sk-wrong")
            await tab.button("Test").click()
            await expect(page.locator("#llm-result")).to_contain_text("The API key was refused")

            await page.get_by_label("API key").fill(KEY)
            await tab.button("Test").click()
            await expect(page.locator("#llm-result")).to_contain_text("large answered")
            await expect(page.locator("#llm-models option")).to_have_count(2)
            assert await tab.apply_settings() == {"llm_url": other.url, "llm_model": "large", "llm_api_key": KEY}

            await tab.button("Close").click()
            await tab.type("Who is answering?")
            await expect(tab.replies.last).to_have_text("From the other model.")

            await tab.open_settings()
            await expect(page.get_by_label("API key")).to_have_value("")
            await expect(page.locator("#llm_api_key-hint")).to_contain_text("A key is saved")
            await page.get_by_label("Address").fill(llm.url)
            await expect(page.locator("#llm_api_key-hint")).to_contain_text("will be removed")
            assert KEY not in "".join([await answer.text() for answer in answers])
        finally:
            await page.request.patch(f"{server.url}/api/settings", data={"llm_url": llm.url, "llm_model": "fake"})


async def test_models_are_offered_a_cloud_one_is_not_called_local_and_a_dead_address_is_not_applied(tab, llm, server):
    page = tab.page
    model, privacy = page.get_by_label("Model", exact=True), page.locator("#llm-privacy")
    try:
        await tab.open_settings()
        ollama = {"flavour": "ollama", "own_routes": True, "remote": ["mine:latest"]}
        async with FakeLlm(models=["big:120b-cloud", "mine:latest", "small"], **ollama) as other:
            await page.get_by_label("Address").fill(other.url)
            await model.focus()
            await expect(page.locator("#llm-models option")).to_have_text(other.models)
            for name, said in [("big:120b-cloud", "ollama.com"), ("small", "same computer"), ("mine", "ollama.com")]:
                await model.fill(name)
                await expect(privacy).to_contain_text(said)
        await tab.button("Apply").click()
        await expect(page.locator("#settings-result")).to_contain_text("Cannot reach the language model")
        await expect(page.locator("#settings-result")).not_to_contain_text("Applied")
    finally:
        await page.request.patch(f"{server.url}/api/settings", data={"llm_url": llm.url, "llm_model": "fake"})


async def test_presets_fill_the_form_and_say_where_the_words_go(tab):
    """Nothing here is tested or applied, so no provider is contacted."""
    page = tab.page
    await tab.open_settings()
    provider = page.get_by_label("Provider")
    await expect(provider.locator("option")).to_contain_text(["Embedded", "Ollama", "LM Studio", "DeepSeek", "OpenAI"])
    await provider.select_option("DeepSeek")
    await expect(page.locator("#llm-privacy")).to_contain_text("sent to api.deepseek.com")
    await expect(page.get_by_label("Model", exact=True)).to_have_value("")
    await expect(page.get_by_label("Model", exact=True)).to_have_attribute("required", "")
    await page.get_by_label("API key").fill(KEY)
    await provider.select_option("Ollama")
    await expect(page.get_by_label("Address")).to_have_value("http://localhost:11434/v1")
    await expect(page.get_by_label("API key")).to_have_value("")
    await provider.select_option("embedded")
    await expect(page.get_by_label("Address")).to_be_hidden()
    await expect(tab.button("Test")).to_be_visible()


async def test_names_are_saved_and_a_setting_fixed_by_a_flag_is_locked(tab, llm):
    page = tab.page
    await tab.open_settings()
    await expect(page.get_by_label("Recognizer")).to_be_disabled()
    await expect(page.locator(".locked")).to_contain_text("VOICE_AGENT_ASR_MODEL")
    await page.get_by_label("Your name").fill("Ottoline")
    await page.get_by_label("Names to expect").fill("Siobhan，Nguyen\n Biscuit, ")
    await page.get_by_label("Blocked terms").fill("Falcon, Inc\n\n 敏感词 ")
    names, terms = ["Siobhan", "Nguyen", "Biscuit"], ["Falcon, Inc", "敏感词"]
    assert await tab.apply_settings() == {"user_name": "Ottoline", "asr_names": names, "blocked_terms": terms}
    await expect(page.get_by_label("Names to expect")).to_have_value("Siobhan, Nguyen, Biscuit")

    await page.keyboard.press("Escape")
    llm.replies = ["I know your name."]
    await tab.type("Who am I?")
    await expect(tab.replies.last).to_have_text("I know your name.")
    assert "Ottoline" in str(llm.requests[-1])

    await tab.open_settings()
    await page.get_by_label("Your name").clear()
    await page.get_by_label("Names to expect").clear()
    await page.get_by_label("Blocked terms").clear()
    assert await tab.apply_settings() == {"user_name": None, "asr_names": [], "blocked_terms": []}


async def test_a_new_recognizer_shows_its_download_and_its_failure(tab, server):
    """Canned answers, since the real thing is a download of hundreds of megabytes."""
    page, patches = tab.page, []
    settings = await (await page.request.get(f"{server.url}/api/settings")).json()
    settings["locked"] = []
    settings["asr_models"].append({"name": "whisper-huge", "size": 3_100_000_000, "installed": False})
    job = {"name": "whisper-huge", "stage": "download", "done": 310_000_000, "total": 3_100_000_000}

    async def answer(route):
        if route.request.method == "GET":
            await route.fulfill(json=settings)
        else:
            patches.append(route)

    await page.route("**/api/settings", answer)
    await page.route("**/healthz", lambda route: route.fulfill(json={"status": "ready", "progress": [job]}))
    await tab.open_settings()
    await page.get_by_label("Recognizer").select_option(label="whisper-huge (3.1 GB download)")
    await tab.button("Apply").click()
    await expect(page.locator("#settings-progress")).to_contain_text("310 MB / 3.1 GB")
    await tab.button("Close").click()

    [patch] = await until(lambda: patches)
    assert patch.request.post_data_json == {"asr_model": "whisper-huge"}
    await patch.fulfill(status=502, json={"detail": "The download broke off."})
    await expect(page.get_by_text("The download broke off.")).to_be_visible()
    await expect(page.get_by_label("Recognizer")).to_be_enabled()
