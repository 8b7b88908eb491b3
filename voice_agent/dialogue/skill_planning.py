"""From a message, or a model's tool calls, to the steps that the skills would take. Nothing here has an effect."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from voice_agent.dialogue.skill_state import SkillStep
from voice_agent.language import join_text
from voice_agent.llm import LanguageModel, LlmError, ToolCall, retrying
from voice_agent.nlu.answers import answer_in, begins_with_yes, calls_off
from voice_agent.nlu.corrections import has_correction
from voice_agent.nlu.glossary import in_english, is_parsed
from voice_agent.nlu.splitting import Part
from voice_agent.persona.life import Life
from voice_agent.skills.api import Act, Answer, Ask, Request, Skill, SkillError
from voice_agent.skills.inference import INFERENCE_SECONDS, INFERENCE_TOKENS, arguments_in, inference_prompt
from voice_agent.skills.runner import as_stored, checked, within_limits
from voice_agent.skills.toolbox import Toolbox
from voice_agent.skills.translated import glossed
from voice_agent.skills.understanding import MOST_REQUESTS, Choice

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SkillPlan:
    steps: Sequence[SkillStep] = ()
    talk: str = ""  # what the message held besides the requests that have steps
    unmet: Sequence[Part] = ()  # requests that have none
    leanings: frozenset[str] = frozenset()  # without steps: the topics that it could be a request for
    unanswered: bool = False  # it has left a skill's question open


@dataclass(frozen=True)
class Planner:
    toolbox: Toolbox
    llm: LanguageModel
    life: Life
    source: str  # the message's id

    async def read(self, request: Request, waiting: Sequence[SkillStep]) -> SkillPlan:
        """`waiting` is the step whose question was the last thing said, and those whose questions come next."""
        asked = None
        if waiting:
            # "OK" and "10" say little of the user's language.
            before = waiting[0].request.language
            brief = len(request.plain.split()) < 2 and (request.plain.isascii() or not is_parsed(before))
            if brief or (not is_parsed(before) and in_english(request.text, before)):
                request = replace(request, language=before)
            answer = request if is_parsed(request.language) else glossed(request) or request
            if step := await self._yes_or_no(answer, waiting[0]):
                return SkillPlan([step, *waiting[1:]])
            if waiting[0].ask:
                asked = waiting[0].skill, waiting[0].ask.arguments
        understood = await self.toolbox.understand(request, asked)
        for reading in understood.readings:
            follows = reading[0].follows
            sources = (*waiting[0].sources, self.source) if follows else (self.source,)
            if steps := [step for choice in reading if (step := await self._step(choice, sources))]:
                met = {step.request.words for step in steps}
                rest = [part for part in understood.parts if part.words not in met] if reading[0].routed else []
                unmet = [part for part in rest if self.toolbox.is_action(part.routes[0].skill)]
                talk = join_text([steps[0].request.talk, *(part.words for part in rest if part not in unmet)])
                return SkillPlan([*_without_restated(steps), *(waiting[1:] if follows else ())], talk, unmet)
        if waiting and waiting[0].act and not understood.parts and begins_with_yes(request.text):
            doubt = request.line("skills.yes_or_no")
            again = replace(waiting[0].act, confirm=join_text([doubt, waiting[0].question.removeprefix(doubt)]))
            return SkillPlan([replace(waiting[0], act=again, sources=(*waiting[0].sources, self.source)), *waiting[1:]])
        declined = {choice.skill.name for reading in understood.readings for choice in reading}
        leanings = understood.leanings | declined | {step.skill.name for step in waiting}
        return SkillPlan(unmet=understood.parts, leanings=leanings, unanswered=bool(waiting))

    async def called(self, request: Request, calls: Sequence[ToolCall], context: Sequence[str]) -> list[SkillStep]:
        """`context` is what was said just before, if the message may be a reply to it."""
        distinct = [call for index, call in enumerate(calls) if call not in calls[:index]][:MOST_REQUESTS]
        choices = [choice for call in distinct if (choice := await self.toolbox.called(call, request, context))]
        return [step for choice in choices if (step := await self._step(choice, (self.source,)))]

    async def _yes_or_no(self, request: Request, waiting: SkillStep) -> SkillStep | None:
        step = SkillStep(waiting.skill, request, (*waiting.sources, self.source))
        agreed = answer_in(request.text, request.persona.names, waiting.question if waiting.act else "")
        if agreed is False or (not agreed and calls_off(request.plain)):
            return replace(step, answer=Answer(request.line("skills.dropped")))
        if not agreed or not waiting.act:
            return None
        refusal = await self._refusal(waiting.skill, request)
        return replace(step, answer=refusal, act=None if refusal else Act(waiting.act.arguments))

    async def _step(self, choice: Choice, sources: tuple[str, ...]) -> SkillStep | None:
        step = SkillStep(choice.skill, choice.request, sources)
        if unparsed := choice.unparsed:
            inferred = await self._infer(choice)
            considered = await self._consider(inferred, step) if inferred else None
            # What was taken back was said too, so no check can tell whether the model chose it. Only the user can.
            if considered and not considered.question and has_correction(choice.request.words):
                considered = None
            if considered is None and unparsed.question:
                considered = replace(step, ask=Ask(unparsed.question, unparsed.arguments))
            considered = considered or replace(step, answer=Answer(choice.request.line("skills.unclear")))
        else:
            considered = await self._consider(choice, step)
        refusal = considered and await self._refusal(choice.skill, choice.request)
        return replace(step, answer=refusal) if refusal else considered

    async def _infer(self, choice: Choice) -> Choice | None:
        """Ask the model for this one skill's arguments."""
        if not choice.skill.parameters:
            return None
        prompt = inference_prompt(choice.skill, choice.request)
        attempt = partial(self.llm.stream, prompt, max_tokens=INFERENCE_TOKENS, schema=choice.skill.parameters)
        written = ""
        try:
            async with asyncio.timeout(INFERENCE_SECONDS), aclosing(retrying(attempt)) as chunks:
                async for chunk in chunks:
                    written += chunk
        except (LlmError, TimeoutError) as error:
            log.info("The model gave no arguments for the skill %s: %r", choice.skill.name, error)
            return None
        return await self.toolbox.inferred(choice.skill, choice.request, arguments_in(written))

    async def _consider(self, choice: Choice, step: SkillStep) -> SkillStep | None:
        async def work() -> SkillStep | None:
            match await choice.skill.consider(choice.request, choice.arguments):
                case Answer() as answer:
                    return replace(step, answer=checked(answer))
                case Ask() as ask:
                    return replace(step, ask=ask)
                case Act() as act:
                    confirm = act.confirm or (act.confirm_if_inferred if choice.inferred else "") or choice.confirm
                    return replace(step, act=replace(act, arguments=as_stored(act.arguments), confirm=confirm))
                case None:
                    return None
            raise TypeError("consider should return an Answer, an Ask, an Act or None")

        try:
            return await within_limits(choice.skill, choice.request, work)
        except SkillError as error:
            return replace(step, answer=Answer(str(error)))

    async def _refusal(self, skill: Skill, request: Request) -> Answer | None:
        if skill.owner_only and not request.is_owner:
            return Answer(request.line("skills.owner_only"))
        action, scenes = skill.scene_action or skill.name, request.persona.scenes
        if not scenes or action not in scenes.actions:
            return None
        moment = await self.life.consider(request.user, request.persona, "", request.language, action)
        return Answer(moment.script or "") if moment.refused else None


def _without_restated(steps: Sequence[SkillStep]) -> list[SkillStep]:
    last = {step.skill: step for step in steps}
    return [step for step in steps if not step.skill.last_counts or last[step.skill] is step]
