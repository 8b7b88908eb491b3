"""Reading and updating the versioned TOML files that people edit."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import InitErrorDetails
from tomlkit.items import AoT, InlineTable, Item

from tts.errors import VoiceError
from tts.textfile import read_text, toml_hint
from voice_agent.errors import VoiceAgentError

MAX_BYTES = 1_000_000
_LINE_WIDTH = 100
_STATED_LINE = re.compile(r"at line (\d+)")
_KEY = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_STATEMENT = re.compile(rf"[ \t]*(\[\[?)?[ \t]*({_KEY}(?:[ \t]*\.[ \t]*{_KEY})*)[ \t]*(?:=|\]\]?)")
_STRINGS = (r'"{3}(?:[^\\]|\\.)*?"{3,5}', r"'{3}.*?'{3,5}", r'"(?:[^"\\\n]|\\.)*"', r"'[^'\n]*'")
_TOKEN = re.compile("|".join([*_STRINGS, r"#[^\n]*", r"[\[\]{}\n]"]), re.DOTALL)

Place = tuple[str | int, ...]
_Document = TypeVar("_Document", bound=MutableMapping[str, Any])
_Model = TypeVar("_Model", bound=BaseModel)


class Table(BaseModel):
    """A table of such a file. A misspelt key is an error, since it would otherwise be ignored without a word."""

    model_config = ConfigDict(frozen=True, extra="forbid")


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
        hint = toml_hint(text, int(stated[1])) if (stated := _STATED_LINE.search(str(error))) else ""
        raise VoiceAgentError(f"{path} is not valid TOML: {error}{_culprit(text, error)}.{hint}", "bad_file") from error
    found = values.pop("version", version)
    if not isinstance(found, int):
        raise VoiceAgentError(f"{path}: version must be a whole number, such as {version}, without quotes.", "bad_file")
    if found > version:
        raise VoiceAgentError(f"{path} was written by a newer voice-agent. Upgrade to open it.", "bad_file")
    return values


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The first bad field's name, and what is wrong with it. The value is left out, as it may be a secret."""
    problem = error.errors()[0]
    reason = "there is no such name" if problem["type"] == "extra_forbidden" else problem["msg"]
    reason = reason.removeprefix("Value error, ")
    return ".".join(map(str, problem["loc"])), reason[0].lower() + reason[1:]


def explain(kind: type[BaseModel], error: ValidationError) -> str:
    """The first problem as a sentence that begins with its field."""
    field, reason = first_problem(error)
    cause = error.errors()[0]["type"]
    if cause == "extra_forbidden" and (near := difflib.get_close_matches(field, kind.model_fields, 1, 0.75)):
        reason += "" if "." in field else f"; did you mean {near[0]}?"
    reason = {"missing": "it is required", "tuple_type": "it should be a list"}.get(cause, reason)
    return f"{field.removesuffix('.[key]')[:120]}: {reason}{'' if reason.endswith('?') else '.'}"


def checked(kind: type[_Model], values: Mapping[str, Any], text: str, path: Path) -> _Model:
    """`values` were parsed from `text`, in which a mistake's line is looked up."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        line = line_of(text, error.errors()[0]["loc"])
        raise VoiceAgentError(f"{path}, line {line}: {explain(kind, error)}", "bad_file") from error


def problem_at(place: Place, reason: str) -> ValidationError:
    """For a model's validator, whose plain ValueError would point at the whole table."""
    details = InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": ValueError(reason)})
    return ValidationError.from_exception_data("Table", [details])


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


def update_table(table: _Document, changes: Mapping[str, Any]) -> _Document:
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
    stated = _STATED_LINE.search(str(error))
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
