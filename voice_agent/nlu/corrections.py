"""Second thoughts: "ten minutes, no wait, fifteen" becomes "fifteen minutes".

Where it is not plain what is being corrected, the words are left as they are, and `has_correction` then finds them.
"""

import re
from collections.abc import Iterator
from functools import cache

from voice_agent.language import join_text
from voice_agent.nlu.numbers import numbers_in
from voice_agent.nlu.values import Value, values_in
from voice_agent.nlu.words import PUNCTUATION, pattern, tokens

_MOST_MARKERS = 6  # with more, nobody could tell what was meant, and trying would take long
_GAP = f"[{re.escape(PUNCTUATION)}]*"
_HALF_OF_DAY = re.compile(r" ?[ap]\.?m\.?$", re.IGNORECASE)


def corrected(text: str) -> str:
    for before, after in () if _too_many(text) else _markers(text):
        if mended := _by_value(before, after) or _by_restart(before, after) or _by_name(before, after):
            return corrected(mended)
    return text


def has_correction(text: str) -> bool:
    return _too_many(text) or any(_markers(text))


def _too_many(text: str) -> bool:
    return len(_marker().findall(text)) > _MOST_MARKERS


@cache
def _marker() -> re.Pattern[str]:
    word = pattern("speech.corrections", "speech.hesitations").pattern
    return re.compile(f"{word}(?:{_GAP}{word})*", re.IGNORECASE)


def _markers(text: str) -> Iterator[tuple[str, str]]:
    """The words on either side of each. A mere "no" or "sorry" needs a pause or a value beside it, to be one."""
    for found in _marker().finditer(text):
        left, right = text[: found.start()].rstrip(" "), text[found.end() :].lstrip(" ")
        before, after = left.rstrip(PUNCTUATION), right.lstrip(PUNCTUATION)
        # 是不是 and 对不对 ask, and take nothing back.
        if not before or (found[0][0] == "不" and left[-1:] == text[found.start() + 1 : found.start() + 2]):
            continue
        earlier, later = values_in(before), _leading_value(after)
        follows_value = bool(earlier) and earlier[-1].end >= len(before)
        paused_before, paused_after = left != before, right != after or not after
        if (
            (paused_before and (paused_after or later))
            or (later and (follows_value or (earlier and paused_after)))
            or (pattern("speech.corrections").search(found[0]) and (paused_before or paused_after or earlier))
        ):
            # The full stop of "p.m." is no pause.
            yield before + "." * bool(re.search(r"\b[ap]\.m$", before, re.IGNORECASE)), after


def _leading_value(text: str) -> Value | None:
    """The value that the text begins with, give or take "at" or "for"."""
    first = next(iter(values_in(text)), None)
    return first if first and not pattern("speech.links").sub("", text[: first.start]).strip() else None


def _by_value(before: str, after: str) -> str | None:
    new = _leading_value(after)
    if new is None or (old := _replaced(before, new, after[: new.start])) is None:
        return None
    rest, tail = after[new.end :], before[old.end :]
    # "Two eggs, no, three eggs" says the tail twice.
    if tail.strip() and rest.strip().casefold().startswith(tail.strip().casefold()):
        rest = rest.strip()[len(tail.strip()) :]
    elif new.kind == "number" and (tail or old.kind != "number") and not _ends_a_phrase(rest):
        return None
    if (value := _merged(old, new)) is None:
        return None
    mended = before[: old.start] + value + tail
    # "Monday at five, no, Friday at six" corrects both.
    if (more := _leading_value(rest)) and any(each.kind == more.kind != new.kind for each in values_in(before)):
        return _by_value(mended, rest.lstrip())
    return mended + rest


def _replaced(before: str, new: Value, lead: str) -> Value | None:
    """The value just before the marker if it is of the same kind, or else the only one that is."""
    earlier = values_in(before)
    if (
        earlier
        and earlier[-1].end == len(before)
        and earlier[-1].kind == "number"
        and new.kind in ("duration", "clock")
    ):
        return earlier[-1]
    kinds = ("number", "duration", "clock") if new.kind == "number" else (new.kind,)
    alike = [value for value in earlier if value.kind in kinds]
    if not alike or (len(alike) > 1 and alike[-1].end < len(before)):
        return None
    # "For ten minutes, no, in ten minutes" changes more than the value.
    said = {token[0].casefold() for token in tokens(before[: alike[-1].start])[-3:]}
    return alike[-1] if all(token[0].casefold() in said for token in tokens(lead)) else None


def _merged(old: Value, new: Value) -> str | None:
    """The new value, with the unit or the half of the day that only the old one gave."""
    was, now = numbers_in(old.text), numbers_in(new.text)
    if old.kind == "duration" and new.kind == "number":
        plain = len(was) == 1 and not re.search("half|半", old.text)
        return new.text + old.text[was[0].end :] if plain else None
    if old.kind != "clock":
        return new.text
    if (half := _HALF_OF_DAY.search(old.text)) and not _HALF_OF_DAY.search(new.text) and was and now:
        # After "11 am", "one" is hardly in the night.
        return new.text + half[0] if abs(was[0].value % 12 - now[0].value % 12) <= 6 else None
    return new.text + "点" * (new.kind == "number" and "点" in old.text)


def _ends_a_phrase(rest: str) -> bool:
    rest = rest.lstrip(" ")
    ending = pattern("speech.links", "speech.closings", "speech.joiners")
    return not rest or rest[0] in PUNCTUATION or bool(ending.match(rest))


def _by_restart(before: str, after: str) -> str | None:
    """As in "turn it up, no, turn it down". Nothing that is taken back may go unreplaced."""
    old, new = tokens(before), tokens(after)
    if len(new) < 2:
        return None
    width = 1 if new[0][0].isascii() and not pattern("speech.links").fullmatch(new[0][0]) else 2
    opening = [token[0].casefold() for token in new[:width]]
    starts = [n for n in range(len(old)) if [token[0].casefold() for token in old[n : n + width]] == opening]
    if len(starts) != 1:
        return None
    dropped = before[old[starts[0]].start() :]
    lost = {value.kind for value in values_in(dropped)} - {value.kind for value in values_in(after)}
    if lost or len(old) - starts[0] > len(new) + 1 or pattern("speech.joiners").search(dropped):
        return None
    return before.removesuffix(dropped) + after


def _by_name(before: str, after: str) -> str | None:
    """As in "call Bob, I mean Bill"."""
    old, new = re.search(r"(?<=[a-z] )[A-Z][a-z]+$", before), re.match(r"[A-Z][a-z]+\b(?!['’])", after)
    if not old or not new or values_in(old[0]) or values_in(new[0]) or not _ends_a_phrase(after[new.end() :]):
        return None
    return join_text([before[: old.start()], after])
