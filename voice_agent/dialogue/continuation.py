"""A reply that outgrows a small context goes on in another request."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from voice_agent.dialogue.prompt import MOST_REPLY_TOKENS, REPLY_TOKENS
from voice_agent.language import has_han
from voice_agent.llm import LlmError


@dataclass
class ReplySoFar:
    text: str = ""
    tokens_left: int = MOST_REPLY_TOKENS
    unfinished: bool = False

    def reached_limit(self, tokens: int) -> None:
        """The last request was allowed this many, and used them all."""
        self.tokens_left -= tokens
        self.unfinished = self.tokens_left >= REPLY_TOKENS


async def to_its_end(ask: Callable[[ReplySoFar], AsyncGenerator[str, None]]) -> AsyncGenerator[str, None]:
    """The words of one request, and of further ones for as long as each reaches its limit."""
    reply = ReplySoFar(unfinished=True)
    while reply.unfinished:
        reply.unfinished = False
        gap = " " if reply.text and not has_han(reply.text[-2:]) else ""
        try:
            async with aclosing(ask(reply)) as words:
                async for chunk in words:
                    chunk, gap = gap + chunk, ""
                    reply.text += chunk
                    yield chunk
        except LlmError as error:
            if not reply.text or error.code != "llm_empty":  # it may have had nothing to add
                raise
