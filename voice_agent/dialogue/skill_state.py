"""What the skills keep between the turns of one conversation."""

import asyncio
from dataclasses import dataclass

from voice_agent.skills.api import Act, Answer, Ask, Request, Skill
from voice_agent.skills.toolbox import Toolbox

_TURNS_REMEMBERED = 2  # for this long, "I'll remind you" may be about what a skill did
_QUESTIONS_KEPT = 4  # an answered one is needed again if its answer is corrected


@dataclass(frozen=True)
class SkillStep:
    """What is to be said or done: one of `answer`, `ask` and `act`."""

    skill: Skill
    request: Request
    sources: tuple[str, ...]  # the ids of the user's messages that led here
    answer: Answer | None = None
    ask: Ask | None = None
    act: Act | None = None

    @property
    def question(self) -> str:
        return self.ask.question if self.ask else self.act.confirm if self.act else ""


class SkillState:
    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        self.asked: dict[str, SkillStep] = {}  # by the id of the message that asked
        self.latest: asyncio.Task[Answer | None] | None = None
        self.since_skill = _TURNS_REMEMBERED  # committed turns, since one last changed something
        self.untold: tuple[str, str] | None = None  # an action's result that nobody has heard, and its message's id

    @property
    def just_acted(self) -> bool:
        return self.since_skill < _TURNS_REMEMBERED

    def note_question(self, id: str, step: SkillStep) -> None:
        self.asked = dict([*self.asked.items(), (id, step)][-_QUESTIONS_KEPT:])
