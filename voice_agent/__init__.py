"""A companion you talk to aloud. Besides its commands and routes, only `__all__` is offered to Python."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voice_agent import skills
    from voice_agent.companion import Companion
    from voice_agent.errors import VoiceAgentError
    from voice_agent.guard import Guard, GuardContext, RuleGuard

__version__ = version("voice-agent")
__all__ = ["Companion", "Guard", "GuardContext", "RuleGuard", "VoiceAgentError", "__version__", "skills"]
_HOMES = {"Companion": "companion", "VoiceAgentError": "errors"}


def __getattr__(name: str) -> object:
    """Imported on first use, since every command and child process loads this module."""
    if name not in __all__:
        raise AttributeError(f"module 'voice_agent' has no attribute {name!r}")
    if name == "skills":
        return import_module("voice_agent.skills")
    return getattr(import_module(f"voice_agent.{_HOMES.get(name, 'guard')}"), name)
