"""What the skills need to know of the settings, which are read afresh at each turn."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class SkillsConfig:
    enabled: bool = True
    disabled: Collection[str] = ()  # skills, by name
