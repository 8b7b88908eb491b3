"""Which language model to use, and how long to wait for it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LlmConfig:
    """With no `url` the embedded server runs `model`, a catalogue name or a .gguf file."""

    url: str | None = None
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Deadlines:
    """In seconds. Only a model's own progress meets them; keep-alive comments and empty chunks do not."""

    first_token: float
    stall: float
    whole: float = 600  # of waiting for the server, so that a reply that trickles for ever has an end


HOSTED = Deadlines(first_token=30, stall=15, whole=180)
# A local server may first have to load the model from disk, and then reads the whole prompt on a CPU.
LOCAL = Deadlines(first_token=120, stall=30)
