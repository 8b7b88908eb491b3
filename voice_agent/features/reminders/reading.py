"""What a request asks of the reminders, by the classes of its words.

Every word must be a part of the frame, a time, or the user's name for the thing. A command is `unsure` otherwise.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, cast

from voice_agent.features.reminders.command import Action, Command, Target, Wanted
from voice_agent.features.reminders.frames import Frame, frame_of, unglued
from voice_agent.features.reminders.sentence import (
    ANCHORS,
    ASKING,
    Word,
    by_sound,
    first,
    has,
    has_class,
    text_of,
    words_of,
)
from voice_agent.features.reminders.setting import as_due, settings_in
from voice_agent.nlu.times import clash, joined, times_in
from voice_agent.nlu.when import DAY_S, When

# Where a request has several of these verbs, the earlier says what it is for.
_VERBS = (
    *("rename", "snooze", "skip", "pause", "resume", "restart", "extend", "shorten", "delay", "advance", "cancel"),
    *("stop", "move", "left", "list", "agenda"),
)
_HARMLESS = {
    "set",
    "list",
    "agenda",
    "left",
    "move",
    "stop",
    "add",
}  # beside another verb: "what's left", "put on hold"
# What the message comes after, if the one before was about reminders. A correction begins with "no" or "actually".
Follows = Literal["reminders", "correction"] | None
_QUESTIONS = ("list", "left", "agenda")


def command_in(text: str, talk: str = "", follows: Follows = None, intent: str = "") -> Command | None:
    """None if the words ask for nothing here. `talk` is the rest of the message, and `intent` the router's guess."""
    words, before = words_of(text), words_of(talk)
    if has(words, "dismiss") and all(word.of("dismiss", "glue", "it", "comma", "stop") for word in words):
        verbs = {word.classes.get("verb") for word in words}
        cancels = "cancel" in verbs or (has(words, "it") and has(words, "from"))  # "turn it off"
        return Command("stop", target=Target(it=True), vague=True) if cancels else Command("dismiss", vague=True)
    words = unglued(by_sound(words, intent) if has(words, "kind", "kinds") else words)
    if (naming := first(words, "naming")) is not None and not has(words[:naming], *ASKING):
        return _renaming(frame_of(words[: naming + 1]), words[naming + 1 :])
    if start := _request_start(words):
        words, before = words[start:], [*before, *words[:start]]
    frame = frame_of(words)
    if _is_talk(frame) or (action := _action(frame, follows)) is None:
        return None
    if action != "set" and (cut := first(words, "except")) and has(words[:cut], "all", "kinds"):
        command = _about_pending(action, frame_of(words[:cut]), words[:cut], before)
        sparing = target_in(text_of(words[cut + 1 :]))
        return command and replace(command, target=replace(command.target, sparing=sparing))
    if action != "set":
        return _about_pending(action, frame, words, before)
    words = words[_name_length(frame) :]
    command = settings_in(words, before, None if frame.anchor or frame.has("another") else "timer")
    if frame.anchor and frame.anchor.of("tell", "call") and not frame.has("kind") and not command.items[0].when:
        return None
    # Without a verb, "my alarm at seven" may be the start of any sentence.
    bare = bool(frame.anchor and frame.anchor.of("kind", "kinds") and not frame.verbs & {"set", "add"})
    loose = bare and (frame.has("the") or bool(frame.subject and not frame.intro and not frame.has("comma")))
    return replace(
        command, unsure=command.unsure or loose, vague=frame.anchor is None or (bare and not command.items[0].when)
    )


def guessed(text: str, talk: str, intent: str) -> Command | None:
    """For words that the router takes for a request, although they have no verb that says so."""
    words = words_of(text)
    frame = frame_of(words)
    if (
        (frame.anchor and _is_talk(frame) and not frame.anchor.of("kind", "kinds"))
        or frame.has("not")
        or _is_told(frame)
    ):
        return None
    times = [word.phrase for word in words if word.phrase and word.of("time")]
    topical = has(words, "memory", *ANCHORS)
    if (intent == "agenda" and (has(words, "self") or (not frame.subject and not frame.stray))) or (
        intent == "list" and topical
    ):
        target = Target(frame.kind, whens=tuple(phrase.when for phrase in times[:1]))
        return Command("agenda" if intent == "agenda" else "list", target=target, unsure=True)
    if (
        intent == "set"
        and not frame.verbs - {"set", "add"}
        and (topical or any(phrase.when.timed or phrase.when.length for phrase in times))
    ):
        kind = frame.kind or ("timer" if times and times[0].when.length else "reminder")
        command = settings_in([Word("", "", {"remind": ""}), *words], words_of(talk))
        text = "" if kind != "reminder" or not times else command.items[0].text
        items = (Wanted(kind, text, as_due(phrase.when, kind)) for phrase in times[:1])
        return Command(
            "set",
            tuple(items) if kind != "reminder" and times else (replace(command.items[0], kind=kind, text=text),),
            unsure=True,
        )
    return None


