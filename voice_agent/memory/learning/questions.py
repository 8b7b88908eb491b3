"""Telling a question from a statement by its grammar, since speech and quick typing often lack the question mark."""

import re
from functools import cache

from voice_agent.language import HAN
from voice_agent.nlu.words import PUNCTUATION, has, pattern, trimmed
from voice_agent.storage.terms import fold

_MARKED = re.compile(r"[?？]$|[吗么]。?$")
_YES_OR_NO = re.compile(rf"([{HAN}])[不没]\1|(?<=[{HAN}])没。?$")


def is_question(sentence: str) -> bool:
    return _opens_one(sentence) or _ends_in_one(sentence)


def asserted(sentence: str) -> str:
    """Without a clause at either end that asks something. It is empty if the whole sentence asks."""
    pauses = list(_pause().finditer(sentence))
    if _opens_one(sentence):
        rests = (sentence[each.end() :].strip() for each in pauses)
        own = next(filter(pattern("facts.oneself").match, rests), "")
        return "" if _MARKED.search(sentence) else own and asserted(own)
    if not _ends_in_one(sentence):
        return sentence
    if pauses:
        return sentence[: pauses[-1].start()]
    # News may run on into a question with no pause, and losing it would leave the old fact standing.
    return sentence if has(fold(sentence), "facts.change") and not _MARKED.search(sentence) else ""


def unannounced(sentence: str) -> str:
    """The news itself, if the sentence is of the kind "did I tell you that we moved?"."""
    found = pattern("facts.announcing").search(sentence)
    if not (found and _opens_one(sentence)):
        return sentence
    news = sentence[found.end() :].lstrip(PUNCTUATION).removeprefix("that ").rstrip("?？")
    # "Did I tell you my name?" has no clause after it, and "did you know that cats are..." is not about the speaker.
    is_clause = has(news, "facts.speaking", "facts.auxiliaries", "facts.change")
    is_own = has(news, "facts.oneself", "facts.change")
    return news if is_clause and is_own and not pattern("facts.question_words").match(news) else sentence


def _opens_one(sentence: str) -> bool:
    plain = trimmed(fold(sentence), ["speech.fillers"])
    return bool(pattern("facts.asking").match(plain) or _inverted().match(plain))


def _ends_in_one(sentence: str) -> bool:
    clause = fold(_pause().split(sentence)[-1]).lstrip(PUNCTUATION)
    return bool(_MARKED.search(sentence) or _inverted().match(clause) or _asks_in_place(clause))


def _asks_in_place(clause: str) -> bool:
    """Chinese leaves a question word where its answer would stand. The same words also mean "any" and "whatever"."""
    found = pattern("facts.asking_in_place").search(clause) or _YES_OR_NO.search(clause)
    return bool(
        found
        and not has(clause[: found.start()], "facts.not_asking_before")
        and not has(clause[found.start() :], "facts.not_asking_after")
    )


@cache
def _inverted() -> re.Pattern[str]:
    """The verb comes before its subject, as in "okay, so what time do I start"."""
    lead = pattern("speech.fillers", "speech.openings", "facts.leading_in").pattern
    word, inversion = _parts()
    return re.compile(rf"(?:{lead}[, ]+){{0,4}}(?:{word} (?:\w+ ){{0,2}})?{inversion}", re.IGNORECASE)


@cache
def _pause() -> re.Pattern[str]:
    """Where a clause ends, which is also before a "what should I" that has no comma."""
    word, inversion = _parts()
    return re.compile(f"[,，—]|(?<=[{HAN}]) (?=[{HAN}])|(?<!,) (?={word} {inversion})", re.IGNORECASE)


def _parts() -> tuple[str, str]:
    word, verb, subject = (pattern(f"facts.{each}").pattern for each in ("question_words", "auxiliaries", "pronouns"))
    return word, f"{verb} {subject}"
