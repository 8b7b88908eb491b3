"""The one place that wires the packages together."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from tts.errors import VoiceError
from tts.library import PiperCatalog, VoiceLibrary
from tts.speaker import Speaker
from voice_agent.bundled import bundled
from voice_agent.configuration import Configuration
from voice_agent.conversation.call import Call, CallFactory
from voice_agent.conversation.events import Notice
from voice_agent.conversation.pipeline import Conversation, Profile
from voice_agent.errors import VoiceAgentError
from voice_agent.hearing.recognizer import Recognizer
from voice_agent.llm import LanguageModel, LlmConfig
from voice_agent.model_store import ModelError, ModelStore, Progress
from voice_agent.persona.library import Persona, PersonaLibrary
from voice_agent.settings import Settings
from voice_agent.storage.database import Database
from voice_agent.storage.messages import MessageLog

LOCAL_USER = "local"


def llm_config(settings: Settings) -> LlmConfig:
    return LlmConfig(settings.llm_url, settings.llm_model, settings.llm_api_key)


class App:
    """Making one is cheap. `start` loads every engine; a command that needs only one loads only that."""

    def __init__(self, configuration: Configuration, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.configuration = configuration
        self.ready = False
        self.progress: dict[str, Progress] = {}
        self.voice_notices: list[Notice] = []
        self._on_progress = on_progress
        self._conversations: dict[tuple[str, str], Conversation] = {}
        self._changing = asyncio.Lock()
        settings = configuration.settings
        self.store = ModelStore(settings.models_dir, self._note_progress)
        self.database = Database(settings.data_dir / "voice-agent.db")
        self.personas = PersonaLibrary(bundled("personas"))
        self.recognizer = Recognizer()
        self.llm = LanguageModel(llm_config(settings), self.store)
        languages = {model.name: model.languages[0] for model in self.store.catalog() if model.kind == "voice"}
        piper = PiperCatalog(languages, self.store.installed, self._fetch_voice)
        self.voices = VoiceLibrary(settings.data_dir / "voices", piper, configuration.environ)

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def notices(self) -> list[Notice]:
        """What works less well than it might, for as long as it does."""
        return [Notice("llm_fallback", self.llm.notice)] if self.llm.notice else []

    async def start(self) -> None:
        self.profile()
        await self.database.open()
        try:
            async with asyncio.TaskGroup() as engines:
                engines.create_task(self.llm.start())
                engines.create_task(self.load_recognizer(self.settings))
                engines.create_task(self._warm_voice())
        except* VoiceAgentError as failures:
            raise failures.exceptions[0] from None
        await (await self.conversation()).warm()
        self.ready = True

    async def close(self) -> None:
        self.store.cancel()
        await asyncio.gather(self.llm.close(), self.voices.close(), self.recognizer.close())
        await self.database.close()

    async def load_recognizer(self, settings: Settings) -> None:
        await self.recognizer.load(await asyncio.to_thread(self.store.whisper, settings.asr_model))

    async def change_settings(self, changes: Mapping[str, Any]) -> None:
        """Apply and save them. If an engine will not start with them, nothing changes."""
        async with self._changing:
            old = self.settings
            new, changes = self.configuration.propose(changes)
            self.personas.get(new.persona)
            if new.voice and new.voice != old.voice:
                self.voices.info(new.voice)
            async with AsyncExitStack() as undo:
                if llm_config(new) != llm_config(old):
                    await self.llm.reconfigure(llm_config(new))
                    undo.push_async_callback(self.llm.reconfigure, llm_config(old))
                if new.asr_model != old.asr_model:
                    await self.load_recognizer(new)
                    undo.push_async_callback(self.load_recognizer, old)
                self.configuration.save(changes)
                undo.pop_all()

    def profile(self, persona: Persona | None = None) -> Profile:
        settings = self.settings
        persona = persona or self.personas.get(settings.persona)
        voices = (settings.voice or self.voices.environment_voice, persona.voice)
        return Profile(
            persona=persona,
            language=settings.language or persona.language,
            user_name=settings.user_name,
            timezone=ZoneInfo(settings.timezone) if settings.timezone else None,
            expected_names=settings.asr_names,
            voices=tuple(filter(None, voices)),
        )

    async def conversation(self, user: str | None = None, persona: str | None = None) -> Conversation:
        user, chosen = user or LOCAL_USER, self.personas.get(persona or self.settings.persona)
        if (user, chosen.id) not in self._conversations:
            log = MessageLog(self.database, user, chosen.id)
            conversation = Conversation(user, log, self.llm, partial(self._profile_for, user, chosen))
            await conversation.resume()
            self._conversations.setdefault((user, chosen.id), conversation)
        return self._conversations[user, chosen.id]

    async def call_factory(self, user: str | None = None, persona: str | None = None) -> CallFactory:
        return partial(Call, await self.conversation(user, persona), self.recognizer, partial(Speaker, self.voices))

    def _profile_for(self, user: str, persona: Persona) -> Profile:
        profile = self.profile(persona)
        return profile if user == LOCAL_USER else replace(profile, user_name=user)

    async def _warm_voice(self) -> None:
        """A voice that fails does not stop the start: replies fall back, or are shown."""

        def note(error: VoiceError) -> None:
            self.voice_notices.append(Notice(error.code, str(error)))

        await Speaker(self.voices, lambda: self.profile().voices, note).warm()

    def _fetch_voice(self, name: str) -> Path:
        try:
            return self.store.fetch(name)
        except ModelError as error:
            raise VoiceError(str(error), "voice_download_failed") from error

    def _note_progress(self, progress: Progress) -> None:
        """Called from download threads, so the dictionary is replaced rather than changed under its readers."""
        others = {name: each for name, each in self.progress.items() if name != progress.name}
        self.progress = others if progress.finished else dict(sorted((others | {progress.name: progress}).items()))
        if self._on_progress:
            self._on_progress(progress)
