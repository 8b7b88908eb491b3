"""What a persona brings up by itself: a plan whose time has passed, and its own mood. No model is asked."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

from voice_agent import locales
from voice_agent.dialogue.plans import plan_of
from voice_agent.language import has_han
from voice_agent.memory.learning import LearningMemory
from voice_agent.memory.learning.terms import terms
from voice_agent.persona.life import Life
from voice_agent.persona.model import Persona
from voice_agent.storage import remarks
from voice_agent.storage.database import Database
from voice_agent.storage.items import Selection

# A line to say, and what to await once it has been heard.
Topic = tuple[str, Callable[[], Awaitable[object]]]

STALE = timedelta(days=14)  # a plan that is further behind is not asked about
SAME_MOOD = timedelta(hours=20)  # before it is remarked on again
_MOST_READ = 300
# Vitals give at least this. What is left of a passing feeling after five idle minutes is less.
_SETTLED = 0.3
_MOODS = ("hungry", "tired", "sad", "happy")


class Topics:
    def __init__(self, database: Database, memory: LearningMemory, life: Life, now: Callable[[], datetime]) -> None:
        self._database = database
        self._memory = memory
        self._life = life
        self._now = now

    async def plan(self, user: str, persona: Persona, language: str) -> Topic | None:
        """Facts are read afresh each time, so one that was forgotten is never asked about."""
        now, raised = self._now(), await self._raised(user, persona)
        for fact in await self._memory.browse(user, persona.id, Selection(["fact"]), _MOST_READ):
            # By its message, since a correction makes the same fact anew.
            topic = f"plan:{next(iter(fact.sources), fact.id)}"
            plan = None if topic in raised or has_han(fact.text) != (language == "zh") else plan_of(fact, now)
            if plan is None or not plan.over <= now < plan.over + STALE:
                continue
            since = await self._memory.browse(user, persona.id, Selection(["message"], plan.begun), _MOST_READ)
            words = terms(plan.deed)
            if not any(
                2 * len(words & terms(said.text)) >= len(words)
                for said in since
                if said.time > fact.time + timedelta(hours=1)
            ):
                quote = fact.text.rstrip(".。") + ("。" if language == "zh" else ".")
                return self._remark(locales.line(language, "facts.how_did_it_go", quote=quote), user, persona, topic)
        return None

    async def mood(self, user: str, persona: Persona, language: str) -> Topic | None:
        status = await self._life.status(user, persona)
        if status.emotion not in _MOODS or status.intensity < _SETTLED or status.activity == "resting":
            return None
        topic = f"mood:{status.emotion}"
        moods = {name: time for name, time in (await self._raised(user, persona)).items() if name.startswith("mood:")}
        if moods and max(moods, key=moods.__getitem__) == topic and abs(self._now() - moods[topic]) < SAME_MOOD:
            return None
        return self._remark(locales.line(language, f"small_talk.{status.emotion}"), user, persona, topic)

    async def _raised(self, user: str, persona: Persona) -> dict[str, datetime]:
        return await self._database.read(partial(remarks.raised, user=user, persona=persona.id))

    def _remark(self, line: str, user: str, persona: Persona, topic: str) -> Topic:
        return line, lambda: self._database.write(
            lambda db: remarks.note_topic(db, user, persona.id, topic, self._now())
        )
