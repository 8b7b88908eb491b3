import json

import pytest

from tests.memory.rig import US, record
from voice_agent.errors import VoiceAgentError
from voice_agent.memory import Selection, importing, records
from voice_agent.memory.results import Imported

GOOD = json.dumps(record("Café 你好"), ensure_ascii=False)


async def test_an_export_comes_back_whole_and_only_once(rig):
    york, bath = await rig.say("York,\n\u2028 约克.", 9), await rig.say("Bath.", 12)
    reply = await rig.say("Lovely. And then", 2, "assistant", heard=7)
    await rig.note("fact", "In York.", york, key="home", scope="scenario", situation=["旅行"], importance=0.9)
    fact = await rig.note("fact", "In Bath.", bath, key="home", scope="general")
    await rig.note("summary", "Moves.", york, bath)
    await rig.memory.load_given(*US, "seed", ["gulls", "storms"])
    await rig.memory.forget(*US, [(await rig.memory.search(*US, "gulls"))[0].item.id])
    await rig.memory.edit(*US, york.id, pinned=True)
    await rig.memory.note_recalled(*US, reply.id, [fact.id, york.id])
    data, other = await rig.memory.export_lines(*US), ("bob", "wren")
    assert json.loads(data.splitlines()[0])["version"] == 1

    assert await rig.memory.import_lines(*other, data) == Imported(7, 0)
    assert await rig.memory.import_lines(*other, data) == await rig.memory.import_lines(*US, data) == Imported(0, 7)
    assert await rig.memory.export_lines(*other) == data
    everything = Selection(superseded=None)
    assert await rig.memory.browse(*other, everything) == await rig.memory.browse(*US, everything)
    assert await rig.memory.messages(*other, [reply.id]) == [reply]
    assert len(await rig.memory.recalled_by(*other, reply.id)) == 2
    assert await rig.memory.load_given(*other, "seed", ["gulls", "storms"]) == 0
    assert await rig.memory.pending(*other) == []


async def test_lines_without_ids_are_added_once_even_if_alike(rig):
    assert await rig.load(record("Yes."), record("Yes.")) == Imported(2, 0)
    assert await rig.load(record("Yes."), record("Yes."), record("No.")) == Imported(1, 2)


async def test_older_messages_go_before_the_working_context(rig, monkeypatch):
    monkeypatch.setattr(importing, "STEP", 2)
    await rig.say("now", 0)
    await rig.load(*(record(str(day), f"2020-01-0{day}T09:00:00Z") for day in (3, 1, 5, 2, 4)))
    await rig.say("next", 0)
    assert [message.text for message in await rig.log.latest(9)] == [*"12345", "now", "next"]


async def test_an_old_export_does_not_undo_a_correction(rig):
    misheard = await rig.say("I am Eda.")
    await rig.note("fact", "Is Eda.", misheard)
    data = await rig.memory.export_lines(*US)
    await rig.memory.edit(*US, misheard.id, text="I am Ada.")
    await rig.memory.import_lines(*US, data)
    assert await rig.texts() == ["I am Ada."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_files_as_windows_saves_them(encoding):
    (found,), _ = records.read_lines(f"\r\n{GOOD}\r\n\r\n".encode(encoding), None, {"user": "Ada"})
    assert (found.text, found.speaker) == ("Café 你好", "Ada")


async def test_a_bad_line_is_named_and_nothing_is_imported(rig):
    await rig.load(record("Old.", id="taken"))
    bad = {
        "not JSON": b'{"text": ',
        "not a JSON object": b"[1]",
        'no "time"': {"role": "user", "text": "x"},
        'no "role"': record("x", role=None),
        '"role" that': record("x", role="system"),
        "ISO 8601": record("x", "01/02/2024"),
        "it is empty": record(" "),
        "at most 20000": record("x" * 20_001),
        '"text" that': record("\ud800"),
        '"heard"': record("x", heard=2),
        "newer voice-agent": {"version": 2},
        "line 1 gave": record("x", id="first"),
        "another memory": record("x", "2020-01-01T00:00:00Z", id="taken"),
        "source 'gone'": record("x", kind="fact", sources=["gone"]),
    }
    for cause, line in bad.items():
        line = line if isinstance(line, bytes) else json.dumps(line).encode()
        with pytest.raises(VoiceAgentError, match=f"^Line 3 .*{cause}"):
            await rig.memory.import_lines(*US, json.dumps(record("Fine.", id="first")).encode() + b"\n\n" + line)
    assert await rig.texts() == ["Old."]


@pytest.mark.parametrize("limit", ["MAX_RECORDS", "MAX_IMPORT_BYTES"])
async def test_too_much_is_refused(rig, monkeypatch, limit):
    monkeypatch.setattr(records, limit, 1)
    with pytest.raises(VoiceAgentError, match="limited to"):
        await rig.load(record("One."), record("Two."))
