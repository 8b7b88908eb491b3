"""What the skills make of one message. Nothing happens before the commit, and nothing after it is lost."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.profile import Profile
from voice_agent.dialogue.skill_planning import Planner, SkillPlan
from voice_agent.dialogue.skill_state import SkillReply, SkillStep
from voice_agent.dialogue.story import StoryMessage
from voice_agent.language import join_text
from voice_agent.llm import ToolCall
from voice_agent.nlu.answers import answer_in, calls_off
from voice_agent.nlu.splitting import LEAST_AMONG_TALK
from voice_agent.nlu.tidying import bare
from voice_agent.nlu.values import values_in
from voice_agent.nlu.words import has, pattern, tokens
from voice_agent.skills.api import Answer, SkillError
from voice_agent.skills.claims import Asked, ClaimFilter
from voice_agent.skills.runner import same, within_limits
from voice_agent.storage.messages import Message
from voice_agent.storage.skills import Run

# A later reply is likelier to be about something else.
QUESTION_LASTS = timedelta(minutes=5)
_MERE_ASIDE = 2  # words of talk beside a request, which need no answer
_BRIEF = 10  # words
_MOST_RUNS = 20  # of one message


class SkillTurn:
    def __init__(
        self,
        conversation: Conversation,
        profile: Profile,
        said: Message,
        answer_id: str,
        without: Sequence[str],
        before: str | None,
        barred: Callable[[], bool],
        committed: asyncio.Event,
    ) -> None:
        """`before` is what the message read as, if it has been answered before. `barred` asks the guard."""
        self.leaves_rest = False  # it only took back an earlier effect, and the model is to answer the words
        self._conversation = conversation
        self._state = conversation.skills
        self._toolbox = self._state.toolbox
        self._planner = Planner(self._toolbox, conversation.llm, conversation.life, said.id)
        self._in_story = StoryMessage.of(said.text) if profile.persona.story else None
        asked = (
            self._in_story.words if self._in_story else said.text,
            conversation.user,
            profile.persona,
            profile.now(),
            profile.usual_language,
        )
        self._request = replace(self._toolbox.request(*asked), message_id=said.id)
        self._said = said
        self._answer_id = answer_id
        self._without = without
        self._before = before
        self._barred = barred
        self._previous = self._state.latest
        self._untold = self._state.untold
        self._deciding = asyncio.Lock()
        self._decided = False
        self._context: list[str] = []  # the exchange before, if it ended in a question of the model's
        self._plan = SkillPlan()
        self._waiting: Sequence[SkillStep] = ()  # for an answer, before this message
        self._asked = Asked.NO
        self._claims: ClaimFilter | None = None
        self._stale: Sequence[Run] = ()  # what the message did before it was corrected
        self._lapsed: list[Run] = []  # what it did that has been changed since, in whole or in part
        self._committed = committed
        self._outcome: asyncio.Task[SkillReply | None] | None = None

    @property
    def skill(self) -> str | None:
        """The first that answered."""
        return self._plan.steps[0].skill.name if self._plan.steps else None

    def start(self) -> None:
        """The turn has been committed, so what it asks for is done even if its reply is cut off."""
        self._state.untold = None
        self._outcome = self._state.latest = self._toolbox.runner.spawn(self._settle())

    async def answer(self, on_waiting: Callable[[], None]) -> SkillReply | None:
        """None leaves the message to ordinary chat. `on_waiting` is called if the answer has to wait for the commit."""
        await self._decide()
        steps = self._plan.steps
        if not self._stale and not any(step.acts for step in steps):
            return self._reply([step.answer for step in steps if step.answer], steps) if steps else None
        if not self._committed.is_set():
            on_waiting()
            await self._committed.wait()
        assert self._outcome
        return await asyncio.shield(self._outcome)

    async def answer_calls(self, calls: Sequence[ToolCall], on_waiting: Callable[[], None]) -> SkillReply:
        """What comes of the model's tool calls."""
        steps = await self._planner.called(self._request, calls, self._context)
        if not steps:
            assert self._claims
            if self._claims.owes_word:
                return SkillReply(self._request.line("skills.no_way"))
            return SkillReply(notes=() if self._claims.spoke else ["No tool was used, and nothing was done."])
        if self._outcome:
            await asyncio.wait([self._outcome])
        self._plan, self._stale, self._asked = SkillPlan(steps), (), Asked.NO
        if self._committed.is_set():
            self.start()
        return await self.answer(on_waiting) or SkillReply()

    def claim_filter(self, calls: Sequence[ToolCall] | None) -> ClaimFilter:
        """For one attempt at the model's reply. `calls` is None if it may call no tool."""
        enabled = self._toolbox.config().enabled
        topics = {*self._plan.leanings, *(step.skill.name for step in self._plan.steps)}
        self._claims = ClaimFilter(self._request, self._asked, topics, enabled, calls if self._has_tools else None)
        return self._claims

    def notes(self) -> list[str]:
        notes = [f"You were cut off before you could say: {self._untold[0]}"] if self._untold else []
        if self._asked is Asked.SURELY and self._has_tools:
            notes.append("Nothing gets done unless you call a tool. If none fits, say that you cannot do it.")
        elif self._asked is Asked.SURELY:
            notes.append("You cannot do what is asked here, and nothing has been done. Say so.")
        return notes

    def heard(self) -> None:
        if self._state.untold and self._state.untold[1] == self._answer_id:
            self._state.untold = None

    async def _decide(self) -> None:
        async with self._deciding:
            if not self._decided and not self._barred():
                await self._toolbox.prepare()
                waiting = self._waiting = await self._look_back()
                plan = await self._planner.read(self._request, waiting)
                self._plan = await self._after_earlier(self._in_story.allowed(plan) if self._in_story else plan)
                if not self._in_story or self._in_story.out_of_character:
                    self._asked = await self._what_was_asked()
            self._decided = True

    async def _what_was_asked(self) -> Asked:
        plan, toolbox, request = self._plan, self._toolbox, self._request
        if plan.steps:
            undone = plan.unmet or any(step.question for step in plan.steps)
            return Asked.PERHAPS if undone and not any(step.acts for step in plan.steps) else Asked.NO
        # A skill that is on and has declined has judged the words to be no request.
        active = {skill.name for skill in toolbox.active()}
        orders = bool(pattern("claims.orders").match(request.words))
        routes = (part.routes[0] for part in plan.unmet if part.routes[0].confidence >= LEAST_AMONG_TALK)
        if any(map(toolbox.is_action, (plan.leanings if orders else {route.skill for route in routes}) - active)):
            return Asked.SURELY
        if not plan.unmet and has(request.words, "claims.fiction"):
            return Asked.NO
        if orders:
            return Asked.PERHAPS
        # Just after an action the model may truthfully speak of it, unless the words bring something new.
        if request.last_skill and not plan.unmet and not plan.unanswered:
            return Asked.PERHAPS if values_in(request.words) and toolbox.is_action(request.last_skill) else Asked.NO
        leanings = plan.leanings | await toolbox.leanings(self._context if self._replies_briefly else ())
        return Asked.PERHAPS if any(map(toolbox.is_action, leanings)) else Asked.NO

    @property
    def _replies_briefly(self) -> bool:
        """As "yes" and "in ten minutes" do to "Shall I remind you?"."""
        words = self._request.words
        return len(tokens(words)) <= _BRIEF and bool(answer_in(self._said.text) or values_in(words))

    @property
    def _has_tools(self) -> bool:
        return bool(self._conversation.prompt.tools()[0])

    async def _look_back(self) -> Sequence[SkillStep]:
        """Note what was said just before, and give the steps that wait for an answer to it."""
        stored = await self._conversation.log.latest(2 + len(self._without))
        recent = [each for each in stored if each.id not in self._without][-2:]
        if recent and recent[0].role == "user" and self._said.time - recent[0].time < QUESTION_LASTS:
            await self._state.catch_up(recent[0].id, self._request)
        last_skill = self._state.last_skill(self._said.id)
        if not recent or recent[-1].role != "assistant":
            self._request = replace(self._request, last_skill=last_skill)
            return ()
        last, fresh = recent[-1], self._said.time - recent[-1].time < QUESTION_LASTS
        self._request = replace(self._request, last_reply=last.text, last_skill=last_skill if fresh else None)
        if not fresh:
            return ()
        if not last_skill and last.heard_text.rstrip().endswith(("?", "？")):
            self._context = [each.heard_text for each in recent]
        return [step for step in self._state.asked.get(last.id, ()) if step.skill in self._toolbox.active()]

    async def _after_earlier(self, plan: SkillPlan) -> SkillPlan:
        """A message that is answered again has each of its effects once in all."""
        if self._before is None:
            return plan
        if self._previous:
            await asyncio.wait([self._previous])
        logged = await self._toolbox.runner.runs(self._request.user, _MOST_RUNS, message_id=self._said.id)
        runs = [run for run in logged if run.outcome == "done"]
        self._lapsed = [run for run in runs if not await self._stands(run)]
        told = {run.id: step for run in reversed(runs) if (step := self._told_again(run))}
        text = self._said.text
        # Words that only go on from a request leave it standing, unless they call it off.
        goes_on = not plan.steps and text.startswith(self._before) and not self._called_off()
        if told and (text == self._before or goes_on):
            questions = [step for step in plan.steps if step.question and len(plan.steps) > len(told)]
            return SkillPlan([*told.values(), *questions], plan.talk)
        steps, stale = [], [run for run in runs if run.id in told]
        # What the user has undone is not done anew for the same words.
        undone = [run for run in logged if run.outcome == "undone" and text == self._before]
        for step in plan.steps:
            alike = (run for run in (*stale, *undone) if step.act and same(run, step.skill, step.act.arguments))
            run = next(alike, None)
            steps.append((run and self._told_again(run)) or step)
            stale = [each for each in stale if each is not run]
        self._stale = [run for run in stale if not run.read_only]
        return replace(plan, steps=steps)

    def _told_again(self, run: Run) -> SkillStep | None:
        if not (skill := self._toolbox.get(run.skill)) or not run.details or skill.runs_again:
            return None
        answer = Answer(run.details.line, run.details.notes)
        if run.outcome == "undone" or run in self._lapsed:
            answer = Answer(self._request.line("skills.changed_since"))
        return SkillStep(skill, self._request, (self._said.id,), answer)

    async def _stands(self, run: Run) -> bool:
        skill, data = self._toolbox.get(run.skill), run.details.undo if run.details else None
        if skill and data is not None:
            with suppress(SkillError):
                return await within_limits(skill, self._request, lambda: skill.stands(self._request, data))
        return True

    def _called_off(self) -> bool:
        more = self._said.text.removeprefix(self._before or "")
        return calls_off(more) or answer_in(more) is False

    async def _settle(self) -> SkillReply | None:
        await self._decide()
        self._state.note_turn(self._said.id, self.skill)
        steps, answers, runner = list(self._plan.steps), list[Answer](), self._toolbox.runner
        with suppress(SkillError):  # there may be nothing left of them to take back
            lapsed = [run for run in self._stale if run in self._lapsed]
            await runner.undo_together(lapsed, self._toolbox.get, self._request)
        try:
            standing = [run for run in self._stale if run not in self._lapsed]
            answers = await runner.undo_together(standing, self._toolbox.get, self._request)
        except SkillError:
            kept = self._request.line("skills.already_done")
            if not any(step.act for step in steps):
                return SkillReply(kept)
            question = join_text([kept, self._request.line("skills.as_well")])
            steps = [replace(step, act=replace(step.act, confirm=question)) if step.act else step for step in steps]
        if not steps:
            self.leaves_rest = bool(answers) and not self._called_off()
            return self._reply(answers, steps) if answers else None
        undone, answers, failed = answers, [], False
        for step in steps:
            try:
                if step.act and step.acts:
                    answers.append(await runner.act(step.skill, step.request, step.act.arguments, step.sources))
                elif step.answer:
                    answers.append(step.answer)
            except SkillError as error:
                answers, failed = [*answers, Answer(str(error))], True
        acted = sum(step.acts for step in steps)
        # A new result says all that needs saying of the one that it replaces.
        reply = self._reply(answers if acted >= len(undone) and not failed else [*undone, *answers], steps)
        if questions := [step for step in steps if step.question]:
            self._state.note_questions(self._answer_id, questions)
        elif self._waiting and reply.line.endswith(self._waiting[0].question):  # "say that again"
            self._state.note_questions(self._answer_id, self._waiting)
        if acted and reply.line:
            self._state.untold = reply.line, self._answer_id
        return reply

    def _reply(self, answers: Sequence[Answer], steps: Sequence[SkillStep]) -> SkillReply:
        unmet = [self._request.line("skills.unmet", words=part.words) for part in self._plan.unmet if steps]
        line = join_text([*(answer.line for answer in answers), *unmet])
        notes = [note for answer in answers for note in answer.notes]
        question = next((step.question for step in steps if step.question), "")
        talk = self._plan.talk
        if len(tokens(bare(talk))) > _MERE_ASIDE and not any(step.skill.ends_turn for step in steps):
            said = f'You have already answered the request with "{line}" Do not repeat that.' if line else ""
            open_yet = "The request is not done yet, and will be taken up after you speak." if question else ""
            notes.append(join_text([said, open_yet, f'Reply only to this part: "{talk}"']))
        return SkillReply(line, notes, question)
