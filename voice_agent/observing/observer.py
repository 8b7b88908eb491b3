"""Where finished turns are reported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from voice_agent.observing.tally import Tally
from voice_agent.observing.trace import Record, Trace
from voice_agent.observing.turn_log import TurnLog
from voice_agent.settings import URL_OF_KEY, Settings

_MOST_USERS = 64


@dataclass(frozen=True)
class LastPrompt:
    record: Record
    requests: list[dict[str, Any]]
    drew_on: frozenset[str]  # the ids of stored messages and memories


class Observer:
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
