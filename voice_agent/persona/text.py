"""Tidying and cutting the prose that personas are written in."""

import re
from collections.abc import Iterator

from tts.clause import guess_language
from voice_agent.language import HAN, estimate_tokens

# Text past this many characters for each token of a budget will not fit, even without its stage directions.
CHARACTERS_READ_PER_TOKEN = 20
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_UNSPACED = re.compile(f"[{HAN}\u3041-\u30ff\uac00-\ud7af]")  # or, in Korean, a syllable
_WORD = re.compile(r"[^\W\d_]{2,}")
_MARKUP = re.compile(r"\{\{[^{}]*\}\}|<[^<>]*>")
_SENTENCE_END = re.compile(
    r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)(?<![.!?…])[.!?…]++[\"'”’)\]*]*+(?=\s|\Z)|[。！？]+[”’」』）]*|\n"
)
_PAUSE = re.compile(r"[,;，；、]")
_STARRED = re.compile(r"(?<![0-9])(\*{1,3})(?=[^\s*])([^*]{1,2000})(?:\1|\Z)|(?<!\w)(_)(?=\S)([^_\n]{1,2000})_(?!\w)")
_FULL_WIDTH_ASIDE = re.compile("（[^（）]*）")


def clean(text: str) -> str:
    """One kind of line end, and nothing that a TOML file, a terminal or UTF-8 cannot hold."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub("", text)).strip()


def language_of(text: str, usual: str = "en") -> str | None:
    """By weight, so that a foreign name does not decide. None if there are no words."""
    text = _MARKUP.sub(" ", text[:4000])
    spaced, unspaced = _UNSPACED.subn(" ", text)
    words = len(_WORD.findall(spaced))
    if unspaced > words:
        return guess_language(re.sub("[A-Za-z ]+", "", text), usual)
    return guess_language(spaced, usual) if words else None


def sentence_ends(text: str) -> Iterator[int]:
    return (match.end() for match in _SENTENCE_END.finditer(text))


def cut(text: str, tokens: int, mid_sentence: bool = False) -> str:
    """The most whole sentences that fit. With `mid_sentence`, a first one that is too long is cut at a pause."""
    head = text[: max(tokens, 0) * 4]  # a token is at most 3.5 characters
    low, high = 0, len(head)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if estimate_tokens(head[:middle]) <= tokens else (low, middle - 1)
    if low == len(text):
        return text
    end = max((end for end in sentence_ends(text[: low + 1]) if end <= low), default=0)
    if mid_sentence and end <= low // 4:
        pauses = [match.start() for match in _PAUSE.finditer(text, low // 2, low)]
        space = text.rfind(" ", low // 2, low + 1)
        end = pauses[-1] if pauses else space if space > 0 else low
    return text[:end].rstrip()


def without_actions(speech: str) -> str:
    """Drop `*she waves*` and `（挥手）`, but keep the words of bold text and of `I do *not*`."""

    def spoken(match: re.Match[str]) -> str:
        mark, inside = match[1] or match[3], match[2] or match[4]
        before = speech[max(match.start() - 2, 0) : match.start()].rstrip(" ")[-1:]
        stressed = before.isascii() and before.isalnum() and len(inside.split()) <= 2
        return inside if len(mark) > 1 or stressed else " "

    return re.sub("[ \t]+", " ", _FULL_WIDTH_ASIDE.sub("", _STARRED.sub(spoken, speech))).strip()
