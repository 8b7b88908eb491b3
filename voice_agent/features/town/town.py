"""The town that runs beside the conversations, and the clock that says how far it should have got."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.features.town import record
from voice_agent.features.town.file import TownFile
from voice_agent.features.town.model_queue import Ask, ModelQueue
from voice_agent.features.town.state import TICK, TownState
from voice_agent.features.town.tick import TickInput
from voice_agent.features.town.world import World, world_of
from voice_agent.memory import Selection
from voice_agent.memory.learning import LearningMemory
from voice_agent.persona.library import PersonaLibrary, default_persona, system_locale
from voice_agent.persona.life import Life
from voice_agent.settings import Settings
from voice_agent.storage.database import Database
from voice_agent.storage.members import LOCAL_USER

log = logging.getLogger(__name__)
T = TypeVar("T")

LOOK_EVERY_S, RETRY_S = 1.0, 30.0
QUIET_S = 3.0  # since a turn, before a tick; a model call waits for a whole idle period
SETTLING_S = 120.0  # after a start, when the user is likeliest to want the model, and it is not asked
_TICKS_AT_ONCE = 12  # in one transaction, which a turn that begins meanwhile may have to wait for
_NEWS_FOR = timedelta(days=3)

FAST = 24 * 60 / 25  # a day in 25 minutes
CAUGHT_UP_DAYS = 3  # whole days that are lived through after a gap; those before them pass unrecorded
_MOST_OWED = timedelta(hours=1)  # on the fast clock, which waits while the server is off or a call is busy
_WAITS_FOR = timedelta(minutes=70)  # the wall clock, as when summer time ends
SLOW = 0.25  # while it is ahead of the user
_WEEK = timedelta(weeks=1)


class Town:
    """Any process may read the town. The one that holds its lock moves it on."""

    def __init__(
        self,
        database: Database,
        personas: PersonaLibrary,
        life: Life,
        memory: LearningMemory,
        ask: Ask,
        settings: Callable[[], Settings],
        now: Callable[[], datetime],
    ) -> None:
        """`now` gives an aware time in the user's zone."""
        self.database, self.memory, self.settings, self.now = database, memory, settings, now
        self.file = TownFile(database.path.parent, personas)
        self.model_queue = ModelQueue(ask, memory, settings, time.monotonic)
        self.world: World | None = None  # as last read
        self._personas, self._life = personas, life
        self._clock = TownClock()
        self._source: object = None
        self._seeded: object = None
        self._failure: str | None = None
        self._lock, self._ours = database.lock("town"), False
        self._tasks: list[asyncio.Task[None]] = []
        self._moving = asyncio.Lock()

    @property
    def on(self) -> bool:
        return self.settings().town == "on"

    @property
    def notice(self) -> str | None:
        return (self._failure or self.file.problem) if self.on else None

    @property
    def speed(self) -> float:
        """Town seconds in a real one."""
        return FAST if self.settings().town_clock == "fast" else SLOW if self._clock.slow else 1

    @property
    def language(self) -> str:
        """The owner's, in which a model is asked. The town is written in English and Chinese only."""
        settings = self.settings()
        language = settings.language
        if language in (None, "auto"):
            with suppress(VoiceAgentError):
                language = self._personas.get(settings.persona or default_persona(system_locale())).language
        return "zh" if language in ("zh", "yue") else "en"

    def start(self) -> None:
        """It returns at once."""
        self._tasks = self._tasks or [asyncio.create_task(self._run()), asyncio.create_task(self._consult())]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._let_go()

    async def read_world(self) -> World:
        layout, personas = await asyncio.to_thread(self.file.read)
        source = layout, personas, self.now().tzinfo or UTC
        if self.world is None or source != self._source:
            self.world, self._source = world_of(*source), source
        return self.world

    async def read(self, work: Callable[[Connection], T]) -> T:
        """It waits for no writer."""
        return await self.database.peek(work)

    async def catch_up(self) -> None:
        """Bring the town up to the present, unless it is off or another process runs it."""
        while await self.advance():
            pass

    async def be_current(self) -> None:
        """For a question that comes just after a start, or after the machine has slept."""
        wall = self.now().replace(tzinfo=None)
        wall = wall if self.settings().town_clock == "fast" else self._clock.present(wall)
        if self._tasks and (self._clock.time is None or wall - self._clock.time > _TICKS_AT_ONCE * TICK):
            await self.catch_up()

    async def advance(self) -> bool:
        """Move the town on by an hour at most, and say whether it had any way to go."""
        async with self._moving:
            if not self.on:
                self._let_go()
                return False
            if not await self._take_lock():
                await self.read_world()  # it is still told of here
                return False
            if self._clock.time is None and (stored := await self.read(record.load)):
                self._clock.follow(stored)
            fast = self.settings().town_clock == "fast"
            target = self._clock.target(self.now().replace(tzinfo=None), time.monotonic(), fast)
            if not self._clock.is_behind(target):
                return False
            world = await self.read_world()
            await self._seed(world)
            present = self._clock.time is not None and target - self._clock.time <= _TICKS_AT_ONCE * TICK
            outside = await self._outside(world, fast) if present else TickInput()
            work = partial(_move_on, world=world, target=target, outside=outside, weeks=self._clock.weeks)
            state, stretch = await self.database.write(work)
            self._clock.follow(state)
            self.model_queue.post(stretch.pending_choices, target)
            return True

    async def _run(self) -> None:
        while True:
            pause = LOOK_EVERY_S
            try:
                if self.memory.idle.quiet_seconds >= QUIET_S:
                    pause *= not await self.advance()
                    self._failure = None
            except Exception as error:
                known, pause = isinstance(error, VoiceAgentError | OSError), RETRY_S
                if (failure := f"The town has stopped. {error if known else 'See the log.'}") != self._failure:
                    log.warning(failure, exc_info=not known)
                    self._failure = failure
            await asyncio.sleep(pause)

    async def _consult(self) -> None:
        async def ask() -> bool:
            world, now = self.world, self._clock.time
            return bool(self.on and world and now and await self.model_queue.consult(world, now, self.language))

        settled = time.monotonic() + SETTLING_S
        while True:
            asked = False
            if self.model_queue.next() and (time.monotonic() >= settled or self.settings().town_clock == "fast"):
                try:
                    asked = await self.memory.idle.run(ask)
                except Exception as error:
                    log.warning(
                        "The town could not ask a model: %s", error, exc_info=not isinstance(error, VoiceAgentError)
                    )
                    await asyncio.sleep(RETRY_S)
            await asyncio.sleep(0 if asked else LOOK_EVERY_S / 2)

    async def _take_lock(self) -> bool:
        was_ours, self._ours = self._ours, await self._lock.take()
        if self._ours != was_ours:
            self._clock = TownClock()
        return self._ours

    def _let_go(self) -> None:
        self._lock.let_go()
        self._ours = False

    async def _seed(self, world: World) -> None:
        knowledge: tuple[str, ...] = ()
        with suppress(VoiceAgentError):  # the next turn reports a broken world.toml
            knowledge = self.memory.world.read()
        if self._seeded != (world, knowledge):
            await asyncio.to_thread(self.file.keep)
            await record.seed_memories(self.memory, world, knowledge)
            self._seeded = world, knowledge

    async def _outside(self, world: World, fast: bool) -> TickInput:
        scenes: dict[str, str] = {}
        confidences: dict[str, str] = {}
        for id, member in world.members.items():
            if member.persona.scenes and not fast:
                scene, wall = await self._life.stage(member.persona).scene(), self.now().replace(tzinfo=None)
                if scene.state != world.scenes(member, wall, wall)[0][1]:
                    scenes[id] = scene.state
            if self.settings().town_sharing == "on":
                for fact in await self.memory.browse(LOCAL_USER, id, Selection(["fact"], self.now() - _NEWS_FOR), 1):
                    confidences[id] = fact.id
        answers, self.model_queue.answers = self.model_queue.answers, {}
        return TickInput(answers, scenes, confidences)


