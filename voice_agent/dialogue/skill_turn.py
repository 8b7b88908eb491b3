"""What the skills make of one message. Nothing happens before the commit, and nothing after it is lost."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from voice_agent.dialogue.forget_words import request_in
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.skill_state import SkillStep
from voice_agent.language import join_text
from voice_agent.llm import ToolCall
from voice_agent.skills.api import Act, Answer, Ask, Request, Skill, SkillError
from voice_agent.skills.claims import ClaimFilter
from voice_agent.skills.runner import as_stored, checked, same, within_limits
from voice_agent.skills.toolbox import Choice
from voice_agent.skills.words import answer_in, calls_off
from voice_agent.storage.messages import Message
from voice_agent.storage.skills import Run

if TYPE_CHECKING:
    from voice_agent.dialogue.conversation import Conversation

# A later reply is likelier to be about something else.
QUESTION_LASTS = timedelta(minutes=5)


class SkillTurn:
    def __init__(
        self,
        conversation: "Conversation",
        profile: Profile,
        said: Message,
        answer_id: str,
        without: Sequence[str],
        before: str | None,
        barred: Callable[[], bool],
        committed: asyncio.Event,
    ) -> None:
        """`before` is what the message read as, if it has been answered before. `barred` asks the guard."""
        self.skill: str | None = None
        self.leaves_rest = False  # it only took back an earlier effect, and the model is to answer the words
        self._conversation = conversation
        self._state = conversation.skills
        self._toolbox = self._state.toolbox
        self._request = self._toolbox.request(
            said.text, conversation.user, profile.persona, profile.now(), profile.usual_language
        )
        self._said = said
        self._answer_id = answer_id
        self._without = without
        self._before = before
        self._barred = barred
        self._previous = self._state.latest
        self._untold = self._state.untold
        self._just_acted = self._state.just_acted
        self._deciding = asyncio.Lock()
        self._decided = False
        self._step: SkillStep | None = None
        self._stale: Run | None = None  # what the message did before it was corrected
        self._committed = committed
        self._outcome: asyncio.Task[Answer | None] | None = None

    def start(self) -> None:
        """The turn has been committed, so what it asks for is done even if its reply is cut off."""
        self._state.since_skill += 1
        self._state.untold = None
        self._start()

    async def answer(self, on_waiting: Callable[[], None]) -> Answer | None:
        """None leaves the message to ordinary chat. `on_waiting` is called if the answer has to wait for the commit."""
        await self._decide()
        step = self._step
        if not self._stale and not (step and step.act and not step.question):
            return (step.answer or Answer(step.question)) if step else None
        if not self._committed.is_set():
            on_waiting()
            await self._committed.wait()
        assert self._outcome
        return await asyncio.shield(self._outcome)

    async def answer_call(self, calls: Sequence[ToolCall], on_waiting: Callable[[], None]) -> Answer:
        """What comes of the model's tool calls. Only the first is followed."""
        request, choice = self._request, await self._toolbox.called(calls[0])
        step = await self._consider(choice, request, (self._said.id,)) if choice else None
        if step is None:
            return Answer(
                request.pick("I couldn't work out how to do that, so I haven't.", "我没弄明白该怎么办，所以没有办。")
            )
        if self._outcome:
            await asyncio.wait([self._outcome])
        self._step, self._stale, self.skill = step, None, step.skill.name
        if self._committed.is_set():
            self._start()
        answer = await self.answer(on_waiting) or Answer()
        if step.question or all(call == calls[0] for call in calls):
            return answer
        rest = request.pick(
            " I do one thing at a time, so ask me again for the rest.", "我一次只能办一件事，剩下的请再说一遍。"
        )
        return replace(answer, line=(answer.line + rest).strip())

    def claim_filter(self, calls: Sequence[ToolCall] = ()) -> ClaimFilter:
        return ClaimFilter(self._request, self._toolbox.config().enabled, self._just_acted, calls)

    def notes(self) -> list[str]:
        untold = [f"You were cut off before you could say: {self._untold[0]}"] if self._untold else []
        return [*untold, *self.claim_filter().notes(bool(self._conversation.prompt.tools()[0]))]

    def heard(self) -> None:
        if self._state.untold and self._state.untold[1] == self._answer_id:
            self._state.untold = None

    def _start(self) -> None:
        self._outcome = self._state.latest = self._toolbox.runner.spawn(self._settle())

    async def _settle(self) -> Answer | None:
        await self._decide()
        step, stale, runner = self._step, self._stale, self._toolbox.runner
        undone = None
        if stale:
            try:
                undone = await runner.undo(stale, self._toolbox.get(stale.skill), self._request)
            except SkillError:
                pick = self._request.pick
                kept = pick(
                    "I've already done what you first asked, and can't undo it. ", "你先说的那件事已经办了，没法撤销。"
                )
                if not (step and step.act):
                    return Answer(kept.strip())
                step = replace(step, act=replace(step.act, confirm=kept + pick("Do this as well?", "这件也要办吗？")))
        if step is None:
            self.leaves_rest = bool(undone) and not self._called_off()
            return undone
        answer = step.answer or Answer(step.question)
        if step.question:
            self._state.note_question(self._answer_id, step)
        elif step.act:
            try:
                # The new result says all that needs saying of the one that it replaces.
                answer, undone = await runner.act(step.skill, step.request, step.act.arguments, step.sources), None
                self._state.since_skill = self._state.since_skill if step.skill.read_only else 0
            except SkillError as error:
                answer = Answer(str(error))
            self._state.untold = (answer.line, self._answer_id) if answer.line else None
        return replace(answer, line=join_text([undone.line, answer.line])) if undone else answer

    async def _decide(self) -> None:
        async with self._deciding:
            if not self._decided:
                await self._toolbox.prepare()
                if self._toolbox.config().enabled and not self._barred():
                    self._step = await self._after_earlier(await self._read())
                self._decided, self.skill = True, self._step.skill.name if self._step else None

    async def _after_earlier(self, step: SkillStep | None) -> SkillStep | None:
        """A message that is answered again has one effect in all."""
        if self._before is None:
            return step
        if self._previous:
            await asyncio.wait([self._previous])
        runs = await self._toolbox.runner.runs(self._request.user, 1, message_id=self._said.id, outcome="done")
        if not runs or not (skill := self._toolbox.get(runs[0].skill)) or not (details := runs[0].details):
            return step
        run, text = runs[0], self._said.text
        # Words that only go on from a request leave it standing, unless they call it off.
        goes_on = step is None and text.startswith(self._before) and not self._called_off()
        if text == self._before or goes_on or (step and step.act and same(run, step.skill, step.act.arguments)):
            return SkillStep(skill, self._request, (self._said.id,), Answer(details.line, details.notes))
        self._stale = None if run.read_only else run
        return step

    def _called_off(self) -> bool:
        more = self._said.text.removeprefix(self._before or "")
        return calls_off(more) or answer_in(more) is False

    async def _read(self) -> SkillStep | None:
        request, waiting = self._request, await self._waiting()
        if waiting:
            names, sources = (request.persona.name, *request.persona.aliases), (*waiting.sources, self._said.id)
            # "OK" and "10" say little of the user's language.
            if request.plain.isascii() and len(request.plain.split()) < 2:
                request = replace(request, language=waiting.request.language)
            agreed = answer_in(request.text, names)
            if agreed is False or calls_off(request.plain):
                return SkillStep(
                    waiting.skill, request, sources, Answer(request.pick("All right, I won't.", "好，那就算了。"))
                )
            if agreed and waiting.act:
                refusal = await self._refusal(waiting.skill, request)
                act = None if refusal else Act(waiting.act.arguments)
                return SkillStep(waiting.skill, request, sources, refusal, act=act)
        asked = Choice(waiting.skill, waiting.ask.arguments) if waiting and waiting.ask else None
        for choice in self._toolbox.choices(request, None if asked and request_in(request.text) else asked):
            if step := await self._consider(choice, request, sources if choice.follows else (self._said.id,)):
                return step
        return None

    async def _waiting(self) -> SkillStep | None:
        """The question that was the last thing said, if any."""
        if not self._state.asked:
            return None
        recent = await self._conversation.log.latest(1 + len(self._without))
        last = next((each for each in reversed(recent) if each.id not in self._without), None)
        step = self._state.asked.get(last.id) if last and self._said.time - last.time < QUESTION_LASTS else None
        return step if step and step.skill in self._toolbox.active() else None

    async def _consider(self, choice: Choice, request: Request, sources: tuple[str, ...]) -> SkillStep | None:
        step = SkillStep(choice.skill, request, sources)

        async def work() -> SkillStep | None:
            match await choice.skill.consider(request, choice.arguments):
                case Answer() as answer:
                    return replace(step, answer=checked(answer))
                case Ask() as ask:
                    return replace(step, ask=ask)
                case Act() as act:
                    return replace(step, act=replace(act, arguments=as_stored(act.arguments)))
                case None:
                    return None
            raise TypeError("consider should return an Answer, an Ask, an Act or None")

        try:
            considered = await within_limits(choice.skill, request, work)
        except SkillError as error:
            considered = replace(step, answer=Answer(str(error)))
        refusal = considered and await self._refusal(choice.skill, request)
        return replace(step, answer=refusal) if refusal else considered

    async def _refusal(self, skill: Skill, request: Request) -> Answer | None:
        if skill.owner_only and not request.is_owner:
            return Answer(request.pick("Only the owner can ask me for that.", "这件事只有主人才能让我办。"))
        action, scenes = skill.scene_action or skill.name, request.persona.scenes
        if not scenes or action not in scenes.actions:
            return None
        moment = await self._conversation.life.consider(request.user, request.persona, "", request.language, action)
        return Answer(moment.script or "") if moment.refused else None
