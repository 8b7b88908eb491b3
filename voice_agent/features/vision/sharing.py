"""What each user is sharing. The pictures stay in the page, which is asked for one frame when a turn needs it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from voice_agent.errors import VoiceAgentError

SharedSource = Literal["screen", "window", "camera", "picture"]
FRAME_SECONDS = 5.0
MOST_PAGES = 32  # of one user


@dataclass(eq=False)
class OpenPage:
    send: Callable[[dict[str, object]], Awaitable[None]]
    sources: Sequence[SharedSource] = ()  # a frame is of the last
    new_picture: bool = False  # one was dropped, and no message has been about it yet
    asked_in: str = ""  # the id of the message that was, which may be answered again
    frame: asyncio.Future[str | None] | None = field(default=None, repr=False)  # while one is awaited
    deadlines: set[asyncio.Timeout] = field(default_factory=set)

    @asynccontextmanager
    async def while_open(self, seconds: float) -> AsyncIterator[None]:
        """A timeout that also ends when the page closes, so that a slow look cannot hold up the server's stopping."""
        async with asyncio.timeout(seconds) as deadline:
            self.deadlines.add(deadline)
            try:
                yield
            finally:
                self.deadlines.remove(deadline)

    def close(self) -> None:
        self.give(None)
        for deadline in self.deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    def give(self, frame: str | None) -> None:
        """One that nobody asked for is dropped."""
        if self.frame and not self.frame.done():
            self.frame.set_result(frame)

    async def take_frame(self) -> str | None:
        """A JPEG in base64, or None if the page has none or does not answer."""
        self.give(None)
        frame = self.frame = asyncio.Future[str | None]()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    await self.send({"type": "frame"})
                    return await frame
            return None
        finally:
            if self.frame is frame:
                self.frame = None


class Sharing:
    def __init__(self) -> None:
        self._pages: dict[str, list[OpenPage]] = {}  # by user; the one that last began to share comes last

    def page_of(self, user: str) -> OpenPage | None:
        """The one to ask for a frame."""
        return next((page for page in reversed(self._pages.get(user, ())) if page.sources), None)

    async def join(self, user: str, page: OpenPage) -> None:
        pages = self._pages.setdefault(user, [])
        if len(pages) >= MOST_PAGES:
            raise VoiceAgentError(f"Sharing works in up to {MOST_PAGES} open pages. Close one.", "conflict")
        pages.append(page)
        await page.send(self._state(user))

    async def leave(self, user: str, page: OpenPage) -> None:
        page.close()
        if page in self._pages[user]:
            self._pages[user].remove(page)
        if page.sources:
            await self.tell(user, self._state(user))

    async def share(self, user: str, page: OpenPage, sources: Sequence[SharedSource], added: bool) -> None:
        """`added` says that the last of them is new."""
        page.sources = sources
        page.new_picture = list(sources[-1:]) == ["picture"] and (added or page.new_picture)
        if added:
            self._pages[user].sort(key=lambda each: each is page)
        await self.tell(user, self._state(user))

    async def tell(self, user: str, event: dict[str, object]) -> None:
        """Every page of the user's, so that the desktop character shows what a browser is sharing."""
        await asyncio.gather(*(page.send(event) for page in self._pages[user]))

    def _state(self, user: str) -> dict[str, object]:
        sources = (source for page in self._pages[user] for source in page.sources)
        return {"type": "sharing", "sources": list(dict.fromkeys(sources))}
