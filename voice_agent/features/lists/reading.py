"""What a request asks of which list, and the items in it. No I/O."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from voice_agent.features.lists.store import BUILT_IN, key_of
from voice_agent.language import has_han, join_text
from voice_agent.nlu.words import PUNCTUATION, has, pattern, tokens, trimmed
from voice_agent.skills.vocabulary import stray_words

_VERBS = ("add", "create", "remove", "tick", "untick", "clear")
_ALL_VERBS = tuple(f"lists.{verb}_verbs" for verb in _VERBS)
_QUOTES = '"“”「」'


@dataclass(frozen=True)
class Mention:
    """The words that name a list, with the "to my" before them."""

    start: int
    end: int
    name: str  # empty for "the list"
    plainly: bool  # it has the word "list", which "the groceries" and "my notes" lack
    led: bool  # by a word such as "to"


def read(words: str, talk: str, text: str) -> dict[str, Any] | None:
    """The skill's arguments. `named` says that the words speak of a list, so they are not about something else."""
    if note := _note(words, talk, text):
        return note
    words = trimmed(words, ["lists.wishes"], ["lists.endings"])
    mention = _mention(words)
    before, after = (words[: mention.start], words[mention.end :]) if mention else (words, "")
    found: dict[str, Any] = {"list": mention.name, "named": True} if mention else {}
    if has(words, "lists.all_lists") and not stray_words(words, "lists.all_lists", "lists.asking"):
        return {"action": "lists"}
    action, rest = _verb(before.strip(PUNCTUATION), after.strip(PUNCTUATION))
    if action in ("add", "create") and mention and not mention.name and (called := pattern("lists.called").match(rest)):
        name, *items = pattern("lists.holding").split(rest[called.end() :], maxsplit=1)
        found["list"], rest = trimmed(name, ["lists.determiners"]).strip(_QUOTES), "".join(items)
    if action is None:
        if not mention:
            return None
        if not stray_words(rest, "lists.asking"):
            return found | {"action": "read"}
        if not (pattern("lists.whether").match(rest) or pattern("lists.whether_ends").search(rest)):
            return None
        return found | {"action": "find", "items": [trimmed(rest, ["lists.whether"], ["lists.whether_ends"])]}
    if action in ("add", "create"):
        rest = trimmed(rest, ["lists.holding"] if action == "create" else [], ["lists.after_items"])
        if action == "create" and not rest:
            return found | {"action": "create"} if found.get("list") else found | {"action": "add"} if mention else None
        return found | {"action": "add", "said": _pointed_at(rest, talk)}
    if action == "remove" and has(rest, "lists.as_done") and not has(words, "lists.ticked"):
        action = "tick"
    if has(rest, "lists.ticked") and not stray_words(rest, "lists.ticked", "lists.everything", "lists.particles"):
        return found | {"action": "tidy"} if action in ("remove", "clear") else None
    rest = trimmed(rest, ["lists.particles"], ["lists.particles"])
    # "Delete from the list" has left the item out, and is no wish to delete the list.
    if pattern("lists.everything").fullmatch(rest) or (not rest and mention and not mention.led):
        if action in ("remove", "clear") and mention:
            return found | {"action": "delete" if action == "remove" and not rest else "clear"}
        return found | {"action": action, "all": bool(rest)} if mention else None
    said = _pointed_at(rest, talk)
    return found | {"action": "remove" if action == "clear" else action, "items": [said] if said else []}


def items_in(said: str, key: str) -> list[str]:
    """ "Eggs and milk" is two things to buy, "call Mum and Dad" is one thing to do, and a note is never cut."""
    if key == "notes" or (said[:1] in _QUOTES and not re.search(f"[{_QUOTES}]", said[1:-1])):
        return [said.strip(_QUOTES)] if said else []
    pairs = [range(*each.span()) for each in pattern("lists.pairs").finditer(said)]
    items, start = [], 0
    for gap in _gaps().finditer(said):
        joined = key == "todo" and not gap["pause"] and not pattern("lists.tasks").match(said, gap.end())
        if gap.start() > start and not joined and not any(gap.start() in pair for pair in pairs):
            items.append(said[start : gap.start()])
            start = gap.end()
    items = [trimmed(item, ["lists.before_item"]).strip(_QUOTES) for item in (*items, said[start:])]
    return [item for item in items if item]


