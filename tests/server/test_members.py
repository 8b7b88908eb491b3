"""What members may do, and how fast."""

import json
import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.fakes.llm_server import error
from tests.server.served import OWNER, bearer
from tests.wiring import open_http
from voice_agent.features.town import store
from voice_agent.server import access
from voice_agent.server.api import create_api
from voice_agent.transport import limits
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

# Opening a route to members is a decision, so it has to be made here too. Anything else must refuse them.
OPEN = """
GET / | GET /healthz | GET /api/me | PATCH /api/me | POST /api/sign-out | GET /api/certificate
POST /api/offer | PATCH /api/offer | GET /api/ice-servers
POST /api/chat | POST /api/chat/correct | POST /api/chat/regenerate | GET /api/history | GET /api/changes
GET /api/personas | GET /api/personas/{id}/avatar | GET /api/personas/{id}/sprites/{emotion}
GET /api/personas/{id}/vrm | POST /api/personas/{id}/actions | GET /api/personas/{id}/status
GET /api/personas/{id}/scene | GET /api/personas/{id}/scene/changes
GET /api/memory/search | POST /api/memory/import | GET /api/memory/export | GET /api/memory/status
GET /api/memory/recalled | GET /api/memory/items | DELETE /api/memory | POST /api/memory/preview
GET /api/memory/items/{id:path} | PATCH /api/memory/items/{id:path} | DELETE /api/memory/items/{id:path}
GET /api/microphone | PUT /api/microphone | POST /api/microphone/toggle | POST /api/say
GET /api/preferences | PATCH /api/preferences | GET /api/lists | POST /api/lists/{name:path}
DELETE /api/lists/{name} | PATCH /api/lists/{name}/{id} | DELETE /api/lists/{name}/{id}
POST /api/reminders/{id}/dismiss | POST /api/reminders/{id}/snooze
GET /api/reminders | DELETE /api/reminders/{id} | GET /api/skills/log | POST /api/skills/log/{id}/undo
GET /api/purse | POST /api/purse/check-in | GET /api/market | GET /api/personas/{id}/shop
POST /api/personas/{id}/shop/purchases | DELETE /api/personas/{id}/shop/purchases/{purchase_id}
POST /api/personas/{id}/meals | GET /api/bounties | POST /api/bounties | DELETE /api/bounties/{bounty_id}
GET /town | GET /api/town | GET /api/town/record | GET /api/town/story
GET /api/call/guests | PUT /api/call/guests/{persona} | DELETE /api/call/guests/{persona}
"""


@pytest.fixture
async def http(app):
    async with open_http(app, OWNER) as client:
        yield client


@pytest.fixture
async def ann(http):
    return bearer((await http.post("/api/members", json={"name": "Ann"}, headers=bearer(OWNER))).json()["token"])


async def test_every_route_needs_a_token_and_only_the_listed_ones_take_a_members(app, http, ann, monkeypatch):
    monkeypatch.setattr(limits, "BURST", 10_000)
    routes = iter_route_contexts(create_api(app, ConnectionManager(IceConfig([]))).routes)
    public, open_to_members = set(), set()
    for route in routes:
        for method in getattr(route, "methods", None) or ():
            name, path = f"{method} {route.path}", re.sub(r"\{.*?\}", "x", route.path)
            if (await http.request(method, path)).status_code != 401:
                public.add(name)
            answer = await http.request(method, path, headers=ann)
            if answer.status_code != 403:
                open_to_members.add(name)
            for secret in (str(app.settings.data_dir), app.settings.llm_url, OWNER):
                assert secret not in answer.text, name
    assert public == {"GET /healthz"}
    assert open_to_members == set(re.split(r" \| |\n", OPEN.strip()))


async def test_a_member_is_themselves_whatever_user_says(http, ann):
    await http.post("/api/chat", json={"message": "The safe's code is 4711."}, headers=bearer(OWNER))
    await http.post("/api/chat", json={"message": "I like plums.", "user": "local"}, headers=ann)
    line = json.dumps({"time": "2026-01-01T00:00:00Z", "role": "user", "text": "I keep bees."})
    await http.post("/api/memory/import?user=local", content=line, headers=ann)

    for path in ("/api/history", "/api/memory/items", "/api/memory/export", "/api/memory/search"):
        query = {"user": "local", "q": "safe code plums bees"}
        hers, his = [(await http.get(path, params=query, headers=who)).text for who in (ann, bearer(OWNER))]
        assert ("plums" in hers, "4711" in hers, "plums" in his or "bees" in his, "4711" in his) == (1, 0, 0, 1), path
    assert "plums" in (await http.get("/api/history?user=Ann", headers=bearer(OWNER))).text

    id = (await http.get("/api/history", headers=bearer(OWNER))).json()["messages"][0]["id"]
    assert (await http.delete(f"/api/memory/items/{id}?user=local", headers=ann)).status_code == 404
    await http.delete("/api/memory?all=true&user=local", headers=ann)
    assert "4711" in (await http.get("/api/history", headers=bearer(OWNER))).text


