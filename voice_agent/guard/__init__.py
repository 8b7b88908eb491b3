"""A replaceable check before and after the model."""

from voice_agent.guard.interface import Guard, GuardContext, ReplyFilter
from voice_agent.guard.loading import load_guard
from voice_agent.guard.rules import RuleGuard

__all__ = ["Guard", "GuardContext", "ReplyFilter", "RuleGuard", "load_guard"]
