"""What the skills keep between the turns of one conversation."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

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
        # Asks the other servers for `after`, by the message's id.
        self.elsewhere: Callable[[str], Awaitable[list[Any]]] | None = None

    def last_skill(self, before: str) -> str | None:
        """The skill that answered one of the last messages before the one with this id."""
        earlier = [skill for id, skill in self._answered if id != before][-_TURNS_REMEMBERED:]
        return next(filter(None, reversed(earlier)), None)

    def note_turn(self, id: str, skill: str | None) -> None:
        self._answered = [*(each for each in self._answered if each[0] != id), (id, skill)][-_TURNS_REMEMBERED - 1 :]

    def note_questions(self, id: str, steps: Sequence[SkillStep]) -> None:
        self.asked = dict([*self.asked.items(), (id, steps)][-_QUESTIONS_KEPT:])

    def after(self, id: str) -> dict[str, Any] | None:
        """As JSON values, if this server answered the user's message with this id."""
        if id not in dict(self._answered):
            return None
        return {
            "answered": self._answered,
            "asked": {id: list(map(_packed, steps)) for id, steps in self.asked.items()},
        }

    async def catch_up(self, id: str, request: Request) -> None:
        """Go on from where another server left off, if it answered the message with this id."""
        if self.elsewhere is None or id in dict(self._answered):
            return
        for state in await self.elsewhere(id):
            self._answered = [(each, skill) for each, skill in state["answered"]]
            for asking, steps in state["asked"].items():
                known = ((skill, step) for step in steps if (skill := self.toolbox.get(step["skill"])))
                self.note_questions(asking, [_unpacked(skill, step, request) for skill, step in known])


def _packed(step: SkillStep) -> dict[str, Any]:
    request = {name: value for name, value in vars(step.request).items() if name not in ("persona", "now")}
    what = {"ask": step.ask and asdict(step.ask), "act": step.act and asdict(step.act)}
    return {"skill": step.skill.name, "request": request, "sources": step.sources} | what


def _unpacked(skill: Skill, step: dict[str, Any], request: Request) -> SkillStep:
    ask, act = step["ask"] and Ask(**step["ask"]), step["act"] and Act(**step["act"])
    return SkillStep(skill, replace(request, **step["request"]), tuple(step["sources"]), ask=ask, act=act)
