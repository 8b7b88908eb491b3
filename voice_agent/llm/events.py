"""The body of a streamed completion, as events, and the record of what they came to. No I/O."""

import codecs
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from voice_agent.language import estimate_tokens
from voice_agent.llm.errors import Complaint
from voice_agent.llm.tools import CallPiece, whole_characters

# Fewer new tokens than this measure the overhead of a request, not the speed of reading.
TIMED_TOKENS = 16
# A chunk has a few hundred bytes, and a whole reply sent as one some thousands.
MAX_EVENT_BYTES = 1_000_000


@dataclass(frozen=True)
class Usage:
    """In tokens. The prompt's include those that the server had cached."""

    prompt: int
    reply: int


@dataclass(frozen=True)
class StreamEvent:
    text: str = ""
    calls: tuple[CallPiece, ...] = ()
    reasoning: str = ""
    reading: bool = False  # llama.cpp has got further through the prompt
    finish: str | None = None
    prompt_speed: float | None = None  # tokens a second
    usage: Usage | None = None
    complaint: Complaint | None = None

    @property
    def written(self) -> str:
        return self.text + "".join(piece.name + piece.arguments for piece in self.calls)


@dataclass
class CompletionRecord:
    """What one question to a model came to, for whoever wants to look afterwards."""

    body: dict[str, Any] | None = None  # of the last attempt, as it was sent. Keys travel in headers, so it has none
    reply: str = ""  # before any filter
    counted: Usage | None = None  # by the server, which tells only at the end, if at all
    # Why the reply ended: "length" at the token limit, "cut_off" if the server ran on past it, or else the server's
    # word, such as "stop". None if the reply was not read to its end.
    finish: str | None = None

    def sent(self, body: dict[str, Any]) -> None:
        self.body, self.reply, self.counted, self.finish = body, "", None, None

    def received(self, event: StreamEvent) -> None:
        self.reply += whole_characters(event.written)
        self.counted = event.usage or self.counted
        self.finish = self.finish or event.finish

    def usage(self) -> Usage:
        """The server's count, or else an estimate."""
        if self.counted or self.body is None:
            return self.counted or Usage(0, 0)
        texts = [message["content"] for message in self.body["messages"]]
        texts += [json.dumps(tool, ensure_ascii=False) for tool in self.body.get("tools", ())]
        return Usage(sum(map(estimate_tokens, texts)), estimate_tokens(self.reply) if self.reply else 0)


class EventParser:
    """Server-sent events. The SDK's reader misses llama.cpp's `error` lines, and has no limit on a line's length.

    Lines are split as bytes, since text may hold characters that `splitlines` breaks at.
    """

    def __init__(self) -> None:
        self._rest = b""
        self._data = b""
        # JSON may spell an emoji as its two halves in UTF-16, and each may come in a chunk of its own.
        self._halves = codecs.getincrementaldecoder("utf-16-le")("ignore")

    def feed(self, block: bytes) -> list[StreamEvent]:
        *lines, self._rest = re.split(rb"\r\n|\n|\r(?=[^\n])", self._rest + block)
        events = [event for line in lines if (event := self._line(line))]
        if len(self._rest) + len(self._data) > MAX_EVENT_BYTES:
            events.append(StreamEvent(complaint=Complaint(None, "it sent an event with no end")))
        return events

    def _line(self, line: bytes) -> StreamEvent | None:
        name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if not line:
            self._data = b""
        if name not in (b"data", b"error"):  # older llama.cpp builds use a field of their own
            return None
        if value.strip() == b"[DONE]":
            return StreamEvent(finish="done")
        self._data += value
        try:
            payload = json.loads(self._data.decode(errors="replace"))
        except (ValueError, RecursionError):
            return None  # the data may go on in the next line
        self._data = b""
        event = read_event({"error": payload} if name == b"error" else payload)
        text = self._halves.decode(event.text.encode("utf-16-le", "surrogatepass"))
        return event if text == event.text else replace(event, text=text)


def read_event(payload: object) -> StreamEvent:
    """A chunk, or the whole answer of a server that does not stream. Any part can be absent or null."""
    body = _mapping(payload)
    if body.get("error") or body.get("object") == "error":
        return StreamEvent(complaint=Complaint.parse(None, body))
    choices = body.get("choices")
    choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
    delta = _mapping(choice.get("delta") or choice.get("message"))
    content = delta.get("content") or delta.get("refusal")
    if isinstance(content, list):
        content = "".join(text for part in content if isinstance(text := _mapping(part).get("text"), str))
    finish = choice.get("finish_reason") or (body.get("stop") is True and "stop")  # llama.cpp's own /completion
    return StreamEvent(
        text=content if isinstance(content, str) else "",
        calls=tuple(map(_call_piece, calls)) if isinstance(calls := delta.get("tool_calls"), list) else (),
        reasoning=str(delta.get("reasoning_content") or delta.get("reasoning") or ""),
        reading="prompt_progress" in body,
        finish=str(finish) if finish else None,
        prompt_speed=_prompt_speed(_mapping(body.get("timings"))),
        usage=_usage(body),
    )


def _call_piece(call: object) -> CallPiece:
    index, function = _mapping(call).get("index"), _mapping(_mapping(call).get("function"))
    arguments = function.get("arguments") or ""
    return CallPiece(
        index if isinstance(index, int) else None,
        str(function.get("name") or ""),
        arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _prompt_speed(timings: dict[str, Any]) -> float | None:
    match timings:
        case {"prompt_n": int(tokens), "prompt_ms": int(ms) | float(ms)} if tokens >= TIMED_TOKENS and ms > 0:
            return 1000 * tokens / ms
    return None


def _usage(body: dict[str, Any]) -> Usage | None:
    """Some servers fill it with zeros when they have not counted."""
    match body.get("usage"):
        case {"prompt_tokens": int(prompt), "completion_tokens": int(reply)} if prompt > 0 and reply >= 0:
            return Usage(prompt, reply)
    return None


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
