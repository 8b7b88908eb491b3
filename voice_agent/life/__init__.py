"""A persona's scene, vitals and emotion, computed from elapsed time."""

from voice_agent.life.life import Life
from voice_agent.life.lines import describe_action
from voice_agent.life.moment import Moment
from voice_agent.life.mood import pace_of
from voice_agent.life.status import Status, status_json

__all__ = ["Life", "Moment", "Status", "describe_action", "pace_of", "status_json"]
