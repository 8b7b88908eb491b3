"""How a persona is, as it is shown to the user."""

from datetime import tzinfo
from typing import Literal

from pydantic import Field

from voice_agent.persona.life.mood import low_vitals, shown_emotion
from voice_agent.persona.model import EMOTIONS
from voice_agent.persona.scenes import CARE_ACTIONS, Scenes
from voice_agent.schema import ApiModel, IsoSeconds
from voice_agent.storage.life import Mood, Scene


class SceneStatus(ApiModel):
    state: str
    label: str
    next: tuple[str, ...] = Field(description="The states that it may move to.")
    permits: tuple[str, ...] = Field(description="The actions that this state allows.")
    labels: dict[str, str] = Field(description="The label of every state.")
    since: IsoSeconds
    until: IsoSeconds | None = Field(description="The end of a running event.")
    note: str = Field(description="That event's note.")


class Vitals(ApiModel):
    health: float
    energy: float
    hunger: float
    happiness: float


class Status(ApiModel):
    """A persona's scene and mood."""

    scene: SceneStatus | None = Field(description="Null if it has no scenes.")
    vitals: Vitals | None = Field(description="Null if it has no vitals.")
    emotion: str = Field(json_schema_extra={"enum": list(EMOTIONS)})
    intensity: float = Field(description="Of the emotion, from 0 to 1.")
    warnings: tuple[str, ...] = Field(description="The vitals that need attention.")
    activity: Literal["awake", "resting"]
    care_actions: tuple[str, ...] = Field(description="Those that would be accepted now.")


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
    vitals = Vitals(**{name: round(getattr(mood, name), 2) for name in Vitals.model_fields}) if has_vitals else None
    return Status(
        scene=scene,
        vitals=vitals,
        emotion=emotion,
        intensity=round(intensity, 2),
        warnings=low_vitals(mood) if vitals else (),
        activity="resting" if vitals and mood.resting else "awake",
        care_actions=tuple(each for each in CARE_ACTIONS if vitals and (scene is None or each in scene.permits)),
    )
