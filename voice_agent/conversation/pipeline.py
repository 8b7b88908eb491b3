"""The persona pipeline: every way of talking to a persona goes through an `Exchange`."""

import asyncio
import random
import uuid
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo

from tts.clause import guess_language
from voice_agent.conversation.events import Event, Listener, MessageRemoved, MessageSaved
from voice_agent.conversation.window import MOST_MESSAGES, Window, cost
from voice_agent.errors import VoiceAgentError
from voice_agent.language import estimate_tokens
from voice_agent.llm import ChatMessage, ContextOverflow, LanguageModel
from voice_agent.persona.library import Persona
from voice_agent.persona.prompt import system_prompt, with_context
from voice_agent.storage.messages import Message, MessageLog, Role

MAX_MESSAGE_CHARACTERS = 4000
# Room for 150 words, or as many Chinese characters, twice over. Brevity comes from the prompt.
REPLY_TOKENS = 500
# Assumed when the server does not say. It is Ollama's default, and Ollama overflows in silence.
DEFAULT_CONTEXT_TOKENS = 4096
# After this long a silence, messages belong to a new conversation. The model still sees the old ones.
CONVERSATION_GAP = timedelta(hours=2)


@dataclass(frozen=True)
class Profile:
    """The settings as they bear on one conversation. They are read afresh at each turn."""

    persona: Persona
    language: str
    user_name: str | None = None
    timezone: tzinfo | None = None
    expected_names: tuple[str, ...] = ()
    voices: tuple[str, ...] = ()

    @property
    def usual_language(self) -> str:
        return self.persona.language if self.language == "auto" else self.language


