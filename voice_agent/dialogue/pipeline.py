"""The persona pipeline: guard, skills, scene and mood, recall, prompt, model, guard. Every way of talking uses it."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.events import StatusChanged
from voice_agent.dialogue.forgetting import ForgetStep
from voice_agent.dialogue.phrasing import Phrasing
from voice_agent.dialogue.prompter import Material
from voice_agent.dialogue.skill_turn import SkillTurn
from voice_agent.dialogue.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.llm import ToolCall
from voice_agent.persona.life import Moment, Status, describe_action, pace_of
from voice_agent.storage.messages import Message
from voice_agent.telemetry import Outcome, Source, Trace

MAX_MESSAGE_CHARACTERS = 4000


class Exchange:
    """A user's message and its answer, or a line that the persona says unasked.

    Until `commit` it leaves no trace, so it can be started early and thrown away.
    """

    def __init__(
        self,
        conversation: Conversation,
        question: Message | None,
        moment: Moment | None = None,
        supersedes: Sequence[str] = (),
        before: str | None = None,
        repeat: bool = False,
    ) -> None:
        """`before` is the question's text when it was last asked. `repeat` says that it has been felt already."""
        self.conversation = conversation
        self.question = question
        self.moment = moment
        self.answer: Message | None = None
        self.answer_id = uuid.uuid4().hex
        self.removed: Sequence[str] = ()  # the superseded and the forgotten messages, once they are gone
        self.on_waiting: Callable[[], None] = lambda: None  # called when no more words can come before the commit
        self._profile = conversation.profile()
        self._supersedes = supersedes
        self._without = [question.id, *supersedes] if question else []
        self._reworded = reworded = bool(question and before not in (None, question.text))
        self._committed = False
        self._felt = repeat or question is None
        self._superseded = False
        self._new_words = reworded or not repeat
        self._forgetting: ForgetStep | None = None
        self._text = question.text if question else ""
        source: Source = "typed" if question else "unasked"
        parties = (conversation.user, self._profile.persona.id)
        self.trace = Trace(*parties, self._profile.now(), source, conversation.memory.erasures)
        self._finished = False
        self._phrasing = Phrasing(conversation, self._profile, self.trace, self._take_effect)
        self._expressed: str | None = None
        self._writes: list[asyncio.Future[Any]] = []
        self._skills: SkillTurn | None = None
        if question and moment is None:
            turn = (question, self.answer_id, self._without, before)
            self._skills = SkillTurn(conversation, self._profile, *turn, lambda: bool(self._deflection))

    @property
    def skill(self) -> str | None:
        """The name of the skill that answered, if one did."""
        return self._skills.skill if self._skills else None

    @cached_property
    def _deflection(self) -> str | None:
        return self._phrasing.deflection(self._text) if self._skills else None

    @property
    def emotion(self) -> str:
        """The model's own tag where it has given one, else the persona's state."""
        return self._phrasing.emotion or (self.moment.emotion if self.moment else "calm")

    @property
    def pace(self) -> float:
        return pace_of(self.emotion)

    async def words(self) -> AsyncGenerator[str, None]:
        with self.conversation.memory.idle.held():
            last = ""
            async with aclosing(self._parts()) as parts:
                async for part in parts:
                    gap = " " if last.isascii() and last.strip() else ""
                    async with aclosing(part):
                        async for chunk in part:
                            self.trace.reached("first_word")
                            yield gap + chunk
                            gap, last = "", chunk[-1:]

    async def _parts(self) -> AsyncGenerator[AsyncGenerator[str, None], None]:
        """Each is read to its end before the next is made."""
        if self._deflection:
            yield _whole(self._deflection)
            return
        skills, phrasing = self._skills, self._phrasing
        done = await skills.answer(self.on_waiting) if skills else None
        material = await self._weigh(bool(done)) if self.moment is None else None
        assert self.moment
        if self.moment.script:
            yield _whole(phrasing.script(self.moment.script))
            return
        if skills is None:
            yield phrasing.model(self._text, self.moment.notes, await self._look_up())
        elif done is None or skills.leaves_rest:
            if done:
                yield _whole(phrasing.script(done.line))
            material, claims, calls = material or await self._look_up(), skills.claim_filter(), list[ToolCall]()
            notes = [*self.moment.notes, *skills.notes(), *claims.notes(bool(self.conversation.prompter.tools()[0]))]
            yield phrasing.model(self._text, notes, material, claims, calls)
            done = await skills.answer_call(calls, self.on_waiting) if calls else None
        if done and done.line:
            yield _whole(phrasing.script(done.line))
        if done and done.notes:
            # Here the model may call no tool, so there is no loop.
            yield phrasing.model(self._text, done.notes, material or await self._look_up())

    async def _weigh(self, answered: bool) -> Material | None:
        """Find what the persona makes of the words. If a skill has `answered`, they are no care action as well."""
        conversation, persona, material = self.conversation, self._profile.persona, None
        assert self.question
        feel = partial(conversation.life.consider, conversation.user, persona, self._text, self._profile.language)
        if answered:
            self.moment = replace(await feel(), script=None, refused=False, action=None)
        elif step := await conversation.forgetting.consider(persona, self.question, self.answer_id, self._without):
            self._forgetting, self._felt, self.moment = step, True, Moment(script=step.script)
        else:
            self.moment, material = await asyncio.gather(feel(), self._look_up())
        self._take_effect()
        return material

    async def _look_up(self) -> Material:
        with self.trace.timing("look_up"):
            return await self.conversation.prompter.look_up(self._profile, self._text, self._without)

    def commit(self, skills: bool = True) -> None:
        """Store the user's message and let it have its effects. Old answers to it stay until there is a new one.

        Without `skills` it is a message that will get no answer, and so is not acted on.
        """
        self._committed = True
        self.conversation.report_problem(self._profile.problem)
        if self.question:
            self._save(self.question, supersede=self._reworded)
            memory, owner = self.conversation.memory, (self.conversation.user, self._profile.persona.id)
            memory.idle.note_activity()
            if self._new_words and (learning := memory.learn_from(*owner, self.question)):
                self._remember("facts", learning)
        if self._skills and skills:
            self._skills.commit()
        self._take_effect()
        if not skills:
            self.finish("unanswered")

    def finish(self, outcome: Outcome) -> None:
        """Report the turn, once. A draft is never reported."""
        if not self._committed or self._finished:
            return
        self._finished, trace, question, answer = True, self.trace, self.question, self.answer
        trace.shown.update([question.id] if question else ())
        ids = {"message_id": question.id if question else None, "answer_id": answer.id if answer else None}
        record = trace.record("failed" if trace.failures else outcome, self.skill, ids)
        words = {"message": question.text if question else None, "answer": answer.heard_text if answer else None}
        self.conversation.telemetry.report(trace, record, words, self.conversation.memory.erasures)

    def record(self, text: str, heard: int) -> None:
        """Store the answer so far, and how much of it reached the user. One that nobody heard is not kept."""
        if not text[:heard].strip():
            return
        answer = self.answer or replace(self.conversation.new_message("assistant", text), id=self.answer_id)
        answer = replace(answer, text=text, heard=heard)
        if answer != self.answer:
            self.answer = answer
            self._save(answer, supersede=True)
        if self._skills:
            self._skills.heard()
        if self._committed and (ids := self._phrasing.recalled):
            owner, self._phrasing.recalled = (self.conversation.user, self._profile.persona.id), ()
            self._remember("uses", self.conversation.memory.note_recalled(*owner, answer.id, ids))

    async def stored(self) -> None:
        """Wait until all that was committed or recorded is on disk."""
        try:
            await asyncio.shield(asyncio.gather(*self._writes))
        except VoiceAgentError as error:
            self.trace.failed(error.code)
            self.finish("failed")
            raise

    def _save(self, message: Message, supersede: bool) -> None:
        remove = self._supersedes if supersede and not self._superseded else ()
        self._superseded |= supersede
        self.removed = (*self.removed, *remove)
        self._writes.append(self.conversation.save(message, remove))

    def _take_effect(self) -> None:
        """The commit, the moment and the model's tag come in any order, and each effect waits for the commit."""
        if not self._committed or self.moment is None:
            return
        life, user, persona = self.conversation.life, self.conversation.user, self._profile.persona
        self.conversation.remembering.report()
        if step := self._forgetting:
            self._forgetting, self.conversation.forgetting.offer = None, step.offer
            if step.erase:
                self._writes.append(asyncio.create_task(self._erase(step.erase)))
        if not self._felt:
            self._felt = True
            self._announce(life.commit(user, persona, self.moment))
        if (tag := self._phrasing.emotion) and tag != self._expressed:
            self._expressed = tag
            self._announce(life.express(user, persona, tag))

    async def _erase(self, ids: Sequence[str]) -> None:
        gone = await self.conversation.forget(ids)
        self.removed = (*self.removed, *gone)

    def _remember(self, job: str, write: Awaitable[object]) -> None:
        async def finish() -> None:
            await self.conversation.remembering.attempt(job, write)
            self.conversation.remembering.report()

        self._writes.append(asyncio.create_task(finish()))

    def _announce(self, change: Awaitable[Status]) -> None:
        async def announce() -> None:
            self.conversation.publish(StatusChanged(self._profile.persona.id, await change))

        self._writes.append(asyncio.create_task(announce()))


