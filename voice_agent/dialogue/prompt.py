"""Fitting the persona, the history and the moment's notes into the model's context."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.recall import ConversationMemory
from voice_agent.dialogue.window import MOST_MESSAGES, HistoryWindow
from voice_agent.language import estimate_tokens
from voice_agent.llm import ChatMessage, LanguageModel, Tool
from voice_agent.llm.messages import NEXT_WORDS
from voice_agent.memory import Recollection
from voice_agent.persona.model import Persona
from voice_agent.persona.prompt import background, lore, system_prompt, user_text, with_context
from voice_agent.storage.messages import Message, MessageLog

# Room for 150 words, or as many Chinese characters, twice over. Brevity comes from the prompt.
REPLY_TOKENS = 500
# Assumed when the server does not say. It is Ollama's default, and Ollama overflows in silence.
DEFAULT_CONTEXT_TOKENS = 4096
# The persona's share of the context, and its most.
HEAD_SHARE, HEAD_TOKENS = 0.4, 3000
# Notes are read anew at every turn, so they get what the model reads in this time, within these bounds.
NOTES_SECONDS, NOTES_TOKENS = 0.3, (150, 600)
# Memory has this much whatever else there is to say: the user's name and one dated memory.
MEMORY_TOKENS = 100
# Under this many tokens a second, the length of the history is felt in every word that the model reads or writes. It
# is then held to about 30 spoken messages, and older ones are left to recall.
SLOW_SPEED, SLOW_HISTORY_TOKENS = 500, 750
# For the scene and mood, which are looked up at the same time as the rest.
_MOMENT_TOKENS = 40
# Memories are short, so the brackets round each take a good part of their share.
_UNWRAPPED = 0.8
# The tools' share of a context whose size is known, and their most. Those that do not fit are left to their rules.
TOOLS_SHARE, TOOLS_TOKENS = 0.3, 6000
_MOST_TOOLS = 128  # OpenAI's limit
# Kept free for the last message, so that the history's share does not move with its length.
_TAIL_SHARE = 0.15

# Given the user, the persona, the user's words and a budget in tokens, it returns notes for the prompt. It is asked
# before the turn is committed, so it must be quick and leave no trace.
Informant = Callable[[str, Persona, str, int], Awaitable[Sequence[str]]]
# A model that has overflowed, and the prompt size that it was found to need.
Limit = tuple[str, int] | None


@dataclass(frozen=True)
class Material:
    """What was looked up for one prompt."""

    history: Sequence[Message]
    lore: Sequence[str] = ()
    recalled: Recollection = field(default_factory=Recollection)


class PromptBuilder:
    def __init__(
        self,
        user: str,
        llm: LanguageModel,
        log: MessageLog,
        remembering: ConversationMemory,
        tools: Callable[[], Sequence[Tool]],
    ) -> None:
        self.informants: list[Informant] = []
        self._user = user
        self._remembering = remembering
        self._llm = llm
        self._tools = tools
        self._log = log
        self._window = HistoryWindow()
        self.limit: Limit = None

    def head(self, profile: Profile) -> str:
        budget = min(HEAD_TOKENS, round(self._room * HEAD_SHARE))
        return system_prompt(profile.persona, profile.language, profile.user_name, budget)

    def tools(self) -> tuple[tuple[Tool, ...], int]:
        """Those that the model is offered, and the tokens that they take from the history."""
        # A server that does not tell its size is assumed to be small, but says so if the tools are too much for it.
        bounded = self._llm.context_tokens or (self.limit and self.limit[0] == self._llm.description)
        budget = min(TOOLS_TOKENS, round(self._room * TOOLS_SHARE)) if bounded else TOOLS_TOKENS
        fitted: list[Tool] = []
        spent = 0
        for tool in self._tools() if self._llm.takes_tools else ():
            cost = estimate_tokens(json.dumps(tool.as_json(), ensure_ascii=False))
            if spent + cost <= budget and len(fitted) < _MOST_TOOLS:
                fitted.append(tool)
                spent += cost
        return tuple(fitted), spent if bounded else 0

    async def warm(self, profile: Profile, notes: Callable[[], Awaitable[Sequence[str]]]) -> None:
        """Have the model read as much of the next prompt as is known before the user's words.

        That takes in the time, the facts that are always given, and the `notes` on the scene and mood.
        """
        if not self._llm.reads_ahead:
            await self._llm.warm([])
            return
        material = await self.look_up(profile, "", ())
        await self._llm.warm(self.build(profile, NEXT_WORDS, await notes(), material))

    async def prefix(self, profile: Profile) -> list[ChatMessage]:
        return self.build(profile, "", (), Material(await self._log.latest(MOST_MESSAGES)))[:-1]

    async def look_up(self, profile: Profile, text: str, without: Sequence[str]) -> Material:
        """`without` names stored messages that the model should not see."""
        stored = [each for each in await self._log.latest(MOST_MESSAGES + len(without)) if each.id not in without]
        persona, recent = profile.persona, [*(message.heard_text for message in stored), text]
        budget, moment = self._notes_budget(), _MOMENT_TOKENS * bool(persona.scenes or persona.vitals)
        # Lore leaves memory half, but not out of the smallest budget, where half would hold no entry.
        share = max(budget // 2, min(budget, NOTES_TOKENS[0])) - moment
        # A large book's patterns may take long enough to be heard as a gap in another call.
        entries = await asyncio.to_thread(lore, persona, recent, profile.user_name, share) if persona.lore else []
        for inform in self.informants:
            entries = [*entries, *await inform(self._user, persona, text, share - sum(map(estimate_tokens, entries)))]
        left = max(MEMORY_TOKENS, round(_UNWRAPPED * (budget - moment - sum(map(estimate_tokens, entries)))))
        seen = [message.id for message in self._working_context(profile, stored, text)]
        recalled = await self._remembering.recall(profile, text, {*seen, *without}, left)
        # Only a question is worth the wait while a slow model reads more than one memory.
        return Material(stored, entries, recalled.brief() if self._slow else recalled)

    def shrink(self, refused: Sequence[ChatMessage], build: Callable[[], Sequence[ChatMessage]], before: Limit) -> bool:
        """The model found a prompt too long. Whether `build` now makes a smaller one.

        If not, its last message is to blame, and later turns get back the limit that there was `before` it.
        """
        self.limit = (self._llm.description, min(_tokens(refused), self._room) * 3 // 4)
        prompt = build()
        if _tokens(prompt) < _tokens(refused) or len(prompt[0].tools) < len(refused[0].tools):
            return True
        self.limit, self._window = before, HistoryWindow()
        return False

    @property
    def _room(self) -> int:
        room = (self._llm.context_tokens or DEFAULT_CONTEXT_TOKENS) - REPLY_TOKENS
        if self.limit and self.limit[0] == self._llm.description:
            return min(room, self.limit[1])
        return room

    def build(self, profile: Profile, text: str, notes: Sequence[str], material: Material) -> list[ChatMessage]:
        tail = with_context(text, profile.now(), [*material.lore, *material.recalled.lines, *notes])
        history = [
            ChatMessage("user", background(f"{each.speaker} said: {each.heard_text}"))
            if each.overheard
            else ChatMessage(each.role, user_text(each.heard_text) if each.role == "user" else each.heard_text)
            for each in self._working_context(profile, material.history, tail)
        ]
        return [ChatMessage("system", self.head(profile), self.tools()[0]), *history, ChatMessage("user", tail)]

    def _working_context(self, profile: Profile, stored: Sequence[Message], tail: str) -> Sequence[Message]:
        kept_free = max(estimate_tokens(tail), round(self._room * _TAIL_SHARE)) + self.tools()[1]
        budget = self._room - estimate_tokens(self.head(profile)) - kept_free
        return self._window.select(stored, min(budget, SLOW_HISTORY_TOKENS) if self._slow else budget)

    @property
    def _slow(self) -> bool:
        return (self._llm.prompt_tokens_per_second or SLOW_SPEED) < SLOW_SPEED

    def _notes_budget(self) -> int:
        least, most = NOTES_TOKENS
        speed = self._llm.prompt_tokens_per_second
        return min(max(least, round(speed * NOTES_SECONDS)) if speed else most, most, self._room // 4)


def _tokens(prompt: Sequence[ChatMessage]) -> int:
    return sum(estimate_tokens(message.content) for message in prompt)