async def test_a_member_chooses_a_persona_for_themselves_alone(http, app, ann):
    async def active(who):
        return [each["id"] for each in (await http.get("/api/personas", headers=who)).json() if each["active"]]

    await http.post("/api/personas", json={"name": "Kit", "description": "A fox."}, headers=bearer(OWNER))
    assert (await http.patch("/api/me", json={"persona": "Kit"}, headers=ann)).json() == {"persona": "kit"}
    assert (await active(ann), await active(bearer(OWNER))) == (["kit"], ["wren"])
    assert (await http.post("/api/chat", json={"message": "Hi"}, headers=ann)).json()["messages"][1]["speaker"] == "Kit"

    await http.delete("/api/personas/kit", headers=bearer(OWNER))
    assert await active(ann) == ["wren"]


async def test_a_member_is_not_told_of_urls_or_paths(http, app, llm, ann):
    llm.replies = [error(401, "Incorrect API key provided.")]
    folder = app.settings.data_dir / "personas" / "torn"
    folder.mkdir(parents=True)
    (folder / "persona.toml").write_text("name = ")

    async def seen(who):
        stream = who | {"accept": "text/event-stream"}
        answers = [await http.post("/api/chat", json={"message": "Hi"}, headers=each) for each in (who, stream)]
        answers += [await http.get(path, headers=who) for path in ("/api/personas", "/api/history?persona=torn")]
        return [f":{llm.port}" in each.text or "persona.toml" in each.text for each in answers]

    assert await seen(bearer(OWNER)) == [True] * 4
    assert await seen(ann) == [False] * 4
    for place in ("/home/a/b", "C:\\Users\\a", "~/a", "'/a'", "http://a.example", "\\\\nas\\share"):
        assert limits.redacted("not_found", f"There is no {place}.") == limits.ASK_THE_OWNER


async def test_tokens_are_issued_renewed_and_revoked_and_only_their_hashes_kept(http, app):
    http.headers.update(bearer(OWNER))
    first = (await http.post("/api/members", json={"name": " 小  明 "})).json()
    assert (first["name"], first["link"].partition("/?token=")[2]) == ("小 明", first["token"])
    second = (await http.post("/api/members/小 明/renew")).json()

    async def statuses():
        return [(await http.get("/api/me", headers=bearer(each["token"]))).status_code for each in (first, second)]

    assert await statuses() == [401, 200]
    assert (await http.get("/api/members")).json() == [{"name": "小 明", "issued": second["issued"], "persona": "wren"}]
    stored = b"".join(path.read_bytes() for path in app.settings.data_dir.glob("voice-agent.db*"))
    assert "小 明".encode() in stored
    assert second["token"][-40:].encode() not in stored

    assert (await http.delete("/api/members/小 明")).status_code == 204
    assert (await statuses(), (await http.get("/api/members")).json()) == ([401, 401], [])
    assert (await http.delete("/api/members/小 明")).status_code == 404


async def test_a_members_name_is_nobody_elses(http, app, ann):
    http.headers.update(bearer(OWNER))
    for status, names in (
        (409, ["local", "LOCAL", "ｌｏｃａｌ", "ANN", "Owner"]),
        (422, [store.OWNER, "a:b", "a/b", "x" * 41]),
    ):
        assert {(await http.post("/api/members", json={"name": name})).status_code for name in names} == {status}
    await http.delete("/api/members/ann")
    back = await http.post("/api/members", json={"name": "ann", "returning": True})
    assert back.json()["name"] == "Ann", "her history is still hers"
    assert (await http.post("/api/members", json={"name": "Bob", "returning": True})).status_code == 404


async def test_members_and_wrong_tokens_are_slowed_and_the_owner_never(http, ann, monkeypatch):
    monkeypatch.setattr(limits, "BURST", 5)
    monkeypatch.setattr(limits, "PER_SECOND", 0.01)
    monkeypatch.setattr(access, "FAILED_LOGINS", 2)

    async def statuses(who, count):
        return [(await http.get("/api/me", headers=who)).status_code for _ in range(count)]

    assert await statuses({}, 5) == [401] * 5
    wrong = await statuses(bearer("guess"), 10)
    assert (wrong[:2], 429 in wrong) == ([401, 401], True)
    assert await statuses(bearer(OWNER), 20) == [200] * 20
    assert await statuses(ann, 6) == [200] * 5 + [429]
    assert 0 < int((await http.get("/api/me", headers=ann)).headers["retry-after"]) <= 100


def test_an_allowance_refills_to_its_burst_and_no_further():
    now = 0
    allowance = limits.TokenBucket(2, 4, lambda: now)
    assert [allowance.take() for _ in range(3)] == [0, 0, 0.25]
    now = 1000
    assert [allowance.take() for _ in range(3)] == [0, 0, 0.25]


async def test_a_link_sets_a_cookie_and_a_visitor_without_one_gets_a_page(http, ann):
    browser = {"accept": "text/html"}
    for path, stale in (("/", False), ("/?token=old", True)):
        door = await http.get(path, headers=browser)
        assert (door.status_code, "need a link" in door.text, 'class="refused"' in door.text) == (401, True, stale)

    opened = await http.get("/", params={"token": ann["authorization"].split()[1], "view": "a"})
    assert (opened.headers["location"], "HttpOnly" in opened.headers["set-cookie"]) == ("/?view=a", True)
    assert (await http.get("/api/me")).json()["user"] == "Ann"
    await http.post("/api/sign-out")
    assert (await http.get("/api/me")).status_code == 401
    assert (await http.get("/api/me", params={"token": OWNER})).status_code == 401, "an API's address may be logged"
