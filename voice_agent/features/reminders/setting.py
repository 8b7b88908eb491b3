"""Reading a request to set something: when it is due, and what it is about."""

from collections.abc import Sequence
from dataclasses import replace

from voice_agent.features.reminders.command import Command, Wanted
from voice_agent.features.reminders.frames import Frame, frame_of
from voice_agent.features.reminders.sentence import ANCHORS, Word, first, has, text_of
from voice_agent.features.reminders.store import Kind
from voice_agent.nlu.times import clash, joined
from voice_agent.nlu.when import DATE_FIELDS, DAY_S, When

MOST_ITEMS = 12  # in one request
_DAYS = (*DATE_FIELDS, "weekdays", "every", "interval", "without", "zone")
_EDGES = ("comma", "stop", "dash", "and")


def settings_in(words: Sequence[Word], talk: Sequence[Word] = (), kind: Kind | None = None) -> Command:
    """`talk` is what the message held before the request: "I have to ring the bank, remind me at four"."""
    items: list[Wanted] = []
    unsure = False
    for part in _parts(words):
        frame = frame_of(part) if not items or has(part, *ANCHORS) else _continuation(part)
        kind = frame.kind or kind
        text, whens, doubt = _read(frame, () if items else talk, kind)
        if items and frame.anchor is None:
            text = text or (items[-1].text if kind == "reminder" else "")
            whens = [
                each if each.dated or each.repeats or each.seconds else _on_days_of(items[-1], each) for each in whens
            ]
        items += [Wanted(kind, text, when) for when in whens]
        unsure |= doubt
    # "Two timers, one for..." names none itself.
    items = [each for each in items if each.when or each.text] or items[:1]
    return Command("set", tuple(items[:MOST_ITEMS]), unsure=unsure or len(items) > MOST_ITEMS)


def subject_and_times(words: Sequence[Word], kind: Kind | None) -> tuple[str, list[When], bool]:
    """Of words that might follow "remind me", and whether any is left over."""
    return _read(frame_of([Word("", "", {"remind": ""}), *words]), (), kind)


def as_due(when: When, kind: Kind | None) -> When:
    """A length counts from now, and a plain number is a timer's minutes or else an hour."""
    if when.length is not None and not when.repeats:
        return when.but("length") | When(seconds=when.length)
    if kind is None:
        return when
    if when.number is not None and (kind == "timer" or when.hour is None) and not when.dated:
        return When(seconds=60 * when.number, doubt=when.doubt) if kind == "timer" else When(doubt="no_such_time")
    if kind == "timer" and when.given == {"until"} and when.until:
        return when.until.but("number")
    if kind == "timer" and when.given == {"hour", "minute"}:  # "1:30" may be a length
        return When(doubt="no_time")
    if kind == "timer" and when.days and when.same_time:
        return When(seconds=when.days * DAY_S)
    return when.but("number")


def _on_days_of(item: Wanted, when: When) -> When:
    return item.when.only(*_DAYS) | when


