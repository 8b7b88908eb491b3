"""Finding a lore entry's keys in text. A key is a word or phrase, or /pattern/flags."""

import math
import re
import string
import time
from collections.abc import Iterable
from functools import lru_cache

import regex

MAX_PATTERN_CHARACTERS = 500
# Processor seconds for one pattern, and for all the patterns of a turn. Past them a pattern does not match.
PATTERN_SECONDS = 0.01
TURN_SECONDS = 0.05
_MAX_UNROLLED = 2000
_SLASHED = re.compile("/(.+)/([dgimsuvy]*)", re.DOTALL)
_KEY = re.compile(
    r"\s*+(/(?:[^/\\]|\\.)++/[dgimsuvy]*+(?=\s*+(?:[,，、]|\Z))|(?:\{\{[^{}]*+\}\}|(?<=\d),(?=\d{3}\b)|[^,，、])++)"
)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
# ASCII only, so that a key beside Chinese, which has no spaces, is still a whole word.
_WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits + "_")


def is_pattern(key: str) -> bool:
    return key.startswith("/") and bool(_SLASHED.fullmatch(key))


def separate_keys(typed: Iterable[str]) -> tuple[str, ...]:
    """Commas part keys, except within a pattern, a macro or a number."""
    keys: list[str] = []
    for line in typed:
        parts = [part.strip() for part in _KEY.findall(line)]
        keys += [line] if is_pattern(line) and not is_pattern(parts[0]) else filter(None, parts)
    return tuple(keys)


def holds_word(text: str, key: str, whole: bool) -> bool:
    start = text.find(key) if key else -1
    while whole and start >= 0:
        end = start + len(key)
        joined_before = key[0] in _WORD_CHARACTERS and text[start - 1 : start] in _WORD_CHARACTERS
        joined_after = key[-1] in _WORD_CHARACTERS and text[end : end + 1] in _WORD_CHARACTERS
        if not joined_before and not joined_after:
            break
        start = text.find(key, start + 1)
    return start >= 0


class PatternSearch:
    """One turn's allowance of time for patterns."""

    def __init__(self) -> None:
        self._left = TURN_SECONDS
        self._too_slow: set[str] = set()

    def finds(self, key: str, text: str) -> bool:
        if self._left <= 0 or key in self._too_slow:
            return False
        started = time.thread_time()
        try:
            pattern = _compile(key)
            return bool(pattern and pattern.search(text, timeout=PATTERN_SECONDS))
        except (TimeoutError, MemoryError):
            self._too_slow.add(key)
            return False
        finally:
            self._left -= time.thread_time() - started


@lru_cache(maxsize=2048)
def _compile(key: str) -> "regex.Pattern[str] | None":
    match = _SLASHED.fullmatch(key)
    if not match or len(key) > MAX_PATTERN_CHARACTERS or _unrolls_too_far(match[1]):
        return None
    try:
        return regex.compile(match[1], sum(flag for letter, flag in _FLAGS.items() if letter in match[2]))
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError):
        return None


def _unrolls_too_far(pattern: str) -> bool:
    """Compiling has no time-out, and it copies out each repeat's minimum count: `((a{999}){999}){999}`."""
    if re.search(r"\(\?[\w-]*x", pattern):
        return True  # verbose mode, in which spaces could hide a count
    copies = math.prod(int(count) + 1 for count in re.findall(r"\{(\d+)", pattern))
    return bool(copies * 2 ** pattern.count(")+") > _MAX_UNROLLED)
