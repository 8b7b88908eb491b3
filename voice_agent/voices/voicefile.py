"""The voice.toml format: from its values to a checked voice."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from tts.catalog import CatalogVoice
from tts.clause import guess_language, scripts_of
from tts.errors import VoiceError
from tts.gpt_sovits.references import mapped
from tts.gpt_sovits.request import SAMPLING, SPEEDS, SPOKEN
from tts.gpt_sovits.wire import DEFAULT_URL, server_url
from tts.kokoro.engine import LANGUAGES as KOKORO_LANGUAGES
from tts.openai_engine import speech_url
from tts.voice import GptSovitsVoice, KokoroVoice, OpenAiVoice, PiperVoice, Sample, Voice
from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text
from voice_agent.tomlfile import Table, checked, problem_at

FILE_NAME = "voice.toml"
VERSION = 1
MAX_FILE_BYTES = 65_536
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


def transcript_language(text: str) -> str:
    """GPT-SoVITS reads all Latin letters as English."""
    language = guess_language(text)
    return "en" if language != "other" and scripts_of(language) == {"LATIN"} else language


def _language(text: str) -> str:
    """Empty where it is left to be guessed."""
    if not re.fullmatch("[a-z]{2,3}|auto", code := language_code(text or "auto")):
        raise ValueError("it should be a code such as en or zh")
    return "" if code == "auto" else code


def _sovits_language(text: str) -> str:
    if (code := language_code(text or "auto")) not in (*SPOKEN, "auto"):
        raise ValueError("it should be en, zh, ja, ko or yue")
    return "" if code == "auto" else code


def _text(text: str) -> str:
    if any(unicodedata.category(char) == "Cc" and not char.isspace() for char in text):
        raise ValueError("it has a control character")
    return text.strip()


def _path(text: str) -> str:
    # In double quotes, C:\new\take.wav holds a newline and a tab.
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("it has a control character. Put a Windows path in 'single quotes'")
    return text.strip()


def _line(text: str) -> str:
    return " ".join(_text(text).split())


def _url(check: Callable[[str], str], text: str) -> str:
    try:
        return check(text)
    except VoiceError as error:
        raise ValueError(str(error).removesuffix(".")) from None


def _fold_keys(table: Any) -> Any:
    if not isinstance(table, Mapping):
        raise ValueError("it should be a table, under a [heading]")
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if key.strip().casefold() in folded:
            raise problem_at((key,), "it is given twice")
        folded[key.strip().casefold()] = value
    return folded


def _engine(name: Any) -> Any:
    return re.sub(r"[-_\s]", "", str(name).casefold()).replace("gptsovits", "gpt-sovits")


_Text = Annotated[str, Field(max_length=200), AfterValidator(_text)]
_Needed = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_text)]
_Label = Annotated[str, Field(max_length=80), AfterValidator(lambda text: unicodedata.normalize("NFC", _line(text)))]
_Path = Annotated[str, Field(max_length=1000), AfterValidator(_path)]
_Language = Annotated[_Text, AfterValidator(_language)]
_SovitsLanguage = Annotated[_Text, AfterValidator(_sovits_language)]
_SovitsUrls = AfterValidator(lambda urls: tuple(_url(server_url, url) for url in urls))
_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class _AnyCaseTable(Table):
    # Most people have no voice of their own, so start-up does not pay for these.
    model_config = ConfigDict(defer_build=True)

    _fold = model_validator(mode="before")(_fold_keys)


class _VoiceTable(_AnyCaseTable):
    """The keys that every engine has."""

    version: int = Field(default=VERSION, ge=1)
    engine: Annotated[Literal["gpt-sovits", "kokoro", "piper", "openai"], BeforeValidator(_engine)]
    id: _Label = ""
    name: _Label = ""
    speed: float = Field(default=1.0, ge=SPEEDS[0], le=SPEEDS[1], strict=True)

    @field_validator("version")
    @classmethod
    def _not_newer(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"it is newer than this program, which reads version {VERSION}. Update the program")
        return version

    def common(self, folder: Path) -> dict[str, Any]:
        return {"id": self.id or folder.name, "name": self.name or folder.name, "speed": self.speed}


class _SampleTable(_AnyCaseTable):
    clip: _Path = ""
    # An empty one asks a legacy server for its default voice.
    server_path: _Path | None = None
    transcript: Annotated[str, Field(max_length=500), AfterValidator(_line)] = ""
    language: _SovitsLanguage = ""

    @model_validator(mode="after")
    def _has_a_recording(self) -> Self:
        if not self.clip and self.server_path is None:
            raise problem_at(("clip",), "it is required")
        return self

    def sample(self, folder: Path, language: str) -> Sample:
        return Sample(
            transcript=self.transcript,
            language=self.language or language or transcript_language(self.transcript),
            clip=_local(folder, self.clip) if self.clip else None,
            server_path=self.server_path or None,
        )


_SAMPLING_KEYS: dict[str, Any] = {
    name: (type(low), Field(default=None, ge=low, le=high)) for name, (low, high) in SAMPLING.items()
}
_SamplingTable = create_model("_SamplingTable", __base__=_AnyCaseTable, **_SAMPLING_KEYS)


class _GptSovitsTable(_VoiceTable):
    url: Annotated[tuple[str, ...], Field(max_length=8), _OneOrMore, _SovitsUrls] = ()
    language: _SovitsLanguage = ""
    text_language: _SovitsLanguage = ""
    reference: _SampleTable
    emotions: Annotated[dict[str, _SampleTable], BeforeValidator(_fold_keys)] = Field(default={}, max_length=32)
    path_map: dict[_Path, Annotated[_Path, Field(min_length=1)]] = Field(default={}, max_length=32)
    gpt_weights: _Path = ""
    sovits_weights: _Path = ""
    sampling: _SamplingTable = Field(default_factory=_SamplingTable)  # type: ignore[valid-type]

    @model_validator(mode="after")
    def _can_be_spoken(self) -> Self:
        for given, absent in (("gpt_weights", "sovits_weights"), ("sovits_weights", "gpt_weights")):
            if getattr(self, given) and not getattr(self, absent):
                raise problem_at((given,), f"it needs {absent} too, or it would be paired with another voice's")
        if (self.reference.language or self.language or transcript_language(self.reference.transcript)) not in SPOKEN:
            reason = "it is not in a language that GPT-SoVITS speaks: en, zh, ja, ko or yue"
            raise problem_at(("reference", "transcript"), reason)
        return self

    def build(self, folder: Path, catalog: Mapping[str, CatalogVoice]) -> Voice:
        reference = self.reference.sample(folder, self.language)
        path_map = {str(_local(folder, here)): there for here, there in self.path_map.items()}

        def on_server(weights: str) -> str | None:
            """The bare name of a file in the voice's folder stands for that file."""
            beside = weights and not re.search(r"[/\\]", weights) and find_any_case(folder / weights)
            return mapped(beside, path_map) if beside else weights or None

        return GptSovitsVoice(
            **self.common(folder),
            language=self.language or reference.language,
            urls=self.url or (DEFAULT_URL,),
            reference=reference,
            emotions={name: each.sample(folder, reference.language) for name, each in self.emotions.items()},
            path_map=path_map,
            text_language=self.text_language or None,
            gpt_weights=on_server(self.gpt_weights),
            sovits_weights=on_server(self.sovits_weights),
            sampling=self.model_dump(exclude_none=True)["sampling"],
        )


