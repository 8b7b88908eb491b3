"""What is noted while a turn goes on, and the record that is made of it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from voice_agent.llm.receipt import Receipt
from voice_agent.storage.messages import Message

RECORD_VERSION = 1
Outcome = Literal["heard", "interrupted", "failed", "unanswered"]
Source = Literal["spoken", "typed", "unasked"]
Record = dict[str, Any]


@dataclass
class Trace:
    """Nobody reads it unless its turn is committed."""

    user: str
    persona: str
    when: datetime
    source: Source
    erasures: int  # how often something had been forgotten when it began
    began: float = field(default_factory=time.monotonic)
    stages: dict[str, float] = field(default_factory=dict)  # seconds
    receipts: list[Receipt] = field(default_factory=list)
    recalled: tuple[str, ...] = ()
    matched: tuple[str, ...] = ()
    shown: set[str] = field(default_factory=set)  # every stored message and memory that a prompt drew on
    voices: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # codes

    def reached(self, stage: str) -> None:
        """Only the first time counts."""
        self.stages.setdefault(stage, time.monotonic() - self.began)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.stages[stage] = self.stages.get(stage, 0) + time.monotonic() - began

    def asking(self, history: Sequence[Message], recalled: tuple[str, ...], matched: tuple[str, ...]) -> Receipt:
        self.recalled, self.matched = recalled, matched
        self.shown.update(recalled, (message.id for message in history))
        self.receipts.append(Receipt())
        return self.receipts[-1]

    def sounded(self, stages: dict[str, float]) -> None:
        """The stages of the gap before the first sound."""
        self.stages |= stages | {"gap": sum(stages.values())}

    def spoke_in(self, voice: str | None) -> None:
        if voice and voice not in self.voices:
            self.voices.append(voice)

    def failed(self, code: str) -> None:
        if code not in self.failures:
            self.failures.append(code)

    @property
    def sent(self) -> list[Receipt]:
        return [receipt for receipt in self.receipts if receipt.body]

    def record(self, outcome: Outcome, skill: str | None, ids: dict[str, str | None]) -> Record:
        """It holds nothing that anybody said."""
        self.reached("total")
        sent = self.sent
        usages = [receipt.usage() for receipt in sent]
        return {
            "version": RECORD_VERSION,
            "time": self.when.isoformat(timespec="milliseconds"),
            "user": self.user,
            "persona": self.persona,
            "source": self.source,
            "outcome": outcome,
            "failures": list(self.failures),
            **ids,
            "stages_ms": {stage: round(1000 * seconds, 1) for stage, seconds in self.stages.items()},
            "model": sent[-1].body["model"] if sent and sent[-1].body else None,
            "tokens": {
                "prompt": sum(usage.prompt for usage in usages),
                "reply": sum(usage.reply for usage in usages),
                "estimated": not all(receipt.counted for receipt in sent),
                "requests": len(sent),
            },
            "memories": {"count": len(self.recalled), "matched": len(self.matched), "ids": list(self.recalled)},
            "skill": skill,
            "voices": list(self.voices),
        }
