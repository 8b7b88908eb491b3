"""A persona's scene, vitals and emotion, computed from elapsed time."""

from voice_agent.persona.life.life import Life
from voice_agent.persona.life.lines import describe_action
from voice_agent.persona.life.moment import Moment
from voice_agent.persona.life.mood import pace_of
from voice_agent.persona.life.status import Status

__all__ = ["Life", "Moment", "Status", "describe_action", "pace_of"]
