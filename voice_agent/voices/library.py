"""Every voice that this process can speak in: the user's folders, the GPTSOVITS_* variables and the catalogue."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import AbstractContextManager, aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tts.audio import RATE, Samples
from tts.catalog import CatalogVoice, VoiceCatalog
from tts.clause import (
    MAX_CLAUSE_CHARACTERS,
    Clause,
    guess_language,
    language_name,
    sample_sentence,
    scripts_in,
    scripts_of,
    speakable,
)
from tts.errors import VoiceError, brief
from tts.gpt_sovits.engine import GptSovitsSynthesizer, Servers
from tts.kokoro.engine import MODEL, KokoroEngine, KokoroSynthesizer
from tts.openai_engine import OpenAiEngine, OpenAiSynthesizer
from tts.outages import Outages
from tts.piper_engine import PiperEngine, PiperSynthesizer
from tts.synthesizer import Synthesizer, render
from tts.voice import EmbeddedVoice, GptSovitsVoice, KokoroVoice, PiperVoice, Voice, VoiceInfo
from voice_agent.files import write_atomically
from voice_agent.openai_client import connect
from voice_agent.voices.drafts import VoiceDraft, sample_settings
from voice_agent.voices.folders import Folders, VoiceEntry, environment_entries, folded
from voice_agent.worker import Worker

if TYPE_CHECKING:
    from tts.clips import Clip


@dataclass(frozen=True)
class VoiceCheck:
    """One sentence through one server, or an embedded engine. `detail` is the cause of a failure, or the timing."""

    ok: bool
    detail: str
    url: str | None = None
    code: str | None = None


class VoiceLibrary:
    """One per process. `add`, `edit`, `set_emotion` and `remove` block on the disk: call them in a thread."""

    def __init__(self, directory: Path, catalog: VoiceCatalog, environ: Mapping[str, str]) -> None:
        # Servers are sent paths, and have another working directory.
        directory = directory.absolute()
        self._catalog = catalog
        self._folders = Folders(directory, catalog.voices)
        self._piper = PiperEngine(catalog, Worker("piper"))
        self._kokoro = KokoroEngine(catalog, Worker("kokoro"))
        self._servers = Servers(directory / ".servers", write_atomically)
        self._openai = OpenAiEngine(environ, connect)
        self._outages = Outages()
        self._levels: dict[str, float] = {}
        self._environment = environment_entries(environ)
        self._builtin = {
            name: VoiceEntry(name, name, "catalogue", _catalogue_voice(name, each))
            for name, each in catalog.voices.items()
        }

    @property
    def environment_voice(self) -> str | None:
        """The id of the voice that the GPTSOVITS_* variables define."""
        return self._environment[0].id if self._environment else None

    def list(self) -> list[VoiceInfo]:
        return [self._info(entry) for entry in self._entries()]

    def info(self, name: str) -> VoiceInfo:
        """By id or name, in any letter case."""
        return self._info(self._find(name))

    def voice(self, name: str) -> Voice:
        """All its settings. An OpenAiVoice holds its key, so do not send one out whole."""
        return _usable(self._find(name))

    def add(self, draft: VoiceDraft) -> VoiceInfo:
        voice = self._folders.check(draft)
        with self._folders.locked():
            self.require_free(voice.name)
            staged = self._folders.stage(draft, voice)
            try:
                _usable(staged)
                self._folders.publish(staged)
            finally:
                self._folders.discard(staged)
        return self.info(voice.id)

    def scratch(self) -> AbstractContextManager[Path]:
        return self._folders.scratch()

    def require_free(self, name: str) -> None:
        """Raises if a voice has this name or id. `add` checks too; this spares the work of preparing a clip."""
        if any(folded(name) in (folded(entry.id), folded(entry.name)) for entry in self._entries()):
            raise VoiceError(
                f"There is already a voice named “{name}”. Choose another name, or remove it.", "name_taken"
            )

    def edit(self, name: str, changes: Mapping[str, Any]) -> VoiceInfo:
        """Merges `changes` into its voice.toml, where None removes a key. The id stays; a bad edit saves nothing."""
        return self._edit(name, changes, {})

    def set_emotion(self, name: str, emotion: str, clip: "Clip", transcript: str) -> VoiceInfo:
        """Gives a GPT-SoVITS voice the clip to use for an emotion."""
        sample = {"server_path": None, "language": None, **sample_settings(clip, transcript)}
        return self._edit(name, {"emotions": {folded(emotion): sample}}, {clip.filename: clip.wav})

    def remove(self, name: str) -> VoiceInfo:
        """Deletes its folder."""
        with self._folders.locked():
            entry = self._find(name)
            self._folders.discard(entry)
        return self._info(entry)

    async def preview(self, voice: str | VoiceDraft, text: str | None = None) -> AsyncGenerator[Samples, None]:
        """A saved voice or a draft through a call's streaming path, with no fallback."""
        if isinstance(voice, str):
            staged = self._find(voice)
        else:
            staged = await asyncio.to_thread(self._folders.stage, voice, self._folders.check(voice))
        try:
            async with aclosing(self._sample(_usable(staged), text)) as stream:
                async for samples in stream:
                    yield samples
        finally:
            if not isinstance(voice, str):
                self._levels.pop(staged.id, None)
                with suppress(OSError):
                    await asyncio.to_thread(self._folders.discard, staged)

    async def check(self, name: str) -> Sequence[VoiceCheck]:
        """Speaks a sentence on each of the voice's servers and with each of its clips. It downloads if it must."""
        try:
            voice = self.voice(name)
        except VoiceError as error:
            return [VoiceCheck(False, str(error), code=error.code)]
        if isinstance(voice, GptSovitsVoice):
            return [await self._check(replace(voice, urls=(url,)), url, tuple(voice.emotions)) for url in voice.urls]
        return [await self._check(voice, None if isinstance(voice, EmbeddedVoice) else voice.url, ())]

    def open(self, name: str) -> Synthesizer:
        return self._bind(self.voice(name))

    def default_voice(self, language: str, fallback: str | None) -> str | None:
        """For a persona that names no voice. A `fallback` from the catalogue says what it should sound like."""
        like = next((name for name in self._builtin if name.casefold() == (fallback or "").casefold()), None)
        return fallback if fallback and not like else self._catalog.default(language, like)

    def standby(self, language: str, chosen: Sequence[str] = ()) -> Sequence[Synthesizer]:
        """Voices for a language that the `chosen` ones lack. None is a server's, which may cost money or privacy."""
        like = next((name for name in chosen if name in self._builtin), None)
        if names := self._catalog.standby(language, like):
            return [self._bind(_usable(self._builtin[name])) for name in names]
        own = (entry.voice for entry in self._folders.scan())
        return [self._bind(voice) for voice in own if isinstance(voice, EmbeddedVoice) and voice.language == language]

    def render(self, synthesizer: Synthesizer, clause: Clause, *, patient: bool) -> AsyncGenerator[Samples, None]:
        return render(synthesizer, clause, self._levels, patient=patient)

    def keep_loaded(self, more: int) -> None:
        """Make room for this many Piper voices beyond the usual, or give it back."""
        self._piper.spare = more

    async def close(self) -> None:
        await self._outages.close()
        await self._servers.close()
        await self._openai.close()
        await self._piper.close()
        await self._kokoro.close()

    def _entries(self) -> Sequence[VoiceEntry]:
        return [*self._environment, *self._folders.scan(), *self._builtin.values()]

    def _find(self, name: str) -> VoiceEntry:
        wanted = folded(name[:1000])
        # A call asks at every clause, and mostly for a voice that needs no look at the disk.
        for entry in (*self._environment, *self._builtin.values()):
            if entry.id.casefold() == wanted and not isinstance(entry.voice, KokoroVoice):
                return entry
        # A voice of a speech server may well have been saved under the name of one of Kokoro's, and it comes first.
        entries = [*self._environment, *self._folders.scan()]
        found = [each for each in entries if folded(each.id) == wanted]
        found = found or [each for each in entries if folded(each.name) == wanted]
        found = found or [each for name, each in self._builtin.items() if name == wanted]
        if len(found) > 1:
            ids = " or ".join(entry.id for entry in found)
            raise VoiceError(f"Several voices are named “{brief(name, 80)}”. Use an id: {ids}.", "unknown_voice")
        if not found:
            raise VoiceError(f"There is no voice named “{brief(name, 80)}”.", "unknown_voice")
        return found[0]

    def _info(self, entry: VoiceEntry) -> VoiceInfo:
        voice = entry.voice
        if voice is None:
            return VoiceInfo(entry.id, entry.name, "unknown", "", entry.source, problem=entry.problem)
        needed: list[str | Path] = [voice.model] if isinstance(voice, PiperVoice) else []
        needed += [*voice.blend, MODEL] if isinstance(voice, KokoroVoice) else []
        installed = all(self._catalog.installed(name) for name in needed if isinstance(name, str))
        emotions = tuple(voice.emotions) if isinstance(voice, GptSovitsVoice) else ()
        gender = self._catalog.voices[voice.id].gender if entry.source == "catalogue" else ""
        return VoiceInfo(
            voice.id, voice.name, voice.engine, voice.language, entry.source, installed, emotions, gender=gender
        )

    def _bind(self, voice: Voice) -> Synthesizer:
        if isinstance(voice, PiperVoice):
            return PiperSynthesizer(self._piper, voice, self._english_piper)
        if isinstance(voice, KokoroVoice):
            return KokoroSynthesizer(self._kokoro, voice)
        if isinstance(voice, GptSovitsVoice):
            return GptSovitsSynthesizer(self._servers, self._outages, voice)
        return OpenAiSynthesizer(self._openai, self._outages, voice)

    def _english_piper(self) -> PiperVoice | None:
        return next((each.voice for each in self.standby("en") if isinstance(each.voice, PiperVoice)), None)

    def _edit(self, name: str, changes: Mapping[str, Any], files: Mapping[str, bytes]) -> VoiceInfo:
        with self._folders.locked():
            entry = self._find(name)
            voice, text = self._folders.edited(entry, changes)
            if folded(voice.name) not in (folded(entry.name), folded(entry.id)):
                self.require_free(voice.name)
            self._folders.save(entry, text, files)
        return self.info(voice.id)

    def _sample(self, voice: Voice, text: str | None, emotion: str | None = None) -> AsyncGenerator[Samples, None]:
        text = text or sample_sentence(voice.language)
        if len(text) > MAX_CLAUSE_CHARACTERS:
            raise VoiceError(f"A preview is limited to {MAX_CLAUSE_CHARACTERS:,} characters.", "text_too_long")
        if not speakable(text):
            raise VoiceError("The text has no letter or digit to speak.", "bad_request")
        # Text in the voice's own script is taken to be in its language.
        own = scripts_in(text).keys() <= scripts_of(voice.language)
        language = voice.language if own else guess_language(text)
        clause, synthesizer = Clause(text, language, first=True, emotion=emotion), self._bind(voice)
        if not synthesizer.reads(clause):
            raise VoiceError(f"The voice {voice.name} cannot speak {language_name(language)}.", "no_voice")
        return self.render(synthesizer, clause, patient=True)

    async def _check(self, voice: Voice, url: str | None, emotions: Sequence[str]) -> VoiceCheck:
        clock = asyncio.get_running_loop().time
        try:
            for emotion in (*emotions, None):
                began = clock()
                arrivals = [(clock() - began, len(samples)) async for samples in self._sample(voice, None, emotion)]
                if not arrivals:
                    raise VoiceError(f"The voice {voice.name} made only silence.", "silent_audio")
        except VoiceError as error:
            return VoiceCheck(False, str(error), url, error.code)
        seconds = sum(count for _, count in arrivals) / RATE
        timing = f"{seconds:.1f} s of speech in {arrivals[-1][0]:.2f} s, starting after {arrivals[0][0]:.2f} s"
        return VoiceCheck(True, timing, url)


def _catalogue_voice(name: str, listed: CatalogVoice) -> Voice:
    if listed.engine == "kokoro":
        return KokoroVoice(id=name, name=name, language=listed.language, blend={name: 1.0}, british=name[0] == "b")
    return PiperVoice(id=name, name=name, language=listed.language, model=name)


def _usable(entry: VoiceEntry) -> Voice:
    if entry.voice is None:
        raise VoiceError(entry.problem or f"The voice {entry.name} cannot be used.", "bad_voice")
    return entry.voice
