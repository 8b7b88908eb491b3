"""What a message asks of which skills. Nothing here has an effect."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from voice_agent import locales
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.glossary import is_parsed
from voice_agent.nlu.router import Router
from voice_agent.nlu.splitting import Part, split
from voice_agent.skills.api import Arguments, Match, Request, Skill, Unparsed
from voice_agent.skills.translated import glossed

log = logging.getLogger(__name__)
T = TypeVar("T")

THRESHOLD = 0.5
_UNPARSED = 0.55  # its confidence: below any skill that has read every word
_PLAINLY = 0.9
# A longer message is no command, and a careless pattern could take long over it.
MOST_CHARACTERS = 500
MOST_REQUESTS = 5  # in one message


@dataclass(frozen=True)
class Choice:
    skill: Skill
    request: Request
    arguments: Arguments
    confidence: float = 1
    follows: bool = False  # it answers the skill's own question
    routed: bool = False  # it is of one request, where a `match` is of the whole message
    unparsed: Unparsed | None = None
    inferred: bool = False  # a model chose the arguments
    confirm: str = ""  # to ask before acting, if the skill itself asks nothing


@dataclass(frozen=True)
class Understanding:
    # Ways to read the message, best first. Each has a choice for each request in it, in the order said.
    readings: Sequence[Sequence[Choice]] = ()
    parts: Sequence[Part] = ()  # its requests, whether or not a skill is there for them
    leanings: frozenset[str] = frozenset()  # the topics that it could be a request for, even if it is likelier talk


async def understand(
    request: Request, skills: Sequence[Skill], router: Router, asked: tuple[Skill, Arguments] | None = None
) -> Understanding:
    """`asked` is a skill that waits for a detail, with what it knows."""
    if len(request.text) > MOST_CHARACTERS:
        return Understanding()
    if is_parsed(request.language):
        return await _read(request, skills, router, asked)
    # The first of three ways that finds a request: its glossary, the words as they are, and its meaning.
    if (english := glossed(request)) and (found := await _read(english, skills, router, asked)).readings:
        return found
    found = await _read(request, skills, router, asked)
    if sure := [reading for reading in found.readings if all(map(_reads_as_it_is, reading))]:
        return replace(found, readings=sure)
    routing = await router.route_across(request.text)
    if routing is None or not routing.routes:
        return Understanding(leanings=routing.leanings if routing else frozenset())
    request, topic = replace(request, words=request.text), routing.routes[0].skill
    offered = (skill for skill in skills if skill.name == topic and skill.parameters and skill.offered(request.persona))
    choices = [[Choice(skill, request, {}, _UNPARSED, routed=True, unparsed=Unparsed())] for skill in offered]
    return Understanding(choices, [Part(request.text, routing.routes)], routing.leanings)


def _reads_as_it_is(choice: Choice) -> bool:
    """A user's own skill may know the language. For ours it has to be a few words of plain English after all."""
    if choice.skill.name not in locales.topics():
        return True
    return choice.request.text.isascii() and choice.confidence >= _PLAINLY


async def _read(
    request: Request, skills: Sequence[Skill], router: Router, asked: tuple[Skill, Arguments] | None
) -> Understanding:
    readings: list[list[Choice]] = []
    if asked and not has_correction(request.words):
        skill, known = asked
        if isinstance(match := _guarded(skill, partial(skill.follow_up, request, dict(known))), Match):
            readings.append([Choice(skill, request, match.arguments, match.confidence, follows=True)])
    for skill in skills:
        if isinstance(match := _guarded(skill, partial(skill.match, request)), Match):
            readings.append([Choice(skill, request, match.arguments, match.confidence)])
    found = await split(request.text, request.persona.names, router)
    parts = found.requests[:MOST_REQUESTS]
    each = [_choices(replace(request, words=part.words, talk=found.talk), part, skills) for part in parts]
    if len(each) == 1:
        readings += [[choice] for choice in each[0]]
    elif any(each):
        readings.append([max(choices, key=lambda choice: choice.confidence) for choices in each if choices])
    rated = [(max(choice.confidence for choice in reading), reading) for reading in readings]
    best_first = sorted((each for each in rated if each[0] > THRESHOLD), key=lambda each: -each[0])
    return Understanding([reading for _, reading in best_first], found.requests, found.leanings)


def _choices(request: Request, part: Part, skills: Sequence[Skill]) -> list[Choice]:
    by_name, choices = {skill.name: skill for skill in skills}, []
    for route in part.routes:
        if skill := by_name.get(route.skill):
            parsed = _guarded(skill, partial(skill.parse, request, route.intent))
            if isinstance(parsed, Match) and not part.doubtful:
                choices.append(Choice(skill, request, parsed.arguments, parsed.confidence, routed=True))
            elif parsed:
                unparsed = parsed if isinstance(parsed, Unparsed) and not part.doubtful else Unparsed()
                choices.append(Choice(skill, request, unparsed.arguments, _UNPARSED, routed=True, unparsed=unparsed))
    return choices


def _guarded(skill: Skill, read: Callable[[], T | None]) -> T | None:
    try:
        found = read()
        if found and not isinstance(found, Unparsed) and not (isinstance(found, Match) and found.confidence >= 0):
            raise TypeError(f"it should return a Match or None, not {found!r}")
        return found
    except Exception:
        log.exception("The rule of the skill %s failed", skill.name)
        return None
