"""The examples in the manual work as written."""

import asyncio
import re
import sys
from dataclasses import replace
from pathlib import Path

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.fakes.piper import write_model
from tests.tts.listening import open_library
from tts.catalog import CatalogVoice
from tts.decode import decode_audio

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


async def test_the_voice_files_load(tmp_path, piper):
    for index, text in enumerate(examples("voices.md", "toml")):
        folder = tmp_path / "voices" / str(index)
        folder.mkdir(parents=True)
        (folder / "voice.toml").write_text(text, "utf-8")
        write_model(folder / "model.onnx")
    kokoro = dict.fromkeys(("af_heart", "bf_emma"), CatalogVoice("kokoro", "en"))
    piper.catalog = replace(piper.catalog, voices={**piper.catalog.voices, **kokoro})
    async with open_library(tmp_path, piper) as library:
        engines = {info.engine for info in library.list() if info.source == "folder"}
    assert engines == {"gpt-sovits", "kokoro", "piper", "openai"}


async def test_the_client_example_writes_a_wav(tmp_path):
    [code] = examples("voices.md", "python")
    async with FakeGptSovits(files={"/srv/clips/mia.wav": 5}) as fake:
        (tmp_path / "example.py").write_text(code.replace("http://127.0.0.1:9880", fake.url), "utf-8")
        process = await asyncio.create_subprocess_exec(sys.executable, "example.py", cwd=tmp_path)
        assert await process.wait() == 0
    assert len(decode_audio(tmp_path / "hello.wav", 16_000, 10)) > 16_000
