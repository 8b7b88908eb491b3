"""A small town where the personas live. `Town` runs it, and `TownReporter` answers for it in a conversation."""

from voice_agent.features.town.reporter import TownReporter, TownSkill
from voice_agent.features.town.town import Town

__all__ = ["Town", "TownReporter", "TownSkill"]
