"""Reading and updating the versioned TOML files that people edit."""

import difflib
import re
import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import InitErrorDetails
from tomlkit.items import AoT, InlineTable, Item

from voice_agent.errors import VoiceAgentError
from voice_agent.files import read_text

_LINE_WIDTH = 100

Place = tuple[str | int, ...]
_Document = TypeVar("_Document", bound=MutableMapping[str, Any])
_Model = TypeVar("_Model", bound=BaseModel)
_REASONS = {
    "extra_forbidden": "there is no such name",
    "missing": "it is required",
    **dict.fromkeys(("tuple_type", "list_type"), "it should be a list"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "it should be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "it should be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "it should be true or false"),
    **dict.fromkeys(("string_type", "string_unicode"), "it should be text"),
}
_REWORDINGS = {
    "^Value error, ": "",
    "^(Input|String|List|Tuple|Value|Dictionary) should": "it should",
    "less than or equal to": "at most",
    "greater than or equal to": "at least",
    " after validation": "",
}


class Table(BaseModel):
    """A table of such a file. A misspelt key is an error, since it would otherwise be ignored without a word."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def read_toml(path: Path, version: int) -> dict[str, Any]:
    return parse_toml(read_text(path), path, version)


def load_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        lines = text.rstrip().split("\n")
        reason = str(error)[-200:].replace("end of document", f"the end of the file, line {len(lines)}")
        # tomllib gives the line, but not the key that is set there.
        stated = re.search(r"at line (\d+)", reason)
        if stated and (key := re.match(r"\s*([\w.-]{1,80})\s*=", "".join(lines[int(stated[1]) - 1 :][:1]))):
            reason += f", in {key[1]}"
        raise VoiceAgentError(f"{path} is not valid TOML: {reason}.", "bad_file") from error


def parse_toml(text: str, path: Path, version: int) -> dict[str, Any]:
    """The file's top-level keys in lower case, without `version`, which may be absent but not newer."""
    values = {key.lower(): value for key, value in load_toml(text, path).items()}
    found = values.pop("version", version)
    if not isinstance(found, int):
        raise VoiceAgentError(f"{path}: version must be a whole number, such as {version}, without quotes.", "bad_file")
    if found > version:
        raise VoiceAgentError(f"{path} was written by a newer voice-agent. Upgrade to open it.", "bad_file")
    return values


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The first bad field's name, and what is wrong with it. The value is left out, as it may be a secret."""
    problem = error.errors()[0]
    return ".".join(map(str, problem["loc"])), plain_reason(problem)


def plain_reason(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a clause for users, such as "it should be at most 4"."""
    kind, limits = problem["type"], problem.get("ctx", {})
    if kind.endswith("too_short") and limits["min_length"] == 1:
        return "it should not be empty"
    if kind == "string_pattern_mismatch" and limits["pattern"].startswith(r"^[^\x00-"):
        return "it should be one line of text, with no control characters"
    reason: str = _REASONS.get(kind) or problem["msg"]
    for jargon, plain in _REWORDINGS.items():
        reason = re.sub(jargon, plain, reason)
    return reason[0].lower() + reason[1:]


def checked(
    kind: type[_Model], values: Mapping[str, Any], text: str = "", path: Path | None = None, context: Any = None
) -> _Model:
    """An error begins with the field at fault, or with its file and line if `path` held this `text`."""
    try:
        return kind.model_validate(dict(values), context=context)
    except ValidationError as error:
        place, reason = _mistake(kind, error)
        sentence = f"{'.'.join(map(str, place)).removesuffix('.[key]')[:120]}: {reason}"
        if path is None:
            raise VoiceAgentError(sentence, "invalid") from error
        raise VoiceAgentError(f"{path}, line {line_of(text, place)}: {sentence}", "bad_file") from error


def _mistake(kind: type[BaseModel], error: ValidationError) -> tuple[Place, str]:
    problems = error.errors()
    first = problems[0]
    unknown = {str(each["loc"][-1]): each["loc"] for each in problems if each["type"] == "extra_forbidden"}
    name = str(first["loc"][-1]) if first["loc"] else ""
    # A misspelt key explains a missing one, so it is the one to tell.
    if first["type"] == "missing" and (near := difflib.get_close_matches(name, unknown, 1, 0.75)):
        return unknown[near[0]], f"there is no such name; did you mean {name}?"
    if unknown.get(name) == (name,) and (near := difflib.get_close_matches(name, kind.model_fields, 1, 0.75)):
        return (name,), f"there is no such name; did you mean {near[0]}?"
    return first["loc"], f"{plain_reason(first)}."


def problem_at(place: Place, reason: str) -> ValidationError:
    """For a model's validator, whose plain ValueError would point at the whole table."""
    details = InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": ValueError(reason)})
    return ValidationError.from_exception_data("Table", [details])


def line_of(text: str, place: Sequence[str | int]) -> int:
    """The line that sets a value, such as ("lore", 2, "keys"), or else the nearest table that would hold it."""
    for depth, key in reversed(list(enumerate(place))):
        if isinstance(key, str) and (offsets := _offsets(text, place[:depth], key)):
            # Each [[heading]] of an array of tables is an occurrence of its key.
            index = next((each for each in place[depth + 1 : depth + 2] if isinstance(each, int)), 0)
            return text.count("\n", 0, offsets[index if index < len(offsets) else 0]) + 1
    return 1


def _offsets(text: str, table: Sequence[str | int], key: str) -> list[int]:
    """Where that table's key is written. tomllib keeps no positions, so it is given each key with its offset added."""
    written = re.compile(rf"""(?<![\w-]){re.escape(key)}(?=["']?[ \t]*[=.\]])""", re.IGNORECASE)
    try:
        found: Any = tomllib.loads(written.sub(lambda match: f"at-offset-{match.start()}", text))
        for part in table:
            found = found[part] if isinstance(part, int) else {k.lower(): v for k, v in found.items()}[part.lower()]
        marked = {int(name.removeprefix("at-offset-")): v for name, v in found.items() if name.startswith("at-offset-")}
    except (ValueError, LookupError, AttributeError, TypeError):
        return []
    return [offset for offset, value in marked.items() if isinstance(value, list)] or list(marked)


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
