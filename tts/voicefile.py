"""The voice.toml format: from text to a checked voice."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tts.clause import guess_language
from tts.errors import VoiceError, brief
from tts.fields import Fields
from tts.gpt_sovits.request import SAMPLING, SPEEDS, SPOKEN
from tts.gpt_sovits.wire import DEFAULT_URL, server_url
from tts.openai_engine import speech_url
from tts.textfile import read_text, toml_hint
from tts.voice import GptSovitsVoice, OpenAiVoice, PiperVoice, Sample, Voice

FILE_NAME = "voice.toml"
VERSION = 1
MAX_FILE_BYTES = 65_536
MAX_NAME_CHARACTERS = 80
MAX_TRANSCRIPT_CHARACTERS = 500
MAX_SERVERS = 8
_MAX_PIPER_CONFIG_BYTES = 1_000_000
# As GPT-SoVITS's own pages and other front ends write them.
_LANGUAGE_LABELS = {
    "en": "english 英文 英语",
    "zh": "chinese mandarin cmn cn 中文 中英混合 普通话",
    "ja": "japanese jp 日文 日语 日英混合",
    "ko": "korean kr 韩文 韩语 韩英混合",
    "yue": "cantonese 粤语 粤英混合",
    "auto": "多语种混合",
}


def language_code(text: str) -> str:
    """zh for zh-CN, all_zh, ZH, Chinese or 中文."""
    text = text.strip().casefold()
    first = re.split(r"[-_]", text.removeprefix("all_"))[0]
    return next((code for code, labels in _LANGUAGE_LABELS.items() if first in labels.split()), first)


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        match = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
        line = int(match[2]) if match else text.rstrip().count("\n") + 1
        reason = brief(match[1] if match else error, 100)
        raise VoiceError(
            f"{origin}, line {line}: this is not valid TOML ({reason}).{toml_hint(text, line)}", "bad_voice"
        ) from None


def parse_voice(fields: Fields, folder: Path, catalog: Mapping[str, str]) -> Voice:
    """`catalog` maps Piper's catalogue names to languages. Relative paths start at `folder`."""
    if (fields.number("version", 1, 1_000_000) or VERSION) > VERSION:
        raise fields.error("version", f"is newer than this program, which reads version {VERSION}. Update the program")
    engine = re.sub(r"[-_ ]", "", fields.required("engine").casefold())
    common: dict[str, Any] = {
        "id": _label(fields, "id") or folder.name,
        "name": _label(fields, "name") or folder.name,
        "speed": fields.number("speed", *SPEEDS) or 1.0,
    }
    voice: Voice
    if engine == "gptsovits":
        voice = _gpt_sovits(fields, folder, common)
    elif engine == "piper":
        voice = _piper(fields, folder, catalog, common)
    elif engine == "openai":
        voice = _openai(fields, common)
    else:
        raise fields.error("engine", "must be gpt-sovits, piper or openai")
    fields.refuse_the_rest()
    return voice


def _gpt_sovits(fields: Fields, folder: Path, common: dict[str, Any]) -> GptSovitsVoice:
    urls = tuple(_url(fields, url, server_url) for url in fields.texts("url", MAX_SERVERS)) or (DEFAULT_URL,)
    language = _sovits_language(fields, "language")
    if fields.raw("reference") is None:
        raise fields.missing("reference")
    reference = _sample(fields.table("reference"), folder, language)
    emotions, path_map, sampling = fields.table("emotions"), fields.table("path_map"), fields.table("sampling")
    settings = {name: value for name in SAMPLING if (value := sampling.number(name, *SAMPLING[name])) is not None}
    sampling.refuse_the_rest()
    gpt, sovits = fields.path("gpt_weights"), fields.path("sovits_weights")
    if bool(gpt) != bool(sovits):
        given, absent = ("gpt_weights", "sovits_weights") if gpt else ("sovits_weights", "gpt_weights")
        raise fields.error(given, f"needs {absent} too, or it would be paired with another voice's")
    folders = {}
    for here in path_map.written:
        if not here.isprintable() or not (there := path_map.path(here)):
            raise path_map.error(here, "must be a folder here and the same folder as the server sees it")
        folders[str(_local(folder, here))] = there
    return GptSovitsVoice(
        **common,
        language=language or reference.language,
        urls=urls,
        reference=reference,
        emotions={
            name.casefold(): _sample(emotions.table(name), folder, reference.language) for name in emotions.written
        },
        path_map=folders,
        text_language=_sovits_language(fields, "text_language"),
        gpt_weights=gpt,
        sovits_weights=sovits,
        sampling=settings,
    )


