"""One model's replies: the visible text, the retries that are worth a turn's time, and what they teach."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from voice_agent.llm import errors
from voice_agent.llm.config import Deadlines
from voice_agent.llm.connection import Connection, Rejected
from voice_agent.llm.dialect import Dialect
from voice_agent.llm.errors import ContextOverflow, LlmError
from voice_agent.llm.record import CompletionRecord
from voice_agent.llm.thinking import ThinkFilter
from voice_agent.llm.tools import CallPiece, Tool, ToolCall, assemble

RETRY_SECONDS = 0.2
PASSING_FAULTS = ("llm_unreachable", "llm_busy", "llm_failed", "llm_empty")
# The weight of a new measurement of prompt speed.
SMOOTHING = 0.3


class ThoughtTooLong(LlmError):
    """The limit was spent before the first visible word."""


class Chat:
    def __init__(
        self, connection: Connection, roots: tuple[str, ...], model: str, dialect: Dialect, deadlines: Deadlines
    ) -> None:
        self.model = model
        self.context_tokens: int | None = None
        self.prompt_speed: float | None = None
        self._connection = connection
        self._roots = roots
        self._dialect = dialect
        self._deadlines = deadlines

    @property
    def takes_tools(self) -> bool:
        return self._dialect.takes_tools

    def measured(self, speed: float | None) -> None:
        if speed:
            before = self.prompt_speed or speed
            self.prompt_speed = before + SMOOTHING * (speed - before)

    async def stream(
        self,
        messages: list[dict[str, str]],
        max_tokens: int,
        tools: Sequence[Tool] = (),
        calls: list[ToolCall] | None = None,
        receipt: CompletionRecord | None = None,
    ) -> AsyncGenerator[str, None]:
        roots, dialect, retried, spoke = self._roots, self._dialect, False, False
        while True:
            body: dict[str, Any] = {"messages": messages, **dialect.fields(max_tokens)}
            if tools and dialect.takes_tools:
                body["tools"] = [tool.as_json() for tool in tools]
                body |= {"tool_choice": "none"} if calls is None else {}
            try:
                async with aclosing(self._attempt(roots[0], dialect, body, receipt or CompletionRecord())) as outputs:
                    async for output in outputs:
                        if isinstance(output, ToolCall) and calls is None:
                            continue
                        if not spoke:  # only a correction that worked is kept
                            spoke, self._roots = True, roots[:1]
                            self._dialect = replace(dialect, preopened=self._dialect.preopened)
                        if isinstance(output, str):
                            yield output
                        elif calls is not None:
                            calls.append(output)
                if not spoke:  # Ollama has no tool_choice
                    tools = ()
                    continue
                return
            except Rejected as rejection:
                failure = self._explained(rejection)
                if spoke:
                    raise failure from None
                refused = "tools" in body and failure.code in ("llm_failed", "llm_model", "llm_unreachable")
                if refused and (corrected := dialect.without_tools(rejection.complaint)):
                    dialect = corrected
                    continue
                if failure.code == "llm_unreachable" and roots[1:]:
                    roots = roots[1:]
                    continue
                if failure.code == "llm_failed" and (corrected := dialect.corrected(rejection.complaint)):
                    dialect = corrected
                    continue
                if retried or failure.code not in PASSING_FAULTS or not _may_pass_soon(rejection):
                    raise failure from None
            except ThoughtTooLong:
                if dialect.thinks:
                    raise
                dialect = replace(dialect, thinks=True)
                continue
            except LlmError as failure:
                if spoke or retried or failure.code not in PASSING_FAULTS:
                    raise
            retried = True
            await asyncio.sleep(RETRY_SECONDS)

    async def _attempt(
        self, root: str, dialect: Dialect, body: dict[str, Any], receipt: CompletionRecord
    ) -> AsyncGenerator[str | ToolCall, None]:
        address = self._connection.address
        body = {"model": self.model, "stream": True, **body}
        receipt.sent(body)
        events = self._connection.events(address.url(root, "/chat/completions"), body, self._deadlines)
        thoughts = ThinkFilter(self._dialect.preopened)
        pieces: list[CallPiece] = []
        finish, wrote, spoke = None, False, False
        async with aclosing(events):
            async for event in events:
                self.measured(event.prompt_speed)
                receipt.received(event)
                finish = finish or event.finish
                pieces += event.calls if "tools" in body else ()
                wrote |= bool(event.text or event.reasoning)
                if event.reasoning:  # this server takes the thoughts out itself
                    thoughts.holding = False
                text = thoughts.feed(event.text)
                if thoughts.saw_bare_close:
                    self._dialect = replace(self._dialect, preopened=True)
                if text:
                    spoke = True
                    yield text
        cut_short = finish == "length"
        if thoughts.holding and wrote and not cut_short:
            self._dialect = replace(self._dialect, preopened=False)
        if not (thoughts.holding and cut_short) and (text := thoughts.flush()):
            spoke = True
            yield text
        if finish in ("error", "abort", "insufficient_system_resource"):
            raise errors.broke_off(address.label)
        for call in assemble(pieces):
            spoke = True
            yield call
        if spoke:
            return
        if dialect.vendor == "lmstudio" and not wrote:  # its only sign of an overflow
            raise ContextOverflow
        if cut_short:
            raise ThoughtTooLong(
                f"The model {self.model!r} used its whole reply on thinking; choose one that does not think.",
                "llm_empty",
            )
        raise errors.said_nothing(address.label)

    def _explained(self, rejection: Rejected) -> LlmError:
        self.context_tokens = rejection.complaint.context_tokens or self.context_tokens
        return rejection.complaint.explain(self._connection.address.label, self.model, self._connection.key)


def _may_pass_soon(rejection: Rejected) -> bool:
    status = rejection.complaint.status
    return (status is None or status in (409, 429) or status >= 500) and rejection.retry_after in (None, "0")
