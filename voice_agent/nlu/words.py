"""Finding the word lists of `locales` in a text. Every language's list is tried, since people mix them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from voice_agent import locales
from voice_agent.language import HAN, close_up

# Latin, Greek and Cyrillic. A class of all but Chinese, or one that ignores case, takes far longer to compile.
_LETTER = "(?-i:[0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ])"
# Chinese has no spaces, so only other scripts have edges to their words.
_START, _END = rf"(?<!{_LETTER})(?<!{_LETTER}['’])", rf"(?!['’]?{_LETTER})"
_HAN = re.compile(f"[{HAN}]")
_TOKEN = re.compile(rf"[{HAN}]|{_LETTER}+(?:['’:.]{_LETTER}+)*")
PUNCTUATION = " \t\r\n,.;:!?…—–-，。；：！？、~～"


def any_of(phrases: Iterable[str]) -> str:
    """The source of a pattern for any of these as whole words, the longest first. Use it with `re.IGNORECASE`."""
    by_edges: dict[tuple[str, str], list[str]] = {}
    for phrase in sorted(set(phrases), key=lambda each: (-len(each), each)):
        edges = "" if _HAN.match(phrase[0]) else _START, "" if _HAN.match(phrase[-1]) else _END
        by_edges.setdefault(edges, []).append(re.escape(phrase).replace("'", "['’]?"))
    # A phrase in two scripts goes first, since it may begin with a phrase in one.
    groups = sorted(by_edges.items(), key=lambda each: bool(each[0][0]) == bool(each[0][1]))
    sources = [start + "(?:" + "|".join(forms) + ")" + end for (start, end), forms in groups]
    return "(?:" + ("|".join(sources) or "(?!)") + ")"


@cache
def pattern(*keys: str) -> re.Pattern[str]:
    """For any phrase in these word lists, such as "volume.louder". Its `pattern` can go into a larger one."""
    return re.compile(any_of(word for key in keys for word in locales.words(key)), re.IGNORECASE)


def has(text: str, *keys: str) -> bool:
    return bool(pattern(*keys).search(text))


def without(text: str, *keys: str) -> str:
    """What is left of the text once the phrases in these lists are taken out. It is empty if they account for all."""
    return close_up(" ".join(pattern(*keys).sub(" ", text).split())).strip(PUNCTUATION)


def trimmed(text: str, before: Sequence[str], after: Sequence[str] = ()) -> str:
    """Without the phrases of these word lists at its start and at its end. Those in the middle stay."""
    text = text.strip(PUNCTUATION)
    while found := pattern(*before).match(text):
        text = text[found.end() :].lstrip(PUNCTUATION)
    while (ends := list(pattern(*after).finditer(text))) and ends[-1].end() == len(text):
        text = text[: ends[-1].start()].rstrip(PUNCTUATION)
    return text


def tokens(text: str) -> list[re.Match[str]]:
    """Words, and single Chinese characters, with their places."""
    return list(_TOKEN.finditer(text))


def plain_words(text: str, names: Sequence[str] = ()) -> str:
    """In lower case, without punctuation, and without one of `names` at either end."""
    plain = " ".join(re.sub(r"[^\w']+", " ", text.replace("’", "'").casefold()).split())
    for name in map(re.escape, map(str.casefold, names)):
        plain = re.sub(rf"^(?:hey )?{name}(?![a-z]) ?|(?<!about) {name}$", "", plain)
    return plain
