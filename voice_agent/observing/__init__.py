"""Seeing inside: a record of each turn, the totals behind /metrics, and the last prompt."""

from voice_agent.observing.observer import Observer
from voice_agent.observing.trace import Trace

__all__ = ["Observer", "Trace"]
