"""Telling a request's own words, its frame, from the user's words for what it is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from voice_agent.features.reminders.sentence import ANCHORS, ASKING, Word, first, has, has_class, words_of
from voice_agent.features.reminders.store import Kind

_PAUSES = ("comma", "stop", "dash")
_MOST_LABEL = 12  # words or Chinese characters before "timer"


@dataclass(frozen=True)
class Frame:
    """In "could you start a tea timer for 4 minutes for Ada", "tea" is the label and "Ada" the subject."""

    words: Sequence[Word]  # all but the label and the subject
    anchor: Word | None  # such as "remind me" or "timer"
    label: Sequence[Word] = ()  # with any times among them: "my 7 am gym alarm"
    intro: Word | None = None  # the "to" or "about" before the subject
    subject: Sequence[Word] = ()
    unread: bool = False  # words that stood where the time belongs were left out of the subject

    @property
    def kind(self) -> Kind | None:
        nouns = (word.classes.get("kind") or word.classes.get("kinds") for word in self.words)
        named = set(filter(None, nouns))
        if named:  # people call all three reminders
            return named.pop() if len(named) == 1 else "reminder"
        if self.anchor is None:
            return None
        return "alarm" if self.anchor.of("wake") or (self.anchor.of("call") and not self.subject) else "reminder"

    @property
    def verbs(self) -> set[str]:
        return {word.classes["verb"] for word in self.words if word.of("verb")}

    @property
    def lead(self) -> Sequence[Word]:
        return self.words[: self.words.index(self.anchor)] if self.anchor else ()

    @property
    def stray(self) -> list[Word]:
        """The words that nothing accounts for."""
        return [word for word in self.words if word.content]

    def has(self, *names: str) -> bool:
        return has(self.words, *names)


def frame_of(words: Sequence[Word]) -> Frame:
    at = _anchor(words)
    if at is None:
        verb = first(words, "verb", "how_long", "time", "maybe")
        start = _subject_start(words, len(words) if verb is None else verb + 1)
        intro = words[start - 1] if 0 < start < len(words) and words[start - 1].of("intro", "to") else None
        return Frame(words[:start], None, (), intro, words[start:])
    label = _label_start(words, at) if words[at].of("kind", "kinds") else at
    head, end = [*words[:label], words[at]], at + 1
    # "Set a reminder to remind me to..." says it twice.
    again = first(words[end:], "remind", "wake", "call")
    if again is not None and words[at].of("kind") and not has(words[end : end + again], "word"):
        end += again + 1
    if words[end - 1].of(*ASKING):
        start, intro, unread = _after_verb(words, end)
        kept = [word for word in words[at + 1 : start] if not unread or word.of("time")]
        return Frame([*head, *kept], words[at], words[label:at], intro, words[start:], unread)
    start = _subject_start(words, end)
    intro = words[start - 1] if end < start < len(words) and words[start - 1].of("intro", "to") else None
    return Frame([*head, *words[at + 1 : start]], words[at], words[label:at], intro, words[start:])


def unglued(words: Sequence[Word]) -> list[Word]:
    """ "To go" and "that I have" are a frame's words elsewhere, but after "remind me" they begin the subject."""
    at = _anchor(words)
    if at is None or not (words[at].of(*ASKING) or words[at].classes.get("kind") == "reminder"):
        return list(words)
    for place, word in enumerate(words[at + 1 :], at + 1):
        if word.of("word"):
            break
        intro, _, rest = word.text.partition(" ")
        setting = any(each.classes.get("verb") in ("set", "add") for each in words[:at])
        opens = setting and has(words[place + 1 :], "word") and not has(words[place + 1 : place + 2], "time")
        if rest and (has_class(intro, "to") or has_class(intro, "that_intro")) and (opens or words[at].of(*ASKING)):
            pieces = Word(intro, word.space, words_of(intro)[0].classes), Word(rest, " ", {"word": ""})
            return [*words[:place], *pieces, *words[place + 1 :]]
    return list(words)


def _anchor(words: Sequence[Word]) -> int | None:
    at = first(words, *ANCHORS)
    # In "tell me my alarms" it is the alarms that matter.
    if at is not None and words[at].of("tell") and (noun := first(words[at + 1 :], "kind", "kinds")) is not None:
        return at if has(words[at + 1 : at + 1 + noun], "to") else at + 1 + noun
    return at


def _label_start(words: Sequence[Word], noun: int) -> int:
    start = noun
    for at in range(noun - 1, max(noun - 1 - _MOST_LABEL, -1), -1):
        word, han = words[at], not words[at].text.isascii()
        if word.of("word", "time", "maybe") or (han and word.content and at):
            start = at
        # Chinese has no spaces, so what looks like a small word may be a part of the label.
        elif not (word.of("of") or (han and word.of("glue", "to", "and") and start < noun)):
            break
    return start


def _subject_start(words: Sequence[Word], after: int) -> int:
    """At the first word that no list has, or just after the "to" or "for" that leads up to it."""
    unknown = next((at for at in range(after, len(words)) if words[at].content), len(words))
    if unknown == len(words):
        return unknown
    for at in range(after, unknown):
        leads = words[at].of("intro", "to") and not words[at + 1].of("time", "intro")
        if leads and not has(words[at + 1 : unknown], "time", "kind", "kinds"):
            return at + 1
    while unknown > after and words[unknown - 1].of("the", "a") and words[unknown - 1].text.isascii():
        unknown -= 1
    return unknown


def _is_timed(word: Word) -> bool:
    return word.of("time") and word.phrase is not None and word.phrase.when.timed


def _after_verb(words: Sequence[Word], start: int) -> tuple[int, Word | None, bool]:
    """Where the subject begins after "remind me", with its intro, and whether a time before it was not understood."""
    while start < len(words):
        word, following = words[start], words[start + 1 : start + 2]
        hour = word.of("maybe") and (not following or has(following, "intro", *_PAUSES) or has_class(word.text, "at"))
        # In 三点提醒我五点开会 the second time is the meeting's.
        if _is_timed(word) and any(map(_is_timed, words[:start])) and not words[start - 1].of("and", *_PAUSES):
            break
        if not (word.of("time", "again", "aside", *_PAUSES) or hour or (word.of("and") and has(following, "time"))):
            break
        start += 1
    if start < len(words) and words[start].of("intro"):
        return start + 1, words[start], False
    intro = next((at for at in range(start, len(words)) if words[at].of("sure_intro")), None)
    if intro is not None and (words[start].of("unread", "maybe") or has(words[start:intro], "span")):
        return intro + 1, words[intro], True
    return start, None, False
