import httpx
import pytest

from tests.life.world import KEEPER, SHOP_TOML
from voice_agent.app import App
from voice_agent.configuration import Configuration
from voice_agent.persona.life import scene_store
from voice_agent.server.api import create_api
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.ice import IceConfig

SCENE = "/keeper/scene"


@pytest.fixture
async def client(tmp_path, life):
    for id, more in (("keeper", f"vitals = true\n{SHOP_TOML}"), ("plain", "")):
        folder = tmp_path / "personas" / id
        folder.mkdir(parents=True)
        (folder / "persona.toml").write_text(
            f'id = "{id}"\nname = "{id}"\ndescription = "A."\n{more}', encoding="utf-8"
        )
    app = App(Configuration({"data_dir": tmp_path, "models_dir": tmp_path / "models"}, {}, tmp_path / ".env"))
    app.life = life
    api = create_api(app, ConnectionManager(IceConfig([])))
    transport = httpx.ASGITransport(api)
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1/api/personas") as client:
        yield client
    await app.close()


async def test_moves_and_their_record(client, clock):
    assert (await client.get(SCENE)).json()["state"] == "open"
    moves = [{"state": "closed", "cause": "page"}, {"state": "closed"}, {"state": "event"}, {"state": "ajar"}, {}]
    moves += [{"state": "open", "cause": "schedule"}, {"state": "restocking"}]
    answers = [await client.put(SCENE, json=move) for move in moves]
    assert [answer.status_code for answer in answers] == [200, 200, 409, 422, 422, 422, 200]
    assert answers[0].json()["next"] == ["open", "restocking"]
    clock.advance(hours=9)
    changes = (await client.get(f"{SCENE}/changes")).json()
    assert [(change["state"], change["cause"]) for change in changes] == [
        *(("closed", "page"), ("restocking", "api"), ("closed", "schedule"))
    ]
    assert (await client.get(f"{SCENE}/changes?limit=1")).json() == [
        {
            "time": "2026-01-06T20:00:00+00:00",
            "previous": "restocking",
            "state": "closed",
            "cause": "schedule",
            "note": "",
        }
    ]


async def test_without_scenes(client):
    for path in ("/plain/scene", "/plain/scene/changes", "/plain/scene/events", "/nobody/scene", "/nobody/status"):
        assert (await client.get(path)).status_code == 404
    assert (await client.put("/plain/scene", json={"state": "open"})).status_code == 404
    assert (await client.get("/plain/status")).json() == {
        "scene": None,
        "vitals": None,
        "emotion": "calm",
        "intensity": 0,
        "warnings": [],
        "activity": "awake",
        "care_actions": [],
    }


async def test_status_is_the_local_users_unless_another_is_named(client, life):
    await life.commit("local", KEEPER, await life.consider("local", KEEPER, "", "en", "pet"))
    mine, theirs = [(await client.get(f"/keeper/status{query}")).json() for query in ("", "?user=bob")]
    assert mine["vitals"] == {"health": 100, "energy": 75, "hunger": 30, "happiness": 70}
    assert (mine["emotion"], theirs["emotion"]) == ("happy", "calm")
    assert mine["scene"] == (await client.get(SCENE)).json()


async def test_events_are_queued_listed_and_cancelled(client):
    later = await client.post(f"{SCENE}/events", json={"state": "event", "time": "2026-07-01T18:00", "minutes": 90})
    assert later.status_code == 201
    assert (later.json()["time"], later.json()["until"]) == ("2026-07-01T18:00:00+01:00", "2026-07-01T19:30:00+01:00")
    await client.post(f"{SCENE}/events", json={"state": "restocking", "note": "The flour has come."})
    assert (await client.get(SCENE)).json()["note"] == "The flour has come."
    assert (await client.get(f"{SCENE}/events")).json() == [later.json()]
    assert [(await client.delete(f"{SCENE}/events/{later.json()['id']}")).status_code for _ in range(2)] == [204, 404]


async def test_bad_events_are_refused(client, monkeypatch):
    for bad in (
        *({"state": "ajar"}, {"minutes": 0}, {"minutes": 1e30}, {"minutes": True}, {"note": "x" * 301}, {"mins": 5}),
        *({"time": time} for time in ("soon", "2026-01-06T11:00", "0001-01-01T00:00+14:00", "9999-12-31T23:59-12:00")),
    ):
        assert (await client.post(f"{SCENE}/events", json={"state": "event"} | bad)).status_code == 422, bad
    monkeypatch.setattr(scene_store, "MAX_EVENTS", 1)
    event = {"state": "event", "time": "2026-02-01T12:00Z"}
    assert [(await client.post(f"{SCENE}/events", json=event)).status_code for _ in range(2)] == [201, 409]
