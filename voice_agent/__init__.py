"""A companion you talk to aloud. Use it through its commands and routes; only `__all__` is offered to Python."""

from importlib.metadata import version

__version__ = version("voice-agent")
__all__ = ["__version__"]
