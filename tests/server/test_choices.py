"""Choosing a persona, and looking after one."""

import pytest

from tests.wiring import open_app


@pytest.mark.parametrize(("first", "later", "persona"), [("zh_CN", "en_GB", "tuanzi"), ("en_GB", "zh_CN", "wren")])
async def test_a_first_run_picks_by_locale_and_the_choice_stays(tmp_path, monkeypatch, first, later, persona):
    for locale in (first, later):
        monkeypatch.setenv("LANGUAGE", locale)
        async with open_app(tmp_path, persona=None) as app:
            app.settle_persona()
            assert app.profile().persona.id == persona


async def test_a_saved_persona_that_has_gone_does_not_stop_the_start(tmp_path):
    (tmp_path / "config.toml").write_text('persona = "gone"\nlanguage = "en"')
    async with open_app(tmp_path, persona=None) as app:
        app.settle_persona()
        assert (app.profile().persona.id, "gone" in app.start_notices[0].text) == ("wren", True)


async def test_the_page_can_choose_another_persona_than_the_flags(http):
    assert (await http.patch("/api/settings", json={"persona": "团子"})).json()["values"]["persona"] == "tuanzi"
    assert [each["id"] for each in (await http.get("/api/personas")).json() if each["active"]] == ["tuanzi"]


async def test_a_large_lorebook_can_be_saved(http):
    lore = [{"keys": [f"key{number}"], "content": "word " * 2000} for number in range(120)]
    assert (await http.post("/api/personas", json={"name": "Sage", "lore": lore})).status_code == 201


async def test_a_care_action_has_its_effect_and_a_reaction(http, llm):
    before = (await http.get("/api/personas/tuanzi/status")).json()["vitals"]
    answer = (await http.post("/api/personas/tuanzi/actions", json={"action": "play"})).json()
    assert answer["status"]["vitals"]["energy"] == pytest.approx(before["energy"] - 10, abs=0.5)
    assert (answer["status"]["emotion"], bool(answer["reply"]), llm.requests) == ("excited", True, [])
    assert (await http.post("/api/personas/wren/actions", json={"action": "play"})).status_code == 409
    assert (await http.post("/api/personas/tuanzi/actions", json={"action": "juggle"})).status_code == 422
