"""A persona's stored scene: reading it, moving it and queueing events for it."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import timeline
from voice_agent.persona.life.status import SceneStatus, scene_status
from voice_agent.persona.model import Persona
from voice_agent.persona.scenes import Scenes
from voice_agent.storage import life as store
from voice_agent.storage.database import Database
from voice_agent.storage.life import Cause, Scene, SceneChange, SceneEvent

MAX_EVENTS = 100  # waiting, for each persona
MAX_EVENT_MINUTES = 366 * 24 * 60
MAX_NOTE_CHARACTERS = 300
FURTHEST_EVENT = timedelta(days=3653)
# An event this little in the past starts now: the sender's clock may be behind, or its form may have no seconds.
LATEST_EVENT = timedelta(minutes=5)


def look(connection: Connection, persona: str, scenes: Scenes, now: datetime) -> tuple[timeline.Course, bool]:
    """The scene as it is now, and whether the stored one is behind it. Nothing is written."""
    stored = store.load_scene(connection, persona)
    course = timeline.catch_up(scenes, stored, store.load_events(connection, persona), now)
    return course, course != timeline.Course(stored) if stored else True


def settle(connection: Connection, persona: str, scenes: Scenes, now: datetime) -> Scene:
    """Bring the stored scene up to now."""
    course, behind = look(connection, persona, scenes, now)
    if behind:
        store.save_scene(connection, persona, course.scene, course.changes)
        store.remove_events(connection, persona, course.spent_events)
    return course.scene


class SceneStore:
    """Times come back in the user's zone."""

    def __init__(self, database: Database, now: Callable[[], datetime], persona: Persona) -> None:
        if persona.scenes is None:
            raise VoiceAgentError(f"{persona.name} has no scenes.", "not_found")
        self._database = database
        self._now = now
        self._id = persona.id
        self._scenes = persona.scenes

    async def scene(self) -> SceneStatus:
        return self._status(await self._database.write(lambda connection: self._settle(connection, self._now())))

    async def move(self, state: str, cause: Cause = "api") -> SceneStatus:
        def work(connection: Connection) -> Scene:
            now = self._now()
            course = timeline.move(self._scenes, self._settle(connection, now), state, cause, now)
            if course.changes:
                store.save_scene(connection, self._id, course.scene, course.changes)
            return course.scene

        return self._status(await self._database.write(work))

    async def changes(self, limit: int) -> list[SceneChange]:
        """The latest ones, oldest first."""

        def work(connection: Connection) -> list[SceneChange]:
            self._settle(connection, self._now())
            return store.load_changes(connection, self._id, limit)

        zone = self._now().tzinfo
        return [replace(change, time=change.time.astimezone(zone)) for change in await self._database.write(work)]

    async def events(self) -> list[SceneEvent]:
        """Those still to come, soonest first."""

        def work(connection: Connection) -> list[SceneEvent]:
            self._settle(connection, self._now())
            return store.load_events(connection, self._id)

        return [self._local(event) for event in await self._database.write(work)]

    async def queue(
        self, state: str, time: datetime | None = None, minutes: float | None = None, note: str = ""
    ) -> SceneEvent:
        """With no `time` it starts now. A time with no offset is in the user's zone."""
        timeline.require_state(self._scenes, state)
        if minutes is not None and not 0 < minutes <= MAX_EVENT_MINUTES:
            raise VoiceAgentError(f"An event lasts more than 0 minutes and at most {MAX_EVENT_MINUTES:,}.", "invalid")
        if len(note) > MAX_NOTE_CHARACTERS:
            raise VoiceAgentError(f"An event's note is limited to {MAX_NOTE_CHARACTERS} characters.", "invalid")

        def work(connection: Connection) -> SceneEvent:
            now = self._now()
            start = _start(time, now)
            scene = self._settle(connection, now)
            if self._scenes.route(scene.state, state) is None:
                raise VoiceAgentError(f"No allowed moves lead from {scene.state} to {state}.", "conflict")
            if len(store.load_events(connection, self._id)) >= MAX_EVENTS:
                raise VoiceAgentError(f"{MAX_EVENTS} events are waiting already. Cancel one first.", "conflict")
            until = start + timedelta(minutes=minutes) if minutes else None
            event = SceneEvent(uuid.uuid4().hex, state, start, until, " ".join(note.split()))
            store.add_event(connection, self._id, event)
            self._settle(connection, now)
            return event

        return self._local(await self._database.write(work))

    async def cancel(self, event_id: str) -> None:
        def work(connection: Connection) -> int:
            self._settle(connection, self._now())
            return store.remove_events(connection, self._id, [event_id])

        if not await self._database.write(work):
            raise VoiceAgentError("No such event is waiting. It may have started already.", "not_found")

    def _settle(self, connection: Connection, now: datetime) -> Scene:
        return settle(connection, self._id, self._scenes, now)

    def _status(self, scene: Scene) -> SceneStatus:
        return scene_status(self._scenes, scene, self._now().tzinfo)

    def _local(self, event: SceneEvent) -> SceneEvent:
        zone = self._now().tzinfo
        return replace(event, time=event.time.astimezone(zone), until=event.until and event.until.astimezone(zone))


def _start(time: datetime | None, now: datetime) -> datetime:
    time = time or now
    time = time if time.tzinfo else time.replace(tzinfo=now.tzinfo)
    now = now.astimezone(UTC)
    if not -LATEST_EVENT <= time - now <= FURTHEST_EVENT:
        raise VoiceAgentError("An event's time should be between now and ten years from now.", "invalid")
    return max(time.astimezone(UTC), now)
