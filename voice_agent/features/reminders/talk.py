"""Telling a request from talk that merely has its words, and from the talk around it."""

from collections.abc import Sequence

from voice_agent.features.reminders.frames import Frame, frame_of
from voice_agent.features.reminders.sentence import ASKING, Word, first, has, words_of


def is_talk(frame: Frame) -> bool:
    """As are "you remind me of her", "remind me what you said" and "tell me a story tomorrow"."""
    if is_told(frame):
        return True
    if frame.anchor is None or frame.anchor.of("kind", "kinds"):
        return has(frame.lead[:1], "did") or any(
            word.of("person") and not word.of("it", "the") for word in frame.lead[-3:]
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
    if frame.intro and frame.intro.of("of_intro"):
        return not whens or frame.subject[0].of("time")
    # "Remind me about the plot of Dune" asks for an answer.
    return not whens and has(frame.subject, "recall") and not (frame.intro and frame.intro.of("that_intro"))


def is_told(frame: Frame) -> bool:
    # What follows a noun with no "to" or "for" is no subject: "my alarm didn't go off".
    loose = frame.subject[:2] if frame.intro is None and not (frame.anchor and frame.anchor.of(*ASKING)) else ()
    if has([*frame.words, *frame.label, *loose], "told"):
        return True
    bare = not frame.has("time", "maybe", "not") and not frame.subject
    thanked = frame.anchor is not None and frame.anchor.of(*ASKING) and frame.has("done") and not frame.verbs
    return bare and (thanked or (frame.has("gadget") and frame.has("a")))


def request_start(words: Sequence[Word]) -> int:
    """Where talk ends that runs on into the request: "I have to ring the bank at four, can you remind me"."""
    frame = frame_of(words)
    stray = [words.index(word) for word in frame.stray if word in frame.lead]
    if not stray or frame.anchor is None or is_told(frame):
        return 0
    anchor = words.index(frame.anchor)
    pause = next((at + 1 for at in range(stray[-1], anchor) if words[at].of("comma", "stop", "so")), 0)
    return pause or (anchor if words[0].of("intent") and frame.anchor.of("remind") else 0)


def is_plain(text: str) -> bool:
    """Whether it is one clause, with no room for a second request or for talk."""
    words = words_of(text)
    if (start := request_start(words)) and words[0].of("intent") and not has(words[start:], "word"):
        words = words[: start - 1]  # the clause before is its subject
    content = first(words, "word")
    return not two_verbs(words) and (content is None or not has(words[content:], "and", "comma", "stop"))


def opens_with_request(text: str) -> bool:
    frame = frame_of(words_of(text))
    asks = frame.anchor is not None and (frame.anchor.of("remind", "wake") or "set" in frame.verbs)
    return asks and not any(word in frame.lead for word in frame.stray)


def two_verbs(words: Sequence[Word]) -> bool:
    """Whether there is one on each side of an "and" or a pause."""
    joins = (at for at, word in enumerate(words) if word.of("and", "comma", "stop"))
    return any(has(words[:at], "verb", *ASKING) and has(words[at:], "verb", *ASKING) for at in joins)
