"""The one place where a question to a language model is asked again."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from voice_agent.llm.errors import LlmError

# A new server may refuse five fields one by one, and a prompt may then need trimming several times.
MOST_ATTEMPTS = 16
# Somebody is waiting in silence. They are better told of a fault that takes this long to pass, or that comes back.
PAUSE_LIMIT_SECONDS = 1.0
# No attempt is begun later than this. It is as long as a local model may take over its first word.
DEADLINE_SECONDS = 120.0


async def retrying(
    attempt: Callable[[], AsyncGenerator[str, None]], recover: Callable[[LlmError], bool] | None = None
) -> AsyncGenerator[str, None]:
    """The text of the first `attempt()` that gives any. A failure after that is raised, as words cannot be unsaid.

    `recover` is offered each failure that asking again would not mend. It returns True if it has changed what the next
    attempt will ask.
    """
    now = asyncio.get_running_loop().time
    deadline, paused, spoke = now() + DEADLINE_SECONDS, False, False
    for attempts_left in reversed(range(MOST_ATTEMPTS)):
        try:
            async with aclosing(attempt()) as texts:
                async for text in texts:
                    spoke |= bool(text)
                    yield text
            return
        except LlmError as error:
            pause = error.retry_after
            if spoke or not attempts_left or now() > deadline:
                raise
            if pause and pause < PAUSE_LIMIT_SECONDS and not paused:
                paused = True
                await asyncio.sleep(pause)
            elif pause != 0 and not (recover and recover(error)):
                raise
