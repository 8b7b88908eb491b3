"""The clock, the file, the database and the routes."""

import asyncio
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.features.town.lived import LIBRARY, WEDNESDAY, everything, state_of, town_app, wait
from tests.process import command
from tests.wiring import open_http
from voice_agent.errors import VoiceAgentError
from voice_agent.features.town import story
from voice_agent.features.town.feature import TownFeature, town_of
from voice_agent.features.town.file import BUNDLED, TownFile
from voice_agent.features.town.simulation import START, simulate
from voice_agent.features.town.state import NOTABLE
from voice_agent.features.town.store import OWNER
from voice_agent.features.town.town import TownClock
from voice_agent.memory import Selection
from voice_agent.memory.wire import read_user
from voice_agent.settings import Settings

TEXT = BUNDLED.read_text(encoding="utf-8")


def test_the_fast_clock_runs_a_day_in_25_minutes():
    clock = TownClock(START)
    clock.target(START, 0, fast=True)
    assert clock.target(START, 25, fast=True) - START == timedelta(days=1) / 60
    assert clock.target(START, 9999, fast=True) - START == timedelta(hours=1)  # after a sleep
    assert TownClock(START + timedelta(hours=1)).target(START, 0, fast=False) == START  # summer time has ended


@pytest.mark.parametrize(("lead", "weeks"), [(timedelta(hours=10), 0), (timedelta(days=9), 1)])
def test_after_the_fast_clock_the_town_never_leaps_and_comes_back_to_the_users_weekday_and_hour(lead, weeks):
    clock, step = TownClock(START + lead), timedelta(minutes=5)
    for count in range(1200):
        wall = START + count * step
        if clock.is_behind(target := clock.target(wall, count * step.total_seconds(), fast=False)):
            assert target - clock.time == step
            clock.follow(SimpleNamespace(time=target, weeks_ahead=clock.weeks))
    assert clock.time == wall + timedelta(weeks=weeks)
    morning = wall + timedelta(hours=10)  # the program was off
    assert TownClock(clock.time, clock.weeks).target(morning, 0, fast=False) == morning + timedelta(weeks=weeks)


async def test_leaving_the_fast_clock_keeps_a_bounty(app):
    await wait(app, hours=10)
    async with open_http(app) as http:
        await http.post("/api/purse/check-in")
        (await http.post("/api/bounties", json={"good": "fish", "amount": 9, "reward": 1})).raise_for_status()
        ahead = (await state_of(app)).time
        await wait(app, hours=-10)  # as the fast clock leaves it
        assert (await state_of(app)).time == ahead
        assert [each["state"] for each in (await http.get("/api/bounties")).json() if each["mine"]] == ["open"]


async def test_with_its_skill_switched_off_no_model_is_told_of_the_town(app):
    reporter, wren = app.feature(TownFeature).reporter, LIBRARY.get("wren")
    for disabled in ([], ["town"]):
        await app.change_settings({"disabled_skills": disabled})
        told = await reporter.inform("local", wren, "What did you do today?", 150)
        assert (bool(told), bool(await reporter.news("local", wren, "en"))) == (not disabled, not disabled)


async def test_months_away_cost_a_few_days_and_old_trivia_is_dropped(app):
    old = await everything(app)
    assert {entry.time.day for entry in old} == {10, 11}
    await wait(app, days=50, hours=-12)
    entries = await everything(app)
    assert (await state_of(app)).time == app.wall.replace(tzinfo=None)
    assert len({entry.time.date() for entry in entries}) == 2 + 4
    assert [e for e in entries if e.time.month == 3] == [entry for entry in old if entry.importance >= NOTABLE]
    remembered = await app.memory.browse(OWNER, "wren", Selection(["fact"], until=WEDNESDAY))
    assert min(item.importance for item in remembered) >= NOTABLE


async def test_residents_remember_under_an_owner_that_no_user_can_be(app):
    talk = next(entry for entry in await everything(app) if entry.lines)
    for resident, text in talk.own.items():
        hits = await app.memory.search(OWNER, resident, text["zh"])
        assert text["zh"] + "。" in [hit.item.text for hit in hits]
    assert (await app.memory.search(OWNER, "wren", "automated lamp"))[0].item.kind == "seed"
    assert (await app.memory.search(OWNER, "tuanzi", "渡船晚点"))[0].item.kind == "world"
    assert not await app.memory.search("local", "wren", talk.text["en"])
    with pytest.raises(VoiceAgentError):
        read_user(OWNER)


