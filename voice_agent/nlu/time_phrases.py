"""Finding the phrases of a sentence that name a time, and choosing those that say when a reminder is due."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voice_agent.nlu.when import When

Rule = tuple[str, Callable[[re.Match[str]], When]]
_BETWEEN = re.compile(r"[\s,，的]*(?:on|at|and|of)?\s*", re.IGNORECASE)
_NOTHING = re.compile(r"(?:please|can|could|would|will|you|again|[\W请你记得再帮我一下的时候])*", re.IGNORECASE)


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    when: When


def find(rules: Sequence[Rule], text: str) -> list[Phrase]:
    """In the order of the text. An earlier rule has first pick of the words, and neighbours are joined."""
    found = []
    for pattern, read in rules:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            found.append(Phrase(*match.span(), read(match)))
            text = text[: match.start()] + "§" * len(match[0]) + text[match.end() :]
    joined: list[Phrase] = []
    for phrase in sorted(found, key=lambda phrase: phrase.start):
        last = joined[-1] if joined else None
        if last and _BETWEEN.fullmatch(text, last.end, phrase.start) and not (last.when.timed and phrase.when.timed):
            joined[-1] = Phrase(last.start, phrase.end, _both(last.when, phrase.when))
        else:
            joined.append(phrase)
    return joined


def choose(phrases: Sequence[Phrase], text: str, verb: tuple[int, int]) -> tuple[When, str, str]:
    """The time, and the rest of the text before and after the verb, such as "remind me".

    The phrase beside the verb counts first, then those after it from the last, so that "remind me at five to book a
    table at eight" keeps its eight.
    """

    def rank(phrase: Phrase) -> tuple[int, int]:
        before = phrase.end <= verb[0]
        gap = text[phrase.end : verb[0]] if before else text[verb[1] : phrase.start]
        if _NOTHING.fullmatch(gap):
            return 0, 1 if not before else 2 if re.search("[,，.。]", gap) else 0
        return 1 + before, -phrase.start

    def adds_the_day(phrase: Phrase) -> bool:
        """As "on Friday" does in "remind me at five to ring Ada on Friday", but not in "about the exam on Friday"."""
        if when.hour is None or phrase.when.timed:
            return False
        after = _closed(rest[verb[1] :])
        if phrase.start < verb[0]:
            return rank(phrase)[0] == 0 or not after
        return phrase.end == len(text) and not re.search(r"(?i)\b(?:about|for|of|that|is|are)\b", after)

    when, rest = When(), text
    for phrase in sorted(phrases, key=rank):
        if not when.clashes(phrase.when) and (not when.timed or adds_the_day(phrase)):
            when = _both(when, phrase.when)
            rest = rest[: phrase.start] + "\0" * (phrase.end - phrase.start) + rest[phrase.end :]
    return when, _closed(rest[: verb[0]]), _closed(rest[verb[1] :])


def _both(first: When, second: When) -> When:
    both = first | second
    if first.weekdays and second.weekdays:  # "weekdays, every morning"
        both |= When(weekdays=min(first.weekdays, second.weekdays, key=len))
    # "Tonight at 1 a.m." is in the night that begins today.
    return both | When(part="night") if {first.part, second.part} == {"night", "am"} and both.days == 0 else both


def _closed(text: str) -> str:
    return " ".join(text.replace("\0", "").split())
