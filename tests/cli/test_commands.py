"""The installed command, with the real models."""

import asyncio
import json
import logging
import shutil
import socket
import wave

from tests.fakes.llm_server import FakeLlm
from tests.process import command, command_here, free_port
from tests.speech import model
from tests.support import MODELS_DIR
from voice_agent.asr.guards import bare


def assert_fails_plainly(result, said):
    assert (result.returncode, result.stdout) == (1, "")
    assert said in result.stderr
    assert len(result.stderr.splitlines()) <= 2


def test_what_say_writes_transcribe_reads(tmp_path):
    model("en_US-john-medium"), model("whisper-base")
    file = tmp_path / "语音 1.wav"
    said = command(
        tmp_path, "say", "*waves* Good **morning**, my friend. 😀", "--voice", "en_US-john-medium", "-o", file
    )
    assert (said.returncode, said.stdout, said.stderr) == (0, "", "")
    with wave.open(str(file)) as wav:
        assert wav.getsampwidth() == 2
    assert bare(command_here(tmp_path, "transcribe", file).stdout) == "goodmorningmyfriend"


def test_say_does_not_read_chinese_in_an_english_voice(tmp_path):
    model("en_US-john-medium")
    result = command_here(tmp_path, "say", "你好。", "--voice", "en_US-john-medium", "-o", "out.wav")
    assert_fails_plainly(result, "cannot speak Chinese")
    assert not (tmp_path / "out.wav").exists()


def test_a_mistyped_command(tmp_path):
    result = command(tmp_path, "transcrib")
    assert (result.returncode, len(result.stderr.splitlines()), "transcrib" in result.stderr) == (2, 2, True)


def test_an_unreadable_audio_file(tmp_path):
    (tmp_path / "notes.wav").write_text("not sound")
    assert_fails_plainly(command_here(tmp_path, "transcribe", "notes.wav"), "notes.wav")


def test_models_are_listed_and_located(tmp_path):
    folder = model("whisper-base")
    assert command_here(tmp_path, "models", "path", "whisper-base").stdout == f"{folder}\n"
    listed = json.loads(command_here(tmp_path, "models", "list", "--json").stdout)
    assert {"name": "whisper-base", "installed": True}.items() <= next(
        each for each in listed if each["name"] == "whisper-base"
    ).items()


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = command_here(tmp_path, "--port", port, "serve", "--no-browser")
    assert_fails_plainly(result, f"Port {port} is in use")


def test_a_first_start_with_no_hub(tmp_path):
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    result = command(tmp_path, "--no-browser", "--port", free_port(), "--models-dir", tmp_path / "models", env=env)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert result.stderr.splitlines()[-1].startswith("Cannot reach")


async def test_doctor_tries_each_part_and_names_the_broken_one(tmp_path, caplog):
    # It tries every voice that is installed, so it is given only one.
    for name in ("en_US-kristin-medium", "whisper-base", "all-minilm-l6-v2"):
        model(name)
        await asyncio.to_thread(shutil.copytree, MODELS_DIR / name, tmp_path / "models" / name)
    async with FakeLlm(api_key="sk-right") as llm:
        flags = ("--persona", "wren", "--llm-url", llm.url, "--llm-api-key", "sk-wrong", "--port", free_port())
        result = await asyncio.to_thread(command_here, tmp_path, "doctor", "--json", "--models-dir", "models", *flags)
    findings = {finding["part"]: finding for finding in json.loads(result.stdout)}
    assert [part for part, finding in findings.items() if finding["status"] != "ok"] == ["llm"]
    assert "key" in findings["llm"]["detail"]
    assert 'heard "' in findings["recognizer"]["detail"]
    assert (result.returncode, result.stderr) == (1, "Not working: llm.\n")
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []
