"""Facts found by rule, with no model."""

from voice_agent.language import has_han
from voice_agent.memory.learning.facts import Fact
from voice_agent.memory.learning.rules_en import english_facts
from voice_agent.memory.learning.rules_zh import chinese_facts
from voice_agent.persona.text import clean

MOST_FACTS = 8  # from one message
_CHARACTERS_READ = 4000


def facts_in(text: str) -> list[Fact]:
    """What a user's message says about them. Of two facts on one subject, the later stands."""
    text = clean(text[:_CHARACTERS_READ])
    found = [*english_facts(text), *(chinese_facts(text) if has_han(text) else ())]
    return list({fact.subject or fact.text: fact for fact in found}.values())[:MOST_FACTS]
