"""How a persona is, as it is shown to the user."""

from dataclasses import asdict, dataclass
from datetime import datetime, tzinfo
from typing import Any, Literal

from voice_agent.persona.life.mood import low_vitals, shown_emotion
from voice_agent.persona.scenes import CARE_ACTIONS, Scenes
from voice_agent.storage.life import Mood, Scene


@dataclass(frozen=True)
class SceneStatus:
    state: str
    label: str
    next: tuple[str, ...]
    permits: tuple[str, ...]
    labels: dict[str, str]  # of every state
    since: datetime
    until: datetime | None  # the end of a running event
    note: str  # that event's


@dataclass(frozen=True)
class Vitals:
    health: float
    energy: float
    hunger: float
    happiness: float


@dataclass(frozen=True)
class Status:
    scene: SceneStatus | None
    vitals: Vitals | None
    emotion: str
    intensity: float
    warnings: tuple[str, ...]  # the vitals that need attention
    activity: Literal["awake", "resting"]
    care_actions: tuple[str, ...]  # those that would be accepted now


def scene_status(scenes: Scenes, scene: Scene, zone: tzinfo | None) -> SceneStatus:
    return SceneStatus(
        state=scene.state,
        label=scenes.label(scene.state),
        next=scenes.moves(scene.state),
        permits=scenes.permitted(scene.state),
        labels={state: scenes.label(state) for state in scenes.states},
        since=scene.since.astimezone(zone),
        until=scene.until.astimezone(zone) if scene.until else None,
        note=scene.note,
    )


def status_of(scene: SceneStatus | None, mood: Mood, has_vitals: bool) -> Status:
    emotion, intensity = shown_emotion(mood, has_vitals)
    if not has_vitals:
        return Status(scene, None, emotion, round(intensity, 2), (), "awake", ())
    vitals = Vitals(*(round(level, 2) for level in (mood.health, mood.energy, mood.hunger, mood.happiness)))
    care = tuple(action for action in CARE_ACTIONS if scene is None or action in scene.permits)
    activity: Literal["awake", "resting"] = "resting" if mood.resting else "awake"
    return Status(scene, vitals, emotion, round(intensity, 2), low_vitals(mood), activity, care)


def status_json(status: Status) -> dict[str, Any]:
    return asdict(status, dict_factory=json_fields)


def json_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A `dict_factory` for `asdict` that leaves only what JSON has."""

    def plain(value: Any) -> Any:
        if isinstance(value, datetime):
            return value.isoformat(timespec="seconds")
        return list(value) if isinstance(value, tuple) else value

    return {name: plain(value) for name, value in pairs}
