"""A word to the model when a request that no rule understood reaches it, since it would gladly promise."""

import re

from voice_agent.language import has_han
from voice_agent.persona.model import Persona

_ASKS = re.compile(
    r"\b(?:remind (?:me|us)(?! (?:of|what|who|how|why)\b)|reminder|timer|alarm|wake me)|提醒|闹钟|[计定]时|叫醒", re.I
)


async def caution(user: str, persona: Persona, text: str, budget: int) -> list[str]:
    if not _ASKS.search(text):
        return []
    if has_han(text):
        return ["这句话没有设置任何提醒或闹钟。除非用工具设好了，否则不要答应提醒对方。"]
    return ["This message has set no reminder, timer or alarm. Promise none unless a tool sets it."]
