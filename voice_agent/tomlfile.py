"""Reading and updating the versioned TOML files that people edit."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import ValidationError
from tomlkit.items import AoT, InlineTable, Item

from tts.errors import VoiceError
from tts.textfile import read_text
from voice_agent.errors import VoiceAgentError

MAX_BYTES = 1_000_000
_LINE_WIDTH = 100
_KEY = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_STATEMENT = re.compile(rf"[ \t]*(\[\[?)?[ \t]*({_KEY}(?:[ \t]*\.[ \t]*{_KEY})*)[ \t]*(?:=|\]\]?)")
_STRINGS = (r'"{3}(?:[^\\]|\\.)*?"{3,5}', r"'{3}.*?'{3,5}", r'"(?:[^"\\\n]|\\.)*"', r"'[^'\n]*'")
_TOKEN = re.compile("|".join([*_STRINGS, r"#[^\n]*", r"[\[\]{}\n]"]), re.DOTALL)

Place = tuple[str | int, ...]
Table = TypeVar("Table", bound=MutableMapping[str, Any])


def read_user_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        return read_text(path, limit)
    except VoiceError as error:
        raise VoiceAgentError(str(error), "bad_file") from error


def read_toml(path: Path, version: int) -> dict[str, Any]:
    return parse_toml(read_user_text(path), path, version)


def parse_toml(text: str, path: Path, version: int) -> dict[str, Any]:
    """The file's top-level keys in lower case, without `version`, which may be absent but not newer."""
    try:
        values = {key.lower(): value for key, value in tomllib.loads(text).items()}
    except (ValueError, RecursionError) as error:
        raise VoiceAgentError(f"{path} is not valid TOML: {error}{_culprit(text, error)}.", "bad_file") from error
    found = values.pop("version", version)
    if not isinstance(found, int):
        raise VoiceAgentError(f"{path}: version must be a whole number, such as {version}.", "bad_file")
    if found > version:
        raise VoiceAgentError(f"{path} was written by a newer voice-agent. Upgrade to open it.", "bad_file")
    return values


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The first bad field's name, and what is wrong with it. The value is left out, as it may be a secret."""
    problem = error.errors()[0]
    reason = "there is no such name" if problem["type"] == "extra_forbidden" else problem["msg"]
    reason = reason.removeprefix("Value error, ")
    return ".".join(map(str, problem["loc"])), reason[0].lower() + reason[1:]


def line_of(text: str, place: Sequence[str | int]) -> int:
    """The line that sets a value, such as ("lore", 2, "keys"), or else the nearest table that would hold it."""
    wanted = [part.lower() if isinstance(part, str) else part for part in place]
    best, best_line = 0, 1
    for line, found in _statements(text):
        shared = next((i for i, (a, b) in enumerate(zip(found, wanted, strict=False)) if a != b), None)
        shared = min(len(found), len(wanted)) if shared is None else shared
        if shared > best:
            best, best_line = shared, line
    return best_line


def update_table(table: Table, changes: Mapping[str, Any]) -> Table:
    """Set these keys of a tomlkit document; None removes one. What is already equal keeps its text and comments."""
    for key, value in changes.items():
        old = table.get(key)
        if value is None:
            table.pop(key, None)
        elif isinstance(old, MutableMapping) and isinstance(value, dict) and not isinstance(old, InlineTable):
            update_table(old, dict.fromkeys(old) | value)
        elif isinstance(old, AoT) and _are_tables(value):
            _update_tables(old, value)
        elif old != value:
            table[key] = _item(value)
    return table


def _update_tables(tables: AoT, values: list[dict[str, Any]]) -> None:
    """Removing one from the middle must not shift the others' values under the wrong comments."""
    for index in reversed(range(len(tables))):
        if len(tables) > len(values) and tables[index].unwrap() not in values:
            del tables[index]
    while len(tables) > len(values):
        del tables[-1]
    for table, value in zip(tables, values, strict=False):
        update_table(table, dict.fromkeys(table) | value)
    for value in values[len(tables) :]:
        tables.append(_item(value))


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)


def _item(value: Any) -> Item:
    if isinstance(value, str):
        return tomlkit.string(value, multiline="\n" in value)
    if isinstance(value, dict):
        return update_table(tomlkit.table(), value)
    if isinstance(value, list):
        array = tomlkit.aot() if _are_tables(value) else tomlkit.array().multiline(len(str(value)) > _LINE_WIDTH)
        for each in value:
            array.append(_item(each))
        return array
    item: Item = tomlkit.item(value)
    return item


def _culprit(text: str, error: Exception) -> str:
    """tomllib gives a line but no key, and for a quote that is never closed not even the line."""
    stated = re.search(r"at line (\d+)", str(error))
    before = [(line, place) for line, place in _statements(text) if not stated or line <= int(stated[1])]
    if not before or not (stated or "end of document" in str(error)):
        return ""
    line, place = before[-1]
    if not stated and text.count('"""') % 2:
        line = text.count("\n", 0, text.rindex('"""')) + 1
        place = next((place for start, place in reversed(before) if start <= line), place)
    return f", in or after {'.'.join(map(str, place))} on line {line}"


def _statements(text: str) -> Iterator[tuple[int, Place]]:
    """Each table header and key, with its line. Neither tomllib nor tomlkit keeps positions."""
    table: Place = ()
    counts: Counter[Place] = Counter()
    at, line = 0, 1
    while at < len(text):
        start = at
        if statement := _STATEMENT.match(text, at):
            at, place = statement.end(), () if statement[1] else table
            for key in re.findall(_KEY, statement[2]):
                place = (*place, counts[place] - 1) if counts[place] else place
                place = (*place, key.strip("\"'").lower())
            if statement[1] == "[[":
                counts[place] += 1
                place = (*place, counts[place] - 1)
            table = place if statement[1] else table
            yield line, place
        at = _statement_end(text, at)
        line += text.count("\n", start, at)


def _statement_end(text: str, at: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, at):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(text)