def is_plain(text: str) -> bool:
    """Whether it is one clause, with no room for a second request or for talk."""
    words = words_of(text)
    if (start := _request_start(words)) and words[0].of("intent") and not has(words[start:], "word"):
        words = words[: start - 1]  # the clause before is its subject
    content = first(words, "word")
    return not _two_verbs(words) and (content is None or not has(words[content:], "and", "comma", "stop"))


def opens_with_request(text: str) -> bool:
    frame = frame_of(words_of(text))
    asks = frame.anchor is not None and (frame.anchor.of("remind", "wake") or "set" in frame.verbs)
    return asks and not any(word in frame.lead for word in frame.stray)


def _two_verbs(words: Sequence[Word]) -> bool:
    """Whether there is one on each side of an "and" or a pause."""
    joins = (at for at, word in enumerate(words) if word.of("and", "comma", "stop"))
    return any(has(words[:at], "verb", *ASKING) and has(words[at:], "verb", *ASKING) for at in joins)


def target_in(text: str) -> Target:
    """From an answer to "which one?", or a model's name for one."""
    words = words_of(text)
    kinds = [word.classes.get("kind") or word.classes.get("kinds") for word in words if word.of("kind", "kinds")]
    return replace(_target(words, [word for word in words if word.of("word")]), kind=next(iter(kinds), None))


def _request_start(words: Sequence[Word]) -> int:
    """Where talk ends that runs on into the request: "I have to ring the bank at four, can you remind me"."""
    frame = frame_of(words)
    stray = [words.index(word) for word in frame.stray if word in frame.lead]
    if not stray or frame.anchor is None or _is_told(frame):
        return 0
    anchor = words.index(frame.anchor)
    pause = next((at + 1 for at in range(stray[-1], anchor) if words[at].of("comma", "stop")), 0)
    return pause or (anchor if words[0].of("intent") and frame.anchor.of("remind") else 0)


def _renaming(frame: Frame, name: Sequence[Word]) -> Command | None:
    if not has(name, "word"):  # "let's call it a day"
        return None
    named = [*frame.label, *(word for word in frame.subject if not word.of("naming"))]
    target = replace(_target([*frame.words, *named], named), kind=frame.kind)
    return Command("rename", target=target, text=text_of(name), vague=frame.anchor is None, unsure=bool(frame.stray))


def _is_told(frame: Frame) -> bool:
    # What follows a noun with no "to" or "for" is no subject: "my alarm didn't go off".
    loose = frame.subject[:2] if frame.intro is None and not (frame.anchor and frame.anchor.of(*ASKING)) else ()
    if has([*frame.words, *frame.label, *loose], "told"):
        return True
    bare = not frame.has("time", "maybe", "not") and not frame.subject
    thanked = frame.anchor is not None and frame.anchor.of(*ASKING) and frame.has("done") and not frame.verbs
    return bare and (thanked or (frame.has("gadget") and frame.has("a")))


def _is_talk(frame: Frame) -> bool:
    """As are "you remind me of her", "remind me what you said" and "tell me a story tomorrow"."""
    if _is_told(frame):
        return True
    if frame.anchor is None or frame.anchor.of("kind", "kinds"):
        return any(word.of("person") and not word.of("it", "the") for word in frame.lead[-3:]) or (
            frame.anchor is not None and any(word.text.casefold() == "i set" for word in frame.lead[:1])
        )
    lead = [word for word in frame.lead if not word.phrase]
    if lead and lead[-1].of("person") and not lead[-1].of("glue"):
        return True
    timed = any(word.phrase and (word.phrase.when.timed or word.phrase.when.part) for word in frame.words)
    if frame.has("not") or frame.verbs - {"set"}:
        return not (frame.subject or frame.has("time") or frame.anchor.of("wake") or "list" in frame.verbs)
    deed = frame.intro is not None and frame.intro.of("to")
    if frame.anchor.of("tell"):
        return not (deed or (timed and (not frame.subject or frame.intro is not None)))
    if frame.anchor.of("wake", "call"):
        return bool(frame.subject) and not (timed or deed or has(frame.subject, "time"))
    if deed or timed or not frame.subject:
        return False
    han = not frame.anchor.text.isascii()
    if has(frame.subject if han else frame.subject[:1], "question") and not frame.unread:
        return True
    if frame.has("time") or frame.unread or han:
        return False
    whens = [word.phrase.when for word in frame.subject if word.phrase and word.of("time")]
    if frame.intro and frame.intro.text.casefold() == "of":
        return not whens or frame.subject[0].of("time")
    # "Remind me about the plot of Dune" asks for an answer.
    recalls = any(word.text.casefold() in ("of", "you", "your", "yourself") for word in frame.subject)
    return not whens and recalls and not (frame.intro and frame.intro.text.casefold() == "that")


