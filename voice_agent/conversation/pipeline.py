"""The persona pipeline: guard, skills, scene and mood, recall, prompt, model, guard. Every way of talking uses it."""

import asyncio
import random
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property
from typing import Any

from voice_agent.conversation.conversation import Conversation
from voice_agent.conversation.events import StatusChanged
from voice_agent.conversation.forgetting import Step
from voice_agent.conversation.parroting import NoteFilter
from voice_agent.conversation.prompter import Material
from voice_agent.conversation.skill_turn import SkillTurn
from voice_agent.conversation.window import MOST_MESSAGES
from voice_agent.errors import VoiceAgentError
from voice_agent.guard import GuardContext
from voice_agent.life import Moment, Status, describe_action, pace_of
from voice_agent.life.tags import EmotionTags
from voice_agent.llm import LlmError
from voice_agent.memory import Recollection
from voice_agent.persona.prompt import greetings
from voice_agent.storage.messages import Message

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
        self._forgetting: Step | None = None
        self._recalled: Sequence[str] = ()
        self._goes_on = False  # the model speaks after the script
        self._tags = EmotionTags()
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
        return self.conversation.guard.before(self.question.text, self._guard_context()) if self.question else None

    @property
    def emotion(self) -> str:
        """The model's own tag where it has given one, else the persona's state."""
        return self._tags.emotion or (self.moment.emotion if self.moment else "calm")

    @property
    def pace(self) -> float:
        return pace_of(self.emotion)

    async def words(self) -> AsyncGenerator[str, None]:
        with self.conversation.memory.lull.held():
            async with aclosing(self._words()) as words:
                async for chunk in words:
                    yield chunk

    async def _words(self) -> AsyncGenerator[str, None]:
        conversation, profile, question = self.conversation, self._profile, self.question
        context = self._guard_context()
        text, without = question.text if question else "", self._without
        material = None
        if self.moment is None:
            assert question and self._skills
            if self._deflection:
                yield self._deflection
                return
            if done := await self._skills.answer(lambda: self.on_waiting()):
                felt = await conversation.life.consider(conversation.user, profile.persona, text, profile.language)
                notes = (*felt.notes, *done.notes) if done.notes else ()
                self.moment = replace(felt, script=done.line, notes=notes, refused=False, action=None)
                self._goes_on = bool(done.notes)
            elif step := await conversation.forgetting.consider(profile.persona, question, self.answer_id, without):
                self._forgetting, self._felt, self.moment = step, True, Moment(script=step.script)
            else:
                self.moment, material = await asyncio.gather(
                    conversation.life.consider(conversation.user, profile.persona, text, profile.language),
                    conversation.prompter.look_up(profile, text, without),
                )
            self._take_effect()
        if self.moment.script:
            # The persona's own lines are no recital, but the owner's blocked terms hold for them too.
            guard = conversation.guard.after(replace(context, system_prompt=""))
            yield guard.feed(self.moment.script) + guard.finish()
            if not self._goes_on:
                return
            yield " "
        material = material or await conversation.prompter.look_up(profile, text, without)
        guard = conversation.guard.after(context)
        answer = self._ask_model(text, self.moment.notes, material)
        async with aclosing(answer):
            async for chunk in answer:
                passed = guard.feed(self._tags.feed(chunk))
                self._take_effect()
                if passed:
                    yield passed
                if guard.stopped:
                    return
        if rest := guard.feed(self._tags.finish()) + guard.finish():
            yield rest

    async def _ask_model(self, text: str, notes: Sequence[str], material: Material) -> AsyncGenerator[str, None]:
        """One that only repeats its memories is asked once more, without them."""
        for each in [material, replace(material, recalled=Recollection())][: 1 + bool(material.recalled.lines)]:
            self._recalled, echoes = each.recalled.matched, NoteFilter()
            async with aclosing(self.conversation.prompter.answer(self._profile, text, notes, each)) as answer:
                async for chunk in answer:
                    yield echoes.feed(chunk)
                    if echoes.lost:
                        break
            yield echoes.finish()
            if echoes.spoke or not echoes.dropped:
                return
        raise LlmError("The language model only repeated its notes; ask again or choose another.", "llm_empty")

    def commit(self, skills: bool = True) -> None:
        """Store the user's message and let it have its effects. Old answers to it stay until there is a new one.

        Without `skills` it is a message that will get no answer, and so is not acted on.
        """
        self._committed = True
        self.conversation.report_problem(self._profile.problem)
        if self.question:
            self._save(self.question, supersede=self._reworded)
            memory, owner = self.conversation.memory, (self.conversation.user, self._profile.persona.id)
            memory.lull.stir()
            if self._new_words and (learning := memory.learn_from(*owner, self.question)):
                self._remember("facts", learning)
        if self._skills and skills:
            self._skills.commit()
        self._take_effect()

    def record(self, text: str, heard: int) -> None:
        """Store the answer so far, and how much of it reached the user. One that nobody heard is not kept."""
        if not text[:heard].strip():
            return
        answer = self.answer or replace(self.conversation.new_message("assistant", text), id=self.answer_id)
        answer = replace(answer, text=text, heard=heard)
        if answer != self.answer:
            self.answer = answer
            self._save(answer, supersede=True)
        if self._committed and self._recalled:
            owner, ids, self._recalled = (self.conversation.user, self._profile.persona.id), self._recalled, ()
            self._remember("uses", self.conversation.memory.note_recalled(*owner, answer.id, ids))

    async def stored(self) -> None:
        """Wait until all that was committed or recorded is on disk."""
        await asyncio.shield(asyncio.gather(*self._writes))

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
        if (tag := self._tags.emotion) and tag != self._expressed:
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

    def _guard_context(self) -> GuardContext:
        profile, persona = self._profile, self._profile.persona
        goods = (f"{good.name} {good.description}" for good in persona.goods)
        return GuardContext(
            persona_name=persona.name,
            language=profile.language,
            system_prompt=self.conversation.prompter.head(profile),
            blocked_terms=profile.blocked_terms,
            deflections=persona.deflections,
            quotable=(*persona.catchphrases, *persona.examples, *persona.greetings, *goods),
        )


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


def greet(conversation: Conversation) -> Exchange | None:
    profile, latest = conversation.profile(), conversation.latest
    lines = greetings(profile.persona, profile.language, profile.user_name)
    # The first line is the introduction.
    fresh = [line for line in lines[1:] if latest and line != latest.text]
    return Exchange(conversation, None, Moment(script=random.choice(fresh or lines[:1]))) if lines else None