def _sample(fields: Fields, folder: Path, language: str | None) -> Sample:
    clip, server_path = fields.path("clip"), fields.path("server_path")
    transcript = " ".join((fields.text("transcript", MAX_TRANSCRIPT_CHARACTERS) or "").split())
    language = _sovits_language(fields, "language") or language or guess_language(transcript)
    fields.refuse_the_rest()
    if not clip and fields.raw("server_path") is None:
        raise fields.missing("clip")
    if language not in SPOKEN:
        raise fields.error("transcript", "is not in a language that GPT-SoVITS speaks: en, zh, ja, ko or yue")
    path = _local(folder, clip) if clip else None
    return Sample(transcript=transcript, language=language, clip=path, server_path=server_path)


def _piper(fields: Fields, folder: Path, catalog: Mapping[str, str], common: dict[str, Any]) -> PiperVoice:
    if (written := fields.path("model")) is None:
        raise fields.missing("model")
    name = next((name for name in catalog if name.casefold() == written.casefold()), None)
    if name is None and not written.lower().endswith(".onnx"):
        raise fields.error("model", f"must be an .onnx file or one of {', '.join(catalog)}")
    model = name or _local(folder, written)
    speaker = fields.number("speaker", 0, 10_000)
    language = _language(fields, "language") or (catalog[model] if isinstance(model, str) else piper_language(model))
    return PiperVoice(**common, language=language, model=model, speaker=None if speaker is None else int(speaker))


def piper_language(model: Path) -> str:
    path = model.with_name(model.name + ".json")
    text = read_text(path, _MAX_PIPER_CONFIG_BYTES)
    try:
        config = json.loads(text)
        return language_code(config.get("language", {}).get("code") or config["espeak"]["voice"])
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise VoiceError(f"{path} is not the settings file of a Piper voice.", "bad_voice") from None


def _openai(fields: Fields, common: dict[str, Any]) -> OpenAiVoice:
    languages = tuple(map(language_code, fields.texts("languages", 100)))
    if not all(re.fullmatch("[a-z]{2,3}", language) for language in languages):
        raise fields.error("languages", "must be codes such as en or zh")
    return OpenAiVoice(
        **common,
        language=_language(fields, "language") or (languages[0] if languages else "en"),
        languages=languages,
        url=_url(fields, fields.required("url", 1000), speech_url),
        model=fields.required("model"),
        voice=fields.required("voice"),
        api_key=fields.text("api_key", 1000),
        api_key_env=fields.text("api_key_env"),
    )


def _label(fields: Fields, key: str) -> str | None:
    text = fields.text(key, MAX_NAME_CHARACTERS)
    return text and unicodedata.normalize("NFC", " ".join(text.split()))


def _url(fields: Fields, text: str, check: Callable[[str], str]) -> str:
    try:
        return check(text)
    except VoiceError as error:
        raise fields.error("url", f"is wrong. {error}") from None


def _language(fields: Fields, key: str) -> str | None:
    code = language_code(fields.text(key) or "auto")
    if code != "auto" and not re.fullmatch("[a-z]{2,3}", code):
        raise fields.error(key, "must be a code such as en or zh")
    return None if code == "auto" else code


def _sovits_language(fields: Fields, key: str) -> str | None:
    code = language_code(fields.text(key) or "auto")
    if code not in (*SPOKEN, "auto"):
        raise fields.error(key, "must be en, zh, ja, ko or yue")
    return None if code == "auto" else code


def _local(folder: Path, written: str) -> Path:
    """A folder copied from Windows may have backslashes, and names in another letter case."""
    written = written.replace("\\", "/")
    path = Path.home() / written[2:] if written.startswith("~/") else folder / written
    return find_any_case(path) or path


def find_any_case(path: Path) -> Path | None:
    try:
        if path.exists():
            return path
        return next((each for each in path.parent.iterdir() if each.name.casefold() == path.name.casefold()), None)
    except OSError:
        return None