def _name_length(frame: Frame) -> int:
    """How many words at the start are the persona's name, which a recognizer may spell any way it likes."""
    stray, lead = frame.stray, frame.lead
    if not (stray and frame.anchor and frame.anchor.of("remind", "wake", "kind")) or list(lead[: len(stray)]) != stray:
        return 0
    short = len(stray) == 1 or (len(stray) == 2 and not stray[0].text.isascii())
    asks = frame.anchor.of("remind", "wake") or "set" in frame.verbs
    return len(stray) if short and asks and all(word.of("word") for word in stray) else 0


def _action(frame: Frame, follows: Follows) -> str | None:
    verbs, noun = frame.verbs, frame.has("kind", "kinds")
    times = [word for word in frame.words if word.phrase]
    lengths = [word for word in times if word.phrase and word.phrase.when.length is not None]
    asking = frame.anchor is not None and frame.anchor.of(*ASKING)
    if frame.has("not") and not verbs & {"list"}:
        return "refuse" if asking or (noun and not verbs and not frame.anchor.text.isascii()) else None  # type: ignore[union-attr]
    if asking and not verbs - {"set", "add"}:
        again = frame.has("again") and all(word.of("it", "glue") for word in frame.subject)
        return "snooze" if again else "move_or_set" if has([*frame.words, *frame.subject], "instead") else "set"
    if frame.anchor and frame.anchor.of("tell", "call"):  # "forget that, tell me a joke"
        return None
    if asking and "stop" in verbs:
        return "cancel"
    if lengths and not frame.has("a"):
        said = lengths[0].text
        if (frame.has("from", "less") and verbs <= {"cancel", "stop", "shorten", "set"}) or has_class(said, "less"):
            return "shorten"
        adds = "add" in verbs or frame.has("more", "later") or has_class(said, "more")
        if adds and verbs <= {"add", "set", "move"}:
            return "extend"
    if found := next((verb for verb in _VERBS if verb in verbs), None):
        return "agenda" if found == "list" and "agenda" in verbs and not noun else found
    if frame.has("how_long"):
        return "left" if noun or any(word.of("doubt") for word in frame.words) else None
    if noun:
        opening = frame.words[0].text.casefold()
        if (
            opening in ("is", "are", "any")
            or frame.has("tell")
            or (not verbs and not times and frame.has("kinds", "next"))
        ):
            return "list"
        if frame.has("again") and "set" in verbs and not times:
            return "restart"
        changes = frame.has("instead") or (frame.has("the") and (follows == "correction" or _shifts(times)))
        return "move_or_set" if changes and not frame.has("a") else "set"
    if not times:
        return None
    if frame.has("another", "one") and not frame.has("it"):
        return "set"
    changes = frame.has("instead") or (frame.has("it") and "set" in verbs) or _shifts(times)
    if not frame.subject and follows and (follows == "correction" or changes):
        return "move"
    return "set" if lengths and "set" in verbs else None


def _shifts(times: Sequence[Word]) -> bool:
    return any(word.phrase and (word.phrase.when.early or has_class(word.text, "later")) for word in times)


