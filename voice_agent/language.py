"""Handling text with and without spaces alike."""

import re
from collections.abc import Iterable, Sequence

from voice_agent import locales

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ebef"
_HAN = re.compile(f"[{HAN}]")
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_BESIDE_HAN = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")
_WIDE = re.compile("[^\x00-\u2e7f]")


def has_han(text: str) -> bool:
    return bool(_HAN.search(text))


def join_text(parts: Iterable[str]) -> str:
    """Join with spaces, except beside Chinese, which has none."""
    text = ""
    for part in filter(None, map(str.strip, parts)):
        text += part if not text or _UNSPACED.search(text[-1] + part[0]) else " " + part
    return text


def close_up(text: str) -> str:
    """Without the single spaces beside Chinese, such as punctuation leaves behind."""
    return _BESIDE_HAN.sub("", text)


def listed(parts: Sequence[str], language: str, last: str = "and") -> str:
    """Such as "tea, cake and bread". `last` is "and" or "or"."""
    if len(parts) < 2:
        return "".join(parts)
    most = locales.line(language, "dates.comma").join(parts[:-1])
    return locales.line(language, f"dates.{last}", most=most, last=parts[-1])


def estimate_tokens(text: str) -> int:
    """An estimate that errs high for the tokenizers of current chat models."""
    wide = 0 if text.isascii() else len(_WIDE.findall(text))
    return round(1.5 * wide + (len(text) - wide) / 3.5) + 1
