import errno
import json
import os
import shutil
import threading

from tests.dialogue.phone import Phone
from tests.fakes.llm_server import Fault, error
from tests.support import until
from tests.talk import chat
from voice_agent import turn_log
from voice_agent.turn_log import TurnLog


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


async def records(app):
    await app.telemetry.log.close()
    return lines_of(app.telemetry.log.path)


async def test_each_typed_turn_has_one_private_record_with_no_words(app, llm, http, tmp_path):
    (tmp_path / "world.toml").write_text('knowledge = ["The harbour dog is called Biscuit."]')
    usage = {"choices": [], "usage": {"prompt_tokens": 321, "completion_tokens": 4}}
    llm.replies = [["Lovely name.", usage], "Biscuit it is.", ["Half of", Fault.DROP], error(401, "Bad key")]
    said = ["My dog is called Biscuit.", "What is my dog called?", "What time is it?", "Go on.", "Again."]
    answers = [await http.post("/api/chat", json={"message": text, "user": "sam"}) for text in said]
    counted, recalling, skilled, broken, refused = await records(app)

    assert llm.requests[0]["stream_options"] == {"include_usage": True}
    assert counted["tokens"] == {"prompt": 321, "reply": 4, "estimated": False, "requests": 1}
    assert [counted["message_id"], counted["answer_id"]] == [each["id"] for each in answers[0].json()["messages"]]
    about = {"version": 1, "user": "sam", "persona": "wren", "source": "typed", "outcome": "heard", "model": "fake"}
    assert counted.items() >= about.items()
    stages = counted["stages_ms"]
    assert 0 < stages["look_up"] <= stages["first_word"] <= stages["total"]
    assert recalling["tokens"]["estimated"] and recalling["tokens"]["prompt"] > recalling["tokens"]["reply"] > 0
    recalled = await app.memory.get("sam", "wren", recalling["memories"]["ids"])
    assert len(recalled) == recalling["memories"]["count"] and any("Biscuit" in item.text for item in recalled)
    assert (skilled["skill"], skilled["model"], skilled["tokens"]["requests"]) == ("clock", None, 0)
    for record, answer in ((broken, answers[3]), (refused, answers[4])):
        assert (record["outcome"], record["failures"]) == ("failed", [answer.json()["code"]])
    assert "Biscuit" not in app.telemetry.log.path.read_text()
    assert os.name == "nt" or app.telemetry.log.path.stat().st_mode & 0o077 == 0


async def test_a_call_records_what_was_committed_and_nothing_else(app, llm, http):
    phone = Phone(await app.conversation())
    await phone.say("I was thinking")
    await until(lambda: llm.requests)
    assert (await http.get("/api/inspector")).json()["record"] is None
    await phone.say("I was thinking about the sea.")
    await phone.run_until("speaking")
    await phone.run_until("idle")
    phone.call.write("Tell me more.")
    await phone.run_until("speaking")
    phone.call.interrupt()
    await phone.call.note("For later.")
    phone.call.set_mode("wake")
    await phone.run(0.02)
    phone.call.wake_gate.passed(600, True)
    await phone.say("Pass the salt, please.")
    await phone.run(2)
    await phone.call.close()

    found = await records(app)
    assert sorted((each["source"], each["outcome"]) for each in found) == [
        ("spoken", "heard"),
        ("typed", "interrupted"),
        ("typed", "unanswered"),
    ]
    stages = found[0]["stages_ms"]
    parts = [stages[name] for name in ("silence", "recognition", "llm", "speech", "wait")]
    assert abs(sum(parts) - stages["gap"]) < 1 and stages["silence"] > 0
    assert found[0]["voices"] == ["fake"]


async def test_text_is_logged_on_request_without_keys_or_tokens(app, llm, capsys):
    conversation, (_, token) = await app.conversation(), await app.members.add("Sam", "wren")
    app.telemetry.token = "the-owners-token"
    await app.change_settings({"turn_log_text": "on"})
    await chat(conversation, "你好")
    await chat(conversation, f"Keep sk-not-a-real-key, the-owners-token and {token} safe.")
    for place in ("off", "stderr"):
        await app.change_settings({"turn_log": place})
        await chat(conversation, place)
    plain, secret = await records(app)
    assert plain["text"] == {"message": "你好", "answer": "One two three. Four five six.", "requests": llm.requests[:1]}
    assert secret["text"]["message"] == "Keep [hidden], [hidden] and [hidden] safe."
    assert not any(each in json.dumps(secret) for each in (token, "sk-not", "the-owners"))
    assert json.loads(capsys.readouterr().err)["text"]["message"] == "stderr"


async def test_the_log_is_bounded_and_a_broken_one_is_told_of_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(turn_log, "MAX_FILE_BYTES", 30)
    good, blocked = TurnLog(tmp_path / "turns.jsonl"), TurnLog(tmp_path / "turns.jsonl" / "below-a-file")
    for log in (good, blocked):
        for number in range(8):
            log.write({"n": number}, True, ())
        await log.close()
    kept = {path.name: [line["n"] for line in lines_of(path)] for path in tmp_path.iterdir()}
    assert kept == {"turns.1.jsonl": [3, 4, 5], "turns.jsonl": [6, 7]}
    assert caplog.text.count("cannot be written") == 1


async def test_the_log_may_be_deleted_at_any_time_and_its_files_stay_private(tmp_path, monkeypatch):
    monkeypatch.setattr(turn_log, "MAX_FILE_BYTES", 15)
    log = TurnLog(tmp_path / "logs" / "turns.jsonl")
    log.write({"n": 0}, True, ())
    await until(lambda: log.path.exists() and log.path.stat().st_size)
    shutil.rmtree(log.path.parent)
    for number in (1, 2):
        log.write({"n": number}, True, ())
    await log.close()
    files = sorted(log.path.parent.iterdir())
    assert [lines_of(path) for path in files] == [[{"n": 1}], [{"n": 2}]]
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in (log.path.parent, *files))


async def test_a_stalled_disk_holds_nobody_up_and_the_log_goes_on_after_a_full_one(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(turn_log, "_MOST_WAITING", 2)
    log, stalled, go_on, open_file = TurnLog(tmp_path / "turns.jsonl"), threading.Event(), threading.Event(), os.open

    def stall_once(path, *rest, **options):
        if path == str(log.path) and not stalled.is_set():
            stalled.set()
            go_on.wait()
            raise OSError(errno.ENOSPC, "No space left on device")
        return open_file(path, *rest, **options)

    monkeypatch.setattr(os, "open", stall_once)
    log.write({"n": 0}, True, ())
    await until(stalled.is_set)
    for number in range(1, 6):
        log.write({"n": number}, True, ())
    go_on.set()
    await log.close()
    assert lines_of(log.path) == [{"n": 1}, {"n": 2}]
    assert caplog.text.count("No space left") == 1
