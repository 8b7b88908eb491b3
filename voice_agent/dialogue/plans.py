"""The plans that the user has told of."""

from collections.abc import Callable
from datetime import datetime

from voice_agent.memory import Item, Selection
from voice_agent.memory.learning import LearningMemory
from voice_agent.memory.learning.plans import Plan, plan_in

_MOST_FACTS = 300


async def plans_of(memory: LearningMemory, now: Callable[[], datetime], user: str, persona_id: str) -> list[Plan]:
    facts = await memory.browse(user, persona_id, Selection(["fact"]), _MOST_FACTS)
    return list(filter(None, (plan_of(fact, now()) for fact in facts)))


def plan_of(fact: Item, now: datetime) -> Plan | None:
    return plan_in(fact.text, fact.time.astimezone(now.tzinfo)) if fact.expires else None
