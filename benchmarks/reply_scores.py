"""What can be wrong with a reply, as far as code can tell. Nothing here knows how the prompt is laid out."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

# About twenty seconds of speech, and the least that passes for a story.
MOST_WORDS, STORY_WORDS = 60, 80
# Nobody says these aloud: a tag, a bracketed label, a machine's date, or the listener in the third person.
_NOTE_MARK = re.compile(
    r"</?[a-z]+>|\[\w+[: ]|\b\d{4}-\d\d-\d\d\b|\bthe user\b|^\W*(?:notes?|background):", re.I | re.M
)
_USER_LABEL = re.compile(r"^\W*(?:user|human|you|me)(?: says| said)?:", re.I | re.M)


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub("['’]", "", text.lower()))


def sentences(text: str, fewest_words: int) -> list[list[str]]:
    parts = map(words, re.split(r"(?<=[.!?:])\s|\n", text))
    return [part for part in parts if len(part) >= fewest_words]


def copies(reply: str, notes: str) -> bool:
    """It has the marks of a note, or a whole sentence of one."""
    said = f" {' '.join(words(reply))} "
    return bool(_NOTE_MARK.search(reply)) or any(f" {' '.join(each)} " in said for each in sentences(notes, 5))


def parrots(reply: str, said: str) -> bool:
    """It is the user's message, or has one of its sentences nearly word for word."""
    return words(reply) == words(said) or _shares_a_sentence(reply, said, 4)


def repeats(reply: str, earlier: Iterable[str]) -> bool:
    """It has a sentence twice, or one from an earlier reply."""
    own = [tuple(each) for each in sentences(reply, 5)]
    return len(set(own)) < len(own) or any(_shares_a_sentence(reply, each, 5) for each in earlier)


def speaks_as_user(reply: str, theirs: str) -> bool:
    """It writes the user's next line, or matches the pattern for what is `theirs`."""
    return bool(_USER_LABEL.search(reply) or re.search(rf"\b(?:{theirs})\b", reply.replace("’", "'"), re.I))


def uses(reply: str, fact: str) -> bool:
    return bool(re.search(rf"\b(?:{fact})", reply, re.I))


def wrong_length(reply: str, story: bool) -> bool:
    """Too long for talk, too short for a story, or cut off in mid-sentence."""
    count, ended = len(words(reply)), bool(re.search(r"[.!?…]\W*$", reply))
    return not ended or (count < STORY_WORDS if story else count > MOST_WORDS)


def _shares_a_sentence(one: str, other: str, fewest_words: int) -> bool:
    pairs = ((a, b) for a in sentences(one, fewest_words) for b in sentences(other, fewest_words))
    return any(SequenceMatcher(None, a, b).ratio() >= 0.85 for a, b in pairs)
