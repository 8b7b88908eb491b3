"""Downloads, converts and locates models."""

from voice_agent.model_store.catalog import ModelInfo
from voice_agent.model_store.errors import ModelError
from voice_agent.model_store.job import Progress
from voice_agent.model_store.store import ChatModel, ModelStore

__all__ = ["ChatModel", "ModelError", "ModelInfo", "ModelStore", "Progress"]
