"""Which part of the history the model sees."""

from collections.abc import Sequence

from voice_agent.language import estimate_tokens
from voice_agent.storage.messages import Message

KEPT_MESSAGES = 30
MOST_MESSAGES = 44
TOKENS_PER_MESSAGE = 5  # the chat template's own


def cost(message: Message) -> int:
    return estimate_tokens(message.heard_text) + TOKENS_PER_MESSAGE


class HistoryWindow:
    """Its start stays put while it grows, then jumps, since each move costs the server's prefix cache."""

    def __init__(self) -> None:
        self._first: str | None = None

    def select(self, history: Sequence[Message], budget: int) -> Sequence[Message]:
        start = next((index for index, message in enumerate(history) if message.id == self._first), 0)
        kept = history[start:]
        if len(kept) >= MOST_MESSAGES or sum(map(cost, kept)) > budget:
            kept = kept[-KEPT_MESSAGES:]
            while kept and sum(map(cost, kept)) > budget * 2 // 3:
                kept = kept[1:]
        self._first = kept[0].id if kept else None
        return kept
