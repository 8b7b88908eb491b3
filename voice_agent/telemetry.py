"""A record of each turn, its log, the totals behind /metrics, and the last prompt."""

import asyncio
import json
import logging
import os
import re
import sys
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from voice_agent.llm.record import CompletionRecord
from voice_agent.settings import URL_OF_KEY, Settings
from voice_agent.storage.members import TOKEN_PREFIX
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
    receipts: list[CompletionRecord] = field(default_factory=list)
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

    def asking(
        self, history: Sequence[Message], recalled: tuple[str, ...], matched: tuple[str, ...]
    ) -> CompletionRecord:
        self.recalled, self.matched = recalled, matched
        self.shown.update(recalled, (message.id for message in history))
        self.receipts.append(CompletionRecord())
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
    def sent(self) -> list[CompletionRecord]:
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


BOUNDS_S = (0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 30.0, 60.0)
# A user's own guard or skill may make up codes, and each would be a time series for ever.
MOST_CODES = 100


@dataclass
class Spread:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS_S) + 1))  # the last is past every bound
    seconds: float = 0


class Tally:
    def __init__(self) -> None:
        self.turns: Counter[tuple[str, str]] = Counter()  # by source and outcome
        self.tokens: Counter[tuple[str, str]] = Counter()  # by kind, and by who counted them
        self.failures: Counter[str] = Counter()
        self.stages: defaultdict[str, Spread] = defaultdict(Spread)

    def add(self, record: Record) -> None:
        self.turns[record["source"], record["outcome"]] += 1
        for kind in ("prompt", "reply"):
            self.tokens[kind, "estimate" if record["tokens"]["estimated"] else "server"] += record["tokens"][kind]
        for code in record["failures"]:
            self.failed(code)
        for stage, ms in record["stages_ms"].items():
            self.stages[stage].counts[bisect_left(BOUNDS_S, ms / 1000)] += 1
            self.stages[stage].seconds += ms / 1000

    def failed(self, code: str) -> None:
        self.failures[code if code in self.failures or len(self.failures) < MOST_CODES else "other"] += 1


log = logging.getLogger(__name__)

# About 10,000 turns without their text. One older file is kept as well.
MAX_FILE_BYTES = 5_000_000
_MOST_WAITING = 1000
# A shorter key is a placeholder such as "none", and hiding it would spoil ordinary words.
_SHORTEST_SECRET = 8


class TurnLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer = ThreadPoolExecutor(1, "turn-log")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._failing = False
        self._closed = False

    def write(self, record: Record, to_file: bool, secrets: Collection[str]) -> None:
        """It returns at once. A record is dropped if too many are still waiting."""
        if not self._closed and self._room.acquire(blocking=False):
            self._writer.submit(self._write, record, to_file, secrets)

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._writer.shutdown)

    def _write(self, record: Record, to_file: bool, secrets: Collection[str]) -> None:
        try:
            if "text" in record:
                known = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
                pattern = re.compile("|".join([*map(re.escape, known), f"{TOKEN_PREFIX}[0-9a-f]{{48}}"]))
                record = record | {"text": _hidden(record["text"], pattern)}
            if to_file:
                self._append(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")
            else:
                print(json.dumps(record), file=sys.stderr, flush=True)  # in ASCII, which any console takes
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("The turn log cannot be written (%s). Turns go on without it.", error.strerror)
            self._failing = True
        finally:
            self._room.release()

    def _append(self, line: bytes) -> None:
        """The file is opened for each line, so that a command beside the server may share it, and a user delete it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if self.path.stat().st_size + len(line) > MAX_FILE_BYTES:
                self.path.replace(self.path.with_suffix(".1.jsonl"))
        with open(self.path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)


def _hidden(value: Any, secrets: re.Pattern[str]) -> Any:
    """A user may paste a key or a link into the chat."""
    if isinstance(value, dict):
        return {name: _hidden(each, secrets) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(each, secrets) for each in value]
    return secrets.sub("[hidden]", value) if isinstance(value, str) else value


_MOST_USERS = 64


@dataclass(frozen=True)
class LastPrompt:
    record: Record
    requests: list[dict[str, Any]]
    drew_on: frozenset[str]  # the ids of stored messages and memories


class Telemetry:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self.tally = Tally()
        self.log = TurnLog(settings().data_dir / "logs" / "turns.jsonl")
        self.token: str | None = None  # the owner's, which is no setting if the server made it
        self._settings = settings
        self._last: dict[str, LastPrompt] = {}  # by user, oldest first

    def report(self, trace: Trace, record: Record, words: dict[str, str | None], erasures: int) -> None:
        """If there have been more `erasures` since the turn began, its prompt may hold what was forgotten."""
        self.tally.add(record)
        requests = [receipt.body for receipt in trace.sent if receipt.body]
        if requests and trace.erasures == erasures:
            self._last.pop(trace.user, None)
            self._last[trace.user] = LastPrompt(record, requests, frozenset(trace.shown))
            if len(self._last) > _MOST_USERS:
                del self._last[next(iter(self._last))]
        settings = self._settings()
        if settings.turn_log != "off":
            text = {"text": words | {"requests": requests}} if settings.turn_log_text == "on" else {}
            self.log.write(record | text, settings.turn_log == "file", self._secrets() if text else ())

    def last_prompt(self, user: str) -> LastPrompt | None:
        return self._last.get(user)

    def forget(self) -> None:
        self._last.clear()

    def _secrets(self) -> list[str]:
        settings = self._settings()
        secrets = [self.token, settings.token, *(getattr(settings, key) for key in URL_OF_KEY)]
        secrets += [url.rpartition("@")[0].split(":", 2)[-1] for url in settings.ice_servers]
        for server in settings.mcp_servers.values():
            secrets += [*server.env.values(), *(value.rpartition(" ")[2] for value in server.headers.values())]
        return [secret for secret in secrets if secret]