class _PiperTable(_VoiceTable):
    model: _Path
    speaker: int | None = Field(default=None, ge=0, le=10_000)
    language: _Language = ""

    @field_validator("model")
    @classmethod
    def _known(cls, model: str, info: ValidationInfo) -> str:
        catalog = [name for name, each in (info.context or {}).items() if each.engine == "piper"]
        name = next((name for name in catalog if name.casefold() == model.casefold()), None)
        if name is None and not model.lower().endswith(".onnx"):
            raise ValueError(f"it should be an .onnx file or one of {', '.join(catalog)}")
        return name or model

    def build(self, folder: Path, catalog: Mapping[str, CatalogVoice]) -> Voice:
        model = self.model if self.model in catalog else _local(folder, self.model)
        language = self.language or (catalog[model].language if isinstance(model, str) else piper_language(model))
        return PiperVoice(**self.common(folder), language=language, model=model, speaker=self.speaker)


class _KokoroTable(_VoiceTable):
    blend: dict[_Path, Annotated[float, Field(gt=0, le=1000, strict=True)]] = Field(min_length=1, max_length=8)
    language: _Language = ""

    @field_validator("blend")
    @classmethod
    def _known(cls, blend: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        known = {name for name, each in (info.context or {}).items() if each.engine == "kokoro"}
        shares: dict[str, float] = {}
        for name, share in blend.items():
            if name.lower() not in known and not name.lower().endswith(".bin"):
                raise problem_at((name,), "it should be a .bin file, or a Kokoro voice that `voices list` shows")
            key = name.lower() if name.lower() in known else name
            shares[key] = shares.get(key, 0) + share
        return shares

    @field_validator("language")
    @classmethod
    def _spoken(cls, language: str) -> str:
        if language and language not in KOKORO_LANGUAGES.values():
            raise ValueError(f"it should be one of {', '.join(dict.fromkeys(KOKORO_LANGUAGES.values()))}")
        return language

    def build(self, folder: Path, catalog: Mapping[str, CatalogVoice]) -> Voice:
        total = sum(self.blend.values())
        # Kokoro's names begin with a letter for the language and one for the gender.
        named = re.match("([a-z])[fm]_", Path(next(iter(self.blend))).name.lower())
        letter = named[1] if named else "a"
        return KokoroVoice(
            **self.common(folder),
            language=self.language or KOKORO_LANGUAGES.get(letter, "en"),
            blend={name if name in catalog else _local(folder, name): n / total for name, n in self.blend.items()},
            british=letter == "b",
        )


class _OpenAiTable(_VoiceTable):
    url: Annotated[str, Field(max_length=1000), AfterValidator(lambda url: _url(speech_url, url.strip()))]
    model: _Needed
    voice: _Needed
    language: _Language = ""
    languages: Annotated[tuple[Annotated[_Language, Field(min_length=2)], ...], Field(max_length=100), _OneOrMore] = ()
    api_key: Annotated[str, Field(max_length=1000), AfterValidator(_text)] = ""
    api_key_env: _Text = ""

    def build(self, folder: Path, catalog: Mapping[str, CatalogVoice]) -> Voice:
        return OpenAiVoice(
            **self.common(folder),
            language=self.language or (self.languages[0] if self.languages else "en"),
            languages=self.languages,
            url=self.url,
            model=self.model,
            voice=self.voice,
            api_key=self.api_key or None,
            api_key_env=self.api_key_env or None,
        )


_TABLES: dict[str, type[_VoiceTable]] = {
    "gpt-sovits": _GptSovitsTable,
    "kokoro": _KokoroTable,
    "piper": _PiperTable,
    "openai": _OpenAiTable,
}


@contextmanager
def as_voice_error() -> Iterator[None]:
    """Whoever speaks falls back on a VoiceError, so a voice's faulty file must raise one."""
    try:
        yield
    except VoiceAgentError as error:
        raise VoiceError(str(error), "bad_voice") from error


@as_voice_error()
def parse_voice(
    values: Mapping[str, Any],
    folder: Path,
    catalog: Mapping[str, CatalogVoice],
    text: str = "",
    file: Path | None = None,
) -> Voice:
    """Relative paths start at `folder`. `text` is that of the `file`."""
    engine = next((_engine(value) for key, value in values.items() if key.strip().casefold() == "engine"), "")
    # With no known engine, the common keys are checked alone, which fails and says why.
    table: Any = checked(_TABLES.get(engine, _VoiceTable), values, text, file, context=catalog)
    voice: Voice = table.build(folder, catalog)
    return voice


@as_voice_error()
def piper_language(model: Path) -> str:
    path = model.with_name(model.name + ".json")
    try:
        config = json.loads(read_text(path))
        return language_code(config.get("language", {}).get("code") or config["espeak"]["voice"])
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise VoiceError(f"{path} is not the settings file of a Piper voice.", "bad_voice") from None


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
