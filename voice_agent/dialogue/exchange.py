"""One turn's state, and its one commit."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.skill_turn import SkillTurn
from voice_agent.errors import VoiceAgentError
from voice_agent.guard import ReplyFilter
from voice_agent.persona.life import Moment
from voice_agent.storage.messages import OVERHEARD, Message
from voice_agent.telemetry import Outcome, Source, Trace

# What a turn does to the world. If it returns something to await, `Exchange.stored` waits for that too.
Effect = Callable[[], Awaitable[object] | None]
# Before the id of a fixed line that answers no message, such as a reminder. It is stored, so it stays as it is.
UNASKED = "unasked-"


def is_unasked(message: Message) -> bool:
    return message.id.removeprefix(OVERHEARD).startswith(UNASKED)


class Exchange:
    """A user's message and its answer, or a line that the persona says unasked.

    Its effects wait in one list until `commit`, so it can be started early and thrown away.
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
        self.profile = conversation.profile()
        self.question = question
        self.text = question.text if question else ""  # what the model is to answer
        self.moment = moment  # what the persona makes of it, which the pipeline finds unless it is given
        self.repeat = repeat
        self.without = [question.id, *supersedes] if question else []  # stored, but left out of the history
        self.answer: Message | None = None
        self.answer_id = (UNASKED if moment and moment.script and not question else "") + uuid.uuid4().hex
        self.written = ""  # the whole of a reply that the model had a part in, once it is written
        self.tagged: str | None = None  # the emotion that the model last gave
        self.recalled: Sequence[str] = ()  # memories that the model was shown, until their use has been counted
        self.committed = asyncio.Event()
        self.on_waiting: Callable[[], None] = lambda: None  # no more words can come before the commit
        self.on_saved: Callable[[], None] = lambda: None
        self.last_filter: Callable[[], ReplyFilter] | None = None  # one more for the model's words
        source: Source = "typed" if question else "unasked"
        self.trace = Trace(*self.parties, self.profile.now(), source, conversation.memory.erasures)
        self.trace.shown.update([question.id] if question else ())
        conversation.eraser.watch(self.trace, question.id if question else "", self.answer_id)
        self.skills: SkillTurn | None = None
        if question and moment is None:
            turn = (question, self.answer_id, self.without, before)
            self.skills = SkillTurn(conversation, self.profile, *turn, lambda: bool(self.deflection), self.committed)
        self._supersedes = supersedes
        self._superseded: list[str] = []  # once they are gone
        self._reworded = before not in (None, self.text)
        self._anew = before is None
        self._answer_stored = False
        self._effects: list[Effect] = []
        self._writes: list[asyncio.Future[Any]] = []

    @property
    def parties(self) -> tuple[str, str]:
        """The user, and the persona's id."""
        return self.conversation.user, self.profile.persona.id

    @property
    def skill(self) -> str | None:
        """The name of the skill that answered, if one did."""
        return self.skills.skill if self.skills else None

    @property
    def removed(self) -> list[str]:
        """The superseded and the forgotten messages, once they are gone."""
        return [*self._superseded, *self.conversation.forgotten.get(self.question.id if self.question else "", ())]

    @property
    def emotion(self) -> str:
        """The model's own tag where it has given one, else the persona's state."""
        return self.tagged or (self.moment.emotion if self.moment else "calm")

    @cached_property
    def deflection(self) -> str | None:
        """What the guard says in place of an answer."""
        guard, context = self.conversation.guard, self.conversation.guard_context
        return guard.before(self.text, context(self.profile)) if self.skills else None

    def on_commit(self, effect: Effect) -> None:
        """It happens at the commit, or at once if that is past. For a draft that is thrown away, it never does."""
        if not self.committed.is_set():
            self._effects.append(effect)
        elif (write := effect()) is not None:
            self._writes.append(asyncio.ensure_future(write))

    def commit(self, answered: bool = True) -> None:
        """Store the user's message and let it have its effects. One that will not be `answered` is not acted on."""
        self.committed.set()
        conversation = self.conversation
        conversation.report_problem(self.profile.problem)
        if self.question:
            conversation.store_written()
            # Its old answers stay until there is a new one, unless they answered other words.
            self._save(self.question, supersede=self._reworded)
            conversation.memory.idle.note_activity()
            if self._reworded or not self.repeat:
                self._remember("facts", conversation.memory.learn_from(*self.parties, self.question))
        if self.skills and answered:
            # Typing ends a quiet spell, before the message can ask for another. The wake gate judges speech.
            if self._anew and self.trace.source == "typed" and conversation.preferences.current.quiet:
                self.on_commit(conversation.preferences.end_quiet)
            self.skills.start()
        for effect in self._effects:
            self.on_commit(effect)
        self.on_saved()
        if not answered:
            self.finish("unanswered")

    def record(self, text: str, heard: int) -> None:
        """Store the answer so far, and how much of it reached the user.

        One that nobody heard is not kept, and nor is one that drew on something that has been forgotten since.
        """
        if not text[:heard].strip() or self.trace.spoiled:
            return
        answer = self.answer or replace(self.conversation.new_message("assistant", text), id=self.answer_id)
        answer = replace(answer, text=text, heard=heard)
        if answer != self.answer:
            self.answer = answer
            self._save(answer, supersede=True, needs=self._answered_messages())
            self.on_saved()
        if self.skills:
            self.skills.heard()
        if self.recalled:
            self._remember("uses", self.conversation.memory.note_recalled(*self.parties, answer.id, self.recalled))
            self.recalled = ()

    async def stored(self) -> None:
        """Wait until all that was committed or recorded is on disk."""
        try:
            await asyncio.shield(asyncio.gather(*self._writes))
        except VoiceAgentError as error:
            self.trace.failed(error.code)
            self.finish("failed")
            raise

    def finish(self, outcome: Outcome) -> None:
        """Report the turn, once. A draft is never reported."""
        if not self.committed.is_set() or self.trace.finished:
            return
        trace, question, answer = self.trace, self.question, self.answer
        trace.finished = True
        ids = {"message_id": question.id if question else None, "answer_id": answer.id if answer else None}
        record = trace.record("failed" if trace.failures else outcome, self.skill, ids)
        words = {"message": question.text if question else None, "answer": answer.heard_text if answer else None}
        self.conversation.telemetry.report(trace, record, words, self.conversation.memory.erasures)

    def _answered_messages(self) -> set[str]:
        """Those that the answer cannot stay without. The yes to "forget everything" is gone before its answer.

        Its own earlier part is among them, or the rest would bring back an answer that another has replaced.
        """
        asked = self.question and self.committed.is_set() and self.question.id not in self.conversation.forgotten
        begun = [self.answer_id] if self._answer_stored else []
        return {*self.trace.history, *begun, *([self.question.id] if self.question and asked else ())}

    def _save(self, message: Message, supersede: bool, needs: Collection[str] = ()) -> None:
        remove = [id for id in self._supersedes if supersede and id not in self._superseded]
        self._superseded += remove
        self._writes.append(saved := self.conversation.save(message, remove, needs))

        def note_result(_: object) -> None:
            if saved.cancelled() or saved.exception():
                return
            if not saved.result():  # something that it needs has gone, perhaps in another process
                self.trace.all_erased = True
            elif message.id == self.answer_id:
                self._answer_stored = True

        saved.add_done_callback(note_result)

    def _remember(self, job: str, write: Awaitable[object] | None) -> None:
        async def finish(write: Awaitable[object]) -> None:
            await self.conversation.remembering.attempt(job, write)
            self.conversation.remembering.report()

        if write:
            self._writes.append(asyncio.create_task(finish(write)))
