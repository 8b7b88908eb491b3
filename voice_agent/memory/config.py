"""What the app tells memory of the settings."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class MemoryConfig:
    embeddings: str = "default"  # "default", "off", an embedder in the catalogue, or the model at `embeddings_url`
    embeddings_url: str | None = None
    embeddings_api_key: str | None = field(default=None, repr=False)
