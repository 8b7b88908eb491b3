"""For deeds that other packages carry out, in their own transaction: what the scene allows, and what a meal does."""

import random
from datetime import UTC, datetime

from sqlalchemy import Connection

from voice_agent.life import lines
from voice_agent.life.mood import after_meal, mood_at
from voice_agent.life.stage import look
from voice_agent.persona.model import Persona
from voice_agent.storage.life import load_mood, save_mood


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
