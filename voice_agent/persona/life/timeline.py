"""How a scene moves through time: by schedule, by queued events and by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life.schedule import Schedule
from voice_agent.persona.scenes import Scenes
from voice_agent.storage.life import Cause, Scene, SceneChange, SceneEvent


@dataclass(frozen=True)
class Course:
    """Where a scene has got to, and what happened on the way."""

    scene: Scene
    changes: tuple[SceneChange, ...] = ()
    spent_events: tuple[str, ...] = ()


def catch_up(scenes: Scenes, stored: Scene | None, events: Sequence[SceneEvent], now: datetime) -> Course:
    """`now` is in the user's zone, and `events` are soonest first. If nothing has happened, the scene is `stored`."""
    schedule = Schedule(scenes, now.tzinfo or UTC)
    now = now.astimezone(UTC)
    wanted = schedule.state_at(now)
    course = Course(stored or Scene(now, wanted, now, wanted))
    start = course.scene
    if start.state not in scenes.states:
        course = Course(Scene(now, wanted, now, wanted), (SceneChange(now, start.state, wanted, "edit"),))
    for event in events:
        if event.time <= now:
            course = _begin(scenes, _run(scenes, schedule, course, event.time), event)
    course = _run(scenes, schedule, course, now)
    if course.scene.scheduled != wanted:
        # The schedule was edited, the time zone changed, or the clock went back.
        course = _follow_schedule(scenes, course, wanted, now)
    uneventful = not course.changes and replace(course.scene, as_of=start.as_of) == start and start.as_of <= now
    return replace(course, scene=start if uneventful else replace(course.scene, as_of=now))


def move(scenes: Scenes, scene: Scene, state: str, cause: Cause, now: datetime) -> Course:
    """One move by hand. It ends a running event."""
    require_state(scenes, state)
    if state == scene.state:
        return Course(scene)
    if state not in scenes.moves(scene.state):
        allowed = ", ".join(scenes.moves(scene.state)) or "none"
        raise VoiceAgentError(f"The scene cannot go from {scene.state} to {state}. Its moves: {allowed}.", "conflict")
    now = now.astimezone(UTC)
    return _go(scenes, Course(replace(scene, as_of=now, until=None, resume=None)), state, cause, now)


def require_state(scenes: Scenes, state: str) -> None:
    if state not in scenes.states:
        raise VoiceAgentError(f"There is no state named {state!r}. There are: {', '.join(scenes.states)}.", "invalid")


def _run(scenes: Scenes, schedule: Schedule, course: Course, until: datetime) -> Course:
    """Let time pass, with no new event in it."""
    ending = course.scene.until
    if ending and ending <= until:
        course = _run_schedule(scenes, schedule, course, ending)
        scene = course.scene
        goal = scene.resume if scene.resume and scene.resume in scenes.states else schedule.state_at(ending)
        course = _go(scenes, _with(course, replace(scene, until=None, resume=None, note="")), goal, "event_end", ending)
    return _run_schedule(scenes, schedule, course, until)


def _run_schedule(scenes: Scenes, schedule: Schedule, course: Course, until: datetime) -> Course:
    for at, state in schedule.changes(course.scene.as_of, until):
        course = _follow_schedule(scenes, course, state, at)
    return _with(course, replace(course.scene, as_of=max(until, course.scene.as_of)))


def _follow_schedule(scenes: Scenes, course: Course, state: str, at: datetime) -> Course:
    scene = replace(course.scene, scheduled=state)
    if scene.until:
        return _with(course, replace(scene, resume=state))
    return _go(scenes, _with(course, scene), state, "schedule", at)


def _begin(scenes: Scenes, course: Course, event: SceneEvent) -> Course:
    """An event whose state is gone, or out of reach, is dropped."""
    course = replace(course, spent_events=(*course.spent_events, event.id))
    scene = course.scene
    if scenes.route(scene.state, event.state) is None:
        return course
    scene = replace(scene, until=event.until, resume=(scene.resume or scene.state) if event.until else None)
    return _go(scenes, _with(course, scene), event.state, "event", event.time, event.note)


def _go(scenes: Scenes, course: Course, goal: str, cause: Cause, at: datetime, note: str = "") -> Course:
    """By allowed moves only. With no way there, it stays where it is."""
    scene = course.scene
    route = scenes.route(scene.state, goal)
    if route is None:
        return course
    steps = zip((scene.state, *route), route, strict=False)
    changes = (SceneChange(at, previous, state, cause, note) for previous, state in steps)
    scene = replace(scene, state=goal, since=at if route else scene.since, note=note)
    return replace(course, scene=scene, changes=(*course.changes, *changes))


def _with(course: Course, scene: Scene) -> Course:
    return replace(course, scene=scene)
