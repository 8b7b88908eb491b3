"""A fact about the user, before it is stored, and a table of the rules that find one."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from voice_agent.storage.items import USUAL_IMPORTANCE, Scope
from voice_agent.storage.messages import Message
from voice_agent.storage.notes import Note


@dataclass(frozen=True)
class Fact:
    text: str
    scope: Scope = "episodic"
    # What it is about, such as "name" or "taste:tea". A newer fact on the same subject supersedes it. Subjects are
    # stored, and are the same in both languages, so they must not change between releases.
    subject: str | None = None
    cues: tuple[str, ...] = ()  # the words that bring up a scenario fact
    importance: float = USUAL_IMPORTANCE

    def note(self, source: Message) -> Note:
        return Note("fact", self.text, source.time, [source], self.scope, self.subject, self.cues, self.importance)


Rule = Callable[[re.Match[str]], Fact | None]


class Rules:
    """Tried in the order in which they were added. The first that makes a fact of a whole clause has it."""

    def __init__(self, flags: int = 0) -> None:
        self._flags = flags
        self._rules: list[tuple[re.Pattern[str], Rule]] = []

    def add(self, pattern: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self._rules.append((re.compile(pattern, self._flags), rule))
            return rule

        return register

    def facts(self, clauses: Iterable[str]) -> Iterator[Fact]:
        for clause in clauses:
            found = (rule(match) for pattern, rule in self._rules if (match := pattern.fullmatch(clause)))
            if fact := next(filter(None, found), None):
                yield fact


# The situations in which each kind of fact matters, beyond its own words.
TASTE_CUES = ("favourite", "favorite", "recommend", "suggest", "hobby", "喜欢", "讨厌", "推荐", "爱好")
FOOD_CUES = ("eat", "food", "dinner", "lunch", "breakfast", "cook", "recipe", "restaurant", "吃", "饭", "菜", "餐")
DATE_CUES = ("birthday", "anniversary", "born", "age", "生日", "纪念日", "年龄", "几岁", "多大")
FAMILY_CUES = ("family", "家人", "家里人")
PET_CUES = ("pet", "vet", "宠物")
PLAN_CUES = ("plan", "upcoming", "schedule", "计划", "打算", "安排")
