"""Users' own skills, and a real MCP server."""

import asyncio
import re
import socket
import sys
from pathlib import Path

import psutil
import pytest
import tomlkit
import uvicorn

from tests.fakes.llm_server import tool_call
from tests.skills.rig import outcomes, say
from tests.wiring import open_app, open_http
from voice_agent.errors import VoiceAgentError

EXAMPLE = re.search("```python\n(.*?)```", (Path(__file__).parents[2] / "docs/skills.md").read_text("utf-8"), re.S)[1]


async def test_the_example_in_the_docs_works_beside_broken_files(app, tmp_path, monkeypatch):
    folder = tmp_path / "skills"
    folder.mkdir()
    assert len(EXAMPLE.splitlines()) <= 20
    (folder / "Notebook.PY").write_text(EXAMPLE, "utf-8-sig", newline="\r\n")
    (folder / "broken.py").write_text("import os\nos.nothing\n")
    (folder / "empty.py").write_text("")
    (folder / "twin.py").write_text(EXAMPLE.replace('"notebook"', '"clock"'))
    (folder / "_helper.py").write_text("(")
    (tmp_path / "packaged.py").write_text(EXAMPLE.replace("notebook", "packaged").replace("note down", "jot  down"))
    (package := tmp_path / "packaged-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: packaged\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[voice_agent.skills]\njot = packaged:Notebook\n")
    monkeypatch.syspath_prepend(tmp_path)

    assert await say(app, "Note down buy milk.") == "Noted."
    assert [path.read_text() for path in folder.glob("*.txt")] == ["buy milk"]
    assert await say(app, "Undo that.") == "I've torn it out."
    assert not list(folder.glob("*.txt"))
    assert app.skills.get("packaged")
    (notice,) = [each.text for each in app.notices if each.code == "skills"]
    assert re.search(
        r"broken.py cannot be loaded. AttributeError: .* \(line 2\).*empty.py.*twin.py.*named clock", notice
    )
    assert "_helper" not in notice


async def test_a_real_mcp_server(tmp_path, llm):
    note, script = tmp_path / "note", str(Path(__file__).with_name("notes_server.py"))
    notes = {"command": sys.executable, "args": [script], "env": {"NOTES": str(note)}}
    servers = {"notes": notes, "missing": {"command": str(tmp_path / "absent")}}
    (tmp_path / "config.toml").write_text(tomlkit.dumps({"mcp_servers": servers}))
    async with open_app(tmp_path, llm_url=llm.url, llm_model="fake", embeddings="off") as app, open_http(app) as http:
        assert (await http.get("/api/skills")).json()["servers"][0] == {"name": "notes", "state": "starting"}
        for server in app.skills.outside.servers:
            await server.settled()
        listing = (await http.get("/api/skills")).json()
        assert [each["mcp"]["tool"] for each in listing["skills"] if each["mcp"]] == ["add", "take_note", "fall_over"]
        assert listing["problems"][0].startswith("The MCP server missing is not running: ")
        assert (await http.patch("/api/settings", json={"mcp_servers": {}})).status_code == 422

        assert await say(app, "Add some salt") == await say(app, "Take note of how I feel") == "Just chat."
        assert await say(app, "Use the add tool with -2.") == "What should b be?"
        assert await say(app, "Five") == "Shall I run add on notes, with a: -2, b: 5?"
        assert await say(app, "Yes") == "The tool says: 3"
        assert await say(app, "调用 take note，买牛奶") == "要运行notes的take note吗？参数是text: 买牛奶。"
        await say(app, "不用")
        assert not note.exists()

        await app.change_settings({"allowed_tools": ["notes__take_note", "notes__fall_over"]})
        assert await say(app, "Run take note with x", "ada") == "Only the owner can ask me for that."
        assert "A note needs words" in await say(app, "Run take note with nothing")
        assert "can't tell if it worked" in await say(app, "Fall over")
        llm.replies = [tool_call("notes__take_note", {"text": "Buy milk"})]
        pid = int((await say(app, "Don't let me run out of milk")).split()[-1])
        assert note.read_text() == "Buy milk"
        assert [outcome for _, outcome in await outcomes(app)] == ["done", "failed", "unknown", "done"]
    assert not psutil.pid_exists(pid)


async def test_an_mcp_server_over_http_gets_its_headers(tmp_path):
    from tests.skills.notes_server import server

    tools, keys = server.streamable_http_app(), set()

    async def watched(scope, receive, send):
        keys.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await tools(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(watched, log_config=None, interface="asgi3"))
        serving = asyncio.create_task(web.serve([listener]))
        far = {"url": f"127.0.0.1:{listener.getsockname()[1]}/mcp", "headers": {"Authorization": "Bearer k"}}
        try:
            async with open_app(tmp_path, mcp_servers={"far": far}, allowed_tools="far__add", embeddings="off") as app:
                await app.skills.prepare()
                await app.skills.outside.servers[0].settled()
                assert await say(app, "Use the add tool with 1,000 and 2") == "The tool says: 1002"
        finally:
            web.should_exit = True
            await serving
    assert keys == {b"Bearer k"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"mcp_servers": '{"a": {}}'}, "either a command or a url"),
        ({"mcp_servers": '{"../a": {"command": "b"}}'}, "pattern"),
        ({"mcp_servers": "python server.py"}, "--mcp-servers"),
        ({"web_search": "on"}, "ddgs, off, or a SearXNG"),
    ],
)
async def test_a_bad_setting_names_its_cause(tmp_path, flags, cause):
    with pytest.raises(VoiceAgentError, match=cause):
        async with open_app(tmp_path, **flags):
            pass
