"""What one question to a model came to, for whoever wants to look afterwards."""

import json
from dataclasses import dataclass
from typing import Any

from voice_agent.language import estimate_tokens
from voice_agent.llm.events import StreamEvent, Usage


@dataclass
class CompletionRecord:
    body: dict[str, Any] | None = None  # of the last attempt, as it was sent. Keys travel in headers, so it has none
    reply: str = ""  # before any filter
    counted: Usage | None = None  # by the server, which tells only at the end, if at all

    def sent(self, body: dict[str, Any]) -> None:
        self.body, self.reply, self.counted = body, "", None

    def received(self, event: StreamEvent) -> None:
        self.reply += event.text + "".join(piece.name + piece.arguments for piece in event.calls)
        self.counted = event.usage or self.counted

    def usage(self) -> Usage:
        """The server's count, or else an estimate."""
        if self.counted or self.body is None:
            return self.counted or Usage(0, 0)
        texts = [message["content"] for message in self.body["messages"]]
        texts += [json.dumps(tool, ensure_ascii=False) for tool in self.body.get("tools", ())]
        return Usage(sum(map(estimate_tokens, texts)), estimate_tokens(self.reply) if self.reply else 0)
