"""Voice folders: their format, and adding, changing, previewing and removing them."""

import codecs
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.fakes.piper import LANGUAGES
from tests.tts.listening import AMY, Call, add_voice, clip, open_library
from tts import VoiceError
from tts.gpt_sovits.references import mapped
from voice_agent.voices.drafts import gpt_sovits_draft, piper_draft

URL = "http://127.0.0.1:9880"
FILE = """\
# Recorded in the kitchen.
version = 1
id = "mia-1"
name = "米娅"
engine = "gpt-sovits"
speed = 1.1

[reference]
clip = "take.wav"
transcript = "今天天气真好。"
"""


@pytest.fixture
async def library(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        yield library


@pytest.fixture
def write(tmp_path):
    def write(content, name="voice.toml"):
        path = tmp_path / "voices" / "mine" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def folders(tmp_path):
    return sorted(path.name for path in (tmp_path / "voices").glob("*") if path.is_dir() and path.name != ".servers")


@pytest.mark.parametrize(
    "content",
    [
        FILE,
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("engine", "Engine").replace("gpt-sovits", "GPT_SoVITS").replace("reference", "REFERENCE"),
        codecs.BOM_UTF16_BE + FILE.encode("utf-16-be"),
        *(FILE.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "gbk")),
    ],
    ids=range(10),
)
def test_reads_the_same_however_it_was_saved(library, write, content):
    write(content, "Voice.TOML")
    clip_path = write(b"", "Take.WAV")
    voice = library.voice("MIA-1")
    assert (voice.name, voice.language, voice.speed, voice.urls) == ("米娅", "zh", 1.1, (URL,))
    assert voice.reference.transcript == "今天天气真好。"
    assert voice.reference.clip.samefile(clip_path)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("1.1", "9", "line 6: speed: it should be at most 2"),
        ("1.1", "nan", "line 6: speed: "),
        ("1.1", "1,1", "at line 6, column 10"),
        ("speed", "sped", "line 6: sped: there is no such name; did you mean speed?"),
        ("engine", "engin", "line 5: engin: there is no such name; did you mean engine?"),
        ("version = 1", "version = 2", "line 2: version: it is newer"),
        ("gpt-sovits", "espeak", "line 5: engine: it should be 'gpt-sovits', 'kokoro', 'piper' or 'openai'"),
        ("speed = 1.1", 'url = "localhost/control"', "line 6: url: the server's address must not"),
        ("speed = 1.1", 'language = "fr"', "line 6: language: it should be en, zh"),
        ("speed = 1.1", 'gpt_weights = "a.ckpt"', "line 6: gpt_weights: it needs sovits_weights"),
        ("speed = 1.1", "sampling.batch_size = 0", "line 6: sampling.batch_size: there is no such name"),
        ('clip = "take.wav"\n', "", "line 8: reference.clip: it is required"),
        ("take.wav", "C:\\new\\take.wav", "line 9: reference.clip: it has a control character. Put a Windows path"),
        ("take.wav", "C:\\Users\\me.wav", "at line 9, column 13"),
        ('"take.wav"', "“take.wav”", "at line 9, column 8"),
        ("speed = ", "speed =\u00a0", "at line 6, column 8"),
        ("# Recorded", "```toml\n#", "at line 1, column 1"),
        ("今天", "今" * 500, "line 10: reference.transcript: it should have at most 500 characters"),
        ("Recorded", "x" * 70_000, "larger than the limit"),
        ("1.1", "[" * 5000, "not valid TOML"),
    ],
    ids=range(20),
)
def test_a_broken_edit_is_located_and_a_mended_one_applies_at_once(library, write, old, new, problem):
    path = write(FILE)
    assert library.info("米娅").problem is None
    write(FILE.replace(old, new))
    assert problem in library.info("米娅").problem
    with pytest.raises(VoiceError) as caught:
        library.voice("mia-1")
    assert str(path) in str(caught.value)
    write(FILE.replace("1.1", "1.3"))
    assert library.voice("mia-1").speed == 1.3


def test_a_broken_file_answers_to_its_name_after_a_restart(library, write):
    write(FILE + "oops")
    assert "line 11" in library.info("米娅").problem


@pytest.mark.parametrize("name", ["../../up", "CON", "a/b\\c:*?", "小雪", ".hidden", 'say "hi"\n[x]', "Zoë 🙂"])
def test_a_name_stays_text(library, tmp_path, name):
    info = add_voice(library, name, URL)
    assert library.info(name.upper()) == info
    assert info.name == " ".join(name.split())
    assert folders(tmp_path) == [info.id]
    assert info.id.replace("-", "").isalnum()
    library.remove(name)
    assert (folders(tmp_path), [each.id for each in library.list()]) == ([], list(LANGUAGES))


@pytest.mark.parametrize("name", ["", " ", "x" * 81, "a\0b", "\ud800"], ids=range(5))
def test_an_impossible_name_is_refused(library, tmp_path, name):
    with pytest.raises(VoiceError, match=r"^name: "):
        add_voice(library, name, URL)
    assert folders(tmp_path) == []


