"""What the skills keep between the turns of one conversation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.skills.api import Act, Answer, Ask, Request, Skill
from voice_agent.skills.toolbox import Toolbox

_TURNS_REMEMBERED = 2  # for this long, "cancel it" may be about what a skill did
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

    @property
    def acts(self) -> bool:
        return bool(self.act and not self.question)


@dataclass(frozen=True)
class SkillReply:
    """What the skills have to say of a message, in this order."""

    line: str = ""
    notes: Sequence[str] = ()  # the model speaks if there are any
    question: str = ""


class SkillState:
    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox
        # By the id of the message that asked: the step that it asked about, and those whose questions come next.
        self.asked: dict[str, Sequence[SkillStep]] = {}
        self.latest: asyncio.Task[SkillReply | None] | None = None
        self.untold: tuple[str, str] | None = None  # an action's result that nobody has heard, and its message's id
        self._answered: list[tuple[str, str | None]] = []  # the latest messages' ids, each with its skill

    def last_skill(self, before: str) -> str | None:
        """The skill that answered one of the last messages before the one with this id."""
        earlier = [skill for id, skill in self._answered if id != before][-_TURNS_REMEMBERED:]
        return next(filter(None, reversed(earlier)), None)

    def note_turn(self, id: str, skill: str | None) -> None:
        self._answered = [*(each for each in self._answered if each[0] != id), (id, skill)][-_TURNS_REMEMBERED - 1 :]

    def note_questions(self, id: str, steps: Sequence[SkillStep]) -> None:
        self.asked = dict([*self.asked.items(), (id, steps)][-_QUESTIONS_KEPT:])