async def _whole(line: str) -> AsyncGenerator[str, None]:
    yield line


def ask(conversation: Conversation, text: str) -> Exchange:
    return Exchange(conversation, conversation.new_message("user", text))


def revise(
    conversation: Conversation, question: Message, text: str, answers: Sequence[Message], repeat: bool
) -> Exchange:
    """Ask an earlier question again, perhaps in other words, in place of the answers that it had."""
    revised = replace(question, text=text, heard=len(text))
    return Exchange(conversation, revised, None, [answer.id for answer in answers], question.text, repeat)


async def redo(conversation: Conversation, text: str | None = None) -> Exchange:
    """Answer the user's last message again, or a correction of it."""
    history = await conversation.log.latest(MOST_MESSAGES)
    for index, message in reversed(list(enumerate(history))):
        if message.role == "user":
            text = text or message.text
            return revise(conversation, message, text, history[index + 1 :], repeat=text == message.text)
    raise VoiceAgentError("You have not said anything yet.", "conflict")


async def act(conversation: Conversation, action: str) -> Exchange:
    """A pressed button, such as feed. One that the scene forbids is a conflict, in the persona's words."""
    profile = conversation.profile()
    moment = await conversation.life.consider(conversation.user, profile.persona, "", profile.usual_language, action)
    if moment.refused:
        raise VoiceAgentError(moment.script or f"{action} is not possible now.", "conflict")
    deed = describe_action(action, profile.persona.name, profile.usual_language)
    return Exchange(conversation, conversation.new_message("user", deed), moment)
