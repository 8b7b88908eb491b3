"""Carrying out actions and taking them back, with a time-out and a line in the log for each."""

import asyncio
import json
import logging
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from voice_agent.errors import VoiceAgentError
from voice_agent.language import join_text
from voice_agent.skills.api import Answer, Arguments, Request, Skill, SkillError
from voice_agent.storage import skills as store
from voice_agent.storage.database import Database
from voice_agent.storage.skills import Details, Outcome, Run

log = logging.getLogger(__name__)
T = TypeVar("T")

_MOST_TRIES = 1000  # read for one message
_RUNS_READ = 100  # to find the last action


class Unsure(SkillError):
    """Nobody knows whether it took effect."""


class Unlogged(Answer):
    """It quotes an earlier request, so in the log it would outlive the forgetting of that one."""


async def within_limits(skill: Skill, request: Request, work: Callable[[], Awaitable[T]]) -> T:
    """Whatever goes wrong in a skill's own code comes out as a `SkillError`, in the user's language."""
    try:
        async with asyncio.timeout(skill.timeout):
            return await work()
    except SkillError:
        raise
    except TimeoutError:
        raise Unsure(request.line("skills.late")) from None
    except VoiceAgentError as error:
        cause = str(error) if request.is_owner else ""  # it may name a path or a URL
        raise SkillError(join_text([request.line("skills.failed"), cause])) from error
    except Exception as error:
        log.exception("The skill %s failed", skill.name)
        raise SkillError(request.line("skills.broken")) from error


def as_stored(arguments: Arguments) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(json.dumps(dict(arguments), allow_nan=False))
    return stored


class Runner:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tasks: dict[asyncio.Task[Any], str | None] = {}  # with the user, for actions
        self._expendable: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T], user: str | None = None, patient: bool = True) -> asyncio.Task[T]:
        """Work that outlives whoever asked for it. `close` waits for it if `patient`, and else cancels it."""

        def finished(task: asyncio.Task[T]) -> None:
            del self._tasks[task]
            self._expendable.discard(task)
            if not task.cancelled() and (error := task.exception()) and not isinstance(error, VoiceAgentError):
                log.error("A skill's task failed", exc_info=error)

        task = asyncio.create_task(work)
        self._tasks[task] = user
        if not patient:
            self._expendable.add(task)
        task.add_done_callback(finished)
        return task

    async def settled(self, user: str) -> None:
        """Wait for this user's actions that are under way."""
        if running := [task for task, whose in self._tasks.items() if whose == user]:
            await asyncio.wait(running)

    async def close(self) -> None:
        while self._tasks:
            for task in self._expendable:
                task.cancel()
            await asyncio.wait(self._tasks)

    async def runs(self, user: str, limit: int, before: str | None = None, **equal: object) -> list[Run]:
        return await self._database.read(lambda connection: store.latest(connection, user, limit, before, **equal))

    async def act(self, skill: Skill, request: Request, arguments: Arguments, sources: Sequence[str]) -> Answer:
        """`sources` are the ids of the messages that made the request, oldest first. Raises `SkillError`."""
        return await asyncio.shield(self.spawn(self._act(skill, request, arguments, sources), request.user))

    async def undo(self, run: Run, skill: Skill | None, request: Request) -> Answer:
        """Raises `SkillError`."""
        return await asyncio.shield(self.spawn(self._undo(run, skill, request), request.user))

    async def last_actions(self, user: str) -> list[Run]:
        """What "undo that" is about: all that still stands of the last message that changed anything, newest first."""
        await self.settled(user)
        runs = await self.runs(user, _RUNS_READ, read_only=False)
        standing = [run for run in runs if run.outcome not in ("undone", "failed")]
        return [run for run in standing if run.message_id == standing[0].message_id]

    async def undo_together(
        self, runs: Sequence[Run], skill_named: Callable[[str], Skill | None], request: Request
    ) -> list[Answer]:
        """An answer for each, which may say that it failed. If all fail, it raises `SkillError`."""
        answers, errors = [], []
        for run in runs:
            try:
                answers.append(await self.undo(run, skill_named(run.skill), request))
            except SkillError as error:
                errors.append(error)
                told = run.details.line if run.details else run.skill
                answers.append(Answer(request.line("skills.still_stands", told=told)))
        if errors and len(errors) == len(runs):
            raise errors[0]
        return answers

    async def _act(self, skill: Skill, request: Request, arguments: Arguments, sources: Sequence[str]) -> Answer:
        said, id, message = Details(request.language, arguments), uuid.uuid4().hex, sources[-1]
        tries = await self.runs(request.user, _MOST_TRIES, message_id=message)
        # A second try at the same thing has the first one's key, since that may have got through after all.
        last = next((each for each in tries if same(each, skill, arguments)), None)
        key = last.key if last and last.outcome in ("started", "failed", "unknown") else f"{message}-{len(tries)}"
        owners = request.user, request.persona.id
        run = Run(id, *owners, message, skill.name, key, request.now, "started", skill.read_only, said)
        await self._database.write(lambda connection: store.add(connection, run, sources))

        done = request.line("skills.done")

        async def work() -> Answer:
            answer = checked(await skill.act(request, arguments, key))
            return answer if answer.line or answer.notes else replace(answer, line=done)

        try:
            answer = await within_limits(skill, request, work)
        except SkillError as error:
            outcome: Outcome = "unknown" if isinstance(error, Unsure) else "failed"
            await self._move(id, "started", outcome, replace(said, line=str(error)))
            raise
        kept = Answer(done, undo=answer.undo) if isinstance(answer, Unlogged) else answer
        await self._move(id, "started", "done", replace(said, line=kept.line, notes=kept.notes, undo=kept.undo))
        return answer

    async def _undo(self, run: Run, skill: Skill | None, request: Request) -> Answer:
        data = run.details.undo if run.details else None
        if skill is None or data is None or not await self._move(run.id, "done", "undoing"):
            raise SkillError(request.line("skills.no_undo"))

        async def work() -> Answer:
            return checked(await skill.undo(request, data))

        outcome: Outcome = "done"
        try:
            answer = await within_limits(skill, request, work)
            outcome = "undone"
            return replace(answer, undo=None)
        finally:
            await self._move(run.id, "undoing", outcome)

    async def _move(self, id: str, before: Outcome, after: Outcome, said: Details | None = None) -> bool:
        return await self._database.write(lambda connection: store.move(connection, id, before, after, said))


def same(run: Run, skill: Skill, arguments: Arguments) -> bool:
    return run.skill == skill.name and run.details is not None and run.details.arguments == arguments


def checked(answer: object) -> Answer:
    if not isinstance(answer, Answer):
        raise TypeError(f"act and undo should return an Answer, not {type(answer).__name__}")
    notes = (answer.notes,) if isinstance(answer.notes, str) else tuple(map(str, answer.notes))
    undo = None if answer.undo is None else as_stored(answer.undo)
    return replace(answer, line=str(answer.line), notes=notes, undo=undo)
