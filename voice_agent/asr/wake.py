"""Whether a transcript calls somebody by name, and what it asks of them.

A name counts by how it sounds and where it stands. The less it sounds like the name, the more the words around it
must look like a call.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voice_agent.asr import wake_words as words
from voice_agent.language import HAN, join_text
from voice_agent.nlu.sounds import Likeness, likeness

_SYLLABIC = f"{HAN}\u3041-\u30fa\u30fc"
_WORD = re.compile(rf"[{_SYLLABIC}]|(?:(?![{_SYLLABIC}])[^\W_]|(?<=\w)['’](?=\w))+")
_SENTENCE = re.compile(r"\S.*?(?:(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?…]+(?=\s|$)|[。！？]+|$)", re.DOTALL)
_CLAUSE = re.compile(r"[^,.!?，。！？]+[,.!?，。！？ ]*")
_PAUSE = ",，、:：;；—–-"
_MARKS = f"{_PAUSE}.!?…。！？\"“”'《》「」 "
_PARTICLE = re.compile(r"^[啊呀](?!\w)")
_DECORATION = re.compile(r"[(\[（【].*?[)\]）】]|(?:[|,，:：/]| [-–—~] | the ).*", re.IGNORECASE)
_LONGEST_NAME = 8  # words or characters
_CONTEXT = 80  # characters on each side of a name


@dataclass(frozen=True)
class WakeMatch:
    earlier: str  # what was said before the sentence with the name
    request: str  # that sentence without the name, and what followed; empty for the name alone


def spoken_names(names: Sequence[str]) -> tuple[str, ...]:
    """What somebody with these names is called aloud. "Dr. Evelyn Hart (v2)" gives "Evelyn", then longer forms."""
    forms = []
    for name in names:
        plain = " ".join(re.sub(r"[^\w\s.'’-]|_", " ", _DECORATION.sub("", name)).split())
        title = words.TITLE.match(plain)
        untitled = plain[title.end() :] if title else plain
        first, _, others = untitled.partition(" ")
        if words.DESCRIPTION.match(untitled):
            forms.append(others)
        elif len(first) > 1:
            forms.append(first)
        forms += [untitled, plain]
    return tuple(dict.fromkeys(form for form in forms if _WORD.search(form)))


def wake_match(text: str, names: Sequence[str]) -> WakeMatch | None:
    """The first call to one of these names. None if there is none, or they are only talked about."""
    text = words.MENDED.sub("remind", text)
    for sentence in _SENTENCE.finditer(text):
        earlier, later = text[: sentence.start()].strip(), text[sentence.end() :].strip()
        request = _without_name(sentence[0], later, names)
        if request is None:
            continue
        if not request and not later and _is_lone_question(earlier):
            return WakeMatch("", earlier)  # "What time is it? Wren."
        request = join_text([request, later])
        # Whoever gets no answer says the name again.
        if (again := _CLAUSE.match(request)) and _without_name(again[0], "", names) == "":
            request = request[again.end() :]
        return WakeMatch("" if words.NOISES.fullmatch(earlier) else earlier, request[:1].upper() + request[1:])
    return None


def _is_lone_question(text: str) -> bool:
    return len(_SENTENCE.findall(text)) == 1 and text[-1] in "?？" and bool(words.REQUEST.match(text))


def _without_name(sentence: str, later: str, names: Sequence[str]) -> str | None:
    longest = min(_LONGEST_NAME, max((len(_WORD.findall(name)) for name in names), default=0) + 2)
    found: tuple[Likeness, str] | None = None
    for start, end in _runs(sentence, longest):
        before, after = sentence[:start], _PARTICLE.sub("", sentence[end:])
        needed = _needed(before[-_CONTEXT:], after[:_CONTEXT], later[:_CONTEXT])
        heard = sentence[start:end]
        if needed and not re.search("['’]s$", heard):
            if words.REQUEST.fullmatch(heard) and not after.startswith(","):
                needed = Likeness.SAME  # "Hey, when will you be home?"
            alike = max(likeness(name, heard) for name in names)
            if alike >= needed and (found is None or alike > found[0]):
                found = alike, _closed_up(before, after)
    return found[1] if found else None


def _runs(sentence: str, longest: int) -> Iterator[tuple[int, int]]:
    """Where a name could stand, the longest first. Whisper may split one: "Sarah Fina"."""
    spans = [word.span() for word in _WORD.finditer(sentence)]
    for index, (start, _) in enumerate(spans):
        for _, end in reversed(spans[index : index + longest]):
            if not re.search("[,，、;；]", sentence[start:end]):
                yield start, end


def _needed(before: str, after: str, later: str) -> Likeness | None:
    """How like the name the words between these two must be. None where no name would be a call."""
    rest = after.lstrip(_MARKS)
    # Whisper often marks a pause in Chinese with a space alone.
    pause_after = (
        not rest or bool(after[: len(after) - len(rest)].strip()) or (after[0] == " " and not rest[0].isascii())
    )
    pause_before = before.rstrip().endswith(tuple(_PAUSE))
    asks = bool(words.REQUEST.match(rest or later))
    if words.OPENING.fullmatch(before):
        hailed = bool(words.HAILED.search(before))
        if words.LIST.match(rest) and not (asks or hailed or words.REMARK.match(rest)):
            return None
        if pause_after:
            return Likeness.LOOSE if asks or (hailed and not rest) else Likeness.SAME
        if asks or words.REMARK.match(rest) or (hailed and not words.PREDICATE.match(rest)):
            return Likeness.LOOSE if asks and hailed else Likeness.SAME
        return None
    if not rest:
        # Whisper often leaves out the comma before a closing name.
        complete = before.isascii() and words.REQUEST.match(before) and not words.OBJECT_NEXT.search(before)
        called = pause_before or complete or words.LAST_WORD.search(before)
        return Likeness.SAME if called and not words.INTRODUCTION.search(before) else None
    addressed = (pause_before and pause_after) or words.HAILED.search(before)
    # Whisper may put a comma before an object too: "You should ask, Wren, it might know."
    remarks = words.REMARK.match(rest) and not words.REFERRAL.search(before)
    return Likeness.SAME if addressed and (asks or remarks) else None


def _closed_up(before: str, after: str) -> str:
    """The sentence without the name that stood between these."""
    noises = words.NOISES.match(before)
    head, rest = before[noises.end() if noises else 0 :].rstrip(_MARKS), after.lstrip(_MARKS)
    if not head:
        return rest
    return head + (after if after.lstrip().startswith(tuple(_PAUSE)) or not rest else f" {rest}")
