"""A resident's true answers about its life, and the news that it brings up itself."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from voice_agent import locales
from voice_agent.call.group.floor import EVENT_WORDS, topics
from voice_agent.errors import VoiceAgentError
from voice_agent.features.town import phrases, recollection, record
from voice_agent.features.town import store as store
from voice_agent.features.town.living import settle_in
from voice_agent.features.town.questions import LifeQuestion, parse_question
from voice_agent.features.town.recollection import ResidentAnswer
from voice_agent.features.town.state import NOTABLE
from voice_agent.features.town.talk import lines_of
from voice_agent.features.town.tick import as_known_by
from voice_agent.features.town.town import Town
from voice_agent.features.town.words import LANGUAGES, say, sentence
from voice_agent.features.town.world import World, seeded_rng
from voice_agent.language import estimate_tokens
from voice_agent.nlu.words import has
from voice_agent.persona.model import Persona
from voice_agent.skills.api import Answer, Arguments, Match, Request, Skill
from voice_agent.storage.members import LOCAL_USER

log = logging.getLogger(__name__)

MOST_TOKENS = 160
_SPOKEN_TOKENS = {"en": 70, "zh": 110}
_NEWS_FOR = timedelta(hours=20)


@dataclass(frozen=True)
class _Relevant:
    world: World
    asked: LifeQuestion
    account: ResidentAnswer


class TownReporter:
    def __init__(self, town: Town) -> None:
        self._town = town

    @property
    def _on(self) -> bool:
        """With its skill switched off, the town goes on, but no persona speaks of it."""
        return self._town.on and TownSkill.name not in self._town.settings().disabled_skills

    async def inform(self, user: str, persona: Persona, text: str, budget: int) -> Sequence[str]:
        """Notes for the prompt, if the words ask about the persona's life."""
        if not (found := await self._find(user, persona, text)):
            return []
        language = found.asked.language
        lead = locales.line(language, "town.lead", town=found.world.layout.name[language])
        told = found.account.within(min(budget, MOST_TOKENS) - estimate_tokens(lead))
        return [lead + told] if told else []

    async def answer(self, user: str, persona: Persona, text: str) -> str:
        """The whole reply to a plain question, or nothing."""
        found = await self._find(user, persona, text)
        plain = found and found.asked.plain and found.account.sure
        return found.account.within(_SPOKEN_TOKENS[found.asked.language]) if found and plain else ""

    async def news(
        self, user: str, persona: Persona, language: str
    ) -> tuple[str, Callable[[], Awaitable[None]]] | None:
        """The best of what is on its mind that this user has not been told, and how to note that they have."""
        town = self._town
        if language not in LANGUAGES or not self._on:
            return None
        if not (member := (await town.read_world()).members.get(persona.id)):
            return None
        state, told = await town.read(lambda db: (record.load(db), store.told(db, user, persona.id)))
        if not state or not (mind := state.residents.get(persona.id)):
            return None
        fresh = [e for e in mind.fresh if e.topic not in told and state.time - e.time < _NEWS_FOR]
        if not (entry := max(fresh, key=lambda each: (each.importance, each.time), default=None)):
            return None
        frames = [line for line in lines_of(member, "tell", language) if "{name}" not in line]
        frame = seeded_rng(state.seed, entry.id).choice(frames or [phrases.LINES["tell"][0][language == "zh"]])
        news = sentence(recollection.when(entry, state.time)[language] + as_known_by(entry, persona.id)[language])
        note = partial(store.note_told, user=user, persona=persona.id, topic=entry.topic, time=state.time)
        return say(frame, frame, news=news)[language], lambda: town.database.write(note)

    async def witnessed(self, persona_id: str, text: str, language: str) -> str | None:
        """Its own account of a recent event in town that it took part in, if the words are about one."""
        try:
            state = await self._town.read(record.load) if self._on else None
        except VoiceAgentError as error:
            log.warning("The town's record was left out of a group call: %s", error)
            return None
        mind, said = state.residents.get(persona_id) if state else None, topics(text)
        for entry in reversed(mind.fresh if mind else []):
            own = entry.own.get(persona_id) if entry.importance >= NOTABLE and not entry.confided else None
            if own and any(len(said & topics(own[each])) >= EVENT_WORDS for each in ("en", "zh")):
                return own[language]
        return None

    async def _find(self, user: str, persona: Persona, text: str) -> _Relevant | None:
        """Words that ask nothing of the town cost no reading. If the town fails, the turn goes on without it."""
        town = self._town
        try:
            world = self._on and (town.world or await town.read_world())
            if not world or persona.id not in world.members:
                return None
            if not (asked := parse_question(text, world, persona.id, town.now().replace(tzinfo=None))):
                return None
            if asked.subject != "topic" or asked.of_its_past:
                await town.be_current()
            found = await town.read(partial(_look, world=world, resident=persona.id, text=text))
            return found and await self._completed(found, user, persona.id, text)
        except Exception as error:
            log.warning(
                "The town's record was left out of a turn: %s", error, exc_info=not isinstance(error, VoiceAgentError)
            )
            return None

    async def _completed(self, found: _Relevant, user: str, resident: str, text: str) -> _Relevant:
        """With what only memory has: a match by meaning, and the owner's own news as the resident heard it."""
        memory, account, asked = self._town.memory, found.account, found.asked
        if asked.subject == "topic" and asked.of_its_past and not account.parts:
            recalled = await memory.recall(store.OWNER, resident, text, budget=MOST_TOKENS)
            ids = [id for id in recalled.matched if id.startswith(record.MEMORY_PREFIX) and id.endswith(asked.language)]
            for item in await memory.get(store.OWNER, resident, ids[:2]):
                account.add(item.text, NOTABLE)
            account.sure = False
        if user == LOCAL_USER and self._town.settings().town_sharing == "on":
            for reporter, id in account.confided:
                for item in await memory.get(user, reporter, [id]):
                    name = found.world.members[reporter].name[asked.language]
                    it = (
                        locales.line(asked.language, "town.you_said", it=item.text)
                        if item.origin == "quote"
                        else item.text
                    )
                    account.add(locales.line(asked.language, "town.told_me", who=name, it=it), 0.9)
        return found


