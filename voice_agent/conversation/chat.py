"""An exchange in writing, where what is shown counts as heard."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from voice_agent.conversation.pipeline import Exchange


async def write_reply(exchange: Exchange) -> AsyncGenerator[str, None]:
    """The reply to a committed exchange, as it comes.

    Whatever was given out is stored, even if the model fails or the reader leaves.
    """
    text = ""
    try:
        async with aclosing(exchange.words()) as words:
            async for chunk in words:
                text += chunk
                yield chunk
    finally:
        exchange.record(text, len(text))
        await exchange.stored()
