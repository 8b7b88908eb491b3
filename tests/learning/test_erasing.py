"""After each way of forgetting, the words are in no file of the data directory, and in no later prompt."""

import asyncio
import io
import json
import zipfile
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from tests.dialogue.test_group_call import GroupPhone
from tests.talk import chat, have_said
from tests.wiring import open_http
from voice_agent.cli import cli
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.features.economy import imbalance
from voice_agent.skills import Answer, Match, Skill

TOLD = {"Zanzibar": "I buried the gold in Zanzibar.", "景德镇": "我把金子埋在景德镇了。"}
SECRETS = pytest.mark.parametrize("secret", TOLD)


class Jot(Skill):
    """It puts a whole message in the skill log."""

    name = "jot"

    def match(self, request):
        return Match(0.99, {"text": request.text}) if request.text.startswith("Jot") else None

    async def act(self, request, arguments, key):
        return Answer("Jotted.")


@pytest.fixture
def flags(flags):
    return flags | {"turn_log_text": "on"}


@pytest.fixture
async def http(app):
    app.skills.add(Jot())
    async with open_http(app) as client:
        yield client


@pytest.fixture
def command(app, monkeypatch):
    """Run with an app of its own, as beside a server."""
    monkeypatch.chdir(app.settings.data_dir)

    async def run(*arguments):
        arguments = [*arguments, "--data-dir", str(app.settings.data_dir)]
        env = {"VOICE_AGENT_EMBEDDINGS": "off", "VOICE_AGENT_PERSONA": "wren"}
        await app.telemetry.log.rewrite(lambda record: record)
        return await asyncio.to_thread(CliRunner().invoke, cli, arguments, env=env)

    return run


async def holders(app, secret):
    """The files that have it in any letter case, or as JSON's escapes."""
    await app.telemetry.log.rewrite(lambda record: record)  # waits for the log's thread
    forms = {
        secret.lower().encode(),
        json.dumps(secret.lower())[1:-1].encode(),
        secret[:2].encode() * (len(secret) < 4),
    }
    files = (file for file in app.settings.data_dir.rglob("*") if file.is_file())
    return {file.name for file in files if any(form and form in file.read_bytes().lower() for form in forms)}


async def assert_gone(app, llm, secret, *parties):
    assert await holders(app, secret) == set()
    llm.replies = ["Hello there."]
    for user, persona in parties or [(None, "wren")]:
        await chat(await app.conversation(user, persona), "Where is the gold buried? 金子埋在哪里？")
        assert secret.lower() not in str(llm.requests[-1]).lower()


async def tell(app, llm, secret, user=None, persona="wren"):
    """The secret gets into a reply, a later reply, and both turn logs. Returns its message's id."""
    conversation = await app.conversation(user, persona)
    llm.replies = ["Fine music.", f"Ah, {secret}!", "It is sunny.", f"Give my regards to {secret}.", "Hello there."]
    llm.requests.clear()
    await chat(conversation, "I like jazz.")
    await chat(conversation, TOLD[secret])
    told = (await conversation.log.latest(2))[0].id
    await chat(conversation, "How is the weather?")
    assert "turns.jsonl" in await holders(app, secret)
    app.telemetry.log.path.rename(app.telemetry.log.path.with_name("turns.1.jsonl"))
    await chat(conversation, "I'm off now.")
    assert {"turns.jsonl", "turns.1.jsonl"} < await holders(app, secret)
    return told


async def history(app, user=None, persona="wren"):
    return [message.text for message in await (await app.conversation(user, persona)).log.latest(100)]


KEPT = ["I like jazz.", "Fine music.", "How is the weather?", "It is sunny.", "I'm off now."]


@pytest.mark.parametrize(
    ("secret", "asked", "yes"),
    [
        ("Zanzibar", "Forget what I said about the gold.", "Yes."),
        ("Zanzibar", "Forget everything I've ever told you.", "Yes."),
        ("景德镇", "忘掉我说的关于金子的事。", "好"),
        ("景德镇", "清空你的记忆", "好的"),
    ],
)
async def test_by_voice(app, llm, secret, asked, yes):
    await tell(app, llm, secret)
    for text in (asked, yes):
        await chat(await app.conversation(), text)
    await assert_gone(app, llm, secret)


