"""One model's completions: the visible text of each, and what its failure teaches for the next attempt."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from voice_agent.llm import errors
from voice_agent.llm.config import Deadlines
from voice_agent.llm.connection import Connection, Rejected
from voice_agent.llm.dialect import THINKING_TOKENS, Dialect
from voice_agent.llm.errors import Complaint, ContextOverflow, LlmError
from voice_agent.llm.events import CompletionRecord, StreamEvent
from voice_agent.llm.markup import MarkupFilter
from voice_agent.llm.messages import ChatMessage, alternate, tools_of
from voice_agent.llm.tools import CallPiece, ToolCall, assemble, read_calls

RETRY_SECONDS = 0.2
PASSING_FAULTS = ("llm_unreachable", "llm_busy", "llm_failed", "llm_empty")
# The weight of a new measurement of prompt speed.
SMOOTHING = 0.3
# Of prompts that are between two attempts. More are left over only from callers that gave up.
MOST_CORRECTIONS = 64
# A token averages four characters of English. A server that writes twice that, and this much more, ignores the limit.
CHARACTERS_PER_TOKEN, SPARE_CHARACTERS = 8, 1000


@dataclass(frozen=True)
class Approach:
    """Where and how a request is made."""

    roots: tuple[str, ...]  # the first is tried
    dialect: Dialect
    offers_tools: bool = True


class Chat:
    """What is known of one model at one server."""

    def __init__(
        self, connection: Connection, roots: tuple[str, ...], model: str, dialect: Dialect, deadlines: Deadlines
    ) -> None:
        self.connection = connection
        self.model = model
        self.deadlines = deadlines
        self.approach = Approach(roots, dialect)
        self.preopened = dialect.preopened
        self.context_tokens: int | None = None
        self.prompt_speed: float | None = None
        # By the hash of a prompt. Until a correction has worked, it is tried only on the prompt that called for it.
        self.corrections: dict[int, Approach] = {}

    @property
    def takes_tools(self) -> bool:
        return self.approach.dialect.takes_tools

    def measured(self, speed: float | None) -> None:
        if speed:
            before = self.prompt_speed or speed
            self.prompt_speed = before + SMOOTHING * (speed - before)


class Completion:
    """One attempt at a reply. Pass each of its `events` to `feed` until it is `cut_off`, then call `finish`.

    Whatever those raise goes to `failure`.
    """

    def __init__(
        self,
        chat: Chat,
        messages: Sequence[ChatMessage],
        max_tokens: int,
        calls: list[ToolCall] | None = None,
        record: CompletionRecord | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        self._has_schema = schema is not None
        self._has_image = any(message.image for message in messages)
        self._chat, self._calls, self._record = chat, calls, record or CompletionRecord()
        self._server = chat.connection.address.label
        self._prompt = hash(tuple(message.content for message in messages))
        self._approach = approach = chat.corrections.pop(self._prompt, chat.approach)
        self._tools = tools_of(messages) if approach.offers_tools and approach.dialect.takes_tools else []
        self._body: dict[str, Any] = {"model": chat.model, "stream": True, "messages": alternate(messages)}
        self._body |= approach.dialect.fields(max_tokens, schema)
        if self._tools:
            self._body["tools"] = [tool.as_json() for tool in self._tools]
            self._body |= {"tool_choice": "none"} if calls is None else {}
        self._markup = MarkupFilter(chat.preopened, [tool.name for tool in self._tools], self._has_schema)
        # Not every server counts thoughts against the limit.
        self._room = CHARACTERS_PER_TOKEN * self._body[approach.dialect.limit_name] + SPARE_CHARACTERS
        self._room_to_think = CHARACTERS_PER_TOKEN * THINKING_TOKENS + self._room
        self._pieces: list[CallPiece] = []
        self._wrote = self._spoke = False

    @property
    def cut_off(self) -> bool:
        return self._record.finish == "cut_off"

    def events(self) -> AsyncGenerator[StreamEvent, None]:
        connection = self._chat.connection
        self._record.sent(self._body)
        url = connection.address.url(self._approach.roots[0], "/chat/completions")
        return connection.events(url, self._body, self._chat.deadlines)

    def feed(self, event: StreamEvent) -> str:
        """The text that can be said now."""
        if len(event.text) > self._room:
            event = replace(event, text=event.text[: self._room + 1])
        self._room -= len(event.written) or len(event.calls)
        self._room_to_think -= len(event.reasoning)
        self._chat.measured(event.prompt_speed)
        self._record.received(event)
        if min(self._room, self._room_to_think) < 0:
            self._record.finish = "cut_off"
        self._pieces += event.calls if self._tools else ()
        self._wrote |= bool(event.text or event.reasoning)
        if event.reasoning:
            self._markup.thoughts_come_apart()
        text = self._markup.feed(event.text)
        self._chat.preopened |= self._markup.saw_bare_close
        if text:
            self._worked()
        return text

    def finish(self) -> str:
        """The text that was held back. It hands over the tool calls, and raises if the reply came to nothing."""
        markup, cut_short = self._markup, self._record.finish in ("length", "cut_off")
        if self._record.finish in ("error", "abort", "insufficient_system_resource"):
            raise errors.broke_off(self._server)
        if markup.holding and self._wrote and not cut_short:
            self._chat.preopened = False
        text = "" if markup.holding and cut_short else markup.flush()
        calls = assemble(self._pieces) or [call for each in markup.calls for call in read_calls(each, self._tools)]
        if self._calls is not None:
            self._calls += calls
        if text or (calls and self._calls is not None):
            self._worked()
        if not self._spoke:
            raise self._silence(cut_short, bool(self._tools and (calls or markup.calls)))
        return text

    def failure(self, cause: LlmError | Rejected) -> LlmError:
        """The error for the caller, which says whether to ask again."""
        chat, may_pass = self._chat, True
        if isinstance(cause, LlmError):
            error = cause
        elif self._has_image and errors.NO_IMAGES.search(cause.complaint.message):
            return errors.TakesNoImages(chat.model)
        else:
            complaint = cause.complaint
            chat.context_tokens = complaint.context_tokens or chat.context_tokens
            error = complaint.explain(self._server, chat.model, chat.connection.key)
            if not self._spoke and (corrected := self._corrected(complaint, error.code)):
                return self._again(error, corrected)
            status = complaint.status
            may_pass = (status is None or status in (409, 429) or status >= 500) and cause.retry_after in (None, "0")
        settled = self._spoke or error.retry_after is not None or isinstance(error, errors.ThoughtTooLong)
        if may_pass and error.code in PASSING_FAULTS and not settled:
            return self._again(error, self._approach, RETRY_SECONDS)
        return error

    def _worked(self) -> None:
        if not self._spoke:
            self._spoke = True
            self._chat.approach = Approach(self._approach.roots[:1], self._approach.dialect)

    def _silence(self, cut_short: bool, called: bool) -> LlmError:
        approach, dialect = self._approach, self._approach.dialect
        if called:  # a tool that it lacks, or although told not to: Ollama has no tool_choice
            return self._again(errors.said_nothing(self._server), replace(approach, offers_tools=False))
        if dialect.vendor == "lmstudio" and not self._wrote:  # its only sign of an overflow
            return ContextOverflow()
        if not cut_short:
            return errors.said_nothing(self._server)
        error = errors.ThoughtTooLong(self._chat.model)
        return error if dialect.thinks else self._again(error, replace(approach, dialect=replace(dialect, thinks=True)))

    def _corrected(self, complaint: Complaint, code: str) -> Approach | None:
        approach = self._approach
        if self._has_schema and code == "llm_failed" and (dialect := approach.dialect.without_schema(complaint)):
            return replace(approach, dialect=dialect)
        suspect = self._tools and code in ("llm_failed", "llm_model", "llm_unreachable")
        if suspect and (dialect := approach.dialect.without_tools(complaint)):
            return replace(approach, dialect=dialect)
        if code == "llm_unreachable" and approach.roots[1:]:
            return replace(approach, roots=approach.roots[1:])
        if code == "llm_failed" and (dialect := approach.dialect.corrected(complaint)):
            return replace(approach, dialect=dialect)
        return None

    def _again(self, error: LlmError, approach: Approach, pause: float = 0) -> LlmError:
        corrections = self._chat.corrections
        if len(corrections) >= MOST_CORRECTIONS:
            del corrections[next(iter(corrections))]
        if approach != self._chat.approach:
            corrections[self._prompt] = approach
        error.retry_after = pause
        return error
