"""Goes once nothing imports it."""

from voice_agent.persona.model import EMOTIONS

__all__ = ["EMOTIONS"]
