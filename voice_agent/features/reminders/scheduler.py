"""Giving reminders when they fall due: once, and not counted as given until they have been heard."""

import asyncio
import logging
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime

from voice_agent import locales
from voice_agent.call.live import LiveCalls
from voice_agent.call.proactive import share_heard
from voice_agent.call.session import Session
from voice_agent.dialogue import pipeline
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.errors import VoiceAgentError
from voice_agent.features.reminders.book import Reminders
from voice_agent.features.reminders.reading import command_in
from voice_agent.features.reminders.store import LEASE, Reminder
from voice_agent.features.reminders.wording import ReminderWords
from voice_agent.storage.messages import Message

log = logging.getLogger(__name__)

# The wall clock is read this often, and no long sleep is relied on, as one would stand still through a suspend.
LOOK_EVERY_S = 0.5
HEARD = 0.9  # of the line, whose subject comes last
MOST_TRIES = 3  # in one call; after that it waits for the next
STALLED_S = 5  # without a sound from a reply, after which it gives way to what is due


class ReminderScheduler:
    def __init__(self, reminders: Reminders, calls: LiveCalls) -> None:
        self._reminders = reminders
        self._calls = calls
        # Being said, or heard but not yet written off. With a full disk this is all that stops a second telling.
        self._taken: set[tuple[str, str, datetime]] = set()

    async def attend(self, call: Session) -> None:
        user, tries, floor = call.conversation.user, Counter[Reminder](), asyncio.Lock()
        giving: dict[Reminder, asyncio.Task[None]] = {}
        earlier: Message | None = None  # the last before the ringing began

        async def give(reminder: Reminder) -> None:
            try:
                tries[reminder] += await self._say(call, reminder, floor)
            except VoiceAgentError as error:
                log.warning("A reminder could not be written off: %s", error)
            finally:
                del giving[reminder]

        async def give_what_is_due() -> None:
            nonlocal earlier
            due = await self._reminders.due(user) if self._calls.of(user) is call else []
            ringing, latest = [each for each in due if each.ringing(self._reminders.now())], call.conversation.latest
            if not call.chime.ringing:
                earlier = latest
            elif latest is not earlier and not call.reply and _hushes(latest):
                earlier, call.chime.ringing = latest, False
                await asyncio.gather(*(self._reminders.finish(user, each) for each in ringing))
                return
            call.chime.ringing = bool(ringing)
            for reminder in due:
                if reminder not in giving and tries[reminder] < MOST_TRIES:
                    giving[reminder] = tasks.create_task(give(reminder))

        async with asyncio.TaskGroup() as tasks:
            await _watch(give_what_is_due)

    async def attend_in_writing(self, conversation: Conversation, show: Callable[[Exchange], Awaitable[None]]) -> None:
        """For the terminal, where what is shown counts as heard."""

        async def give_what_is_due() -> None:
            for reminder in await self._reminders.due(conversation.user):
                line = pipeline.say(conversation, self._announcement(reminder))
                async with self._claimed(conversation.user, reminder, [line]) as ours:
                    if ours:
                        await show(line)

        await _watch(give_what_is_due)

    async def _say(self, call: Session, reminder: Reminder, floor: asyncio.Lock) -> bool:
        """Whether it was tried. An alarm or a timer stays pending for as long as it rings."""
        user, said = call.conversation.user, list[Exchange]()

        def make() -> Exchange:
            conversation, line = call.conversation, self._announcement(reminder)
            # In the call's own language, so that there is a sound even if no voice can say the rest.
            if (usual := conversation.profile().usual_language) != reminder.language:
                line = locales.line(usual, "reminders.herald") + line
            said.append(pipeline.say(conversation, line))
            return said[0]

        async with AsyncExitStack() as claim:
            async with floor:
                await _until_free(call)
                ours = await claim.enter_async_context(self._claimed(user, reminder, said))
                # If the user has begun to speak meanwhile, it may be to cancel this very one.
                if ours and (quiet := call.quiet_seconds):
                    await call.speak_up(lambda: make() if call.quiet_seconds >= quiet else None)
            while _heard(said) and reminder.ringing(self._reminders.now()):
                if reminder not in await self._reminders.due(user):
                    break
                await asyncio.sleep(LOOK_EVERY_S)
        return bool(said)

    def _announcement(self, reminder: Reminder) -> str:
        return ReminderWords(reminder.language, self._reminders.now()).announcement(reminder)

    @asynccontextmanager
    async def _claimed(self, user: str, reminder: Reminder, said: list[Exchange]) -> AsyncIterator[bool]:
        """Whether it is ours to give. On the way out it is finished or handed back, by how much of `said` was heard."""
        key, token = (user, reminder.id, reminder.due), uuid.uuid4().hex
        if key in self._taken:
            yield False
            return

        async def claim() -> bool:
            try:
                return await self._reminders.claim(user, reminder, token)
            except VoiceAgentError:  # a full disk must not silence it
                return True

        async def renew() -> None:
            while True:
                await asyncio.sleep(LEASE.total_seconds() / 3)
                await claim()

        self._taken.add(key)
        renewing = asyncio.create_task(renew())
        try:
            yield await claim()
        finally:
            renewing.cancel()
            if _heard(said):
                await self._reminders.finish(user, reminder)
                self._taken.discard(key)
            else:
                self._taken.discard(key)
                with suppress(VoiceAgentError):
                    await self._reminders.release(user, reminder, token)


def _hushes(message: Message | None) -> bool:
    """A "stop" that cuts a reply short is kept and not answered, so the skill never sees it."""
    command = command_in(message.text) if message and message.role == "user" and len(message.text) < 60 else None
    return command is not None and command.action in ("dismiss", "stop")


def _heard(said: list[Exchange]) -> bool:
    return any(share_heard(each) >= HEARD for each in said)


async def _until_free(call: Session) -> None:
    """Wait for a pause, but not for a model that has stalled."""
    pause = asyncio.create_task(call.until_quiet())
    progress, since = None, call.clock
    try:
        while not pause.done():
            reply = call.reply
            waiting = reply and reply.exchange.committed.is_set() and not reply.playout.held
            if not reply or not waiting or progress != (reply, reply.playout.played):
                progress, since = reply and (reply, reply.playout.played), call.clock
            elif call.clock - since >= STALLED_S:
                call.interrupt()
            await asyncio.wait([pause], timeout=LOOK_EVERY_S)
    finally:
        pause.cancel()


async def _watch(look: Callable[[], Awaitable[None]]) -> None:
    failing = False
    while True:
        try:
            await look()
            failing = False
        except VoiceAgentError as error:
            if not failing:
                log.warning("Reminders are in trouble: %s", error)
            failing = True
        # On the same beat in every call, so that they share a read.
        await asyncio.sleep(LOOK_EVERY_S - asyncio.get_running_loop().time() % LOOK_EVERY_S)
