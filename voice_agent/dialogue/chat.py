"""An exchange in writing, where what is shown counts as heard."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.pipeline import respond
from voice_agent.errors import VoiceAgentError
from voice_agent.telemetry import Outcome


async def write_reply(exchange: Exchange) -> AsyncGenerator[str, None]:
    """The reply to a committed exchange, as it comes.

    Whatever was given out is stored, even if the model fails or the reader leaves.
    """
    text = ""
    outcome: Outcome = "interrupted"

    def store() -> None:
        exchange.record(text, len(text))

    exchange.conversation.writing.append(store)
    try:
        async with aclosing(respond(exchange)) as words:
            async for chunk in words:
                text += chunk
                if not exchange.answer:  # it takes its place in the history as it begins
                    store()
                yield chunk
        outcome = "heard"
    except Exception as error:
        exchange.trace.failed(error.code if isinstance(error, VoiceAgentError) else "error")
        raise
    finally:
        exchange.conversation.writing.remove(store)
        store()
        try:
            await exchange.stored()
        finally:
            exchange.finish(outcome)
