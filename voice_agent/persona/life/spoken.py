"""Finding care actions, and those that a persona declares, in what the user said.

A care action must be a whole clause, give or take courtesies and the persona's name. That is what tells "let's play"
from "let's play some music".
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voice_agent import locales
from voice_agent.language import HAN, close_up, has_han
from voice_agent.nlu.intents import meant_in
from voice_agent.nlu.tidying import is_courtesy, tidy
from voice_agent.nlu.words import any_of, has, pattern, trimmed, without

# Whisper often marks a pause in Chinese with only a space.
_BREAK = re.compile(rf"[.,!?;:。、~*()\[\]\n—–]+|\s-+\s|(?<=[{HAN}]) +(?=[{HAN}])")
_NOT_WORDS = re.compile(r"[^\w']+|(?<!\w)'|'(?!\w)")
_LEADS = ("care.leads", "care.fondness", "speech.openings", "speech.fillers")
_MOST_CHARACTERS = 4000
_MOST_CLAUSES = 12  # that are read for care, at either end of a longer message
_SMALL_TALK_WORDS = 4


@dataclass(frozen=True)
class Heard:
    actions: tuple[str, ...] = ()
    says_more: bool = False  # there is something besides the actions that deserves an answer


def find_actions(
    text: str, names: Sequence[str], triggers: Mapping[str, Sequence[str]], loosely: bool = False
) -> Heard:
    """Care actions, and those whose `triggers` are given, in the order in which they were said.

    With `loosely`, a care action may hold words that its examples lack.
    """
    clauses, commands = _clauses(text), locales.table("care.commands")
    name = re.compile(any_of(filter(None, (" ".join(_clauses(each)) for each in names))))
    meant = [clause for clause in clauses if not _is_aside(name.sub(" ", clause))]
    if len(meant) == 1 and (command := trimmed(name.sub(" ", meant[0]), _LEADS, ("speech.closings",))) in commands:
        return Heard((commands[command],))
    phrases = [(action, " ".join(_clauses(phrase))) for action, each in triggers.items() for phrase in each]
    actions: list[str] = []
    other_words = 0.0
    for index, clause in enumerate(meant):
        found = [action for action, phrase in phrases if phrase in clause and _triggers(phrase, clause, name)]
        if min(index, len(meant) - index) < _MOST_CLAUSES and (care := _care(clause, meant[:index], name, loosely)):
            found.append(care)
        actions += found
        if not found:
            other_words += len(clause) / 1.5 if has_han(clause) else len(clause.split())
    asks = other_words > 0 and any(mark in text for mark in "?？")
    return Heard(tuple(dict.fromkeys(actions)), asks or other_words > _SMALL_TALK_WORDS)


def _clauses(text: str) -> list[str]:
    """In lower case, without punctuation."""
    text = unicodedata.normalize("NFKC", text[:_MOST_CHARACTERS]).casefold().replace("’", "'")
    plain = (close_up(_NOT_WORDS.sub(" ", part).strip()) for part in _BREAK.split(text))
    return [clause for clause in plain if clause]


def _is_aside(clause: str) -> bool:
    return is_courtesy(without(clause, "care.leads", "care.fondness", "speech.fillers")) or clause == "like"


def _care(clause: str, earlier: Sequence[str], name: re.Pattern[str], loosely: bool) -> str | None:
    language = "zh" if has_han(name.sub("", clause)) else "en"
    you, food = locales.words("care.you", language)[0], locales.words("care.foods", language)[0]
    previous = earlier[-1] if earlier else ""
    if _frames(previous) or clause in locales.table("care.commands"):
        return None
    words = without(pattern("care.foods").sub(food, tidy(clause)), "care.fondness")
    # The name is a form of address, or it is the "you" of "hug Dango".
    for reading in dict.fromkeys((name.sub(" ", words), name.sub(f" {you} ", words))):
        reading = close_up(" ".join(reading.split()))
        for each in dict.fromkeys((reading, trimmed(reading, _LEADS))):
            if (meant := meant_in("care", each)) and (loosely or not meant.unknown):
                needy = pattern("care.me").match(previous) and has(previous, "care.needs")
                own = needy and meant.intent in ("feed", "rest") and not has(clause, "care.addressed")
                return None if own and not name.search(clause) else meant.intent
    return None


def _frames(clause: str) -> bool:
    """Whether what follows is reported speech, a condition, or the user's own plan."""
    reports = any(each.end() == len(clause) for each in pattern("speech.reporting").finditer(clause))
    tells = has(" ".join(clause.split()[-3:]), "care.telling")
    supposes = pattern("care.conditions").match(clause) and not has(clause, "care.addressed")
    return bool(reports or tells or supposes or pattern("care.framing").fullmatch(clause))


def _triggers(phrase: str, clause: str, name: re.Pattern[str]) -> bool:
    """A single word or character is too common to count anywhere but at the start, where it is an order."""
    single = len(phrase) == 1 if has_han(phrase) else " " not in phrase
    for match in re.finditer(any_of([phrase]), clause):
        before = clause[: match.start()]
        if single:
            return not without(name.sub(" ", before), *_LEADS)
        # 能不能买 asks, and denies nothing.
        unasked = re.sub(r"(.)[不没]\1", " ", before[-40:] + phrase[0])[:-1]
        if not has(without(unasked, "care.not_negations"), "care.negations"):
            return True
    return False
