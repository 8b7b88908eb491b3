"""Moving recognition to a server from the settings, on the Chinese page."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_server_is_chosen_refused_in_chinese_and_left_again(server, new_tab):
    """The shared server's recognizer is fixed by a flag, so the answers are canned."""
    tab = await new_tab(locale="zh-CN")
    page, patches = tab.page, []
    settings = await (await page.request.get(f"{server.url}/api/settings")).json() | {"locked": []}

    async def answer(route):
        if route.request.method == "PATCH":
            patches.append(changes := route.request.post_data_json)
            if changes.get("asr_url") and "asr_api_key" not in changes:
                return await route.fulfill(status=502, json={"code": "asr_failed", "detail": "It wants a key."})
            settings["values"] |= {name: value for name, value in changes.items() if name in settings["values"]}
        return await route.fulfill(json=settings)

    await page.route("**/api/settings", answer)
    await tab.visit(server.url)
    await tab.open_settings()
    url, result = "http://127.0.0.1:9/v1", page.locator("#settings-result")
    await page.select_option("#asr_model", label="服务器…")
    await tab.field("识别服务器").fill(url)
    await tab.field("识别服务器上的模型").fill("large-v3")
    await page.click("#apply")
    await expect(result.locator(".help")).to_contain_text("密钥")
    await expect(result.locator("[lang=en]")).to_have_text("It wants a key.")

    await tab.field("识别服务器密钥").fill("sk-test")
    await page.click("#apply")
    await expect(result).to_have_class("result good")
    await expect(tab.field("识别服务器上的模型")).to_have_value("large-v3")
    assert patches[-1] == {"asr_model": "large-v3", "asr_url": url, "asr_api_key": "sk-test"}

    await page.select_option("#asr_model", "whisper-base")
    async with page.expect_response("**/api/settings"):
        await page.click("#apply")
    assert patches[-1] == {"asr_model": "whisper-base", "asr_url": None}

    worded = "import('/static/js/i18n.js').then(({t}) => ['团子', 'Wren'].map((name) => t('status.idle', {name})))"
    assert await page.evaluate(worded) == ["请说吧，团子听得到", "请说吧，Wren 听得到"]
