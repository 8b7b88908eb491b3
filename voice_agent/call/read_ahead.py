"""Keeping the language model abreast of a call, so that little is left for it to read when the user stops."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from voice_agent.call.actions import Span
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange


class ReadAhead:
    """It gives way to the transcription that a turn waits for, and to the reply. What was read by then stays read."""

    def __init__(
        self,
        addressee: Callable[[str], Conversation],
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
    ) -> None:
        self.words = ""  # of the turn under way
        self._addressee = addressee
        self._spawn = spawn
        self._task: asyncio.Task[None] | None = None
        self._read: str | None = None  # the words that the task was given
        self._answer_id: str | None = None
        self._awaited: set[Span] = set()

    def begin(self, conversation: Conversation) -> None:
        """The call or a turn has begun, or a reply has ended."""
        if not conversation.llm.reads_ahead:
            self._spawn(conversation.warm())  # which only opens a connection, or wakes the model
        elif not self._awaited:
            self._run(conversation.warm())
            self._read = ""

    def follow(self) -> None:
        """The user has the floor. Call this as often as may be: it does nothing until their words change."""
        if self.words != self._read and not self._awaited:
            conversation = self._addressee(self.words)
            if conversation.llm.reads_ahead:
                self._run(conversation.warm(self.words))
            self._read = self.words

    def during(self, exchange: Exchange) -> None:
        """Some of its answer has been heard. Once that is all written, the model is free while the rest plays."""
        answer, text = exchange.answer, exchange.written
        free = exchange.conversation.llm.reads_ahead and not self._awaited
        if free and text and answer and answer.id != self._answer_id:
            self._answer_id = answer.id
            self._run(exchange.conversation.warm(answer=replace(answer, text=text, heard=len(text))))

    def transcribing(self, span: Span) -> None:
        self._awaited.add(span)
        self.stop()

    def transcribed(self, span: Span) -> None:
        self._awaited.discard(span)

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._read = None

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        self.stop()
        self._task = self._spawn(work)