def _move_on(
    connection: Connection, world: World, target: datetime, outside: TickInput, weeks: int | None
) -> tuple[TownState, record.TickResults]:
    # A new town has a yesterday, so that there is something to tell at any hour.
    yesterday = record.midnight(target) - timedelta(days=1)
    state = record.load(connection) or record.found(random.getrandbits(31), yesterday)
    state.weeks_ahead = weeks
    skip_gap(state, target)
    return state, record.live(connection, world, state, min((target - state.time) // TICK, _TICKS_AT_ONCE), outside)


@dataclass
class TownClock:
    """The town can neither go back nor leap. If it is ahead, it keeps the whole weeks of that, and runs slowly until
    its weekday and hour are the user's again.
    """

    time: datetime | None = None  # the town's, when it was last moved on
    weeks: int | None = 0  # None in a town of release 0.1.0, which was never ahead by a part of one
    slow: bool = False
    _owed: timedelta = timedelta()
    _looked: float | None = None

    def target(self, wall: datetime, seconds: float, fast: bool) -> datetime:
        """`wall` has no zone, and `seconds` is from a monotonic clock."""
        passed, self._looked = seconds - (seconds if self._looked is None else self._looked), seconds
        if self.time is None:
            return wall
        self.weeks, present = self._weeks(wall), self.present(wall)
        self.slow = not fast and self.time - present > _WAITS_FOR
        if fast:
            self._owed = min(self._owed + timedelta(seconds=passed * FAST), _MOST_OWED)
            return max(wall, self.time + self._owed)
        self._owed = min(self._owed + timedelta(seconds=passed * SLOW), TICK) if self.slow else timedelta()
        return self.time + self._owed if self.slow else present

    def present(self, wall: datetime) -> datetime:
        """The user's time, in the town's calendar."""
        return wall + self._weeks(wall) * _WEEK

    def _weeks(self, wall: datetime) -> int:
        lead = max((self.time or wall) - wall, timedelta())
        most = max(0, math.ceil((lead - _WAITS_FOR) / _WEEK))
        return most if self.weeks is None else max(lead // _WEEK, min(self.weeks, most))

    def is_behind(self, target: datetime) -> bool:
        return self.time is None or target - self.time >= TICK

    def follow(self, state: TownState) -> None:
        if self.time is not None:
            self._owed = max(timedelta(), self._owed - (state.time - self.time))
        self.time, self.weeks = state.time, state.weeks_ahead


def skip_gap(state: TownState, target: datetime) -> None:
    """So that a gap of months costs what one of days does."""
    if state.time < (start := record.midnight(target) - timedelta(days=CAUGHT_UP_DAYS) - TICK):
        state.time, state.talks, state.happenings = start, [], []
        for mind in state.residents.values():
            mind.current = mind.urge = None
