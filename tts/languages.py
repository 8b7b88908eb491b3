"""The languages that there are, from `languages.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Language:
    name: str
    aliases: frozenset[str]
    scripts: frozenset[str]
    letters: frozenset[str]
    words: frozenset[str]
    sample: str


def _language(
    name: str, aliases: str = "", scripts: str = "LATIN", letters: str = "", words: str = "", sample: str = ""
) -> Language:
    others = frozenset([name.casefold(), *aliases.split()])
    return Language(name, others, frozenset(scripts.split()), frozenset(letters), frozenset(words.split()), sample)


LANGUAGES: Mapping[str, Language] = {
    code: _language(**fields)
    for code, fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


def language_code(written: str) -> str:
    """People write "EN", "zh-CN", "Spanish" and "日本語". Raises ValueError for anything that names no language."""
    word = re.split("[-_]", written.strip().casefold().replace("zh-yue", "yue"))[0]
    for code, language in LANGUAGES.items():
        if word == code or word in language.aliases:
            return code
    raise ValueError("it should be a language that Whisper knows, by its code or name, such as en, zh, es or Japanese")
