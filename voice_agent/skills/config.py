"""What the skills need to know of the settings, which are read afresh at each turn."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class SkillsConfig:
    enabled: bool = True
    disabled: Collection[str] = ()  # skills, by name
    tool_calls: bool = False  # whether the model is offered them
    search: str | None = None  # "ddgs", or the URL of a SearXNG server
    allowed_tools: Collection[str] = ()  # MCP tools that need not ask, by their names as skills
