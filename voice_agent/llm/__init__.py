"""Streamed replies from any OpenAI-compatible server, or from the embedded llama.cpp one."""

from voice_agent.llm.check import LlmCheck, check_llm
from voice_agent.llm.config import LlmConfig
from voice_agent.llm.errors import ContextOverflow, LlmError
from voice_agent.llm.language_model import LanguageModel
from voice_agent.llm.messages import ChatMessage
from voice_agent.llm.tools import Tool, ToolCall

__all__ = [
    "ChatMessage",
    "ContextOverflow",
    "LanguageModel",
    "LlmCheck",
    "LlmConfig",
    "LlmError",
    "Tool",
    "ToolCall",
    "check_llm",
]
