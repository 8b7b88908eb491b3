"""Keeps a failing server out of a call's way, and notices when it is back."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

from tts.errors import VoiceError

# A failure this quick costs a clause nothing, so the next clause simply tries again.
QUICK_SECONDS = 0.3
_FIRST_RETRY_SECONDS = 0.5
_LAST_RETRY_SECONDS = 8.0
# Probing stops when nobody has asked for the voice in this long.
_INTEREST_SECONDS = 300.0


@dataclass
class _Outage:
    error: VoiceError
    probe: Callable[[], Awaitable[None]]
    wanted: float
    watcher: asyncio.Task[None] | None = None


class Outages:
    def __init__(self) -> None:
        self._outages: dict[Hashable, _Outage] = {}
        self._watchers: set[asyncio.Task[None]] = set()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._outages

    def begin(self, key: Hashable, error: VoiceError, probe: Callable[[], Awaitable[None]]) -> None:
        """`probe` is repeated in the background until it stops raising VoiceError."""
        self._outages.setdefault(key, _Outage(error, probe, 0.0))
        self.check(key)

    def check(self, key: Hashable) -> VoiceError | None:
        outage = self._outages.get(key)
        if outage is None:
            return None
        outage.wanted = asyncio.get_running_loop().time()
        if outage.watcher is None or outage.watcher.done():
            outage.watcher = asyncio.create_task(self._watch(key, outage))
            self._watchers.add(outage.watcher)
            outage.watcher.add_done_callback(self._watchers.discard)
        return VoiceError(str(outage.error), outage.error.code)

    def end(self, key: Hashable) -> None:
        if (outage := self._outages.pop(key, None)) and outage.watcher:
            outage.watcher.cancel()

    async def close(self) -> None:
        self._outages.clear()
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)

    async def _watch(self, key: Hashable, outage: _Outage) -> None:
        delay = _FIRST_RETRY_SECONDS
        while asyncio.get_running_loop().time() - outage.wanted < _INTEREST_SECONDS:
            await asyncio.sleep(delay)
            try:
                await outage.probe()
            except VoiceError:
                delay = min(delay * 2, _LAST_RETRY_SECONDS)
            else:
                self._outages.pop(key, None)
                return
