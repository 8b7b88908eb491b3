"""Turning what was said into what is remembered: facts, summaries, the diary, and a persona's own memories."""

from voice_agent.memory.learning.chain import ChainConfig, ModelChain
from voice_agent.memory.learning.learner import Learner
from voice_agent.memory.learning.memory import LearningMemory

__all__ = ["ChainConfig", "Learner", "LearningMemory", "ModelChain"]
