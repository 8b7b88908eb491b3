"""Fillers, courtesies and second thoughts, handled once for every parser. What stays keeps the user's spelling."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from voice_agent.language import join_text
from voice_agent.nlu.corrections import corrected
from voice_agent.nlu.numbers import NUMBER
from voice_agent.nlu.words import PUNCTUATION, any_of, pattern

_PAUSE = r"(?:[ ,，、…—–]|\.{2,6}+){0,6}+"  # bounded, so that a row of dots or commas takes no time


def tidy(text: str, names: Sequence[str] = ()) -> str:
    """ "Um, Wren, could you set it for like ten, no, twelve minutes please?" is "set it for twelve minutes"."""
    return bare(fluent(text, names))


def fluent(text: str, names: Sequence[str] = ()) -> str:
    """Without fillers, stutters, second thoughts, or one of `names` as a form of address."""
    text = " ".join(text.split())
    if names:
        text = _address(tuple(names)).sub("", text) or text
    text = _stutters().sub(r"\1", _fillers().sub(_closed_up, text))
    return corrected(text.strip())


def bare(text: str) -> str:
    """Without the courtesies and punctuation at either end. Of nothing but courtesies, all stay."""
    text = text.strip(PUNCTUATION)
    start, end = _courtesies()
    rest = end.sub("", start.sub("", text)).strip(PUNCTUATION)
    return rest or text


def is_courtesy(text: str) -> bool:
    return not pattern("speech.openings", "speech.closings").sub("", text).strip(PUNCTUATION)


def _closed_up(filler: re.Match[str]) -> str:
    """The pause around a filler goes with it, unless a clause ends there."""
    before, after = filler.string[: filler.start()], filler.string[filler.end() :]
    if not before or not after:
        return ""
    marker, subject = pattern("speech.corrections", "speech.hesitations"), pattern("speech.subjects")
    last_clause = re.split("[,.!?，。！？]", before)[-1].strip()
    dangles = pattern("speech.links").fullmatch(last_clause.rpartition(" ")[2])
    begins = pattern("speech.subjects", "speech.starters", "answers.calling_off").match(after)
    ends = begins or marker.match(after) or marker.fullmatch(last_clause) or subject.match(last_clause)
    if re.search("[,，]", filler[0]) and last_clause and ends and not dangles:
        return ", " if after[0].isascii() else "，"
    return join_text([before[-1], after[0]])[1:-1] if after[0] not in PUNCTUATION else ""


@cache
def _fillers() -> re.Pattern[str]:
    sound, aside, vague = (pattern(f"speech.{name}").pattern for name in ("fillers", "asides", "approximations"))
    # An aside such as "you know" is one only between pauses, and "like" only in "for like ten".
    filler = rf"(?:{sound}(?!-)|(?:^|(?<=[,，])|(?<=, )){aside}(?=[,，]))"
    about = rf"(?:(?<=\bfor)|(?<=\bin)|(?<=\bat)) (?:{vague} )+(?={NUMBER}|an? |half )"
    slip, verb, thing = (pattern(f"speech.{name}").pattern for name in ("misheard_fillers", "starters", "objects"))
    return re.compile(rf"{_PAUSE}(?:{filler}{_PAUSE})++|{about}|^{slip},? ?(?={verb} ?{thing})", re.IGNORECASE)


@cache
def _stutters() -> re.Pattern[str]:
    return re.compile(rf"({pattern('speech.stutters').pattern})(?:[ ,，]*\1(?![a-z'’]))+", re.IGNORECASE)


@cache
def _courtesies() -> tuple[re.Pattern[str], re.Pattern[str]]:
    opening, closing = pattern("speech.openings").pattern, pattern("speech.closings").pattern
    gap = f"[{re.escape(PUNCTUATION)}]*"
    return re.compile(f"^(?:{opening}{gap})+", re.IGNORECASE), re.compile(f"(?:{closing}{gap}){{1,4}}$", re.IGNORECASE)


@lru_cache(maxsize=16)
def _address(names: tuple[str, ...]) -> re.Pattern[str]:
    """At the end it takes a comma, so that "let me talk to Wren" keeps its name."""
    name, opening = any_of(filter(None, names)), pattern("speech.openings", "speech.fillers").pattern
    return re.compile(
        rf"^(?:{opening}[ ,，]*){{0,3}}{name}[ ,，!！.。:：]*|[,，] ?{name}(?=[.!?。！？]*$)", re.IGNORECASE
    )
