"""A conversation from Python, through the pipeline that calls and routes use."""

import os
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Self

from voice_agent.app import App
from voice_agent.configuration import Configuration
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.errors import VoiceAgentError
from voice_agent.memory.wire import read_user


class Companion:
    """Use it with `async with`. Keyword arguments are settings, and win over variables and files as flags do."""

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        self._app: App | None = None

    async def __aenter__(self) -> Self:
        if self._app:
            raise VoiceAgentError("This companion is open already.", "conflict")
        app = App(Configuration(self._settings, os.environ))
        try:
            await app.database.open()
            app.settle_persona()
            await app.llm.start()
            await app.skills.prepare()
            app.start_features()
            await app.start_learning()
            await app.memory.load_embedder()  # or a short program would end before it could recall by meaning
        except BaseException:
            await app.close()
            raise
        self._app = app
        return self

    async def __aexit__(self, *_: object) -> None:
        app, self._app = self._opened(), None
        await app.close()

    @property
    def notices(self) -> list[str]:
        """What works less well than it might, such as a smaller model that stands in for the default."""
        app = self._opened()
        return [notice.text for notice in (*app.notices, *app.start_notices)]

    async def reply(self, message: str, *, user: str | None = None, persona: str | None = None) -> str:
        """The whole answer. Each user has their own history and memory with each persona."""
        return "".join([words async for words in self.stream(message, user=user, persona=persona)]).strip()

    async def stream(
        self, message: str, *, user: str | None = None, persona: str | None = None
    ) -> AsyncGenerator[str, None]:
        """The answer as it is written. If the reader stops early, the history keeps only what was read."""
        if not 0 < len(text := message.strip()) <= pipeline.MAX_MESSAGE_CHARACTERS:
            raise VoiceAgentError(f"A message has 1 to {pipeline.MAX_MESSAGE_CHARACTERS:,} characters.", "invalid")
        conversation = await self._opened().conversation(read_user(user) if user else None, persona)
        exchange = pipeline.ask(conversation, text)
        exchange.commit()
        await exchange.stored()
        async with aclosing(write_reply(exchange)) as reply:
            async for words in reply:
                yield words

    def _opened(self) -> App:
        if self._app is None:
            raise VoiceAgentError("Open the companion first: `async with Companion() as companion`.", "not_ready")
        return self._app