def _about_pending(action: str, frame: Frame, words: Sequence[Word], talk: Sequence[Word]) -> Command | None:
    named, text = [*frame.label, *frame.subject], ""
    rest = [*frame.words, *frame.subject]
    unsure = len(frame.verbs - _HARMLESS) > 1 or has(frame.subject, "stop", "and", "comma", "doubt", "except", "or")
    value: Word | None = None
    if action == "rename":
        split = None if frame.intro and frame.intro.of("to") else first(frame.subject, "to")
        new = frame.subject if split is None else frame.subject[split + 1 :]
        named, text = [*frame.label, *frame.subject[: split or 0]], text_of(new)
        if frame.anchor is None and split is None:
            return None
    elif action in ("move", "move_or_set", "extend", "shorten", "delay", "advance", "snooze", "restart"):
        value = next((word for word in reversed(rest) if word.phrase), None)
    elif action == "pause":  # "for a second" says no more than "pause"
        value = next((word for word in rest if word.phrase and 0 < (word.phrase.when.length or 0) < DAY_S), None)
        unsure |= bool(value and value.phrase and (value.phrase.when.length or 0) > 60)
    own = [word for word in [*frame.words, *named] if word is not value and word not in frame.stray]
    target = replace(
        _target(own, [word for word in named if not word.of("time") and word is not value]), kind=frame.kind
    )
    when = value.phrase.when if value and value.phrase else When()
    if value and value.phrase:
        unsure |= len(value.phrase.whens) > 1
        if not when.repeats and (when.since or when.until):  # "from seven to eight"
            old = when.since or (when.but("until") if when.until else None)
            target = replace(target, whens=(*target.whens, old)) if old else target
            when = when.until or When()
        # "The alarm at ten to eleven" may be to go from ten to eleven.
        unsure |= (when.minute or 0) < 0 and not has(rest, "to")
        action, when = _direction(action, when, value, frame)
    if action in ("refuse", "cancel", "stop", "skip") and not target.whens:  # "I'm off tomorrow, so no alarm"
        days = (word.phrase.when for word in talk if word.phrase and word.of("time") and word.phrase.when.dated)
        target = replace(target, whens=tuple(each.but("hour", "minute", "part") for each in days if not target.text))
    if action == "refuse":
        # "Don't wake me" may be for tonight or for good.
        action, unsure = "cancel", unsure or not (target.whens or target.text)
        target = replace(target, all=any(when.dated or when.until for when in target.whens))
    if action == "agenda":
        return None if frame.subject or frame.stray else Command("agenda", target=target, vague=not target.whens)
    if action == "list" and frame.anchor is None:
        return None
    items = settings_in([word for word in words if not word.of("instead")]).items if action == "move_or_set" else ()
    if action in ("move_or_set", "restart") and when:
        action = "move"
    unsure |= bool(frame.stray) or frame.unread or (frame.has("forward") and "advance" not in frame.verbs)
    unsure |= _two_verbs(frame.words)
    unsure |= frame.has("a") and "set" in frame.verbs and action not in _QUESTIONS
    if frame.anchor and frame.anchor.of("remind", "tell", "call"):
        target = replace(target, kind="alarm" if frame.kind == "alarm" else None if action == "snooze" else "reminder")
    action = {"move_or_set": "move", "delay": "extend", "advance": "shorten"}.get(action, action)
    vague = frame.anchor is None or (frame.has("not") and not target.whens)
    return Command(cast(Action, action), items, target, when, text, vague, unsure)


def _direction(action: str, when: When, value: Word, frame: Frame) -> tuple[str, When]:
    """ "Move it ten minutes earlier" takes time off, and "put it off until eight" moves it."""
    if value.text.casefold().startswith("by ") and when.given == {"hour", "minute"} and not when.minute:
        when = When(number=when.hour)
    if when.early is not None and action != "pause":
        return "shorten", When(length=when.early)
    if (
        action != "snooze"
        and when.given <= {"seconds", "days", "same_time"}
        and value.text.casefold().endswith("later")
    ):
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
        whens = [other if one and clash(one, other) else joined(one, other) for one, other in pairs]
    nth = next((word.classes["nth"] for word in words if word.of("nth") and word not in name[1:]), None)
    if len(phrases) == 1 and phrases[0].weak and phrases[0].when.given == {"day"}:  # "the second one"
        nth = phrases[0].when.day
    chinese = text_of(words).partition("第")[2][:1]
    nth = "一二三四五".index(chinese) + 1 if chinese and chinese in "一二三四五" else nth
    own = [word for word in words if word not in name]
    kept = [word for word in name if not word.phrase and word not in possessives and not word.of("one", *ANCHORS)]
    text = "" if nth or not has(kept, "word") else text_of(kept)
    return Target(
        None,
        text,
        () if nth else tuple(filter(None, whens)),
        has(own, "all", "kinds"),
        nth - 1 if nth else 0 if has(own, "next") else None,
        has(own, "last"),
        has(own, "it") and not text and not any(whens) and not has(own, "kinds"),
    )
