"""Scenes and moods, kept in the database.

Each change reads and writes in one transaction, and reads the clock inside it, because another process may be
talking to the same persona.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy import Connection

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import lines
from voice_agent.persona.life.moment import Moment, mood_after, permits, weigh
from voice_agent.persona.life.mood import CARE, TAG_INTENSITY, after_meal, feel, mood_at
from voice_agent.persona.life.scene_store import SceneStore, look, settle
from voice_agent.persona.life.sentiment import Sentiment
from voice_agent.persona.life.status import Status, scene_status, status_of
from voice_agent.persona.model import EMOTIONS, Persona
from voice_agent.storage.database import Database
from voice_agent.storage.life import Mood, Scene, load_mood, save_mood


class Life:
    """`now` gives an aware time in the user's zone. It is also called from the database's thread."""

    def __init__(self, database: Database, now: Callable[[], datetime], sentiment: Sentiment | None = None) -> None:
        self.sentiment = sentiment or Sentiment()
        self._database = database
        self._now = now
        self._last_scripts: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by persona, then action
        self._moods: dict[tuple[str, str], Mood] = {}  # as this process last stored them, by user and persona

    def stage(self, persona: Persona) -> SceneStore:
        return SceneStore(self._database, self._now, persona)

    async def status(self, user: str, persona: Persona) -> Status:
        scene, mood, behind = await self._look(user, persona)
        if behind:
            return await self._change(user, persona, lambda _, mood: mood)
        return self._status(persona, scene, mood)

    async def consider(
        self, user: str, persona: Persona, text: str, language: str, action: str | None = None
    ) -> Moment:
        """What would come of the words, or of the pressed `action`. Nothing is written."""
        if persona.scenes or persona.vitals:
            scene, mood, _ = await self._look(user, persona)
        else:
            scene, mood = None, mood_at(self._moods.get((user, persona.id)), self._now().astimezone(UTC))
        words = await self.sentiment.effect_of(text)
        return weigh(persona, scene, mood, text, words, language, action, self._last_scripts[persona.id])

    async def commit(self, user: str, persona: Persona, moment: Moment) -> Status:
        """A refused action has no effect, and nor has one that the scene has come to forbid since `consider`.

        If that one was pressed, it is a conflict.
        """

        def change(scene: Scene | None, mood: Mood) -> Mood:
            if moment.refused:
                return mood
            if moment.action and not permits(persona, scene, moment.action):
                if moment.pressed:
                    raise VoiceAgentError(f"The scene has changed, and does not permit {moment.action}.", "conflict")
                return mood
            return mood_after(persona, mood, moment.action if moment.action in CARE else None, moment.words)

        if moment.action and moment.script:
            self._last_scripts[persona.id][moment.action] = moment.script
        return await self._change(user, persona, change)

    async def express(self, user: str, persona: Persona, emotion: str) -> Status:
        """Take on the emotion that the model tagged its reply with."""
        if emotion not in EMOTIONS:
            raise VoiceAgentError(f"There is no emotion {emotion!r}. There are: {', '.join(EMOTIONS)}.", "invalid")
        return await self._change(user, persona, lambda _, mood: feel(mood, emotion, TAG_INTENSITY))

    async def last_care(self, user: str, persona: Persona) -> str | None:
        """The care action that the persona was last given, unless there has been other talk since."""
        mood = await self._database.read(lambda connection: load_mood(connection, user, persona.id))
        return mood.last_care if mood else None

    async def _look(self, user: str, persona: Persona) -> tuple[Scene | None, Mood, bool]:
        """The scene and mood as they are now, and whether the stored scene is behind."""

        def work(connection: Connection) -> tuple[Scene | None, Mood, bool]:
            now = self._now()
            mood = mood_at(load_mood(connection, user, persona.id), now.astimezone(UTC))
            if not persona.scenes:
                return None, mood, False
            course, behind = look(connection, persona.id, persona.scenes, now)
            return course.scene, mood, behind

        return await self._database.read(work)

    async def _change(self, user: str, persona: Persona, change: Callable[[Scene | None, Mood], Mood]) -> Status:
        def work(connection: Connection) -> tuple[Scene | None, Mood]:
            now = self._now()
            scene = settle(connection, persona.id, persona.scenes, now) if persona.scenes else None
            before = mood_at(load_mood(connection, user, persona.id), now.astimezone(UTC))
            mood = change(scene, before)
            if mood != before:
                save_mood(connection, user, persona.id, mood)
            return scene, mood

        scene, mood = await self._database.write(work, None if persona.scenes else user)  # a scene is everybody's
        self._moods[user, persona.id] = mood
        return self._status(persona, scene, mood)

    def _status(self, persona: Persona, scene: Scene | None, mood: Mood) -> Status:
        shown = scene_status(persona.scenes, scene, self._now().tzinfo) if persona.scenes and scene else None
        return status_of(shown, mood, persona.vitals)


def refusal(connection: Connection, persona: Persona, action: str, language: str, now: datetime) -> str | None:
    """The persona's line, if the scene forbids the action now. One that it does not declare is always allowed."""
    scenes = persona.scenes
    if not scenes or action not in scenes.action_names:
        return None
    state = look(connection, persona.id, scenes, now)[0].scene.state
    return None if action in scenes.permitted(state) else random.choice(lines.refusals(scenes, state, action, language))


def serve_meal(connection: Connection, user: str, persona: Persona, now: datetime) -> None:
    mood = mood_at(load_mood(connection, user, persona.id), now.astimezone(UTC))
    save_mood(connection, user, persona.id, after_meal(mood))
