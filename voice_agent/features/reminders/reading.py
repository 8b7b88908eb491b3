"""What a request asks of the reminders, by the classes of its words.

Every word must be a part of the frame, a time, or the user's name for the thing. A command is `unsure` otherwise.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from voice_agent.features.reminders.command import Command, Target, Wanted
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
from voice_agent.features.reminders.talk import is_talk, is_told, request_start
from voice_agent.features.reminders.targets import about_pending, renaming, target_in
from voice_agent.nlu.when import When

# Where a request has several of these verbs, the earlier says what it is for.
_VERBS = (
    *("rename", "snooze", "skip", "pause", "resume", "restart", "extend", "shorten", "delay", "advance", "cancel"),
    *("stop", "move", "left", "list", "agenda"),
)
# What the message comes after, if the one before was about reminders. A correction begins with "no" or "actually".
Follows = Literal["reminders", "correction"] | None


def command_in(text: str, talk: str = "", follows: Follows = None, intent: str = "") -> Command | None:
    """None if the words ask for nothing here. `talk` is the rest of the message, and `intent` the router's guess."""
    words, before = words_of(text), words_of(talk)
    if has(words, "dismiss") and all(word.of("dismiss", "glue", "it", "comma", "stop") for word in words):
        verbs = {word.classes.get("verb") for word in words}
        cancels = "cancel" in verbs or (has(words, "it") and has(words, "from"))  # "turn it off"
        return Command("stop", target=Target(it=True), vague=True) if cancels else Command("dismiss", vague=True)
    words = unglued(by_sound(words, intent) if has(words, "kind", "kinds") else words)
    if (naming := first(words, "naming")) is not None and not has(words[:naming], *ASKING):
        return renaming(frame_of(words[: naming + 1]), words[naming + 1 :])
    if start := request_start(words):
        words, before = words[start:], [*before, *words[:start]]
    frame = frame_of(words)
    if is_talk(frame) or (action := _action(frame, follows)) is None:
        return None
    if action != "set" and (cut := first(words, "except")) and has(words[:cut], "all", "kinds"):
        command = about_pending(action, frame_of(words[:cut]), words[:cut], before)
        sparing = target_in(text_of(words[cut + 1 :]))
        return command and replace(command, target=replace(command.target, sparing=sparing))
    if action != "set":
        return about_pending(action, frame, words, before)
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
    frame = frame_of(words := words_of(text))
    asking = frame.anchor is not None and frame.anchor.of(*ASKING)
    if is_told(frame) or frame.has("not") or (asking and is_talk(frame)):
        return None
    whens = [word.phrase.when for word in words if word.phrase and word.of("time")]
    topical, target = has(words, "memory", *ANCHORS), Target(frame.kind, whens=tuple(whens[:1]))
    if intent == "agenda" and (has(words, "self") or not (frame.subject or frame.stray)):
        return Command("agenda", target=target, unsure=True)
    if intent in ("list", "left") and topical:
        return Command("list", target=target, unsure=True)
    if (
        intent != "set"
        or frame.verbs - {"set", "add"}
        or not (topical or any(each.timed or each.length for each in whens))
    ):
        return None
    kind = frame.kind or ("timer" if whens and whens[0].length else "reminder")
    wanted = Wanted(kind, "", as_due(whens[0], kind) if whens else When())
    if kind == "reminder" and whens:
        wanted = settings_in([Word("", "", {"remind": ""}), *words], words_of(talk)).items[0]
    return Command("set", (wanted,), unsure=True)


def may_change(text: str, intent: str, on_topic: bool) -> bool:
    """Whether words that the router takes for a change, in a verb that no list has, are worth showing to a model."""
    frame = frame_of(words := words_of(text))
    if intent in ("set", "list", "agenda") or is_told(frame) or frame.has("not"):
        return False
    return (has(words, "kind", "kinds") and has(words, "the")) or (on_topic and has(words, "time", "maybe", "it"))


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
        # 不用提醒了 has its verb where English would have a noun.
        verbal = frame.anchor is not None and not verbs and not frame.anchor.text.isascii()
        return "refuse" if asking or verbal else None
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
    if frame.has("again") and "set" in verbs and not times and (noun or frame.has("it")):
        return "start"
    if frame.has("how_long"):
        return "left" if noun or any(word.of("doubt") for word in frame.words) else None
    if noun:
        if frame.words[0].of("is") or frame.has("tell") or (not verbs and not times and frame.has("kinds", "next")):
            return "list"
        changes = frame.has("instead") or (frame.has("the") and (follows == "correction" or _shifts(times)))
        return "move_or_set" if changes and not frame.has("a") else "set"
    if not times:
        return None
    if frame.has("another", "one") and not frame.has("it"):
        return "set"
    changes = frame.has("instead", "only") or (frame.has("it") and "set" in verbs) or _shifts(times)
    if not frame.subject and follows and (follows == "correction" or changes):
        return "move"
    return "set" if lengths and "set" in verbs else None


def _shifts(times: Sequence[Word]) -> bool:
    return any(word.phrase and (word.phrase.when.early or has_class(word.text, "later")) for word in times)
