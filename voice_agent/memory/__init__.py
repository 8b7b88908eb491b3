"""Lasting memory, for each user and persona apart. `Memory` is the way in."""

from voice_agent.memory.embedders import MemoryConfig
from voice_agent.memory.memory import Memory
from voice_agent.memory.results import Hit, Names, Recollection
from voice_agent.storage.items import Item, Kind, Scope, Selection
from voice_agent.storage.notes import Note

__all__ = ["Hit", "Item", "Kind", "Memory", "MemoryConfig", "Names", "Note", "Recollection", "Scope", "Selection"]
