"""Example sentences, word lists and spoken lines, from `LANGUAGE/TOPIC.toml` beside this file.

A topic has up to three tables: `[examples]` by intent, `[words]` and `[lines]`. A key is "TOPIC.NAME".
"""

import random
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
FALLBACK = "en"


@cache
def folders() -> tuple[str, ...]:
    """Every language that has any file. English stands in for whatever one lacks."""
    return tuple(sorted({path.parent.name for path in _FOLDER.glob("*/*.toml")}))


@cache
def languages() -> tuple[str, ...]:
    """Those that have the word lists for parsing. These are tried on every text, since people mix them."""
    return tuple(sorted(path.parent.name for path in _FOLDER.glob("*/time.toml")))


@cache
def topics() -> tuple[str, ...]:
    return tuple(sorted({path.stem for path in _FOLDER.glob("*/*.toml")}))


@cache
def section(language: str, topic: str, name: str) -> Mapping[str, Any]:
    """One of a topic's three tables, which is empty if the language lacks it."""
    found: Mapping[str, Any] = _read(language, topic).get(name, {})
    return found


def line(language: str, key: str, /, **fields: object) -> str:
    """With its `{fields}` filled in. Of a list of variants, one is picked at random."""
    found = _entry(language, "lines", key)
    return str(found if isinstance(found, str) else random.choice(found)).format(**fields)


def words(key: str, language: str | None = None) -> tuple[str, ...]:
    """A word list: of one language, or of all together, since people mix them."""
    return tuple(word for each in ([language] if language else languages()) for word in _entry(each, "words", key))


def table(key: str, language: str | None = None) -> dict[str, Any]:
    """A table under `[words]`, such as words with their values: of one language, or of all together."""
    tables = (_entry(each, "words", key) for each in ([language] if language else languages()))
    return {name: value for each in tables for name, value in each.items()}


def flag(key: str, language: str) -> bool:
    return bool(_entry(language, "words", key))


def _entry(language: str, name: str, key: str) -> Any:
    topic, _, entry = key.partition(".")
    own = section(language, topic, name)
    return (own if entry in own else section(FALLBACK, topic, name))[entry]


@cache
def _read(language: str, topic: str) -> Mapping[str, Any]:
    if language not in folders() or topic not in topics():
        return {}
    path = _FOLDER / language / f"{topic}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
