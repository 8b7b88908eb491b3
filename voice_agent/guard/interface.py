"""What a guard is. Both of its checks run on the event loop while the user waits, so they must be quick."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class GuardContext:
    persona_name: str
    language: str
    system_prompt: str
    blocked_terms: tuple[str, ...] = ()
    deflections: tuple[str, ...] = ()  # the persona's own lines for changing the subject
    quotable: tuple[str, ...] = ()  # parts of the system prompt that it may well say


class ReplyFilter(Protocol):
    """One reply passes through it, in chunks of any size."""

    @property
    def stopped(self) -> bool:
        """The reply is over, and the model need write no more."""

    def feed(self, chunk: str) -> str:
        """The text that can be released now."""

    def finish(self) -> str:
        """The rest, once the model is done."""


class Guard(Protocol):
    def before(self, text: str, context: GuardContext) -> str | None:
        """A line to say instead of calling the model. It is also asked about drafts that are thrown away."""

    def after(self, context: GuardContext) -> ReplyFilter:
        """A fresh filter for one reply."""
