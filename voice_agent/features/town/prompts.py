"""What a model is asked about a pending choice, and what of its answer is believed. No I/O."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, StrictInt, ValidationError

from voice_agent.features.town.state import DialogueLine
from voice_agent.features.town.tick import Decision, PendingChoice
from voice_agent.features.town.world import ResidentProfile, World
from voice_agent.memory.learning.digest import Question
from voice_agent.memory.learning.terms import length, particulars, terms
from voice_agent.persona.macros import expand_for_speech, names_for
from voice_agent.persona.prompt import user_text
from voice_agent.persona.text import cut, language_of

_TRAIT_TOKENS = 50
_MOST_WORDS = 60  # or Chinese characters, in a line
_ALIKE = 0.7
_NOT_SPEECH = re.compile(r"[{}\[\]<>*_#|\\`\x00-\x1f\ud800-\udfff]|https?:|\b(?:json|rewrite|AI)\b|改写", re.IGNORECASE)
_INSTRUCTIONS = {
    ("plan", "en"): "Choose the two options that this character would most like today, the best first. "
    'Answer with JSON alone, in the form {"choices": [NUMBER, NUMBER]}.',
    ("plan", "zh"): '选出这个角色今天最想做的两件事，最想做的放前面。只回答 JSON，格式：{"choices": [编号, 编号]}。',
    ("react", "en"): 'Choose what this character does now. Answer with JSON alone, in the form {"choices": [NUMBER]}.',
    ("react", "zh"): '选出这个角色现在会怎么做。只回答 JSON，格式：{"choices": [编号]}。',
    ("talk", "en"): "Rewrite each numbered line as its speaker would say it, so that the talk flows. Keep every fact, "
    "add none, and let nobody echo the other. "
    'Answer with JSON alone, one text for each line: {"lines": ["...", "..."]}.',
    ("talk", "zh"): "按说话人的口吻改写每一句，让对话更自然。保留所有事实，不要添加，不要互相重复。"
    '只回答 JSON，每句一项：{"lines": ["...", "..."]}。',
}


_Number = Annotated[StrictInt, BeforeValidator(lambda it: int(it) if isinstance(it, str) else it)]


class _Choices(BaseModel):
    choices: Annotated[list[_Number], Field(min_length=1, max_length=3)]


class _Lines(BaseModel):
    lines: list[str]


def question(world: World, pending: PendingChoice, recalled: Sequence[str], language: str) -> Question:
    entry = pending.entry
    parts = [_portrait(world.members[who], language) for who in (entry.own if entry else [pending.resident])]
    if recalled:
        name = world.members[pending.resident].name[language]
        parts += [f"{name}记得：" if language == "zh" else f"{name} remembers:", *(f"- {each}" for each in recalled)]
    items = [each[language] for each in pending.options]
    items += [f"{world.members[line.speaker].name[language]}: {line.text[language]}" for line in _lines(pending)]
    parts += [pending.situation[language], *(f"{number}. {item}" for number, item in enumerate(items, 1))]
    return Question(_INSTRUCTIONS[pending.kind, language], user_text("\n".join(parts)))


def read(world: World, pending: PendingChoice, asked: Question, reply: str, language: str) -> Decision | None:
    """None unless all of it can be used."""
    try:
        value = json.JSONDecoder().raw_decode(reply, reply.index("{"))[0]
        if pending.kind == "talk":
            return _talk(world, _lines(pending), _Lines.model_validate(value).lines, asked, language)
        choices = [number - 1 for number in _Choices.model_validate(value).choices]
    except (ValueError, ValidationError, RecursionError):
        return None
    fitting = len(set(choices)) == len(choices) and (pending.kind == "plan" or len(choices) == 1)
    return Decision(choices) if fitting and all(0 <= each < len(pending.options) for each in choices) else None


def _lines(pending: PendingChoice) -> list[DialogueLine]:
    return pending.entry.lines if pending.entry else []


def _portrait(member: ResidentProfile, language: str) -> str:
    persona, names = member.persona, names_for(member.persona, None)
    traits = (persona.description, persona.temperament, persona.speaking_style)
    told = (cut(expand_for_speech(each[:1000], names), _TRAIT_TOKENS, mid_sentence=True) for each in traits)
    return f"{member.name[language]}: {' '.join(' '.join(told).split())}"


def _talk(
    world: World, drafts: list[DialogueLine], texts: list[str], asked: Question, language: str
) -> Decision | None:
    if len(texts) != len(drafts):
        return None
    lines, known = [], terms(asked.material)
    briefing = asked.material.partition("\n1. ")[0] + asked.instruction
    for draft, text in zip(drafts, texts, strict=True):
        own = "|".join(map(re.escape, world.members[draft.speaker].persona.names))
        line = re.sub(rf"^(?:\d+\. )?(?:(?:{own}) ?[:：] ?)?", "", " ".join(text.split())).strip('"“” ')
        line = draft.text[language] if draft.fixed else line
        words = re.findall(r"\w+", line.casefold())
        sound = (
            0 < length(line) <= _MOST_WORDS
            and len(line) <= 10 * _MOST_WORDS
            and language_of(line) == language
            and not _NOT_SPEECH.search(line)
            and not re.match(r"\w+ ?[:：]", line)  # in another's name
            and not particulars(line) - known
            and len(set(words)) > len(words) / 2
            and not (len(line) > 20 and line in briefing and line != draft.text[language])
        )
        # A line that carries news must keep it. Any other may not carry much more than it did.
        gist = terms(draft.gist[language]) if draft.gist else set()
        kept = len(gist & terms(line)) >= 0.6 * len(gist) and length(line) <= length(draft.text[language]) * 2 + 8
        if not (sound and kept):
            return None
        lines.append(line)
    if any(SequenceMatcher(None, a.casefold(), b.casefold()).ratio() > _ALIKE for a, b in combinations(lines, 2)):
        return None
    return Decision(lines=lines, language=language)