def test_a_taken_name_overwrites_nothing_even_in_a_race(library, tmp_path):
    def attempt(name):
        try:
            return add_voice(library, name, URL).id
        except VoiceError as error:
            return error.code

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(attempt, ["Mia", "MIA", " mia ", AMY]))
    assert sorted(results) == [*folders(tmp_path), *["name_taken"] * 3]


def test_an_id_survives_renaming_and_an_edit_keeps_comments(library, write):
    path = write(FILE.replace("speed", "Speed").encode("utf-16"))
    assert library.edit("米娅", {"name": "Zoe", "id": "other", "speed": None}).id == "mia-1"
    assert "# Recorded in the kitchen." in path.read_text("utf-8")
    path.parent.rename(path.parent.with_name("moved"))
    assert (library.voice("mia-1").name, library.voice("zoe").speed) == ("Zoe", 1.0)


@pytest.mark.parametrize("changes", [{"speed": 7}, {"name": AMY}, {"reference": None}, {"url": [None]}])
def test_a_bad_edit_saves_nothing(library, write, changes):
    path = write(FILE)
    with pytest.raises(VoiceError):
        library.edit("mia-1", changes)
    assert path.read_text("utf-8") == FILE


def test_a_copied_folder_does_not_take_over_the_id(library, tmp_path):
    info = add_voice(library, "Mia", URL)
    shutil.copytree(tmp_path / "voices" / info.id, tmp_path / "voices" / "a copy")
    assert library.info("Mia") == info
    assert "id is also that of" in library.info("a copy").problem


def test_a_catalogue_voice_can_be_adapted_but_not_removed(library):
    assert library.add(piper_draft("Slow Amy", AMY.upper(), speed=0.8)).language == "en"
    with pytest.raises(VoiceError, match="built-in"):
        library.remove(AMY)


def test_a_failed_write_leaves_no_half_voice(library, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(VoiceError, match="No space left"):
        add_voice(library, "Mia", URL)
    assert folders(tmp_path) == []


async def test_a_wrong_variable_is_named(tmp_path, piper, library):
    assert library.environment_voice is None
    async with open_library(tmp_path, piper, {"GPTSOVITS_API_URL": URL, "GPTSOVITS_PROMPT_LANG": "fr"}) as other:
        assert other.info(other.environment_voice).problem.startswith("GPTSOVITS_PROMPT_LANG: it should be")


async def test_a_draft_is_previewed_through_a_path_mapping_and_leaves_nothing(library, tmp_path):
    async with FakeGptSovits(mounts={"/voices": tmp_path / "voices"}) as fake:
        draft = gpt_sovits_draft("Mia", fake.url, clip(), "你好。", path_map={str(tmp_path / "voices"): "/voices"})
        assert len(np.concatenate([samples async for samples in library.preview(draft)])) > 48_000
        assert fake.syntheses[0].body["text_lang"] == "zh"
        with pytest.raises(VoiceError, match="path_map"):
            await anext(library.preview(gpt_sovits_draft("Mia", fake.url, clip(), "Hello.")))
    assert folders(tmp_path) == []


def test_a_mapping_takes_the_deepest_folder_and_the_servers_style(tmp_path):
    path_map = {str(tmp_path): "/data", str(tmp_path / "a"): "D:\\voices"}
    assert mapped(tmp_path / "a" / "b" / "c.wav", path_map) == "D:\\voices\\b\\c.wav"
    assert mapped(tmp_path / "ab" / "c.wav", path_map) == "/data/ab/c.wav"


async def test_a_clip_replaced_by_hand_gets_past_the_servers_cache(library, write):
    async with FakeGptSovits() as fake:
        write(FILE.replace("speed = 1.1", f'url = "{fake.url}"'))
        call = Call(library, "mia-1")
        for content in (clip(220).wav, clip(440).wav + b"\0\0"):
            path = write(content, "take.wav")
            await call.say()
            assert Path(fake.syntheses[-1].body["ref_audio_path"]).read_bytes() == content  # noqa: ASYNC240
        path.unlink()
        await call.say()
    assert len({request.body["ref_audio_path"] for request in fake.syntheses}) == 2
    assert call.codes == ["reference_missing"]


async def test_a_check_tries_every_server_and_clip(library):
    async with FakeGptSovits() as good, FakeGptSovits(fault="silence") as bad:
        add_voice(library, "Mia", [good.url, bad.url])
        checks = await library.check("Mia")
        assert [(each.ok, each.url, each.code) for each in checks] == [
            (True, good.url, None),
            (False, bad.url, "silent_audio"),
        ]
        library.edit("Mia", {"emotions": {"sad": {"server_path": "/sad.wav", "transcript": "Oh."}}})
        assert "/sad.wav" in (await library.check("Mia"))[0].detail
    assert [each.ok for name in (AMY, "Nobody") for each in await library.check(name)] == [True, False]