def _parts(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Split where a second one begins: "...and another for 20", "...at five and feed the cat at six"."""
    for at, word in enumerate(words):
        left, right = words[:at], words[at + 1 :]
        if not word.of(*_EDGES) or not _timed(left) or not _timed(right) or not has(left, *ANCHORS):
            continue
        while right[0].of(*_EDGES):
            right = right[1:]
        anchor, content = first(right, *ANCHORS), first(right, "word")
        own = anchor is not None and (content is None or anchor < content or right[0].of("verb", "a", "another"))
        listed = word.of("and") or words[at + 1].of("and")
        if own or right[0].of("another") or (listed and (left[-1].of("time") or right[0].of("time", "maybe", "to"))):
            return [left, *_parts_after(right)]
    return [words]


def _parts_after(words: Sequence[Word]) -> list[Sequence[Word]]:
    # A stand-in for the anchor lets a third one be split off the second.
    head, *rest = _parts([Word("", "", {"kind": ""}), *words])
    return [head[1:], *rest]


def _timed(words: Sequence[Word]) -> bool:
    whens = (word.phrase.when for word in words if word.phrase)
    return any(when.timed or when.part or when.length or when.number for when in whens)


def _continuation(words: Sequence[Word]) -> Frame:
    frame = frame_of([Word("", "", {"verb": "set"}), *words])
    return replace(frame, words=frame.words[1:])


def _read(frame: Frame, talk: Sequence[Word], kind: Kind | None) -> tuple[str, list[When], bool]:
    """The subject, the times, and whether any word is left over."""
    whens, unsure = [When()], bool(frame.stray) or (frame.has("not", "or") and not frame.has("remind"))
    for word in (*frame.words, *frame.label):
        if word.phrase and (word not in frame.label or word.of("time") or word is frame.label[0]):
            merged = _merged(whens, [as_due(each, kind) if not each.repeats else each for each in word.phrase.whens])
            whens, unsure = merged or whens, unsure or merged is None
    label = [word for word in frame.label if not word.of("time") and not (word.phrase and word is frame.label[0])]
    subject = list(frame.subject)
    if all(word.of("it", "and", "glue", *_EDGES) for word in subject) and (frame.intro is None or has(subject, "it")):
        subject = _statement(talk) if kind == "reminder" and not label else []
    elif talk and not any(whens):
        whens = next(([*word.phrase.whens] for word in talk if word.phrase and word.of("time")), whens)
    whens, subject, left_over = _peeled(whens, subject, kind, frame.intro)
    # "My flight is on Friday, so wake me at three" may mean Friday's three or the next.
    day = next((word.phrase.when.only(*DATE_FIELDS) for word in talk if word.phrase and word.of("time")), When())
    if (
        day
        and (day.days is None or day.days > 0)
        and whens[0].hour is not None
        and not (whens[0].dated or whens[0].repeats)
    ):
        whens, unsure = [day | each for each in whens], True
    if frame.unread:
        whens = [When()]
    loose = frame.intro is None and kind != "reminder" and frame.anchor is not None and frame.anchor.of("kind", "kinds")
    unsure |= left_over or (loose and bool(subject) and (len(subject) > 4 or bool(label) or frame.has("and", "stop")))
    # A number where the time belongs: "wake me at 6 point 5 tomorrow".
    unsure |= frame.intro is None and has(subject[:1], "maybe", "num") and subject[0].text.isascii()
    while label and label[-1].of("of"):
        label.pop()
    text = text_of(subject)
    return (f"{text_of(label)} {text}" if label and text else text or text_of(label)), whens, unsure


def _merged(whens: Sequence[When], more: Sequence[When]) -> list[When] | None:
    """None if they cannot be parts of the same times."""
    pairs = [(one, other) for one in whens for other in more]
    if len(pairs) > MOST_ITEMS or any(
        one and clash(one, other) and not (other.length and one.repeats) for one, other in pairs
    ):
        return None
    # "Twice a day", and later "at eight and six".
    return [joined(one, other).but("times" if len(pairs) in (one.times, other.times) else "") for one, other in pairs]


def _statement(talk: Sequence[Word]) -> list[Word]:
    """Its last sentence, without "I have to"."""
    words = list(talk)
    while words and words[-1].of(*_EDGES, "so"):
        words.pop()
    words = words[max((at + 1 for at, word in enumerate(words) if word.of("stop")), default=0) :]
    start = first(words, "word") or 0
    lead = max((at for at in range(start) if words[at].of("intent")), default=-1)
    return [word for at, word in enumerate(words) if at > lead or word.of("time")] if has(words, "word") else []


def _peeled(
    whens: list[When], subject: list[Word], kind: Kind | None, intro: Word | None
) -> tuple[list[When], list[Word], bool]:
    """Takes from the subject the times that say when it is due, and says if one that is left may have been meant to.

    A time beside the verb counts first, so that "remind me at five to book a table at eight" keeps its eight.
    """
    framed, kept, left_over = whens[0].timed, list(subject), False
    deed = intro is not None and intro.of("to")
    for at in reversed(range(len(subject))):
        word, before, after = subject[at], subject[at - 1 : at], subject[at + 1 : at + 2]
        if word.phrase is None:
            continue
        when, have = word.phrase.when, whens[0]
        if has(before, "retracting"):  # "...the vet no twelve minutes"
            left_over = True
            continue
        # In "my daily walk" and "the 3 pm meeting" it is a part of the name.
        naming = has(before, "the", "a") and has(after, "word") and word.text.isascii()
        if word.of("maybe") and not (when.number and not have.timed and kind != "reminder" and not after):
            left_over |= has(before, "comma", "or", "and", "doubt") and not after
            continue
        if when.length is not None and not when.repeats:
            lasting = have.repeats or any(each.phrase.when.repeats for each in subject if each.phrase)
            limits = lasting and when.length >= (have.interval or 0 if have.every == "second" else DAY_S) and not after
            wanted = limits or (kind != "reminder" and not have.timed)
            more = [When(lasts=when.length)] if limits else [as_due(when, kind)]
        else:
            adds_day = not after and deed and not has(subject[:at], "intro") and have.seconds is None
            wanted = (
                not have.timed
                or when.repeats
                or bool(when.until or when.zone or (when.early and has(before, "comma")))
                or (adds_day and not when.timed)
            )
            wanted &= not (naming and (have.timed or when.repeats)) and not (have.part and have.dated and when.dated)
            more = [as_due(each, kind) for each in word.phrase.whens]
        if wanted and (merged := _merged(whens, more)):
            whens = merged
            if not naming:
                kept.remove(word)
        elif not naming and (when.timed or when.repeats):
            left_over |= not framed or when.repeats or has(before, "comma", "stop", "or", "and")
    anchor = first(kept, *ANCHORS)
    second = anchor is not None and has(kept[:anchor], *_EDGES)
    while kept and kept[-1].of("dangling", *_EDGES) and kept[-1] is not subject[-1]:
        kept.pop()
    return whens, kept, left_over or second or has(kept, "doubt", "stop")