async def test_only_one_process_runs_it_and_none_when_it_is_off(app, tmp_path):
    await wait(app, minutes=5)
    async with town_app(tmp_path, WEDNESDAY + timedelta(hours=1)) as other:
        assert not await town_of(other).advance()
        assert await other.feature(TownFeature).reporter.inform(
            "local", LIBRARY.get("wren"), "What did you do today?", 150
        )
        await app.change_settings({"town": False})
        await wait(app, minutes=30)
        assert (await state_of(app)).time.minute == 5
        assert not await app.feature(TownFeature).reporter.inform(
            "local", LIBRARY.get("wren"), "What did you do today?", 150
        )
        assert await town_of(other).advance()


async def test_a_shop_that_is_shut_by_hand_lets_its_keeper_off(app):
    await app.life.stage(LIBRARY.get("barnaby")).move("closed", "api")
    await wait(app, minutes=10)
    assert (await state_of(app)).residents["barnaby"].current.kind == "rest"


async def test_an_edit_applies_at_once_and_a_broken_one_keeps_the_last_good_version(app, tmp_path):
    path = town_of(app).file.create()
    smaller = 'name = "Pebble End"\nresidents = ["Wren", "团子"]\n[places.quay]\nname = "the quay"\nx = 5\ny = 5\n'
    path.write_bytes(smaller.replace("\n", "\r\n").encode("utf-8-sig"))
    await wait(app, hours=3)
    assert {id: mind.place for id, mind in (await state_of(app)).residents.items()} == {
        "wren": "quay",
        "tuanzi": "quay",
    }
    path.write_text(smaller.replace("y = 5", "y = 500"), encoding="utf-8")
    await wait(app, minutes=5)
    assert "line 6: places.quay.y" in next(notice.text for notice in app.notices if notice.code == "town")
    restarted = TownFile(tmp_path, LIBRARY)
    assert town_of(app).world.layout.name.en == restarted.read()[0].name.en == "Pebble End"


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('["square", "shop"]', '["square", "shoppe"]', "roads.0: there is no place named 'shoppe'"),
        ('makes = ["flour"]', 'makes = ["gold"]', "places.mill.makes.0: it should be one of wheat"),
        ('"barnaby"]', '"nobody"]', "residents: There is no persona named 'nobody'"),
        ('end = "12:05"', 'end = "11:00"', "end: it should be later than start"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, named):
    (tmp_path / "town.toml").write_text(TEXT.replace(old, new), encoding="utf-8")
    file = TownFile(tmp_path, LIBRARY)
    file.read()
    line = TEXT.count("\n", 0, TEXT.index("roads = [" if "roads" in named else old)) + 1
    assert named in file.problem
    assert f"line {line}:" in file.problem


async def test_the_routes_show_the_town_and_follow_its_changes(app):
    async with open_http(app) as http:
        first = (await http.get("/api/town", params={"language": "zh"})).json()
        assert (first["name"], first["time"], first["day"]) == ("海鸟港", WEDNESDAY.isoformat(), 2)
        assert all(each["plan"] and each["steps"] and len(each["relationships"]) == 2 for each in first["residents"])
        again = {"language": "zh", "since": first["revision"]}
        assert (await http.get("/api/town", params=again)).status_code == 204
        last = (await http.get("/api/town/record")).json()["entries"][-1]["id"]
        seen = []
        await wait(app, hours=13)
        while not any(talk["lines"] for each in seen for talk in each["talks"]):
            await wait(app, minutes=10)
            seen.append((await http.get("/api/town", params=again)).json())
        assert any(each["walk"] for snapshot in seen for each in snapshot["residents"])
        assert (await http.get("/api/town/record", params={"after": last})).json()["entries"][0]["id"] == last + 1
        tale = (await http.get("/api/town/story", params={"until": "2026-03-11"})).json()
        assert [day["date"] for day in tale["days"]] == ["2026-03-10", "2026-03-11"]
        for until in ("0001-01-01", "9999-12-31"):
            assert (await http.get("/api/town/story", params={"until": until})).status_code == 404


async def test_a_model_may_retell_a_day_only_faithfully(app):
    world = await town_of(app).read_world()
    tale = await town_of(app).read(lambda db: story.write(db, world, 2, None, "en"))
    replies = iter([tale.chapters[0].text.replace("The day began", "The day opened"), "A dragon ate the town."])

    async def ask(_):
        return next(replies)

    retold = await story.retell(tale, ask, "en")
    assert retold.chapters[0].text.startswith("The day opened")
    assert retold.chapters[1] == tale.chapters[1]


async def test_simulate_gives_the_same_days_twice_and_stores_nothing(tmp_path, world):
    arguments = "town", "simulate", "--days", 3, "--seed", 1, "--json"
    run = asyncio.to_thread(command, tmp_path, *arguments)
    result, report = await asyncio.gather(run, simulate(world, Settings(), 3, 1))
    assert json.loads(result.stdout) == report
    assert min(report["conversations"], report["bounties_paid"]) > 0 == report["model_calls"]
    assert report["ledger_balanced"]
    assert not list(tmp_path.iterdir())