class Conversation:
    """One user and one persona. It outlives calls, and its state is in the database."""

    def __init__(self, user: str, log: MessageLog, llm: LanguageModel, profile: Callable[[], Profile]) -> None:
        self.user = user
        self.log = log
        self.profile = profile
        self.listeners: list[Listener] = []
        self._llm = llm
        self._window = Window()
        self._latest: Message | None = None
        self._overflowed: tuple[str, int] | None = None  # a model, and the history budget that it was found to need

    async def resume(self) -> None:
        """Pick up where the stored messages end."""
        self._latest = next(iter(await self.log.latest(1)), None)

    def exchange(self, text: str) -> "Exchange":
        return Exchange(self, self.new_message("user", text))

    def revise(self, question: Message, text: str, answers: Sequence[Message]) -> "Exchange":
        """Ask an earlier question again, perhaps in other words, in place of the answers that it had."""
        revised = replace(question, text=text, heard=len(text))
        return Exchange(self, revised, [answer.id for answer in answers], reworded=text != question.text)

    async def redo(self, text: str | None = None) -> "Exchange":
        """Answer the user's last message again, or a correction of it."""
        history = await self.log.latest(MOST_MESSAGES)
        for index in reversed(range(len(history))):
            if history[index].role == "user":
                return self.revise(history[index], text or history[index].text, history[index + 1 :])
        raise VoiceAgentError("You have not said anything yet.", "conflict")

    def greeting(self) -> "Exchange | None":
        profile = self.profile()
        lines = [line for line in profile.persona.greetings if guess_language(line) == profile.usual_language]
        if not lines:
            return None
        # The first line is the introduction.
        fresh = [line for line in lines[1:] if self._latest and line != self._latest.text]
        return Exchange(self, None, script=random.choice(fresh or lines[:1]))

    async def warm(self) -> None:
        """Have the model read what the next prompt will start with."""
        prompt, _ = await self._prompt("", ())
        await self._llm.warm(prompt)

    async def answer(self, question: Message, without: Sequence[str]) -> AsyncGenerator[str, None]:
        """The model's words, as they come. Nothing is stored."""
        while True:
            prompt, history_tokens = await self._prompt(question.text, [question.id, *without])
            answering = False
            try:
                async with aclosing(self._llm.stream(prompt, max_tokens=REPLY_TOKENS)) as stream:
                    async for text in stream:
                        answering = True
                        yield text
                return
            except ContextOverflow:
                if answering or not history_tokens:
                    self._overflowed, self._window = None, Window()  # the history was not to blame
                    raise
                self._overflowed = (self._llm.description, history_tokens * 3 // 4)

    def new_message(self, role: Role, text: str) -> Message:
        profile, latest = self.profile(), self._latest
        now = self._now()
        going_on = latest.conversation_id if latest and now - latest.time < CONVERSATION_GAP else None
        speaker = profile.persona.name if role == "assistant" else profile.user_name or self.user
        return Message(uuid.uuid4().hex, going_on or uuid.uuid4().hex, role, speaker, now, text, len(text))

    def save(self, message: Message, remove: Sequence[str]) -> asyncio.Future[None]:
        self._latest = message
        saved = self.log.save(message, remove)
        events: list[Event] = [*map(MessageRemoved, remove), MessageSaved(message)]

        def announce(_: object) -> None:
            if not saved.cancelled() and not saved.exception():
                for listener in tuple(self.listeners):
                    for event in events:
                        listener(event)

        saved.add_done_callback(announce)
        return saved

    def _now(self) -> datetime:
        return datetime.now().astimezone(self.profile().timezone)

    async def _prompt(self, text: str, without: Sequence[str]) -> tuple[list[ChatMessage], int]:
        """The messages, and how many of their tokens are history."""
        profile = self.profile()
        head = system_prompt(profile.persona, profile.language, profile.user_name)
        tail = with_context(text, self._now())
        budget = (self._llm.context_tokens or DEFAULT_CONTEXT_TOKENS) - REPLY_TOKENS - estimate_tokens(head + tail)
        if self._overflowed and self._overflowed[0] == self._llm.description:
            budget = min(budget, self._overflowed[1])
        stored = await self.log.latest(MOST_MESSAGES + len(without))
        history = self._window.select([message for message in stored if message.id not in without], budget)
        turns = [ChatMessage(message.role, message.heard_text) for message in history]
        return [ChatMessage("system", head), *turns, ChatMessage("user", tail)], sum(map(cost, history))


class Exchange:
    """A user's message and its answer, or a line that the persona says unasked.

    Until `commit` it leaves no trace, so it can be started early and thrown away.
    """

    def __init__(
        self,
        conversation: Conversation,
        question: Message | None,
        supersedes: Sequence[str] = (),
        reworded: bool = False,
        script: str = "",
    ) -> None:
        self.conversation = conversation
        self.question = question
        self.answer: Message | None = None
        self.answer_id = uuid.uuid4().hex
        self.removed: Sequence[str] = ()  # the superseded messages, once they are gone
        self._supersedes = supersedes
        self._reworded = reworded
        self._script = script
        self._writes: list[asyncio.Future[None]] = []

    async def words(self) -> AsyncGenerator[str, None]:
        if self.question is None:
            yield self._script
            return
        async with aclosing(self.conversation.answer(self.question, self._supersedes)) as stream:
            async for text in stream:
                yield text

    def commit(self) -> None:
        """Store the user's message. Old answers to the same words stay until there is a new one."""
        if self.question:
            self._save(self.question, supersede=self._reworded)

    def record(self, text: str, heard: int) -> None:
        """Store the answer so far, and how much of it reached the user. One that nobody heard is not kept."""
        if not text[:heard].strip():
            return
        answer = self.answer or replace(self.conversation.new_message("assistant", text), id=self.answer_id)
        answer = replace(answer, text=text, heard=heard)
        if answer != self.answer:
            self.answer = answer
            self._save(answer, supersede=True)

    async def stored(self) -> None:
        """Wait until all that was committed or recorded is on disk."""
        writes, self._writes = self._writes, []
        await asyncio.shield(asyncio.gather(*writes))

    def _save(self, message: Message, supersede: bool) -> None:
        remove = self._supersedes if supersede and not self.removed else ()
        self.removed = remove or self.removed
        self._writes.append(self.conversation.save(message, remove))
