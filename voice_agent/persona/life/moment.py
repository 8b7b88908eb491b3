"""What a persona makes of one thing that the user says or does."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import lines
from voice_agent.persona.life.mood import CARE, Effect, after_care, after_talk, feel, pace_of, shown_emotion
from voice_agent.persona.life.spoken import Heard, find_actions
from voice_agent.persona.model import Persona
from voice_agent.persona.scenes import CARE_ACTIONS
from voice_agent.storage.life import Mood, Scene


@dataclass(frozen=True)
class Moment:
    notes: tuple[str, ...] = ()  # for the prompt's tail
    script: str | None = None  # to say instead of asking the model
    refused: bool = False
    emotion: str = "calm"
    pace: float = 1.0
    action: str | None = None  # a care action or a declared one, whether refused or not
    pressed: bool = False  # the action came from a button or a command, not from the words
    words: Effect = field(default_factory=Effect)


def weigh(
    persona: Persona,
    scene: Scene | None,
    mood: Mood,
    text: str,
    words: Effect,
    language: str,
    pressed: str | None,
    last_scripts: Mapping[str, str],
) -> Moment:
    """`words` is the text's effect. `last_scripts` has each action's last line, which is not said twice running."""
    language = lines.line_language(language, text or persona.name)
    heard = _pressed(persona, pressed) if pressed else _spoken(persona, text)
    forbidden = [action for action in heard.actions if not permits(persona, scene, action)]
    action = next(iter(forbidden or heard.actions), None)
    care = action if action in CARE and not forbidden else None
    emotion, _ = shown_emotion(mood if forbidden else mood_after(persona, mood, care, words), persona.vitals)

    notes: tuple[str, ...] = ()
    scripts: Sequence[str] = lines.reactions(care, language) if care and not heard.says_more else ()
    if persona.scenes and scene:
        notes = tuple(filter(None, (persona.scenes.states[scene.state].note, scene.note)))
        if forbidden:
            scripts = lines.refusals(persona.scenes, scene.state, forbidden[0], language)
    if persona.vitals:
        notes += lines.mood_notes(mood, care, emotion, language)
    fresh = [line for line in scripts if line != last_scripts.get(action or "")]
    script = random.choice(fresh or scripts) if scripts else None
    return Moment(notes, script, bool(forbidden), emotion, pace_of(emotion), action, bool(pressed), words)


def permits(persona: Persona, scene: Scene | None, action: str) -> bool:
    return not (persona.scenes and scene) or action in persona.scenes.permitted(scene.state)


def mood_after(persona: Persona, mood: Mood, care: str | None, words: Effect) -> Mood:
    """A care action has its own numbers and no others: it is not also counted as talk."""
    if not persona.vitals:
        return feel(mood, words.emotion, words.intensity)
    return after_care(mood, care) if care else after_talk(mood, words)


def _pressed(persona: Persona, action: str) -> Heard:
    known = persona.scenes.action_names if persona.scenes else CARE_ACTIONS
    if action not in known:
        raise VoiceAgentError(f"There is no action named {action!r}. There are: {', '.join(known)}.", "invalid")
    if action in CARE and not persona.vitals:
        raise VoiceAgentError(f"{persona.name} has no vitals. Set vitals = true in the persona's file.", "conflict")
    return Heard((action,))


def _spoken(persona: Persona, text: str) -> Heard:
    if not persona.vitals and not persona.scenes:
        return Heard()
    declared = persona.scenes.actions if persona.scenes else {}
    triggers = {name: action.triggers for name, action in declared.items()}
    heard = find_actions(text, persona.names, triggers)
    return Heard(tuple(action for action in heard.actions if persona.vitals or action not in CARE), heard.says_more)
