"""A record of each turn, the totals behind /metrics, and the last prompt."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from voice_agent.llm import CompletionRecord
from voice_agent.settings import URL_OF_KEY, Settings
from voice_agent.storage.messages import Message
from voice_agent.turn_log import Record, TurnLog

if TYPE_CHECKING:
    from prometheus_client import Metric

RECORD_VERSION = 1
Outcome = Literal["heard", "interrupted", "failed", "unanswered"]
Source = Literal["spoken", "typed", "unasked"]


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
    history: tuple[str, ...] = ()  # the messages that its last prompt held in full
    erased: frozenset[str] = frozenset()  # the memories that have been forgotten or corrected since it began
    all_erased: bool = False
    finished: bool = False
    voices: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # codes

    @property
    def spoiled(self) -> bool:
        """Whether it drew on something that has been forgotten since, so that its reply must not be kept."""
        return self.all_erased or not self.erased.isdisjoint(self.shown)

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
        self.history = tuple(message.id for message in history)
        self.shown.update(recalled, self.history)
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


class Metrics:
    """Each has a registry of its own, so that two apps in one process do not share totals."""

    def __init__(self) -> None:
        from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics

        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "voice_agent", "registry": self._registry}
        self._turns = Counter("turns", "Committed turns.", ["source", "outcome"], **ours)
        self._tokens = Counter("tokens", "Tokens of committed turns.", ["kind", "counted_by"], **ours)
        self._failures = Counter("failures", "Failures in turns and calls.", ["code"], **ours)
        self._stages = Histogram("stage_seconds", "Time by stage of a turn.", ["stage"], buckets=BOUNDS_S, **ours)
        self._calls = Gauge("open_calls", "Calls that are open.", **ours)
        self._tasks = Gauge("asyncio_tasks", "Tasks on the event loop.", **ours)
        Gauge("python_threads", "Python's threads.", **ours).set_function(threading.active_count)
        self._registry.register(_ProcessCollector())
        self._codes: set[str] = set()

    def add(self, record: Record) -> None:
        self._turns.labels(record["source"], record["outcome"]).inc()
        counted_by = "estimate" if record["tokens"]["estimated"] else "server"
        for kind in ("prompt", "reply"):
            # A counter refuses to go down, and the count is whatever the model's server said.
            self._tokens.labels(kind, counted_by).inc(max(record["tokens"][kind], 0))
        for code in record["failures"]:
            self.failed(code)
        for stage, ms in record["stages_ms"].items():
            self._stages.labels(stage).observe(ms / 1000)

    def failed(self, code: str) -> None:
        if len(self._codes) < MOST_CODES:
            self._codes.add(code)
        self._failures.labels(code if code in self._codes else "other").inc()

    async def exposition(self, open_calls: int) -> bytes:
        """In Prometheus's text format."""
        from prometheus_client import generate_latest

        self._calls.set(open_calls)
        self._tasks.set(len(asyncio.all_tasks()))
        return await asyncio.to_thread(generate_latest, self._registry)


class _ProcessCollector:
    """The usual process metrics. The client's own collector reads /proc, so it works only on Linux."""

    def collect(self) -> Iterator["Metric"]:
        import psutil
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        process = psutil.Process()
        times, count_files = process.cpu_times(), getattr(process, "num_handles" if psutil.WINDOWS else "num_fds")
        yield CounterMetricFamily("process_cpu_seconds", "User and system time.", times.user + times.system)
        yield GaugeMetricFamily("process_resident_memory_bytes", "Resident memory.", process.memory_info().rss)
        yield GaugeMetricFamily("process_start_time_seconds", "When it started, in Unix time.", process.create_time())
        yield GaugeMetricFamily("process_open_fds", "Open files and sockets; handles on Windows.", count_files())
        yield GaugeMetricFamily("process_threads", "Threads, native ones included.", process.num_threads())


_MOST_USERS = 64


@dataclass(frozen=True)
class LastPrompt:
    record: Record
    requests: list[dict[str, Any]]
    drew_on: frozenset[str]  # the ids of stored messages and memories


class Telemetry:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self.log = TurnLog(settings().data_dir / "logs" / "turns.jsonl")
        self.token: str | None = None  # the owner's, which is no setting if the server made it
        self._settings = settings
        self._last: dict[str, LastPrompt] = {}  # by user, oldest first

    @cached_property
    def metrics(self) -> Metrics:
        """Made at first use, to keep the import out of start-up."""
        return Metrics()

    def failed(self, code: str) -> None:
        """Count a failure that belongs to no turn."""
        self.metrics.failed(code)

    def report(self, trace: Trace, record: Record, words: dict[str, str | None], erasures: int) -> None:
        """If there have been more `erasures` since the turn began, its prompt may hold what was forgotten."""
        self.metrics.add(record)
        requests = [receipt.body for receipt in trace.sent if receipt.body]
        current = trace.erasures == erasures and not trace.spoiled
        if requests and current:
            self._last.pop(trace.user, None)
            self._last[trace.user] = LastPrompt(record, requests, frozenset(trace.shown))
            if len(self._last) > _MOST_USERS:
                del self._last[next(iter(self._last))]
        settings = self._settings()
        if settings.turn_log != "off":
            text = {"text": words | {"requests": requests}} if settings.turn_log_text == "on" and current else {}
            self.log.write(record | text, settings.turn_log == "file", self._secrets() if text else ())

    def last_prompt(self, user: str) -> LastPrompt | None:
        return self._last.get(user)

    def forget(self) -> None:
        self._last.clear()

    async def erase_text(self, user: str, since: datetime | None = None) -> None:
        """From all the user's turns, or those from `since` on, because a prompt repeats much that was said before."""

        def change(record: Record) -> Record:
            if "text" not in record or record.get("user") != user:
                return record
            if since and datetime.fromisoformat(record["time"]) < since.replace(microsecond=0):
                return record
            return {name: value for name, value in record.items() if name != "text"}

        await self.log.rewrite(change)

    def _secrets(self) -> list[str]:
        settings = self._settings()
        secrets = [self.token, settings.token, *(getattr(settings, key) for key in URL_OF_KEY)]
        secrets.append(urlsplit(settings.database_url or "").password)
        secrets += [url.rpartition("@")[0].split(":", 2)[-1] for url in settings.ice_servers]
        for server in settings.mcp_servers.values():
            secrets += [*server.env.values(), *(value.rpartition(" ")[2] for value in server.headers.values())]
        return [secret for secret in secrets if secret]
