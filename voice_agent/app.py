"""The one place that wires the packages together."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, replace
from datetime import datetime, tzinfo
from functools import partial
from typing import Any, TypeVar

from tts.errors import VoiceError
from tts.speaker import Speaker
from voice_agent.asr.recognizer import Recognizer
from voice_agent.builtin_skills import controls, make_toolbox, persona_switch, voice_switch
from voice_agent.bundled import bundled
from voice_agent.call.group.guests import Guests
from voice_agent.call.group.skill import GuestSkill
from voice_agent.call.live import LiveCalls
from voice_agent.call.proactive import Announcer, SmallTalk
from voice_agent.call.session import Session, SessionFactory
from voice_agent.configuration import Configuration
from voice_agent.dialogue.care import Care
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.eraser import Eraser
from voice_agent.dialogue.events import MessageRemoved, Notice
from voice_agent.dialogue.forgetting import Forget
from voice_agent.dialogue.held import HeldConversations
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.topics import Topics
from voice_agent.errors import VoiceAgentError
from voice_agent.feature import Feature, modules
from voice_agent.guard import load_guard
from voice_agent.llm import LanguageModel, LlmConfig
from voice_agent.memory import MemoryConfig
from voice_agent.memory.embedders import DEFAULT_MODEL
from voice_agent.memory.indexer import MULTILINGUAL_MODEL
from voice_agent.memory.learning import ChainConfig, Learner, LearningMemory, ModelChain
from voice_agent.model_store import ModelStore, Progress
from voice_agent.persona.library import PersonaLibrary
from voice_agent.persona.life import Life
from voice_agent.persona.life.sentiment import Sentiment
from voice_agent.profiles import keeping_last, persona_name_of, profile_of, timezone_of
from voice_agent.settings import Settings
from voice_agent.skills.search import WebSearch
from voice_agent.storage.database import Database
from voice_agent.storage.members import LOCAL_USER, Members
from voice_agent.storage.messages import MessageLog
from voice_agent.storage.ownership import DataOwner, persona_ids
from voice_agent.storage.peers import BACK
from voice_agent.storage.preferences import PreferenceStore
from voice_agent.telemetry import Telemetry
from voice_agent.voices import open_voices, warm_local_voice

log = logging.getLogger(__name__)

# A slow model may need longer to read a long persona. It goes on reading after the start.
_WARM_UP_S = 2
F = TypeVar("F", bound=Feature)


def llm_config(settings: Settings) -> LlmConfig:
    return LlmConfig(settings.llm_url, settings.llm_model, settings.llm_api_key)


def memory_config(settings: Settings) -> MemoryConfig:
    key = settings.embeddings_api_key if settings.embeddings_url else None
    return MemoryConfig(settings.embeddings or "default", settings.embeddings_url, key)


class App:
    """Making one is cheap. `start` loads every engine; a command that needs only one loads only that."""

    def __init__(self, configuration: Configuration, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.configuration = configuration
        self.ready = False
        self.progress: dict[str, Progress] = {}
        self.start_notices: list[Notice] = []
        self._on_progress = on_progress
        self._changing = asyncio.Lock()
        self.calls = LiveCalls()
        settings = configuration.settings
        self.store = ModelStore(settings.models_dir, self._note_progress)
        self.database = Database(settings.data_dir / "voice-agent.db", settings.database_url)
        self.conversations = HeldConversations(self.database.peers)
        self.personas = PersonaLibrary(bundled("personas"), settings.data_dir / "personas", self._stored_personas)
        self.members = Members(self.database)
        self.preferences = PreferenceStore(self.database)
        sentiment = Sentiment(lambda: self.memory.embedder, settings.models_dir / ".examples" / "feelings")
        self.life = Life(self.database, self.now, sentiment)
        self.guard = load_guard(settings.guard)
        self.voices = open_voices(settings.data_dir / "voices", self.store, configuration.environ)
        self.skills = make_toolbox(self.database, lambda: self.settings, lambda: self.memory.embedder)
        self.skills.add(
            persona_switch(
                self.personas, self.calls, self.conversation, self.skills, lambda: self.settings, self.change_settings
            ),
            voice_switch(self.voices, self.calls, lambda: self.settings, self.change_settings),
            *controls(self.preferences),
            WebSearch(lambda: self.settings.web_search),
            Care(self.conversation),
            Forget(self.conversation),
        )
        self.recognizer = Recognizer()
        self.llm = LanguageModel(llm_config(settings), self.store)
        self.memory: LearningMemory = LearningMemory(self.database, self.store, memory_config(settings), self.now)
        self.telemetry = Telemetry(lambda: self.settings)
        self.memory.on_erased, self.memory.in_story = self.telemetry.forget, self._in_story
        self.eraser = Eraser(
            self.database, self.memory, self.telemetry, self.preferences, self._stop_spoiled_replies, self._tell_removed
        )
        chain = ModelChain(self.llm, self.store, lambda: ChainConfig.of(self.settings))
        self.learner = Learner(self.memory, chain, self.database.lock("learning"), self.now, self._restore_cache)
        self.announcer = Announcer(self.calls)
        self.initiative = SmallTalk(self.database, self.now, lambda: self.settings)
        self.features: dict[str, Feature] = {name: module.create(self) for name, module in modules("feature").items()}
        self._connect_features()
        witnesses = [feature.witnessed for feature in self.features.values()]
        self.guests = Guests(self.calls, self.conversation, witnesses, self.voices.keep_loaded, self.personas)
        self.skills.add(
            GuestSkill(self.calls, self.guests, self.personas, partial(self.skills.runner.spawn, patient=False))
        )
        # Its own changes too, so that two at once end alike on every server.
        self.database.peers.on("settings", self._follow_settings, own=True)
        self.database.peers.on(BACK, partial(self._follow_settings, {}))
        self.database.peers.on("afresh", lambda owner: self._drop_held(DataOwner(**owner)))

    def _connect_features(self) -> None:
        """Small talk is tried in this order: the user's own plans, the features' news, the persona's mood."""
        topics = Topics(self.database, self.memory, self.life, self.now)
        self.initiative.sources.append(topics.plan)
        for feature in self.features.values():
            self.skills.add(*feature.skills)
            self.eraser.keepers.append(feature)
            self.initiative.sources += feature.small_talk
            self.calls.attendants += feature.attendants
        self.initiative.sources.append(topics.mood)
        self.calls.attendants += [self.announcer.attend, self.initiative.attend]

    def feature(self, kind: type[F]) -> F:
        """How a feature's own routes and commands reach its running instance."""
        return next(each for each in self.features.values() if isinstance(each, kind))

    @property
    def settings(self) -> Settings:
        return self.configuration.settings

    @property
    def timezone(self) -> tzinfo | None:
        return timezone_of(self.settings)

    @property
    def persona_name(self) -> str:
        return persona_name_of(self.settings)

    @property
    def notices(self) -> list[Notice]:
        """What works less well than it might, for as long as it does."""
        causes = {"llm_fallback": self.llm.notice, "embeddings": self.memory.notice, "learning": self.learner.notice}
        causes["skills"] = self.skills.notice
        causes |= {name: feature.notice for name, feature in self.features.items()}
        return [Notice(code, text) for code, text in causes.items() if text]

    @property
    def embedder_name(self) -> str | None:
        """The model that memory needs on this machine, if any."""
        name = (self.settings.embeddings or "default").casefold()
        if name == "off" or self.settings.embeddings_url:
            return None
        default = MULTILINGUAL_MODEL if self.profile().usual_language != "en" else DEFAULT_MODEL
        return default if name == "default" else name

    def now(self) -> datetime:
        return datetime.now().astimezone(self.timezone)

    def settle_persona(self) -> None:
        """A first run's choice is saved, so that a change of locale does not swap the companion."""
        if self.configuration.is_given("persona"):
            self.profile()
            return
        try:
            self.profile()
        except VoiceAgentError as error:
            # Failing here would lock the user out of the page, which is where another can be chosen.
            self.start_notices.append(Notice("persona_file", str(error)))
            self.configuration.save({"persona": None})
        if self.settings.persona is None:
            self.configuration.save({"persona": self.persona_name})

    async def start(self) -> None:
        await self.database.open()
        try:
            async with asyncio.TaskGroup() as engines:
                engines.create_task(self.llm.start())
                engines.create_task(self.load_recognizer(self.settings))
                engines.create_task(self._warm_voice())
        except* VoiceAgentError as failures:
            raise failures.exceptions[0] from None
        warming = self.skills.runner.spawn((await self.conversation()).warm(), patient=False)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(warming), _WARM_UP_S)
        if self.database.server:
            await self.database.peers.start()
            await self._follow_settings({})  # another server may have saved some meanwhile
        self.ready = True
        self.start_features()
        await self.start_learning()

    def start_features(self) -> None:
        for feature in self.features.values():
            feature.start()

    async def start_learning(self) -> None:
        """Embed and summarise in the background from now on. It returns at once."""
        language = self.profile().usual_language
        await self.memory.start(language != "en")
        self.skills.warm(language, self.memory.load_embedder)
        self.skills.runner.spawn(self._warm_sentiment(language), patient=False)
        self.learner.start()

    async def close(self) -> None:
        self.store.cancel()
        await self.skills.close()
        await self.life.sentiment.close()
        for feature in self.features.values():
            await feature.close()
        await self.learner.close()
        await asyncio.gather(self.llm.close(), self.voices.close(), self.recognizer.close(), self.memory.close())
        await asyncio.gather(self.database.close(), self.telemetry.log.close())

    async def load_recognizer(self, settings: Settings, check: bool = False) -> None:
        """A server that is away does not stop the start. With `check`, it has to answer."""
        if settings.asr_url:
            await self.recognizer.connect(settings.asr_url, settings.asr_model, settings.asr_api_key, check)
        else:
            await self.recognizer.load(await asyncio.to_thread(self.store.whisper, settings.asr_model))

    async def change_settings(self, changes: Mapping[str, Any]) -> None:
        """Apply and save them, here and on the other servers. If an engine will not start, nothing changes."""
        await self.database.peers.ask("settings", changes=await self._apply_settings(changes))

    async def _follow_settings(self, changes: Mapping[str, Any]) -> None:
        """With no changes, it reads config.toml again. This server's own flags and variables still win."""
        try:
            await self._apply_settings({name: changes[name] for name in changes.keys() - self.configuration.locked})
        except (VoiceAgentError, VoiceError) as error:
            log.warning("This server keeps its old settings. %s", error)

    async def _apply_settings(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        async with self._changing:
            self.memory.idle.note_activity()  # a summary under way may be using the model that is about to go
            old = self.settings
            new, changes = self.configuration.propose(changes)
            if not changes and new == old:
                return changes
            # Ids survive renaming, so they are what is saved.
            if changes.get("persona"):
                changes["persona"] = self.personas.get(new.persona).id
            if new.voice and "voice" in changes:
                changes["voice"] = self.voices.info(new.voice).id
            async with AsyncExitStack() as undo:
                if llm_config(new) != llm_config(old):
                    await self.llm.reconfigure(llm_config(new))
                    undo.push_async_callback(self.llm.reconfigure, llm_config(old))
                if (new.asr_model, new.asr_url, new.asr_api_key) != (old.asr_model, old.asr_url, old.asr_api_key):
                    await self.load_recognizer(new, check=True)
                    undo.push_async_callback(self.load_recognizer, old)
                if memory_config(new) != memory_config(old):
                    await self.memory.reconfigure(memory_config(new))
                    undo.push_async_callback(self.memory.reconfigure, memory_config(old))
                self.configuration.save(changes)
                undo.pop_all()
            if new.user_name != old.user_name:  # the later choice holds
                await self.preferences.of(LOCAL_USER).change(name=None)
            return changes

    @property
    def active_persona_id(self) -> str | None:
        """None if the setting names no persona, which must not stop the user from looking for one."""
        try:
            return self.profile().persona.id
        except VoiceAgentError:
            return None

    def profile(self, user: str = LOCAL_USER, persona_name: str | None = None) -> Profile:
        profile = profile_of(self.settings, self.personas, self.voices, user, persona_name or self.persona_name)
        return replace(profile, user_name=self.preferences.of(user).current.name or profile.user_name)

    async def conversation(self, user: str | None = None, persona_name: str | None = None) -> Conversation:
        key = user or LOCAL_USER, self.personas.get(persona_name or self.persona_name).id
        if (known := self.conversations.get(key)) and known.latest and not await known.log.latest(1):
            await self._drop_held(DataOwner("user", key[0]))  # a command has erased it, or given it away
        if key not in self.conversations:
            messages, profile = MessageLog(self.database, *key), keeping_last(partial(self.profile, *key))
            conversation = Conversation(
                *(key[0], messages, profile, self.llm, self.life, self.guard, self.memory, self.skills, self.telemetry),
                self.preferences.of(key[0]),
                self.eraser,
            )
            for feature in self.features.values():
                conversation.prompt.informants += feature.informants
            await conversation.resume()
            self.conversations.setdefault(key, conversation)
        return self.conversations.use(key)

    async def start_afresh(self, owner: DataOwner) -> None:
        """Drop what every server holds of a user or a persona whose stored data has gone."""
        await self._drop_held(owner)
        await self.database.peers.ask("afresh", owner=asdict(owner))

    async def _drop_held(self, owner: DataOwner) -> None:
        self.telemetry.forget()
        self.memory.reload_given()
        if owner.kind == "user":
            await self.preferences.of(owner.id).load()
        for (user, persona), conversation in list(self.conversations.items()):
            if owner.id == (user if owner.kind == "user" else persona):
                await conversation.resume()

    async def call_factory(self, user: str | None = None, persona: str | None = None) -> SessionFactory:
        conversation = await self.conversation(user, persona)
        await conversation.preferences.load()  # a terminal chat may have changed them
        speaker = partial(Speaker, self.voices)
        return partial(Session, conversation, self.recognizer, speaker, self.calls.add)

    def _in_story(self, persona_id: str) -> bool:
        with suppress(VoiceAgentError):  # it may have been deleted during a call
            return self.personas.get(persona_id).story
        return False

    def _stored_personas(self) -> set[str]:
        return self.database.snapshot(persona_ids) if self.database.exists else set()

    def _stop_spoiled_replies(self) -> None:
        for call in self.calls:
            if call.reply and call.reply.exchange.trace.spoiled:
                call.interrupt()

    async def _tell_removed(self, user: str, persona: str, ids: Sequence[str]) -> None:
        if conversation := self.conversations.get((user, persona)):
            await conversation.resume()
            for id in ids:
                conversation.publish(MessageRemoved(id))

    async def _restore_cache(self, afresh: bool) -> None:
        """For the conversation likeliest to go on: one in a call, else the one that spoke last."""

        def liveliness(each: Conversation) -> tuple[bool, float]:
            return bool(each.listeners), each.latest.time.timestamp() if each.latest else 0

        live = max(self.conversations.values(), key=liveliness, default=None)
        prefix = await live.prompt.prefix(live.profile()) if live else []
        await (self.llm.renew if afresh else self.llm.rewarm)(prefix)

    async def _warm_sentiment(self, language: str) -> None:
        await self.memory.load_embedder()
        await self.life.sentiment.warm(language)

    async def _warm_voice(self) -> None:
        """A voice that fails does not stop the start: replies fall back, or are shown."""
        profile = self.profile()
        failures = await warm_local_voice(self.voices, profile.voices, profile.usual_language)
        self.start_notices += [Notice(error.code, str(error)) for error in failures]

    def _note_progress(self, progress: Progress) -> None:
        """Called from download threads, so the dictionary is replaced rather than changed under its readers."""
        others = {name: each for name, each in self.progress.items() if name != progress.name}
        self.progress = others if progress.finished else dict(sorted((others | {progress.name: progress}).items()))
        if self._on_progress:
            self._on_progress(progress)
