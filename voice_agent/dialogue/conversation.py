"""One user and one persona. A conversation outlives calls, and its state is in the database."""

import asyncio
import uuid
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from functools import partial

from voice_agent.dialogue.eraser import Eraser
from voice_agent.dialogue.events import Event, Listener, MessageRemoved, MessageSaved, Notice
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.prompt import PromptBuilder
from voice_agent.dialogue.recall import ConversationMemory
from voice_agent.dialogue.skill_state import SkillState
from voice_agent.guard import Guard, GuardContext
from voice_agent.llm import LanguageModel
from voice_agent.memory.learning import LearningMemory
from voice_agent.persona.life import Life
from voice_agent.skills.toolbox import Toolbox
from voice_agent.storage.messages import Message, MessageLog, Role
from voice_agent.storage.preferences import UserPreferences
from voice_agent.telemetry import Telemetry

# After this long a silence, messages get a new conversation id. The model still sees the old ones.
CONVERSATION_GAP = timedelta(hours=2)


class Conversation:
    def __init__(
        self,
        user: str,
        log: MessageLog,
        profile: Callable[[], Profile],
        llm: LanguageModel,
        life: Life,
        guard: Guard,
        memory: LearningMemory,
        toolbox: Toolbox,
        telemetry: Telemetry,
        preferences: UserPreferences,
        eraser: Eraser,
    ) -> None:
        self.user = user
        self.eraser = eraser
        self.log = log
        self.profile = profile
        self.llm = llm
        self.life = life
        self.guard = guard
        self.memory = memory
        self.telemetry = telemetry
        self.preferences = preferences
        self.remembering = ConversationMemory(memory, user, self._tell_of_memory)
        self.forgotten: dict[str, Sequence[str]] = {}  # the messages that last went on request, by the id of the yes
        self.skills = SkillState(toolbox)
        self.prompt = PromptBuilder(
            user,
            llm,
            log,
            self.remembering,
            lambda: toolbox.tools(user, profile().persona),
            partial(toolbox.abilities, user),
        )
        self.listeners: list[Listener] = []
        self.latest: Message | None = None
        self.writing: list[Callable[[], None]] = []  # for each written reply under way, what stores it so far
        self.cared: dict[str, set[str]] = {}  # the care that the last message has given in all its wordings, by its id
        self._reported: str | None = None

    async def resume(self) -> None:
        """Pick up where the stored messages end."""
        self.skills.untold = None
        await self.preferences.load()
        self.latest = next(iter(await self.log.latest(1)), None)

    async def warm(self, words: str = "", answer: Message | None = None) -> None:
        """Get ready for the next turn, of which `words` have been said. `answer` is a reply that is still playing."""
        self.memory.idle.note_activity()
        await self.skills.toolbox.prepare()
        profile = self.profile()
        await self.remembering.prepare(profile)
        if self.llm.reads_ahead:
            moment = await self.life.consider(self.user, profile.persona, words, profile.language)
            await self.prompt.read_ahead(profile, words, moment.notes, answer)
        else:
            await self.llm.warm([])

    def guard_context(self, profile: Profile) -> GuardContext:
        persona = profile.persona
        goods = (f"{good.name} {good.description}" for good in persona.goods)
        return GuardContext(
            persona_name=persona.name,
            language=profile.language,
            system_prompt=self.prompt.head(profile),
            blocked_terms=profile.blocked_terms,
            deflections=persona.deflections,
            quotable=(
                *persona.catchphrases,
                *persona.examples,
                *persona.greetings,
                *goods,
                self.prompt.abilities(persona),
            ),
        )

    def new_message(self, role: Role, text: str) -> Message:
        profile, latest = self.profile(), self.latest
        now = profile.now()
        going_on = latest.conversation_id if latest and now - latest.time < CONVERSATION_GAP else None
        speaker = profile.persona.name if role == "assistant" else profile.user_name or self.user
        return Message(uuid.uuid4().hex, going_on or uuid.uuid4().hex, role, speaker, now, text, len(text))

    def save(self, message: Message, remove: Sequence[str], needs: Collection[str] = ()) -> asyncio.Future[bool]:
        """As `MessageLog.save`. Listeners hear of it once it is on disk."""
        self.latest = message
        saved = self.log.save(message, remove, needs)

        def announce(_: object) -> None:
            if not saved.cancelled() and not saved.exception() and saved.result():
                for id in remove:
                    self.publish(MessageRemoved(id))
                self.publish(MessageSaved(message))

        saved.add_done_callback(announce)
        return saved

    def store_written(self) -> None:
        """A new message comes after all that the user has been shown."""
        for store in self.writing:
            store()

    async def forget(self, ids: Sequence[str]) -> None:
        await self.eraser.forget(self.user, self.profile().persona.id, ids)

    def publish(self, event: Event) -> None:
        for listener in tuple(self.listeners):
            listener(event)

    def report_problem(self, problem: str | None) -> None:
        """Tell of a broken persona file once, and not while nobody is there to be told."""
        if problem != self._reported and (self.listeners or not problem):
            self._reported = problem
            if problem:
                self.publish(Notice("persona_file", f"{problem} The last good version is in use."))

    def _tell_of_memory(self, problem: str) -> bool:
        self.publish(Notice("memory", problem))
        return bool(self.listeners)
