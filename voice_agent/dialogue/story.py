"""What the skills may do with a message in story mode, where "wake me at six" may be meant for an innkeeper."""

import re
from dataclasses import dataclass, replace

from voice_agent.dialogue.skill_planning import SkillPlan
from voice_agent.dialogue.skill_state import SkillStep
from voice_agent.language import join_text
from voice_agent.nlu.words import PUNCTUATION, has, pattern, tokens

# These skills only change how the story is heard, and so need not ask.
_CONTROLS = ("repeat", "volume", "speech_rate", "change_voice", "change_persona", "guests")
_PART_OF_ANY_TALK = ("look",)
_ASIDE = re.compile(
    r"[(（]{2}([^()（）]+)[)）]{2}|[(（\[【] *ooc\b[ :：,，]*([^()（）\[\]【】]+)[)）\]】]", re.IGNORECASE
)
_ACTED = re.compile(r'\*[^\s*]|(?<!\w)_[^\s_]|["“「（]')
_MOST_BEFORE = 3  # words or Chinese characters before a signal, such as a name
_AROUND = f"{PUNCTUATION} ()（）[]【】-—"


@dataclass(frozen=True)
class StoryMessage:
    words: str  # for the skills to read
    out_of_character: bool = False
    rest: str = ""  # the fiction around an aside

    @classmethod
    def of(cls, text: str) -> "StoryMessage":
        if aside := _ASIDE.search(text):
            words = _after_signal(aside[1] or aside[2]) or aside[1] or aside[2]
            return cls(words, True, join_text([text[: aside.start()], text[aside.end() :]]))
        words = _after_signal(text) or _before_signal(text)
        return cls(words or text, bool(words))

    def allowed(self, plan: SkillPlan) -> SkillPlan:
        """Narrated and quoted words are fiction. Of plain words, only the user can tell, so they are asked."""
        if self.out_of_character:
            return replace(plan, talk=join_text([plan.talk, self.rest]))
        steps = [kept for step in plan.steps if (kept := self._step(step, alone=not plan.talk))]
        return SkillPlan(steps, plan.talk) if steps else SkillPlan()

    def _step(self, step: SkillStep, alone: bool) -> SkillStep | None:
        if step.skill.name in _PART_OF_ANY_TALK:
            return step
        if _ACTED.search(self.words):
            return None
        if step.skill.name == "repeat" and not has(self.words, "repeat.again"):  # "What was that?"
            return None
        answers_question = len(step.sources) > 1
        if answers_question or (step.act and step.act.in_earnest):
            return step
        if alone and (step.answer or step.skill.name in _CONTROLS):
            return step
        if not step.act or step.skill.name in _CONTROLS:
            return None
        return replace(step, act=replace(step.act, confirm=step.act.confirm or step.request.line("story.for_real")))


def _after_signal(text: str) -> str:
    """What follows an opening such as "OOC:" or "Mira, out of character"."""
    for signal in pattern("story.signals").finditer(text):
        before, after = text[: signal.start()], text[signal.end() :]
        if len(tokens(before)) <= _MOST_BEFORE and not _ACTED.search(before) and not after.startswith(("?", "？")):
            return after.lstrip(_AROUND)
    return ""


def _before_signal(text: str) -> str:
    for signal in pattern("story.signals").finditer(text):
        if not text[signal.end() :].strip(_AROUND) and not _ACTED.search(text):
            return text[: signal.start()].rstrip(_AROUND)
    return ""
