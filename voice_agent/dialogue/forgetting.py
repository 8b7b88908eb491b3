"""Forgetting by request. One turn names what would go, and only a yes in the very next has it removed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from voice_agent.dialogue.forget_words import request_in
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.language import has_han
from voice_agent.memory import Selection
from voice_agent.memory.learning import LearningMemory, targets
from voice_agent.memory.learning.targets import Targets
from voice_agent.memory.learning.terms import shorten
from voice_agent.nlu.answers import answer_in
from voice_agent.persona.model import Persona
from voice_agent.storage.learning import TranscriptLine
from voice_agent.storage.messages import Message, MessageLog

# A later "yes" is likelier to be about something else.
OFFER_LASTS = timedelta(minutes=5)
_QUOTED_WORDS = 20
_NOTES_READ = 100_000
_LINES = {
    "one": (
        'You said, "{quote}" Shall I forget that, and my replies to it?',
        "你说过：“{quote}”要我把这句话和我的回复都忘掉吗？",
    ),
    "many": (
        'You spoke of that {count} times, most lately, "{quote}" Shall I forget them all, and my replies to them?',
        "这件事你提过{count}次，最近一次是：“{quote}”要我把这些话和我的回复都忘掉吗？",
    ),
    "notes": (
        'I have a note, "{quote}" Shall I forget every note on that?',
        "我记着：“{quote}”要我把相关的笔记都忘掉吗？",
    ),
    "nothing": ("I can't find anything like that to forget.", "我没有找到这样的内容可以忘掉。"),
    "yes": ("All right, I'm forgetting it.", "好，我这就忘掉。"),
    "no": ("All right, I'll keep it.", "好，那我先记着。"),
}


@dataclass(frozen=True)
class ForgetOffer:
    ids: tuple[str, ...]  # with the request and the question, which both repeat the words
    question_id: str
    chinese: bool


@dataclass(frozen=True)
class ForgetStep:
    """What to say, and what is to happen if the turn is committed."""

    script: str
    offer: ForgetOffer | None = None
    erase: tuple[str, ...] = ()


class Forgetting:
    def __init__(self, memory: LearningMemory, log: MessageLog, user: str) -> None:
        self.offer: ForgetOffer | None = None
        self._memory = memory
        self._log = log
        self._user = user

    async def consider(
        self, persona: Persona, said: Message, reply_id: str, without: Sequence[str]
    ) -> ForgetStep | None:
        """None unless the words are such a request, or the answer to an offer. Nothing is written."""
        names, offer = (persona.name, *persona.aliases), self.offer
        request, answer = request_in(said.text, names), answer_in(said.text, names, "forget") if offer else None
        if request is None and answer is None:
            return None
        skipped = {said.id, *without}
        recent = [each for each in await self._log.latest(MOST_MESSAGES) if each.id not in skipped]
        if request is None:
            asked = offer and recent and recent[-1].id == offer.question_id
            if not (offer and asked and said.time - recent[-1].time < OFFER_LASTS):
                return None
            return ForgetStep(_LINES["yes" if answer else "no"][offer.chinese], erase=offer.ids if answer else ())
        if request.topic is None:
            found = _last_said([TranscriptLine(each.id, each.role, each.text) for each in recent], names)
        else:
            found = await self._about(persona, request.topic, skipped)
        chinese = has_han(said.text)
        if not found.ids:
            return ForgetStep(_LINES["nothing"][chinese])
        return ForgetStep(
            _question(found, names, chinese), ForgetOffer((*found.ids, said.id, reply_id), reply_id, chinese)
        )

    async def _about(self, persona: Persona, topic: str, skipped: set[str]) -> Targets:
        derived = Selection(["fact", "summary", "diary"], superseded=None)
        lines = [line for line in await self._memory.transcript(self._user, persona.id) if line.id not in skipped]
        notes = await self._memory.browse(self._user, persona.id, derived, _NOTES_READ)
        return await asyncio.to_thread(targets.about, topic, lines, notes, (persona.name, *persona.aliases))


def _last_said(lines: Sequence[TranscriptLine], names: Sequence[str]) -> Targets:
    """With all that followed it. An earlier request, and its yes or no, are not what "that" means."""
    said = [index for index, line in enumerate(lines) if line.role == "user"]
    while said:
        last = lines[said[-1]].text
        answered = answer_in(last, names, "forget") is not None and said[1:] and request_in(lines[said[-2]].text, names)
        if not answered and not request_in(last, names):
            return Targets((lines[said[-1]],), tuple(lines[said[-1] + 1 :]))
        said.pop()
    return Targets()


def _question(found: Targets, names: Sequence[str], chinese: bool) -> str:
    said = [line for line in found.said if not request_in(line.text, names)] or found.said
    kind = "many" if said[1:] else "one" if said else "notes"
    quote = shorten(" ".join((said[-1].text if said else found.notes[0].text).split()), _QUOTED_WORDS * (1 + chinese))
    ending = "" if quote[-1:] in ".!?…。！？" else "。" if chinese else "."
    return _LINES[kind][chinese].format(quote=quote + ending, count=len(said))