def _note(words: str, talk: str, text: str) -> dict[str, Any] | None:
    """All that follows "make a note" is the note, whatever it holds."""
    words = trimmed(words, ["lists.wishes"])
    lead = pattern("lists.noting").match(words)
    other = _mention(words)
    if not lead or (other and other.plainly and other.led and key_of(other.name) != "notes"):
        return None
    rest = trimmed(words[lead.end() :], ["lists.before_note"])
    rest = "" if pattern("lists.pointing").fullmatch(rest) else rest
    follows = talk and text.find(talk[:8]) > text.find(lead[0])
    said = (", " if talk.isascii() else "，").join([rest, talk]) if rest and follows else rest or talk
    return {"action": "add", "list": "notes", "named": True, "said": said.strip(PUNCTUATION)}


def _pointed_at(rest: str, talk: str) -> str:
    """For "it" in "we're out of rice, put it on the list". It is empty if the talk does not say."""
    if rest and not pattern("lists.pointing").fullmatch(rest):
        return rest
    sides = pattern("lists.needs").split(re.split("[.!?。！？]", talk.strip(PUNCTUATION))[-1], maxsplit=1)
    things = [trimmed(side, ["lists.before_need"], ["lists.after_need"]) for side in reversed(sides)]
    return next(filter(None, things), "") if len(sides) > 1 else ""


def _verb(before: str, after: str) -> tuple[str | None, str]:
    """The action, and the other words. Only the ends are looked at, since an item may hold any verb."""
    verbs = pattern(*_ALL_VERBS)
    at_end = re.compile(f"{verbs.pattern}$", re.IGNORECASE)
    before = trimmed(before, ["lists.objects"])
    for place, found in (
        (0, at_end.search(before) if has_han(before[-1:]) else None),
        (0, verbs.match(before)),
        (1, verbs.match(after)),
        (1, at_end.search(after)),
    ):
        if found:
            parts = [before, after]
            parts[place] = parts[place][: found.start()] + parts[place][found.end() :]
            action = next(verb for verb in _VERBS if pattern(f"lists.{verb}_verbs").fullmatch(found[0]))
            return action, join_text(parts).strip(PUNCTUATION)
    return None, join_text([before, after])


def _mention(words: str) -> Mention | None:
    """The likeliest, since an item may name a list too: "add sort my notes to the to-do list"."""
    mentions = []
    for found in _names().finditer(words):
        start, name = found.start(), found["built_in"] or ""
        if not name:
            start, name = _own_name(words, start)
        lead = _leads().search(words[:start])
        assert lead
        plainly, led = has(found[0], "lists.list"), has(lead[0], "lists.prepositions")
        mentions.append(Mention(lead.start(), found.end(), name, plainly, led))
    return max(mentions, key=lambda each: (each.led, each.plainly, each.start), default=None)


def _own_name(words: str, end: int) -> tuple[int, str]:
    """The words just before "list" that name it: back to "my", "the" or "to"."""
    edges = pattern("lists.determiners", "lists.prepositions", "lists.objects", "lists.asking_verbs", *_ALL_VERBS)
    start = max((each.end() for each in edges.finditer(words[:end])), default=0)
    name = words[start:end].strip(PUNCTUATION + "的")
    return (start, name) if len(tokens(name)) <= (6 if has_han(name) else 3) else (end, "")


@cache
def _names() -> re.Pattern[str]:
    built_in, word = pattern(*(f"lists.{key}" for key in BUILT_IN)).pattern, pattern("lists.list").pattern
    return re.compile(f"(?:(?P<built_in>{built_in})(?: ?{word})?|{word})(?: ?[里上中]面?)?", re.IGNORECASE)


@cache
def _leads() -> re.Pattern[str]:
    preposition, determiner = pattern("lists.prepositions").pattern, pattern("lists.determiners").pattern
    return re.compile(f"(?:{preposition} ?)?(?:{determiner} ?)* *$", re.IGNORECASE)


@cache
def _gaps() -> re.Pattern[str]:
    also = pattern("lists.and").pattern
    return re.compile(rf" *(?:(?P<pause>(?:[，、;；]|,(?!\d)))(?: *{also})?|{also}(?=.)) *", re.IGNORECASE)