def _look(connection: Connection, world: World, resident: str, text: str) -> _Relevant | None:
    state = record.load(connection)
    if not state or not (asked := parse_question(text, world, resident, state.time)):
        return None
    settle_in(world, state)
    return _Relevant(world, asked, recollection.recollect(connection, world, state, resident, asked))


class TownSkill(Skill):
    """The embedded models are too small to keep to their notes, so a plain question is answered without them."""

    name = "town"
    description = "Tells of the persona's day in town, its plans, its neighbours or the weather there."
    ability = "tell of your life in town"
    parameters = {  # noqa: RUF012
        "type": "object",
        "properties": {"question": {"type": "string", "description": 'Put plainly, as in "What did you do today?"'}},
        "required": ["question"],
    }
    read_only = True

    def __init__(self, town: Town) -> None:
        self._town, self._reporter = town, TownReporter(town)

    def offered(self, persona: Persona) -> bool:
        return self._town.on and (not self._town.world or persona.id in self._town.world.members)

    def check(self, request: Request, arguments: Arguments) -> bool:
        """The model may reword the question, but the user must have asked the persona one."""
        asks = has(request.text, "town.asking") or any(mark in request.text for mark in "?？")
        return asks and has(request.text, "town.of_you")

    def match(self, request: Request) -> Match | None:
        town, settings = self._town, self._town.settings()
        if settings.llm_url or (settings.llm_model or "").endswith(".gguf") or not town.on:
            return None
        if not town.world:  # it is not read yet, and `consider` may wait for that
            return Match(0.51)
        asked = parse_question(request.text, town.world, request.persona.id, request.now.replace(tzinfo=None))
        return Match(0.6) if asked and asked.plain else None

    async def consider(self, request: Request, arguments: Arguments) -> Answer | None:
        if "question" in arguments:
            notes = await self._reporter.inform(request.user, request.persona, arguments["question"], MOST_TOKENS)
            return Answer(notes=notes) if notes else None
        line = await self._reporter.answer(request.user, request.persona, request.text)
        return Answer(line) if line else None
