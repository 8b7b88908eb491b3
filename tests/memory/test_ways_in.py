import json

import pytest
from typer.testing import CliRunner

from tests.memory.rig import record
from tests.wiring import open_app, open_http
from voice_agent.cli import cli

LINES = "\n".join(
    map(
        json.dumps,
        [
            record("I live in York.", "2026-01-01T09:00:00Z", id="D1/1"),
            record("I moved to Bath.", "2026-02-01T09:00:00Z", id="D2:1"),
            record("How is it?", "2026-02-01T09:01:00Z", id="reply", role="assistant", recalled=["D1/1"]),
            record("In York.", "2026-01-01T09:00:00Z", id="old", kind="fact", key="home", sources=["D1/1"]),
            record("In Bath.", "2026-02-01T09:00:00Z", id="new", kind="fact", key="home", sources=["D2:1"]),
        ],
    )
)


@pytest.fixture
async def http(tmp_path):
    async with open_app(tmp_path) as app, open_http(app) as http:
        assert (await http.post("/api/memory/import", content=LINES)).json() == {"added": 5, "skipped": 0}
        yield http


async def ids(http, route, **params):
    body = (await http.get(f"/api/memory/{route}", params=params)).raise_for_status().json()
    return [item["id"] for item in body.get("results", body.get("items"))]


async def test_looking(http):
    (found,) = (await http.get("/api/memory/search?q=york&k=1&kind=message&user=&persona=")).json()["results"]
    assert found.items() >= {"id": "D1/1", "kind": "message", "time": "2026-01-01T09:00:00+00:00"}.items()
    assert await ids(http, "search", q="york", kind="fact,summary") == ["new"]
    assert await ids(http, "search", q="york", user="bob") == await ids(http, "items", persona="barnaby") == []
    assert await ids(http, "items", kind="message", limit=2, offset=1) == ["D2:1", "D1/1"]
    assert await ids(http, "recalled", reply="reply") == ["D1/1"]
    fact = (await http.get("/api/memory/items/new")).json()
    assert (fact["history"][0]["text"], fact["source_messages"][0]["text"]) == ("In York.", "I moved to Bath.")
    assert (await http.get("/api/memory/status")).json()["counts"] == {"message": 3, "fact": 2}
    assert len((await http.get("/api/memory/export")).text.splitlines()) == 6


async def test_changing(http):
    await http.patch("/api/memory/items/D1%2F1", json={"pinned": True})
    assert await ids(http, "items", pinned=True) == ["D1/1"]
    await http.patch("/api/memory/items/D2:1", json={"text": "I had a nap."})
    assert await ids(http, "items", kind="fact") == ["old"]
    assert (await http.delete("/api/memory/items/old?sources=true")).json() == {"forgotten": 2}
    assert await ids(http, "recalled", reply="reply") == []
    assert (await http.delete("/api/memory?all=true")).json() == {"forgotten": 2}
    assert (await http.get("/api/history")).json()["messages"] == []


async def test_refusals(http):
    for method, route, status, cause in [
        ("DELETE", "", 422, "all=true"),
        ("DELETE", "/items/new?user=bob", 404, "'new'"),
        ("GET", "/search?q=a&kind=dream", 422, "'dream'"),
        ("GET", "/search?q=a&k=0", 422, "k:"),
        ("GET", "/search?q=" + "a" * 4001, 422, "4000"),
        ("GET", "/items?user=%00", 422, "printable"),
        ("GET", "/items?persona=nobody", 404, "nobody"),
        ("POST", "/import", 422, "Line 1"),
    ]:
        response = await http.request(method, f"/api/memory{route}", content="nonsense")
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), route
    assert (await http.post("/api/memory/import", content=b"\n" * 1_000_001)).status_code == 200
    assert (
        await http.post("/api/memory/import", content="x", headers={"content-length": "100000001"})
    ).status_code == 413
    assert len(await ids(http, "items")) == 4


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def memory(*arguments, **options):
        flags = ["--data-dir", str(tmp_path), "--persona", "wren", "--user", "bob"]
        return CliRunner().invoke(cli, ["memory", *arguments, *flags], env={"VOICE_AGENT_EMBEDDINGS": "off"}, **options)

    assert memory("import", "-", input=LINES).stdout == "Imported 5; 0 were there already.\n"
    assert memory("search", "york", "-k", "1").stdout == "D1/1  2026-01-01 09:00  bob: I live in York.\n"
    assert "--all" in str(memory("forget").exception)
    assert "nothing was forgotten" in str(memory("forget", "D1/1", "typo").exception)
    assert memory("export", "-o", "out.jsonl").exit_code == 0
    assert "already exists" in str(memory("export", "-o", "out.jsonl").exception)
    assert json.loads(memory("forget", "D1/1", "--json").stdout) == {"forgotten": 2}
    assert memory("forget", "--all").stdout == "Forgot 3.\n"
    assert json.loads(memory("import", "out.jsonl", "--json").stdout) == {"added": 5, "skipped": 0}
    assert memory("export").stdout == (tmp_path / "out.jsonl").read_text()
