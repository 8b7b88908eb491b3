"""A small town where the personas live. `Town` runs it, and `Teller` answers for it in a conversation."""

from voice_agent.town.telling import Teller, TownSkill
from voice_agent.town.town import Town

__all__ = ["Teller", "Town", "TownSkill"]
