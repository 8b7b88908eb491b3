"""The page's files, its wording of the server's failures, and its last look at a start that failed."""

import ast
import asyncio
import re
from pathlib import Path

import httpx
import pytest

from tests.support import until
from voice_agent.errors import VoiceAgentError
from voice_agent.server import monitoring
from voice_agent.server.api import create_api
from voice_agent.server.pages import Files
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["/", "/town"])
async def test_a_pages_scripts_are_kept_but_not_under_an_old_address(http, page):
    answer = await http.get(page)
    [script] = re.findall('src="(.+?)"', answer.text)
    kept, old = await http.get(script), await http.get(re.sub(r"@\w+", "@0", script))
    assert "immutable" in kept.headers["cache-control"]
    assert kept.headers["content-type"].startswith("text/javascript")
    assert old.text == kept.text
    assert old.headers["cache-control"] == answer.headers["cache-control"] == "private, no-cache"


def test_an_edit_to_any_file_gives_the_scripts_a_new_address(tmp_path):
    (tmp_path / "js").mkdir()
    (tmp_path / "index.html").write_text('<script src="/static/js/main.js">')
    (tmp_path / "js" / "imported.js").write_text("1")
    files = Files(tmp_path)
    before = files.page("index.html").body
    assert files.page("index.html").body == before
    (tmp_path / "js" / "imported.js").write_text("12")
    assert files.page("index.html").body != before


@pytest.mark.parametrize("token", [None, "the-owners-own-token"])
async def test_a_page_that_watches_the_start_reads_why_it_failed(app, token, monkeypatch):
    monkeypatch.setattr(monitoring, "_LAST_ANSWER_S", None)
    api = create_api(app, ConnectionManager(IceConfig([])), token)
    startup, error = api.state.startup, VoiceAgentError("Cannot write in /srv/models.", "model_unwritable")
    await startup.fail(error)  # with nobody watching, there is nobody to wait for
    async with httpx.AsyncClient(transport=httpx.ASGITransport(api), base_url="http://127.0.0.1") as http:
        await http.get("/healthz")
        failing = asyncio.create_task(startup.fail(error))
        await until(lambda: startup.failure)
        assert not failing.done()
        answer = await http.get("/healthz")
        await failing
    assert (answer.status_code, answer.json()["status"], answer.json()["code"]) == (503, "failed", error.code)
    assert ("/srv/models" in answer.text) == (token is None)


def test_the_page_has_a_heading_for_each_code_of_failure():
    raised = {
        call.args[1].value
        for package in ("voice_agent", "tts")
        for path in (ROOT / package).rglob("*.py")
        if re.search(kinds := "(VoiceAgent|Voice|Model|Llm)Error", source := path.read_text(encoding="utf-8"))
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call) and re.fullmatch(kinds, getattr(call.func, "id", ""))
        if call.args[1:] and isinstance(call.args[1], ast.Constant) and call.args[1].value.isidentifier()
    }
    wording = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("web_client/js/locales/**/*.js"))
    assert len(raised) > 40
    # With no port there is no page.
    assert raised - set(re.findall(r'"notice\.(\w+)": "[^"]*[一-鿿]', wording)) <= {"port", "error", "voice_failed"}
