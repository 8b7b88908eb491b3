"""Reading a request about those that are pending: which are meant, and what is to change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from voice_agent.features.reminders.command import Action, Command, Target
from voice_agent.features.reminders.frames import Frame
from voice_agent.features.reminders.sentence import ANCHORS, Word, first, has, has_class, text_of, words_of
from voice_agent.features.reminders.setting import MOST_ITEMS, settings_in
from voice_agent.features.reminders.talk import two_verbs
from voice_agent.nlu.times import clash, joined, times_in
from voice_agent.nlu.when import DAY_S, When

# These say nothing against another verb: "what's left", "put it on hold".
_HARMLESS = {"set", "list", "agenda", "left", "move", "stop", "add"}
_PLAINLY = {"refuse": "cancel", "move_or_set": "move", "delay": "extend", "advance": "shorten"}
_WITH_A_TIME = ("move", "move_or_set", "extend", "shorten", "delay", "advance", "snooze", "restart")


def about_pending(action: str, frame: Frame, words: Sequence[Word], talk: Sequence[Word]) -> Command | None:
    """Besides an `Action`, `action` may be "refuse" for "don't wake me", "move_or_set", "delay" or "advance"."""
    if frame.subject and frame.subject[0].of("self") and frame.words[-1].of("comma", "stop"):
        frame = replace(frame, subject=())  # a reason: "don't wake me tomorrow, I'm sleeping in"
    named, text, rest = [*frame.label, *frame.subject], "", [*frame.words, *frame.subject]
    if action == "rename":
        split = None if frame.intro and frame.intro.of("to") else first(frame.subject, "to")
        if frame.anchor is None and split is None:
            return None
        named, text = (
            [*frame.label, *frame.subject[: split or 0]],
            text_of(frame.subject[0 if split is None else split + 1 :]),
        )
    elif (action == "agenda" and (frame.subject or frame.stray)) or (action == "list" and frame.anchor is None):
        return None
    elif action == "list" and frame.intro is None and frame.has("kind", "kinds"):  # "how's the timer looking"
        named = [*frame.label, *(word for word in frame.subject if word.phrase)]

    value = _value(action, rest)
    own = [word for word in [*frame.words, *named] if word is not value and word not in frame.stray]
    target = _target(own, [word for word in named if not word.of("time") and word is not value])
    target, when, unsure = replace(target, kind=frame.kind), When(), _left_over(action, frame)
    if value and value.phrase:
        when = value.phrase.when
        if not when.repeats and (when.since or when.until):  # "from seven to eight"
            old, when = when.since or when.but("until"), when.until or When()
            target = replace(target, whens=(*target.whens, old)) if old else target
        # "The alarm at ten to eleven" may be to go from ten to eleven.
        unsure |= len(value.phrase.whens) > 1 or ((when.minute or 0) < 0 and not has(rest, "to"))
        unsure |= action == "pause" and (when.length or 0) > 60  # it would not resume by itself
        action, when = _direction(action, when, value, frame)

    if action in ("refuse", "cancel", "stop", "skip") and not (target.whens or target.text):
        # "I'm off tomorrow, so no alarm."
        days = (each.when for each in times_in(text_of(talk).replace("'s", "")) if each.when.dated and not each.weak)
        target = replace(target, whens=tuple(each.but("hour", "minute", "part") for each in days))
    if action == "refuse":
        unsure |= not (target.whens or target.text)  # it may be for tonight or for good
        target = replace(target, all=any(each.dated or each.until for each in target.whens))
    if action == "snooze" and frame.anchor and frame.anchor.of("remind", "tell"):
        target = replace(target, kind=None)
    items = settings_in([word for word in words if not word.of("instead")]).items if action == "move_or_set" else ()
    action = "move" if action == "restart" and when else _PLAINLY.get(action, action)
    vague = not target.whens if action == "agenda" or frame.has("not") else frame.anchor is None
    return Command(cast(Action, action), items, target, when, text, vague, unsure)


def _value(action: str, words: Sequence[Word]) -> Word | None:
    """The time that says what is to change, and not which one is meant."""
    if action == "pause":  # "for a second"
        return next(
            (
                word
                for word in words
                if word.phrase and 0 < (word.phrase.when.length or 0) < DAY_S and has_class(word.text, "intro")
            ),
            None,
        )
    return next((word for word in reversed(words) if word.phrase), None) if action in _WITH_A_TIME else None


def _left_over(action: str, frame: Frame) -> bool:
    """Whether some words are not accounted for, or pull two ways."""
    return (
        bool(frame.stray or frame.unread)
        or has(frame.subject, "stop", "and", "comma", "doubt", "except", "or")
        or len(frame.verbs - _HARMLESS) > 1
        or two_verbs(frame.words)
        or (frame.has("forward") and "advance" not in frame.verbs)  # people differ on which way that is
        or (frame.has("a") and "set" in frame.verbs and action not in ("list", "left", "agenda"))
    )


def renaming(frame: Frame, name: Sequence[Word]) -> Command | None:
    if not has(name, "word"):  # "let's call it a day"
        return None
    named = [*frame.label, *(word for word in frame.subject if not word.of("naming"))]
    target = replace(_target([*frame.words, *named], named), kind=frame.kind)
    return Command("rename", target=target, text=text_of(name), vague=frame.anchor is None, unsure=bool(frame.stray))


def target_in(text: str) -> Target:
    """From an answer to "which one?", or a model's name for one."""
    words = words_of(text)
    kinds = [word.classes.get("kind") or word.classes.get("kinds") for word in words if word.of("kind", "kinds")]
    return replace(_target(words, [word for word in words if word.of("word")]), kind=next(iter(kinds), None))


