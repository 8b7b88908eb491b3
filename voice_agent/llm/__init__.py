"""Streamed replies from any OpenAI-compatible server, or from the embedded llama.cpp one."""

from voice_agent.llm.config import LlmConfig
from voice_agent.llm.errors import ContextOverflow, LlmError, TakesNoImages, retrying
from voice_agent.llm.events import CompletionRecord
from voice_agent.llm.language_model import LanguageModel, LlmCheck, check_llm, list_models
from voice_agent.llm.messages import NEXT_WORDS, ChatMessage
from voice_agent.llm.remote import ModelList
from voice_agent.llm.tools import Tool, ToolCall

__all__ = [
    "NEXT_WORDS",
    "ChatMessage",
    "CompletionRecord",
    "ContextOverflow",
    "LanguageModel",
    "LlmCheck",
    "LlmConfig",
    "LlmError",
    "ModelList",
    "TakesNoImages",
    "Tool",
    "ToolCall",
    "check_llm",
    "list_models",
    "retrying",
]