@SECRETS
async def test_by_route_the_replies_that_repeat_it_go_and_no_others(app, llm, http, secret):
    told = await tell(app, llm, secret)
    assert (await http.delete(f"/api/memory/items/{told}")).json()["forgotten"] >= 3
    assert await history(app) == KEPT
    assert [json.loads(line)["user"] for line in app.telemetry.log.path.read_text("utf-8").splitlines()] == ["local"]
    await assert_gone(app, llm, secret)


@SECRETS
async def test_by_correcting_in_the_sheet(app, llm, http, secret):
    told = await tell(app, llm, secret)
    text = TOLD[secret].replace(secret, "York")
    assert (await http.patch(f"/api/memory/items/{told}", json={"text": text})).json()["text"] == text
    assert await history(app) == [*KEPT[:2], text, *KEPT[2:]]
    await assert_gone(app, llm, secret)


@SECRETS
@pytest.mark.parametrize("lead", ["", "Jot "])
async def test_by_the_chats_correct(app, llm, http, secret, lead):
    llm.replies = [f"Ah, {secret}!"]
    await http.post("/api/chat", json={"message": lead + TOLD[secret]})
    assert await holders(app, secret)
    llm.replies = ["Ah, York!"]
    await http.post("/api/chat/correct", json={"message": "I buried the gold in York."})
    assert lead or "York" in str(app.telemetry.last_prompt("local").requests)
    await assert_gone(app, llm, secret)


@pytest.mark.parametrize("everything", [False, True])
async def test_by_command(app, llm, command, everything):
    await app.members.add("Ann")
    told = await tell(app, llm, "Zanzibar", "Ann")
    done = await command("memory", "forget", "--all" if everything else told, "--user", "ann")
    assert done.exit_code == 0
    assert await history(app, "Ann") == ([] if everything else KEPT)
    await assert_gone(app, llm, "Zanzibar", ("Ann", "wren"))


async def test_a_command_fails_rather_than_forget_nothing(app, llm, command):
    await chat(await app.conversation("Ann", "barnaby"), "I like jazz.")
    await app.memory.forget_all("ann", "wren")  # the empty memory that the first release made of a slip
    assert "There are: Ann, local." in str((await command("memory", "forget", "--all", "--user", "anne")).exception)
    assert "but has to barnaby" in str((await command("memory", "forget", "--all", "--user", "ann")).exception)
    assert await history(app, "Ann", "barnaby")
    assert (await command("memory", "forget", "--all", "--user", "ann", "--every-persona")).exit_code == 0
    assert await history(app, "Ann", "barnaby") == []


async def test_the_skill_log_loses_the_words_of_another_message_too(app, llm, http):
    told = await tell(app, llm, "Zanzibar")
    await chat(await app.conversation(), "Jot that down.")
    await chat(await app.conversation(), "Jot this too.")
    request = app.skills.request("", "local", app.personas.get("wren"), app.now(), "en")
    last = (await (await app.conversation()).log.latest(2))[0].id
    await app.skills.runner.act(Jot(), request, {"text": "Gold: Zanzibar"}, [last])
    await http.delete(f"/api/memory/items/{told}")
    assert [bool(run.details) for run in await app.skills.runner.runs("local", 9)] == [False, True, True]
    await assert_gone(app, llm, "Zanzibar")


@pytest.mark.parametrize("way", ["route", "all", "command"])
@pytest.mark.parametrize("earlier", [False, True])
async def test_a_reply_that_is_still_being_written_is_not_kept(app, llm, http, command, way, earlier):
    conversation, go_on = await app.conversation(), asyncio.Event()
    if earlier:
        await chat(conversation, TOLD["Zanzibar"])
    llm.replies = [["So it is in Zanzibar. ", "How nice for you. ", go_on, "Zanzibar is far."]]
    exchange = pipeline.ask(conversation, "Go on." if earlier else TOLD["Zanzibar"])
    exchange.commit()
    reply = write_reply(exchange)
    written = ""
    while "Zanzibar" not in written:
        written += await anext(reply)
    told = (await conversation.log.latest(9))[0].id
    if way == "command":
        await command("memory", "forget", told)
    else:
        await http.delete("/api/memory?all=true" if way == "all" else f"/api/memory/items/{told}")
    go_on.set()
    rest = "".join([chunk async for chunk in reply])
    assert way == "command" or "far" not in rest
    await assert_gone(app, llm, "Zanzibar")


