"""Fitting the persona, the history and the moment's notes into the model's context."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from difflib import SequenceMatcher

from tts.clause import guess_language
from voice_agent import locales
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.recall import ConversationMemory
from voice_agent.dialogue.window import MOST_MESSAGES, TOKENS_PER_MESSAGE, HistoryWindow
from voice_agent.language import estimate_tokens
from voice_agent.llm import ChatMessage, LanguageModel, Tool
from voice_agent.llm.messages import NEXT_WORDS
from voice_agent.memory import Recollection
from voice_agent.nlu.words import tokens
from voice_agent.persona.lorebook import lore
from voice_agent.persona.model import Persona
from voice_agent.persona.prompt import as_note, quoted, system_prompt, time_note, to_answer, user_text, with_notes
from voice_agent.storage.messages import Message, MessageLog

# A reply always has the first, and takes what else the context has free, up to the second: a quarter of an hour of
# speech. Brevity comes from the prompt.
REPLY_TOKENS, MOST_REPLY_TOKENS = 500, 3000
# Assumed when the server does not say. It is Ollama's default, and Ollama overflows in silence.
DEFAULT_CONTEXT_TOKENS = 4096
# The persona's share of the context, and its most.
HEAD_SHARE, HEAD_TOKENS = 0.4, 3000
# Lore's share, which is SillyTavern's, and its most.
LORE_SHARE, LORE_TOKENS = 0.25, 16_000
# Other notes are read anew at every turn, so they get what the model reads in this time, within these bounds.
NOTES_SECONDS, NOTES_TOKENS = 0.3, (150, 600)
# Memory has this much whatever else there is to say: the user's name and one dated memory.
MEMORY_TOKENS = 100
# A slow model feels the length of the history in every word that it reads or writes. It gets about 30 spoken messages,
# and older ones are left to recall.
SLOW_HISTORY_TOKENS = 750
# For the scene and mood, which are looked up at the same time as the rest.
_MOMENT_TOKENS = 40
# The tools' share of a context whose size is known, and their most. Those that do not fit are left to their rules.
TOOLS_SHARE, TOOLS_TOKENS = 0.3, 6000
_MOST_TOOLS = 128  # OpenAI's limit
# Kept free for the last message, so that the history's share does not move with its length.
_TAIL_SHARE = 0.15
# Of a reply that outgrew the context, the model is shown this share of the context's worth, from its end.
_TOLD_SHARE = 0.35
# The time that was read ahead stands for this long, so that a new minute does not have the words read again.
_TIME_STANDS = timedelta(minutes=1)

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
    time: datetime | None = None  # to tell the model, if not the present
    order: Sequence[str] = ()  # notes that the model has read already, which go first
    basis: object = None  # what it holds for: the end of the history, and memory as it was


@dataclass(frozen=True)
class _Reading:
    """What the model was last given of a turn that may still be under way."""

    words: str
    material: Material


class PromptBuilder:
    def __init__(
        self,
        user: str,
        llm: LanguageModel,
        log: MessageLog,
        remembering: ConversationMemory,
        tools: Callable[[], Sequence[Tool]],
        abilities: Callable[[Persona], str],
    ) -> None:
        self.informants: list[Informant] = []
        self._user = user
        self._remembering = remembering
        self._llm = llm
        self._tools = tools
        self.abilities = abilities
        self._log = log
        self._window = HistoryWindow()
        self._reading: _Reading | None = None
        self.limit: Limit = None

    def head(self, profile: Profile) -> str:
        budget = min(HEAD_TOKENS, round(self._room * HEAD_SHARE))
        return system_prompt(
            profile.persona, profile.language, profile.user_name, budget, self.abilities(profile.persona)
        )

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

    async def read_ahead(self, profile: Profile, words: str, notes: Sequence[str], answer: Message | None) -> None:
        """Have the model read as much of the next prompt as is known, with the user's `words` so far.

        The last of them is left out, since a caption often ends in half a word.
        """
        material = await self.look_up(profile, words, (), answer)
        settled = "".join(words[: word.end()] for word in tokens(words)[-2:-1])
        await self._llm.warm(self.build(profile, settled + NEXT_WORDS, notes, material))

    async def prefix(self, profile: Profile) -> list[ChatMessage]:
        return self.build(profile, "", (), Material(await self._log.latest(MOST_MESSAGES, for_model=True)))[:-1]

    async def look_up(
        self, profile: Profile, text: str, without: Sequence[str], answer: Message | None = None
    ) -> Material:
        """`without` names stored messages that the model should not see. `answer` is one that is still being said."""
        latest = await self._log.latest(MOST_MESSAGES + len(without), for_model=True)
        stored = [each for each in latest if each.id not in without]
        if answer:
            stored = [*(each for each in stored if each.id != answer.id), answer][-MOST_MESSAGES:]
        persona, budget = profile.persona, self._notes_budget()
        moment = _MOMENT_TOKENS * bool(persona.scenes or persona.vitals)
        entries = await self._lore(profile, stored, text) if persona.lore else []
        # With a slow model every token is waited for, so the other notes make way for lore.
        spent = moment + (sum(map(estimate_tokens, entries)) if self._llm.slow else 0)
        # Informants leave memory half, but not out of the smallest budget, where half would hold no note.
        share = max(budget // 2, min(budget, NOTES_TOKENS[0]))
        for inform in self.informants:
            told = await inform(self._user, persona, text, max(share - spent, 0))
            entries, spent = [*entries, *told], spent + sum(map(estimate_tokens, told))
        left = max(MEMORY_TOKENS, budget - spent)
        seen = [message.id for message in self._working_context(profile, stored, "".join([*entries, text]))]
        recalled = await self._remembering.recall(profile, text, {*seen, *without}, left)
        recalled = recalled.brief(self._llm.crawls) if self._llm.slow else recalled
        basis = [(each.id, each.heard_text) for each in stored[-1:]], self._remembering.erasures
        found = Material(stored, entries, recalled, profile.now(), (), basis)
        return self._in_step(found, text, left)

    async def _lore(self, profile: Profile, stored: Sequence[Message], text: str) -> list[str]:
        """In a small context, it leaves room for the other notes and for the last exchange."""
        taken = estimate_tokens(self.head(profile) + text) + self.tools()[1] + self._notes_budget()
        free = self._room - taken - round(self._room * _TAIL_SHARE)
        budget = min(LORE_TOKENS, round(self._room * LORE_SHARE), max(free, NOTES_TOKENS[0]))
        recent = [*(message.heard_text for message in stored), text]
        # A large book's patterns may take long enough to be heard as a gap in another call.
        return await asyncio.to_thread(lore, profile.persona, recent, profile.user_name, budget)

    def _in_step(self, found: Material, text: str, budget: int) -> Material:
        """Keep to what the model has read of this turn, since it reads again all that follows the first difference."""
        if not (self._reading and self._reading.material.basis == found.basis):
            return found
        words, read = self._reading.words, self._reading.material
        assert found.time and read.time
        recalled = found.recalled
        if self._llm.slow and _goes_on(words, text) and sum(map(estimate_tokens, read.recalled.lines)) <= budget:
            recalled = _joined(read.recalled, recalled)
        stands = text and timedelta(0) <= found.time - read.time < _TIME_STANDS
        return replace(found, recalled=recalled, time=read.time if stands else found.time, order=read.order)

    def shrink(self, refused: Sequence[ChatMessage], build: Callable[[], Sequence[ChatMessage]], before: Limit) -> bool:
        """The model found a prompt too long. Whether `build` now makes a smaller one, or leaves less for the reply.

        If not, its last message is to blame, and later turns get back the limit that there was `before` it.
        """
        reply_tokens = self.reply_tokens(refused)
        self.limit = (self._llm.description, min(_tokens(refused), self._room) * 3 // 4)
        prompt = build()
        smaller = _tokens(prompt) < _tokens(refused) or len(prompt[0].tools) < len(refused[0].tools)
        if smaller or self.reply_tokens(prompt) < reply_tokens:
            return True
        self.limit, self._window = before, HistoryWindow()
        return False

    @property
    def _room(self) -> int:
        room = (self._llm.context_tokens or DEFAULT_CONTEXT_TOKENS) - REPLY_TOKENS
        if self.limit and self.limit[0] == self._llm.description:
            return min(room, self.limit[1])
        return room

    def build(
        self, profile: Profile, text: str, notes: Sequence[str], material: Material, told: str = "", cue: bool = False
    ) -> list[ChatMessage]:
        """`told` is the start of a reply for the model to go on with. A `cue` is our text, and not the user's."""
        time = self.time_note(profile, material)
        lines = list(dict.fromkeys([time, *notes, *material.lore, *material.recalled.lines]))
        lines.sort(key=lambda line: material.order.index(line) if line in material.order else len(material.order))
        if self._llm.reads_ahead and material.basis:
            self._reading = _Reading(text.removesuffix(NEXT_WORDS), replace(material, order=lines))
        last = as_note(text) if cue else to_answer(text, profile.language)
        tail = [ChatMessage("user", with_notes(last, lines, profile.language, material.recalled.lines))]
        if told:
            go_on = locales.line(guess_language(told, profile.usual_language), "prompt.go_on")
            tail += [ChatMessage("assistant", _end_of(told, round(self._room * _TOLD_SHARE)))]
            tail += [ChatMessage("user", go_on)]
        history = self._working_context(profile, material.history, "".join(each.content for each in tail))
        return [ChatMessage("system", self.head(profile), self.tools()[0]), *_as_chat(history), *tail]

    def time_note(self, profile: Profile, material: Material) -> str:
        return time_note(material.time or profile.now(), exact=not self._llm.slow)

    def reply_tokens(self, prompt: Sequence[ChatMessage]) -> int:
        """How many the context has room for after this prompt."""
        free = self._room - _tokens(prompt) - TOKENS_PER_MESSAGE * len(prompt) - self.tools()[1]
        # Servers that add the limit to the prompt refuse the two if the estimate was too low, so some is left spare.
        return max(REPLY_TOKENS, free)

    def _working_context(self, profile: Profile, stored: Sequence[Message], tail: str) -> Sequence[Message]:
        kept_free = max(estimate_tokens(tail), round(self._room * _TAIL_SHARE)) + self.tools()[1]
        budget = self._room - estimate_tokens(self.head(profile)) - kept_free
        brief = self._llm.slow and not profile.persona.story  # one reply of a story may be longer than that
        return self._window.select(stored, min(budget, SLOW_HISTORY_TOKENS) if brief else budget)

    def _notes_budget(self) -> int:
        least, most = NOTES_TOKENS
        speed = self._llm.prompt_tokens_per_second
        return min(max(least, round(speed * NOTES_SECONDS)) if speed else most, most, self._room // 4)


def _tokens(prompt: Sequence[ChatMessage]) -> int:
    return sum(estimate_tokens(message.content) for message in prompt)


def _as_chat(history: Sequence[Message]) -> list[ChatMessage]:
    """Messages after the last answer are joined to the notes, so they are quoted, lest they pass for notes."""
    answered = max((index for index, each in enumerate(history) if each.role == "assistant"), default=-1)
    return [_as_shown(each, index > answered) for index, each in enumerate(history)]


def _as_shown(message: Message, unanswered: bool) -> ChatMessage:
    text = message.heard_text
    if message.overheard:
        return ChatMessage("user", as_note(f"{message.speaker} said: {text}"))
    if message.role == "user":
        text = f"The user said: {quoted(text)}" if unanswered else user_text(text)
    return ChatMessage(message.role, text)


def _end_of(text: str, budget: int) -> str:
    while estimate_tokens(text) > max(budget, 1):
        text = text[1 + len(text) // 10 :]
    return text


def _goes_on(earlier: str, text: str) -> bool:
    """Whether `text` starts with much the same words. A recognizer changes its mind about some."""
    before, after = ([word[0].casefold() for word in tokens(each)] for each in (earlier, text))
    return bool(before) and SequenceMatcher(None, before, after[: len(before)]).ratio() > 0.6


def _joined(read: Recollection, found: Recollection) -> Recollection:
    """What was read, and all that has been found since if the later words bring up anything new."""
    lines = dict(zip(read.ids, read.lines, strict=True))
    if not lines.keys() >= set(found.matched):
        lines |= zip(found.ids, found.lines, strict=True)
    return Recollection(tuple(lines.values()), tuple(lines), tuple(id for id in found.matched if id in lines))
