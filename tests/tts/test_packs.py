"""GPT-SoVITS voices as people share them."""

import io
import shutil
import zipfile
from pathlib import Path, PurePath

import pytest

from tests.fakes.gpt_sovits import FakeGptSovits
from tests.tts.listening import Call, open_library
from tests.tts.packs import LINES, pack_contents, sound, write_pack
from tts import VoiceError
from tts.gpt_sovits.wire import answers_at
from voice_agent.voices import pack_files
from voice_agent.voices.clip_names import read_name
from voice_agent.voices.packs import read_pack

NOWHERE = "http://127.0.0.1:1"
WEIGHTS = {"a.ckpt": b"g", "a.pth": b"s"}


@pytest.fixture
async def library(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        yield library


async def whisper(clip, language):
    return "What Whisper heard."


async def add(library, source, url=NOWHERE, **options):
    with library.scratch() as scratch:
        pack = await read_pack(source, scratch, whisper, "", url, **options)
        return library.voice(library.add(pack.draft).id), pack


def zipped(path, contents, encoding=None):
    """With an `encoding`, as Windows writes one: the names are in its code page, with nothing to say so."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(Entry(name) if encoding else name, data)
    return path


@pytest.mark.parametrize(
    ("name", "emotion", "transcript"),
    [
        ("【开心】好耶！.wav", "happy", "好耶！"),
        ("【生气_angry】你怎么又迟到了.wav", "angry", "你怎么又迟到了"),
        ("说话-既然来了，就坐一会儿吧。.wav", "calm", "既然来了，就坐一会儿吧。"),
        ("[Sad] I miss the old house.mp3", "sad", "I miss the old house"),
        ("03_excited_we_are_going_to_the_sea.wav", "excited", "we are going to the sea"),
        ("surprised/あれ、もう帰ってきたの？.ogg", "surprised", "あれ、もう帰ってきたの？"),
        ("Happy birthday to you, my dear.wav", None, "Happy birthday to you, my dear"),
        ("Well-known faces came to the door.wav", None, "Well-known faces came to the door"),
        (
            "This is my own voice and I would like to hear it.m4a",
            None,
            "This is my own voice and I would like to hear it",
        ),
        ("mia_happy_01.wav", "happy", None),
        ("New Recording 12.m4a", None, None),
        ("my voice sample final (2).wav", None, None),
        ("WhatsApp Audio 2026-03-01 at 10.15.32.ogg", None, None),
        ("小雪的参考音频.wav", None, None),
        ("vo_dialog_DPEQ002_snow_01.wav", None, None),
        ("vocal_a.wav_0000012160_0000181120.wav", None, None),
        ("", None, None),
    ],
)
def test_what_a_name_says(name, emotion, transcript):
    read = read_name(PurePath(name))
    assert (read.emotion, read.transcript) == (emotion, transcript)


@pytest.mark.parametrize("form", ["folder", "zip", "gbk", "gztar"])
async def test_a_pack_reads_the_same_however_it_came(library, tmp_path, form):
    source = write_pack(tmp_path / "pack")
    if form == "gztar":
        source = Path(shutil.make_archive(tmp_path / "pack", form, source))
    elif form != "folder":
        contents = pack_contents() | {"__MACOSX/._小雪-e99.ckpt": b"junk"}
        source = zipped(tmp_path / "pack.zip", contents, form if form == "gbk" else None)
    voice, pack = await add(library, source)
    assert (voice.name, voice.language, pack.transcripts, pack.notes) == ("小雪", "zh", LINES, [])
    assert {name: each.transcript for name, each in voice.emotions.items()} | {"reference": LINES["reference"]} == LINES
    weights = [Path(path).read_bytes() for path in (voice.gpt_weights, voice.sovits_weights)]  # noqa: ASYNC240
    assert weights == [b"the gpt weights", b"the sovits weights"]
    assert not list((tmp_path / "voices").glob(".draft-*"))


async def test_the_server_loads_the_copied_weights_and_is_found(library, tmp_path):
    async with FakeGptSovits() as server:
        assert await answers_at(server.url)
        voice, _ = await add(library, write_pack(tmp_path / "pack"), server.url)
        shutil.rmtree(tmp_path / "pack")
        await Call(library, voice.id, strict=True).say("我们明天再去一次吧。", emotion="happy")
        assert server.syntheses[-1].body["prompt_text"] == LINES["happy"]
        assert {voice.gpt_weights, voice.sovits_weights} == {*server.weights}
    assert not await answers_at(server.url)


async def test_weights_follow_the_path_map(library, tmp_path):
    voice, _ = await add(library, write_pack(tmp_path / "pack"), path_map={str(tmp_path / "voices"): "D:\\voices"})
    assert voice.gpt_weights == f"D:\\voices\\{voice.id}\\gpt.ckpt"


async def test_a_list_file_gives_the_words_and_whisper_the_rest(library, tmp_path):
    rows = "D:\\训练\\切片\\A01.wav|雪|JP|大丈夫\r\nD:\\训练\\切片\\a02.wav|生气|JP|もう知らない|から\r\n"
    clips = {"a00.wav": sound(1), "a01.wav": sound(), "a02.wav": sound(hertz=300), "sad/1.wav": sound(hertz=180)}
    voice, pack = await add(library, write_pack(tmp_path / "pack", WEIGHTS | clips | {"雪.list": rows.encode("gbk")}))
    assert pack.transcripts == {"reference": "大丈夫", "angry": "もう知らない|から", "sad": "What Whisper heard."}
    assert (voice.language, pack.notes) == ("ja", ["Whisper wrote the transcript of 1.wav, so check it."])


async def test_the_name_of_a_clip_that_had_to_be_cut_is_not_its_transcript(library, tmp_path):
    contents = WEIGHTS | {"These words, and more, went on for long.wav": sound(14)}
    voice, _ = await add(library, write_pack(tmp_path / "pack", contents))
    assert voice.reference.transcript == "What Whisper heard."


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (WEIGHTS, "no reference clip"),
        ({"a.ckpt": b"g", "a.wav": sound()}, "not the .pth file"),
        (WEIGHTS | {"b.ckpt": b"g", "a.wav": sound()}, "several voices: a.ckpt, b.ckpt"),
        (WEIGHTS | {"a.wav": sound(1)}, "a.wav: The recording is too short"),
        (WEIGHTS | {"a.wav": b"not sound"}, "a.wav: The recording is not audio"),
    ],
)
async def test_a_faulty_pack_is_explained_and_nothing_is_kept(library, tmp_path, contents, cause):
    with pytest.raises(VoiceError, match=cause):
        await add(library, zipped(tmp_path / "pack.zip", contents))
    assert not list((tmp_path / "voices").iterdir())


async def test_an_archive_that_is_broken_or_too_large_is_refused(library, tmp_path, monkeypatch):
    whole = zipped(io.BytesIO(), pack_contents()).getvalue()
    for data in (b"Rar!\x1a\x07\x01\x00" * 99, whole[: len(whole) // 2]):
        (tmp_path / "pack").write_bytes(data)
        with pytest.raises(VoiceError, match="unpack it and give the folder"):
            await add(library, tmp_path / "pack")
    monkeypatch.setattr(pack_files, "MAX_PACK_BYTES", 1000)
    with pytest.raises(VoiceError, match="limited to"):
        await add(library, zipped(tmp_path / "pack.zip", pack_contents()))


async def test_an_archives_names_do_not_say_where_its_files_go(library, tmp_path):
    await add(library, zipped(tmp_path / "pack.zip", {f"../../{name}": data for name, data in pack_contents().items()}))
    assert {path.name for path in tmp_path.iterdir()} == {"models", "voices", "pack.zip"}