async def test_a_reply_that_is_being_spoken_stops(app, llm, http):
    llm.replies = [["So it is in Zanzibar, my friend. ", "How nice for you it is. ", asyncio.Event()]]
    phone = GroupPhone(app, await app.conversation(), resume=True)
    await phone.say(TOLD["Zanzibar"])
    while len(await phone.lines()) < 2:
        await phone.run(0.1)
    await http.delete(f"/api/memory/items/{(await phone.call.conversation.log.latest(2))[0].id}")
    await phone.run_until("idle")
    await phone.call.close()
    await assert_gone(app, llm, "Zanzibar")


@pytest.mark.parametrize("way", ["route", "guest", "all", "sheet", "correct"])
async def test_guests_copies_go_after_the_call_has_ended(app, llm, http, way):
    phone = GroupPhone(app, await app.conversation(), resume=True)
    await phone.command("invite", persona="Barnaby")
    await phone.hear_out()
    llm.replies = ["Ah, Zanzibar!"]
    await phone.ask(TOLD["Zanzibar"])
    await phone.call.close()
    assert "Ah, Zanzibar!" in await history(app, None, "barnaby")
    llm.replies = ["Is it warm in Zanzibar?"]
    if way != "correct":
        await chat(await app.conversation(None, "barnaby"), "Just us now.")
    told = next(each.id for each in await phone.call.conversation.log.latest(9) if each.role == "user")
    llm.replies = ["Hello there."]
    method, route, body = {
        "route": ("DELETE", f"memory/items/{told}", None),
        "guest": ("DELETE", f"memory/items/{told}?persona=barnaby", None),
        "all": ("DELETE", "memory?all=true", None),
        "sheet": ("PATCH", f"memory/items/{told}", {"text": "I buried the gold in York."}),
        "correct": ("POST", "chat/correct", {"message": "I buried the gold in York."}),
    }[way]
    (await http.request(method, f"/api/{route}", json=body)).raise_for_status()
    assert ("Just us now." in await history(app, None, "barnaby")) == (way != "correct")
    await assert_gone(app, llm, "Zanzibar", (None, "wren"), (None, "barnaby"))


async def test_a_memory_that_was_moved_to_another_persona_is_no_copy(app, llm, http):
    await tell(app, llm, "Zanzibar")
    exported = (await http.get("/api/memory/export")).content
    (await http.post("/api/memory/import?persona=barnaby&force=true", content=exported)).raise_for_status()
    await http.delete("/api/memory?all=true")
    assert len(await history(app, None, "barnaby")) == 8


@pytest.mark.parametrize(
    ("asked", "answers", "everyone", "reminders"),
    [
        ("Forget everything.", ["Yes.", "Yes please."], False, 0),
        ("Forget everything.", ["Yes.", "No, keep them."], False, 1),
        ("Forget everything.", ["Yes.", "Nice day.", "Yes."], False, 1),
        ("I want all of you to forget everything, including my reminders.", ["Yes.", "Yes, delete them."], True, 0),
        ("让所有角色都忘掉我说过的一切", ["好的", "好"], True, 0),
    ],
)
async def test_forgetting_everything_offers_the_reminders(app, llm, http, asked, answers, everyone, reminders):
    await chat(await app.conversation(None, "barnaby"), "I like jazz.")
    conversation = await app.conversation()
    await chat(conversation, "Remind me in two hours to fly to Zanzibar.")
    replies = [await chat(conversation, text) for text in (asked, *answers)]
    assert replies[1].endswith(("1 reminder. Shall I delete those too?", "1个提醒。要把这些也删掉吗？"))
    assert len((await http.get("/api/reminders")).json()) == reminders
    assert bool(await history(app, None, "barnaby")) != everyone
    if not reminders:
        await assert_gone(app, llm, "Zanzibar")


