"""Reading a request in a language that has no parser, by putting it into English phrase by phrase.

A language's `glossary.toml` maps patterns to English. In a pattern # is a number, and in the English {0} is the first.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from tts.clause import scripts_of
from voice_agent import locales
from voice_agent.nlu.words import PUNCTUATION

_MOST_CHARACTERS = 200
_GAP = re.compile(r"[\W_]*")
_SPELT_NUMBERS = (*range(101), 120)


@dataclass(frozen=True)
class _Gloss:
    start: int
    end: int
    english: str | None  # None if the glossary lacks it


def is_parsed(language: str) -> bool:
    """Whether the skills' own parsers read it."""
    return language in locales.languages()


def in_english(text: str, language: str) -> str | None:
    """None unless every word is accounted for. The subject of a reminder or the like stays in the user's words."""
    if len(text) > _MOST_CHARACTERS:
        return None
    text = unicodedata.normalize("NFKC", text).strip(PUNCTUATION + "¿¡")
    pieces = [each for each in _pieces(text, language) if each.english != ""]
    unknown = [index for index, each in enumerate(pieces) if each.english is None]
    words = [each.english or "" for each in pieces]
    verb_last = locales.flag("glossary.verb_last", language)
    if unknown:
        first, last = unknown[0], unknown[-1]
        verb = words[-1 if verb_last else 0]
        if verb not in locales.words("glossary.with_items", language) and words[first - 1] in ("the", "a", "my"):
            first -= 1
        subject = text[pieces[first].start : pieces[last].end]
        if verb in locales.words("glossary.with_items", language):
            if not any("list" in each for each in words):
                return None
            subject = re.sub("|".join(locales.words("glossary.item_joiners", language)), " and ", subject)
        elif verb not in locales.words("glossary.with_subject", language):
            return None
        words[first : last + 1] = [f"to {subject}" if verb == "remind me" else subject]
        if verb_last:  # the subject follows its verb at once
            words.insert(-1, words.pop(first))
    if verb_last and words:
        # Times keep their order, from the large to the small, and follow all else.
        times = [each for each in words[:-1] if _is_time(each)]
        words = [each for each in reversed(words) if each not in times] + times
    return " ".join(words) or None


def with_digits(text: str, language: str) -> str:
    """With its spelt numbers in digits, in any language that CLDR can spell them in."""
    values = _numbers(language)
    start, end = _edges(language)
    return re.sub(
        f"{start}(?:{_number(language)}){end}", lambda found: str(values.get(found[0], found[0])), _fold(text)
    )


def _is_time(english: str) -> bool:
    return bool(re.match(r"(?:at|in|on|every|today|tomorrow|tonight|the day)\b|\d", english))


def _pieces(text: str, language: str) -> list[_Gloss]:
    """The longest phrase at each place, and the last in the file of those that are as long."""
    folded, pieces = _fold(text), list[_Gloss]()
    unknown = re.compile(r"\w" if _edges(language) == ("", "") else r"\w+")
    at = _skip(folded, 0)
    while at < len(folded):
        found = [(match, english) for phrase, english in _phrases(language) if (match := phrase.match(folded, at))]
        if found := [each for each in reversed(found) if each[0][0]]:
            match, english = max(found, key=lambda each: each[0].end())
            numbers = (value for name, value in match.groupdict().items() if value)
            pieces.append(_Gloss(at, match.end(), english.format(*(_value(each, language) for each in numbers))))
        else:
            word = unknown.match(folded, at)
            pieces.append(_Gloss(at, word.end() if word else at + 1, None))
        at = _skip(folded, pieces[-1].end)
    return pieces


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _value(number: str, language: str) -> int:
    return int(number) if number.isdecimal() else _numbers(language)[number]


def _fold(text: str) -> str:
    """In lower case and without accents, but as long as it was."""
    return "".join(re.sub("[\u0300-\u036f]", "", parts)[:1] if (parts := _apart(each)) else each for each in text)


def _apart(character: str) -> str:
    lower = character.lower()[:1]
    return unicodedata.normalize("NFD", lower) if lower < "\u0530" and lower.isalpha() else ""


def _edges(language: str) -> tuple[str, str]:
    return ("", "") if scripts_of(language) & {"CJK", "THAI"} else (r"(?<!\w)", r"(?!\w)")


@cache
def _phrases(language: str) -> list[tuple[re.Pattern[str], str]]:
    def compiled(phrase: str) -> re.Pattern[str]:
        names = iter("abcdefgh")
        source = re.sub("#", lambda _: f"(?P<{next(names)}>{_number(language)})", phrase)
        return re.compile(f"(?:{source}){_edges(language)[1]}")

    # Each alternative stands alone, so that the longest wins and not the first.
    table = locales.table("glossary.phrases", language)
    return [(compiled(each), english) for phrase, english in table.items() for each in _alternatives(phrase)]


def _alternatives(source: str) -> list[str]:
    found, depth = [""], 0
    for character in source:
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            found.append("")
        else:
            found[-1] += character
    return found


@cache
def _number(language: str) -> str:
    return "|".join([r"\d{1,6}(?![\d]|[.,]\d)", *map(re.escape, sorted(_numbers(language), key=len, reverse=True))])


@cache
def _numbers(language: str) -> Mapping[str, int]:
    from unicode_rbnf import RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)
    spellings = ((number, engine.format_number(number).text_by_ruleset) for number in _SPELT_NUMBERS)
    return {_fold(each.replace("\xad", "")): number for number, forms in spellings for each in forms.values()}
