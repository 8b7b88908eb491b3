"""What care, talk and time do to a mood, and which emotion it shows."""

from dataclasses import dataclass, replace
from datetime import datetime

from voice_agent.persona.life.vitals import IDLE_S, pass_time
from voice_agent.storage.life import Mood

HALF_LIFE_S = 3 * 60
FAINTEST = 0.2  # a weaker emotion no longer shows
TALK_ENERGY = 0.25  # for each thing that the user says
TAG_INTENSITY = 0.7

# Times the usual speed of speech. Beyond a tenth either way, a voice sounds altered rather than moved.
_PACES = {"happy": 1.03, "excited": 1.08, "sad": 0.93, "angry": 1.04, "surprised": 1.05, "tired": 0.91, "hungry": 0.98}


@dataclass(frozen=True)
class Effect:
    energy: float = 0
    hunger: float = 0
    happiness: float = 0
    emotion: str | None = None
    intensity: float = 0.8


CARE = {
    "feed": Effect(energy=15, hunger=-20, happiness=5),
    "rest": Effect(energy=25, emotion="calm"),
    "play": Effect(happiness=15, energy=-10, emotion="excited"),
    "pet": Effect(happiness=10, energy=5, emotion="happy"),
}
# Food that was paid for does more than the free snack.
MEAL = Effect(energy=20, hunger=-35, happiness=10, emotion="happy")


def pace_of(emotion: str) -> float:
    return _PACES.get(emotion, 1.0)


def mood_at(stored: Mood | None, now: datetime) -> Mood:
    """`now` is in UTC. With nothing stored, it is a first meeting. A clock that went back changes nothing."""
    now = now.replace(microsecond=0)
    if stored is None:
        levels = {"health": 100.0, "energy": 70.0, "hunger": 30.0, "happiness": 60.0}
        return Mood(now, 0, **levels, resting=False, emotion="calm", intensity=0.0, last_care=None)
    seconds = max(0, int((now - stored.as_of).total_seconds()))
    mood = pass_time(stored, seconds)
    last_care = mood.last_care if mood.idle_seconds < IDLE_S else None
    return replace(mood, as_of=now, intensity=mood.intensity * 0.5 ** (seconds / HALF_LIFE_S), last_care=last_care)


def after_care(mood: Mood, action: str) -> Mood:
    if action == "feed" and mood.emotion == "hungry":
        mood = feel(mood, "calm", 0.0)
    return replace(_visit(mood, CARE[action]), last_care=action)


def after_meal(mood: Mood) -> Mood:
    return replace(_visit(mood, MEAL), last_care="feed")


def after_talk(mood: Mood, words: Effect) -> Mood:
    return replace(_visit(mood, replace(words, energy=words.energy - TALK_ENERGY)), last_care=None)


def feel(mood: Mood, emotion: str | None, intensity: float) -> Mood:
    return replace(mood, emotion=emotion, intensity=intensity) if emotion else mood


def shown_emotion(mood: Mood, vitals: bool) -> tuple[str, float]:
    """What it feels while that lasts, then what its vitals lean to, then calm, whose intensity is 0."""
    if mood.intensity >= FAINTEST:
        return mood.emotion, 0.0 if mood.emotion == "calm" else mood.intensity
    leanings = {
        "hungry": (mood.hunger - 70) / 30,
        "tired": (20 - mood.energy) / 20,
        "sad": (30 - mood.happiness) / 30,
        "happy": (mood.happiness - 80) / 20,
    }
    for emotion, depth in leanings.items():
        if vitals and depth > 0:
            return emotion, 0.3 + 0.5 * depth
    return "calm", 0.0


def low_vitals(mood: Mood) -> tuple[str, ...]:
    low = {
        "health": mood.health < 30,
        "energy": mood.energy < 20,
        "hunger": mood.hunger > 70,
        "happiness": mood.happiness < 30,
    }
    return tuple(name for name, is_low in low.items() if is_low)


def _visit(mood: Mood, effect: Effect) -> Mood:
    return replace(
        feel(mood, effect.emotion, effect.intensity),
        idle_seconds=0,
        resting=False,
        energy=_level(mood.energy + effect.energy),
        hunger=_level(mood.hunger + effect.hunger),
        happiness=_level(mood.happiness + effect.happiness),
    )


def _level(points: float) -> float:
    return max(0.0, min(100.0, points))
