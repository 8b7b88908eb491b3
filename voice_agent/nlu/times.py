"""Finding the times, lengths of time and repeats in a sentence, with exactly the words that each accounts for.

No library does this: dateparser 1.5.1 got 6 of 22 everyday phrases right, and takes most of a second to import.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from voice_agent import locales
from voice_agent.nlu.grammar import Lexicon, Sentence, Token
from voice_agent.nlu.repeats import EVERY_DAY
from voice_agent.nlu.time_rules import RULES
from voice_agent.nlu.when import DATE_FIELDS, When

_AREAS = ("Europe", "America", "Asia", "Africa", "Australia")
_CLOCK = ("hour", "minute", "number")
_DAY = (*DATE_FIELDS, "shift", "same_time", "weekdays", "every", "interval", "times")
_SHARED = ("zone", "without", "since", "until", "lasts", "early", "length")
_JOINS = {"comma", "of", "on", "at", "and", "or"}


@dataclass(frozen=True)
class Phrase:
    """The words from `start` up to `end`. "Every day at 8 and 10" is one phrase that has two `whens`.

    A `weak` one may be no time at all, as "3" is not in "look at 3 flats".
    """

    start: int
    end: int
    whens: tuple[When, ...]
    weak: bool = False

    @property
    def when(self) -> When:
        return self.whens[0]


@dataclass(frozen=True)
class _Piece:
    first: int  # token
    last: int
    when: When
    weak: bool = False


@lru_cache(maxsize=64)
def times_in(text: str) -> tuple[Phrase, ...]:
    """In the order of the text, which may be in English, simplified Chinese or both."""
    tokens = _lexicon().tokens(text)
    found: list[Phrase] = []
    for run in _runs(list(_limits(list(_pieces(text, tokens)), tokens)), tokens):
        whens, weak = _alternatives(run, tokens), all(piece.weak for piece in run)
        found.append(Phrase(tokens[run[0].first].start, tokens[run[-1].last - 1].end, whens, weak))
    return tuple(found)


def zone_in(text: str) -> tuple[str, int, int] | None:
    """The first place or zone that the text names: its name in the time zone database, and where its words are."""
    tokens = _lexicon().tokens(text)
    for at, token in enumerate(tokens):
        zone, last = _place(text, tokens, at)
        if zone and zone != "?":
            return zone, token.start, tokens[last - 1].end
    return None


def clash(first: When, second: When) -> bool:
    """Whether they cannot be parts of one time."""
    both = first.given & second.given - {"part", "doubt"}
    if EVERY_DAY in (first.weekdays, second.weekdays):
        both -= {"weekdays"}
    if first.part and second.part and not {first.part, second.part} & {"am", "pm"} and first.part != second.part:
        return {first.part, second.part} != {"evening", "night"}
    for one, other in ((first, second), (second, first)):
        if one.days is not None and other.given & {"day", "weeks", "months", "month"}:
            return True
        if one.days is not None and other.weekday is not None and not one.same_time:
            return True
        if one.seconds is not None and (other.hour is not None or other.dated or other.part):
            return True
        if one.length is not None and not other.repeats:
            return True
    return bool(both)


def joined(first: When, second: When) -> When:
    both, parts = first | second, {first.part, second.part}
    if first.weekdays and second.weekdays:  # "weekdays, every morning"
        both = replace(both, weekdays=min(first.weekdays, second.weekdays, key=len))
    if both.same_time and both.days and both.weekday is not None:  # "in two weeks on Friday"
        both = replace(both, days=None, same_time=None, weeks=both.days // 7)
    # "Tonight at 1 a.m." is in the night that begins today.
    if parts == {"night", "am"} and both.dated and (both.hour or 0) % 12 < 5:
        return replace(both, part="night")
    return replace(both, part="pm" if "pm" in parts else "am" if "am" in parts else both.part)


@cache
def _lexicon() -> Lexicon:
    return Lexicon(locales.table("time.classes", language) for language in locales.languages())


def _pieces(text: str, tokens: Sequence[Token]) -> Iterator[_Piece]:
    sentence, at, clock = Sentence(tokens), 0, -1
    while at < len(tokens):
        best = _zone(text, sentence, at, at == clock)
        # After "from", "ten to six" is two hours.
        ranged = at > 0 and "from" in tokens[at - 1].classes
        for rule in () if best or "word" in tokens[at].classes else RULES:
            found = sentence.match(rule.pattern, at)
            if found and (not best or found.last > best.last) and not (ranged and "off" in found.groups):
                best = _Piece(at, found.last, when, rule.weak) if (when := rule.read(found)) else best
        if best is None:
            at += 1
            continue
        # 一点 is also "a little", as in 多喝一点水.
        if text[tokens[at].start : tokens[best.last - 1].end] == "一点":
            best = replace(best, weak=True)
        yield best
        at, clock = best.last, best.last if best.when.hour is not None else clock


def _zone(text: str, sentence: Sentence, at: int, after_clock: bool) -> _Piece | None:
    tokens = sentence.tokens
    inside = at + ("in" in tokens[at].classes and at + 1 < len(tokens))
    if not (after_clock or sentence.match("any{1,4} zone_word", at)):
        return None
    zone, last = _place(text, tokens, inside)
    named = last < len(tokens) and "zone_word" in tokens[last].classes
    if zone and (named or inside > at or "zone" in tokens[at].classes):
        return _Piece(at, last + named, When(doubt="zone") if zone == "?" else When(zone=zone))
    if after_clock and (found := sentence.match("word{1,2} zone_word", at)) and text[tokens[at].start].isascii():
        return _Piece(at, found.last, When(doubt="zone")) if text[tokens[at].start].isupper() else None
    return None


def _place(text: str, tokens: Sequence[Token], at: int) -> tuple[str | None, int]:
    """With the token at which its name has ended."""
    for last in range(min(len(tokens), at + 3), at, -1):
        if zone := _city(text[tokens[at].start : tokens[last - 1].end]):
            return zone, last
    return tokens[at].classes.get("zone") or tokens[at].classes.get("place"), at + 1


@lru_cache(maxsize=256)
def _city(name: str) -> str | None:
    for area in _AREAS if re.fullmatch("[A-Za-z ]{4,24}", name) else ():
        try:
            return ZoneInfo(f"{area}/{name.title().replace(' ', '_')}").key
        except (KeyError, OSError, ValueError):
            continue
    return None


def _limits(pieces: list[_Piece], tokens: Sequence[Token]) -> Iterator[_Piece]:
    """Makes one piece of "from Monday" and one of "until five tomorrow"."""

    def marked(at: int, *names: str) -> bool:
        return 0 <= at < len(tokens) and not tokens[at].classes.keys().isdisjoint(names)

    opened = -1  # where a "from nine" ended
    while pieces:
        piece = pieces.pop(0)
        mark = piece.first - 1
        closes = mark == opened and marked(mark, "through", "and", "dash")
        name = "until" if closes or marked(mark, "until") else "since" if marked(mark, "from") else None
        if name is None and marked(piece.last, "onward") and piece.when.dated and not piece.when.repeats:
            name, mark = "since", piece.first
        if name is None or piece.when.repeats:
            yield piece
            continue
        when, last = piece.when, piece.last
        # "Until Friday at eight" leaves the hour to the repeat, while "until eight on Friday" keeps its day.
        while pieces and pieces[0].first == last and not clash(when, more := pieces[0].when) and not more.repeats:
            if ((more.timed or more.part) and when.dated) or more.zone:
                break
            when, last = joined(when, more), pieces.pop(0).last
        opened = last if name == "since" else -1
        weak = piece.weak and not closes and not marked(last, "through", "and", "dash") and marked(last, "word")
        yield _Piece(mark, last + marked(last, "onward", "ended"), When(**{name: when}), weak)  # type: ignore[arg-type]


def _between(before: _Piece, after: _Piece, tokens: Sequence[Token]) -> set[str] | None:
    """The joining words between them, or None if there are others."""
    gap = [token.classes.keys() & _JOINS for token in tokens[before.last : after.first]]
    return set().union(*gap) if all(gap) and len(gap) < 3 else None


def _runs(pieces: Sequence[_Piece], tokens: Sequence[Token]) -> list[list[_Piece]]:
    """Neighbours that make one phrase."""
    runs: list[list[_Piece]] = []
    for piece in pieces:
        gap = _between(runs[-1][-1], piece, tokens) if runs else None
        if gap is not None and _goes_on(runs[-1], piece, gap, tokens):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _goes_on(run: Sequence[_Piece], piece: _Piece, gap: set[str], tokens: Sequence[Token]) -> bool:
    last, when = run[-1].when, piece.when
    counts = when.number is not None and piece.last < len(tokens) and tokens[piece.last].classes.keys() & _COUNTED
    if counts or (piece.weak and when.given == {"number"} and not gap & {"and", "or"}):
        return False
    if run[-1].weak and last.given == {"number"}:
        return False
    if when.length is not None:
        return any(each.when.repeats for each in run) or (last.length is not None and bool(gap & {"and", "or"}))
    if last.length is not None and not any(each.when.repeats for each in run):
        return when.repeats or (when.number is not None and "or" in gap)
    return not any(clash(each.when, when) for each in run[-1:]) or bool(gap & {"and", "or", "comma"})


_COUNTED = {"word", "measure", "times", "han"}


def _alternatives(run: Sequence[_Piece], tokens: Sequence[Token]) -> tuple[When, ...]:
    """One for each of the times in "Monday and Friday at nine", with what they share."""
    whens, listed, doubted = [run[0].when], False, False
    for before, piece in pairwise(run):
        gap, when = _between(before, piece, tokens) or set(), piece.when
        again = "and" in gap and whens[-1].timed and (when.part or when.dated or when.weekdays) and not when.every
        if (
            again
            or (when.length is None and clash(whens[-1].but("length"), when))
            or (when.length and whens[-1].length)
        ):
            whens.append(when)
            listed, doubted = "and" in gap, doubted or "or" in gap
        else:
            whens[-1] = joined(whens[-1], when)
    # With only a comma between them, the second may be a correction.
    if len(whens) > 1 and (doubted or not listed):
        return (whens[0] | When(doubt="two_times"),)
    for order in (range(1, len(whens)), range(len(whens) - 2, -1, -1)):
        for at in order:
            whens[at] = _shared(whens[at], whens[at - order.step])
    # "Twice a day, at eight and six" has said its times.
    return tuple(each.but("times") if each.times == len(whens) else each for each in _in_order(whens))


def _shared(when: When, other: When) -> When:
    """With what it leaves to its neighbour in a list."""
    taken = other.only(*_SHARED).but("length" if not other.repeats else "")
    if when.seconds is None and when.given.isdisjoint(_DAY):
        taken |= other.only(*_DAY)
    elif when.seconds is None and when.weekdays is None and when.days is None:
        taken |= other.only("every", "interval", "month", "months", "weeks", "year")
    if not when.timed and when.part is None:
        taken |= other.only(*_CLOCK, "part")
    return taken | when


def _in_order(whens: list[When]) -> list[When]:
    """Bare hours in a list follow one another through the day: "eight and eight", "one and two at night"."""
    for at, when in enumerate(whens):
        if when.hour is None or when.part or when.hour > 12:
            continue
        same_day = [each for each in whens if each.only(*_DAY) == when.only(*_DAY) and each.hour is not None]
        place = next(index for index, each in enumerate(same_day) if each is when)
        before, after = same_day[place - 1] if place else None, next(iter(same_day[place + 1 :]), None)
        if before and _minutes(when) <= _minutes(before) and before.part != "night":
            whens[at] = replace(when, part="pm")
        elif before and before.part:
            whens[at] = replace(when, part=before.part)
        elif after and after.part and _minutes(when) < _minutes(after):
            whens[at] = replace(when, part=after.part)
        elif after and _minutes(when) >= _minutes(after):
            whens[at] = replace(when, part="am")
    return whens


def _minutes(when: When) -> int:
    return (when.hour or 0) % 12 * 60 + (when.minute or 0)