def _direction(action: str, when: When, value: Word, frame: Frame) -> tuple[str, When]:
    """ "Move it ten minutes earlier" takes time off, and "put it off until eight" moves it."""
    if has_class(value.text, "by") and when.given == {"hour", "minute"} and not when.minute:
        when = When(number=when.hour)
    if when.early is not None and action != "pause":
        return "shorten", When(length=when.early)
    if action != "snooze" and when.given <= {"seconds", "days", "same_time"} and has_class(value.text, "afterwards"):
        return "extend", When(length=when.seconds or DAY_S * (when.days or 0))
    if action in ("extend", "shorten", "delay", "advance"):
        to = frame.words[frame.words.index(value) - 1].of("to") if value in frame.words else False
        return ("move" if to or not (when.length or when.number or when.seconds) else action), when
    return action, when


def _target(words: Sequence[Word], name: Sequence[Word]) -> Target:
    whens = [When()]
    # "Tomorrow's" and "morning" are times where they say which one is meant.
    possessives = [word for word in name if word.text.casefold().endswith(("'s", "’s")) and times_in(word.text[:-2])]
    phrases = [word.phrase for word in words if word.phrase] + [times_in(word.text[:-2])[0] for word in possessives]
    for phrase in phrases:
        pairs = [(one, other) for one in whens for other in phrase.whens]
        merged = (other if one and clash(one, other) else joined(one, other) for one, other in pairs)
        whens = list(dict.fromkeys(merged))[:MOST_ITEMS]
    nth = next((int(word.classes["nth"]) for word in words if word.of("nth") and word not in name[1:]), None)
    if len(phrases) == 1 and phrases[0].weak and phrases[0].when.given == {"day"}:  # "the second one"
        nth = phrases[0].when.day
    own = [word for word in words if word not in name]
    kept = [word for word in name if not word.phrase and word not in possessives and not word.of("one", *ANCHORS)]
    text = "" if nth or not has(kept, "word") else text_of(kept)
    return Target(
        text=text,
        whens=() if nth else tuple(filter(None, whens)),
        all=has(own, "all", "kinds"),
        place=nth - 1 if nth else 0 if has(own, "next") else None,
        latest=has(own, "last"),
        it=has(own, "it") and not text and not any(whens) and not has(own, "kinds"),
    )