async def test_a_topic_is_forgotten_by_every_persona_when_asked(app, llm):
    await tell(app, llm, "Zanzibar", persona="barnaby")
    conversation = await app.conversation()
    assert "can't find" in await chat(conversation, "Forget what I said about the gold.")
    for text in ("All of you, forget what I said about the gold.", "Yes."):
        await chat(conversation, text)
    assert await history(app, None, "barnaby") == KEPT
    await assert_gone(app, llm, "Zanzibar", (None, "wren"), (None, "barnaby"))


async def make_mira(http):
    return (await http.post("/api/personas", json={"name": "Mira", "description": "A keeper."})).json()["id"]


def unpacked(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("way", ["route", "command"])
async def test_a_removed_member_is_exported_erased_and_not_inherited(app, llm, http, command, way, tmp_path_factory):
    await http.post("/api/members", json={"name": "Annika"})
    await tell(app, llm, "Zanzibar", "Annika")
    for text in ("Remind me in two hours to fly to Zanzibar.", "Check in.", "Call me Zanzibar."):
        await chat(await app.conversation("Annika"), text)
    assert await app.memory.search("Annika", "wren", "gold")
    await http.delete("/api/members/Annika")
    await http.post("/api/members", json={"name": "annika", "returning": True})
    assert len(await history(app, "Annika")) == 14
    await http.delete("/api/members/Annika")

    if way == "route":
        await http.post("/api/members", json={"name": "Annika"})
    else:
        await command("members", "add", "Annika")
    assert await history(app, "Annika") == []
    assert (await http.get("/api/reminders?user=Annika")).json() == []
    llm.replies = ["Hello there."]
    await app.members.find((await app.members.renew("Annika"))[1])
    await chat(await app.conversation("Annika"), "Where is the gold?")
    assert "Zanzibar" not in str(llm.requests[-1])
    assert "Zanzibar" not in str(await app.memory.search("Annika", "wren", "gold"))

    former = "Annika (former)"
    assert [each["id"] for each in (await http.get("/api/removed")).json()] == [former]
    assert (await http.delete("/api/removed/member/Annika")).status_code == 404
    if way == "route":
        files = unpacked((await http.get(f"/api/removed/member/{former}/export")).content)
        (await http.delete(f"/api/removed/member/{former}")).raise_for_status()
    else:
        file = tmp_path_factory.mktemp("out") / "ann.zip"
        await command("removed", "export", "member", former.lower(), "-o", str(file))
        files = unpacked(file.read_bytes())
        assert "--yes" in str((await command("removed", "erase", "member", former)).exception)
        assert (await command("removed", "erase", "member", former, "--yes")).exit_code == 0
    tables = json.loads(files["data.json"])["tables"]
    assert {"reminders", "preferences", "skill_runs", "ledger_balances"} <= tables.keys()
    assert (await http.get("/api/removed")).json() == []
    assert await app.database.read(imbalance) == {}
    assert await holders(app, former) == set()
    assert len(await history(app, "Annika")) == 2
    await assert_gone(app, llm, "Zanzibar", ("Annika", "wren"))
    imported = await http.post("/api/memory/import?user=elsewhere", content=files["memory/wren.jsonl"])
    assert imported.json()["added"] >= 14


@pytest.mark.parametrize("way", ["route", "command"])
async def test_a_deleted_persona_is_exported_erased_and_not_inherited(app, llm, http, command, way):
    assert await make_mira(http) == "mira"
    await tell(app, llm, "景德镇", persona="mira")
    await chat(await app.conversation("bob", "mira"), "我也去过景德镇。")
    card = (await http.get("/api/personas/mira/export")).content
    await http.delete("/api/personas/mira")
    personas = app.settings.data_dir / "personas"
    if way == "command":
        (personas / ".trash").rename(personas / ".emptied")
    # Made in the page, imported as a card, and written by hand.
    assert await make_mira(http) == "mira-2"
    await http.delete("/api/personas/mira-2")
    assert (await http.post("/api/personas/import", content=card)).json()["id"] == "mira-3"
    await http.delete("/api/personas/mira-3")
    (personas / "mira").mkdir()
    (personas / "mira" / "persona.toml").write_text('name = "Mira"\ndescription = "Another."\n')
    assert app.personas.get("Mira").id == "mira-4"
    assert await history(app, None, "Mira") == []

    listed = (await http.get("/api/removed")).json()[0]
    assert (listed["id"], listed["name"], listed["memories"] >= 10) == ("mira", "Mira", True)
    files = unpacked((await http.get("/api/removed/persona/mira/export")).content)
    assert files.keys() == {"data.json", "memory/local.jsonl", "memory/bob.jsonl"}
    assert "景德镇" in files["memory/bob.jsonl"]
    if way == "route":
        (await http.delete("/api/removed/persona/mira")).raise_for_status()
        assert not list(personas.glob(".trash/mira.*"))
    else:
        assert (await command("removed", "erase", "persona", "mira", "-y")).exit_code == 0
    assert [each["id"] for each in (await http.get("/api/removed")).json()] == ["mira-2", "mira-3"]
    await assert_gone(app, llm, "景德镇", (None, "Mira"))


async def test_the_memory_commands_reach_a_deleted_persona(app, llm, http, command):
    await tell(app, llm, "Zanzibar", persona=await make_mira(http))
    await http.delete("/api/personas/mira")
    assert "Zanzibar" in (await command("memory", "export", "--persona", "Mira")).stdout
    assert "Zanzibar" in (await http.get("/api/memory/export?persona=mira")).text
    assert (await command("memory", "forget", "--all", "--persona", "mira")).exit_code == 0
    await assert_gone(app, llm, "Zanzibar")


async def test_another_personas_export_is_asked_about(app, llm, http, command, tmp_path_factory):
    await chat(await app.conversation(), "I like jazz.")
    exported = (await http.get("/api/memory/export")).text
    released = '{"format": "voice-agent-memory", "version": 1}\n' + exported.partition("\n")[2]
    for data in (exported, released):
        refused = await http.post("/api/memory/import?persona=barnaby", content=data)
        assert (refused.status_code, refused.json()["code"]) == (409, "other_persona")
        assert (await http.post("/api/memory/import?user=bob", content=data)).status_code == 200
    by_hand = released.replace("Wren", "Melanie")
    assert (await http.post("/api/memory/import?persona=tuanzi", content=by_hand)).status_code == 200
    (file := tmp_path_factory.mktemp("out") / "wren.jsonl").write_text(exported, "utf-8")
    assert "--yes" in str((await command("memory", "import", str(file), "--persona", "barnaby")).exception)
    assert await history(app, None, "barnaby") == []
    await command("memory", "import", str(file), "--persona", "barnaby", "--yes")
    assert await history(app, None, "barnaby") == await history(app)


async def test_every_export_imports_again(app, llm, http, monkeypatch):
    conversation = await app.conversation()
    for text in ("word " * 5000, "\x00\u2028\x1a long " * 150_000):
        await conversation.save(conversation.new_message("assistant", text), ())
    seed = {"kind": "seed", "id": "种子", "time": "2026-01-01T00:00:00Z", "text": "A seed."}
    await http.post("/api/memory/import", content=json.dumps(seed))
    await http.delete("/api/memory/items/种子")
    exported = (await http.get("/api/memory/export")).content
    monkeypatch.setattr("voice_agent.memory.records.MAX_RECORDS", 1)
    monkeypatch.setattr("voice_agent.memory.records.MAX_IMPORT_BYTES", 1)
    assert (await http.post("/api/memory/import?user=bob", content=exported)).json() == {"added": 2, "skipped": 0}
    assert (await http.get("/api/memory/export?user=bob")).content == exported


@pytest.mark.parametrize(("asked", "kept"), [("Forget this conversation.", 4), ("Forget all I said today.", 2)])
async def test_one_sitting_is_forgotten_without_the_earlier_ones(app, llm, asked, kept):
    conversation = await app.conversation()
    await have_said(conversation, "I keep bees.", ago=timedelta(days=2))
    await have_said(conversation, "I keep goats.", ago=timedelta(hours=3))
    await tell(app, llm, "Zanzibar")
    for text in (asked, "Yes."):
        await chat(conversation, text)
    assert len(await history(app)) == kept + 2
    await assert_gone(app, llm, "Zanzibar")


async def test_a_topic_is_found_whose_stem_is_spelt_otherwise(app):
    conversation = await app.conversation()
    await chat(conversation, "My salary is small.")
    assert "My salary is small." in await chat(conversation, "Forget my salary.")
