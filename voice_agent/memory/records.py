"""The JSON Lines of an export or an import."""

import hashlib
import json
import re
import time as clock
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.files import decode_text
from voice_agent.memory.chat_log import ChatLog, is_chat_log
from voice_agent.storage.items import USUAL_IMPORTANCE, Aside, Kind, Origin, Scope
from voice_agent.storage.messages import OVERHEARD
from voice_agent.storage.transfer import Record

FORMAT, VERSION = "voice-agent-memory", 1
MAX_IMPORT_BYTES = 100_000_000
MAX_RECORDS = 250_000
MAX_TEXT_CHARACTERS = 20_000
MAX_LINE_CHARACTERS = 1_000_000
# An export has to import again, whatever was said and however much. These are for a file with a version line.
MAX_EXPORT_BYTES = 2_000_000_000
MAX_EXPORT_LINE_CHARACTERS = 20_000_000
_LEAST_EXPORT_LINE_BYTES = 100  # on average, which bounds the records in a file of a given size
_HEAD_BYTES, _HEAD_LINES = 2_000_000, 200  # read to find whose export it is
# Messages that name no conversation start a new one after this long a silence, as live ones do.
CONVERSATION_GAP = timedelta(hours=2)

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, but it cannot be stored
T = TypeVar("T")
_Numbered = tuple[int, dict[str, Any]]  # a line of the file
_STRIDE = 8
_HINTS = {
    "time": "should be ISO 8601 between 1970 and 2999, such as 2026-03-01T09:30:00+08:00",
    "role": 'should be "user" or "assistant"',
}


def paced(values: Iterable[T]) -> Iterator[T]:
    """A busy thread otherwise makes the others wait 5 ms after every system call, and a search makes hundreds."""
    for count, value in enumerate(values):
        if not count % _STRIDE:
            clock.sleep(0)
        yield value


def _iso_time(value: Any) -> datetime:
    if not isinstance(value, str):
        raise ValueError("it is not a string")
    time = datetime.fromisoformat(value.strip().upper())
    if not 1970 <= time.year < 3000:
        raise ValueError("it is out of range")
    return time


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _digits(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Time = Annotated[datetime, BeforeValidator(_iso_time)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^\P{Cc}*$"), BeforeValidator(_digits)]
Words = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), AfterValidator(_not_blank)]
# With a constraint, pydantic also refuses half of a surrogate pair.
_Unlimited = Annotated[str, StringConstraints(max_length=MAX_EXPORT_LINE_CHARACTERS)]


class _ExportLine(BaseModel):
    """Fields that are not named here are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)

    kind: Annotated[Kind, BeforeValidator(_folded)] = "message"
    id: Label | None = None
    time: Time
    text: Words
    role: Annotated[Literal["user", "assistant"] | None, BeforeValidator(_folded)] = None
    speaker: Label | None = None
    conversation: Label | None = None
    heard: int | None = Field(default=None, ge=0)
    recalled: tuple[Label, ...] = ()
    scope: Scope | None = None
    key: Label | None = None
    situation: tuple[Label, ...] = Field(default=(), max_length=100)
    sources: tuple[Label, ...] = ()
    importance: float = Field(default=USUAL_IMPORTANCE, ge=0, le=1)
    pinned: bool = False
    uses: int = Field(default=0, ge=0, le=10**9)
    last_used: Time | None = None
    origin: Origin | None = None
    subjects: tuple[Annotated[str, StringConstraints(pattern="^[a-z]{1,20}$")], ...] = Field(default=(), max_length=20)
    expires: Time | None = None
    corrected: Time | None = None
    shared: bool = False
    aside: Aside | None = None


class _StoredLine(_ExportLine):
    """What a model wrote or a card named was never held to an import's limits."""

    text: Annotated[_Unlimited, AfterValidator(_not_blank)]
    speaker: Annotated[_Unlimited, BeforeValidator(_digits)] | None = None
    key: Annotated[_Unlimited, BeforeValidator(_digits)] | None = None
    situation: tuple[Annotated[_Unlimited, BeforeValidator(_digits)], ...] = ()


@dataclass(frozen=True)
class ExportOrigin:
    persona: str | None  # its id, which the first release did not write
    speaker: str | None  # of its first replies


_DEFAULTS = {name: field.default for name, field in _ExportLine.model_fields.items() if name != "kind"}


def header(persona: str, dismissed: list[str]) -> str:
    always = {"format": FORMAT, "version": VERSION, "persona": persona}
    return json.dumps(always | ({"dismissed": dismissed} if dismissed else {})) + "\n"


def is_export(data: bytes) -> bool:
    """Whether it starts as we write them."""
    return FORMAT.encode() in data[:100]


def origin_of(data: bytes) -> ExportOrigin | None:
    """Whose export it is, as far as its first lines tell. None for a file with no version line."""
    lines: list[dict[str, Any]] = []
    with suppress(VoiceAgentError):  # `read_lines` reports it
        head = data if len(data) <= _HEAD_BYTES else data[: data.rfind(b"\n", 0, _HEAD_BYTES) + 1]
        lines.extend(value for _, value in islice(_objects(head), _HEAD_LINES))
    if not lines or not _is_header(lines[0]):
        return None
    replies = (each for each in lines if each.get("role") == "assistant")
    speakers = (each.get("speaker") for each in replies if not str(each.get("id")).startswith(OVERHEARD))
    persona, speaker = lines[0].get("persona"), next(speakers, None)
    return ExportOrigin(*(each if isinstance(each, str) else None for each in (persona, speaker)))


def write_line(record: Record) -> str:
    values = {"kind": record.kind} | {name: getattr(record, name) for name in _DEFAULTS}
    told = {name: value for name, value in values.items() if value != _DEFAULTS.get(name)}
    return json.dumps(told, ensure_ascii=False, default=datetime.isoformat) + "\n"


def read_lines(data: bytes, zone: tzinfo | None, speakers: dict[str, str]) -> tuple[list[Record], list[str]]:
    """The records, and the ids of dismissed notes. `zone` is for times with no offset, and `speakers` is by role."""
    records: dict[str, Record] = {}
    dismissed: list[str] = []
    repeats: Counter[str] = Counter()
    exported, most = False, MAX_RECORDS
    for number, value in paced(_in_our_terms(_objects(data), zone)):
        if _is_header(value):
            dismissed += _read_header(number, value)
            exported, most = True, max(MAX_RECORDS, len(data) // _LEAST_EXPORT_LINE_BYTES)
            continue
        record = _record(_StoredLine if exported else _ExportLine, number, value, zone, speakers)
        if not record.id:
            # The same file gives the same ids, so importing it again adds nothing.
            said = json.dumps([record.kind, record.time.astimezone(UTC).isoformat(), record.role, record.text])
            digest = hashlib.sha256(said.encode()).hexdigest()[:24]
            repeats[digest] += 1
            record = replace(record, id=f"{digest}-{repeats[digest]}")
        first = records.setdefault(record.id, record)
        if first is not record and replace(first, line=number) != record:
            raise bad_line(number, f"has the id {record.id!r}, which line {first.line} gave to something else")
        if len(records) > most:
            raise VoiceAgentError(f"An import is limited to {most:,} records. Split the file.", "too_large")
    ordered = (
        list(records.values()) if exported else sorted(records.values(), key=lambda record: record.time.timestamp())
    )
    return list(_in_conversations(ordered)), dismissed


def bad_line(number: int, problem: str) -> VoiceAgentError:
    return VoiceAgentError(f"Line {number} {problem}. Nothing was imported.", "bad_file")


def _objects(data: bytes) -> Iterator[_Numbered]:
    exported = is_export(data)
    most_bytes, longest = (
        (MAX_EXPORT_BYTES, MAX_EXPORT_LINE_CHARACTERS) if exported else (MAX_IMPORT_BYTES, MAX_LINE_CHARACTERS)
    )
    if len(data) > most_bytes:
        raise VoiceAgentError(f"An import is limited to {most_bytes // 10**6:,} MB. Split the file.", "too_large")
    text = decode_text(data, "This file")
    number, counted = 1, 0
    for match in re.finditer(r"\S[^\n]*", text):
        number, counted = number + text.count("\n", counted, match.start()), match.end()
        if not (line := match[0].strip("\ufeff \t\x1a")):  # files that were joined keep their marks
            continue
        if len(line) > longest:
            raise bad_line(number, f"has over {longest:,} characters; each record needs a line of its own")
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = f" ({error.msg} at column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            raise bad_line(number, f"is not JSON{cause}; each line should be one whole object") from None
        if not isinstance(value, dict):
            raise bad_line(number, "is not a JSON object; each line should be one, with no array around them")
        yield number, value


def _in_our_terms(lines: Iterable[_Numbered], zone: tzinfo | None) -> Iterator[_Numbered]:
    chat = ChatLog(zone)
    for number, value in lines:
        try:
            line = chat.read(value) if is_chat_log(value) else value
        except ValueError as error:
            raise bad_line(number, str(error)) from None
        if line is not None:
            yield number, line


def _is_header(value: dict[str, Any]) -> bool:
    return "version" in value and "text" not in value


def _read_header(number: int, value: dict[str, Any]) -> list[str]:
    version, dismissed = value["version"], value.get("dismissed", [])
    readable = isinstance(dismissed, list) and all(
        isinstance(id, str) and not _SURROGATE.search(id) for id in dismissed
    )
    if value.get("format", FORMAT) != FORMAT or type(version) is not int or version < 1 or not readable:
        raise bad_line(number, "is not the version line of a voice-agent export")
    if version > VERSION:
        raise bad_line(number, "says that a newer voice-agent made this export; upgrade to import it")
    return list(dismissed)


def _record(
    shape: type[_ExportLine], number: int, value: dict[str, Any], zone: tzinfo | None, speakers: dict[str, str]
) -> Record:
    try:
        line = shape.model_validate(
            {name: each for name, each in value.items() if each is not None and (each != "" or name == "text")}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(next(iter(problem["loc"]), "field"))
        if problem["type"] == "missing":
            raise bad_line(number, f'has no "{name}"') from None
        hint = _HINTS.get(name) or f"cannot be used ({problem['msg'].removeprefix('Value error, ')})"
        raise bad_line(number, f'has a "{name}" that {hint}') from None
    values: dict[str, Any] = {**vars(line), "id": line.id or "", "line": number}
    values |= {
        name: time.replace(tzinfo=time.tzinfo or zone)
        for name in ("time", "last_used", "expires", "corrected")
        if (time := values[name])
    }
    record = Record(**values)
    if line.kind != "fact":
        record = replace(record, origin=None, subjects=(), expires=None, shared=False)
    if line.kind != "message":
        scope, key = (line.scope or "episodic", line.key) if line.kind == "fact" else (None, None)
        return replace(
            record, role=None, speaker=None, conversation=None, heard=None, recalled=(), scope=scope, key=key
        )
    if line.role is None:
        raise bad_line(number, 'has no "role"')
    if (line.heard or 0) > len(line.text):
        raise bad_line(number, 'has a "heard" that is beyond the end of its text')
    return replace(record, speaker=line.speaker or speakers[line.role], scope=None, key=None, situation=(), sources=())


def _in_conversations(records: list[Record]) -> Iterator[Record]:
    last: Record | None = None
    for record in paced(records):
        if record.kind == "message":
            if not record.conversation:
                going_on = last.conversation if last and abs(record.time - last.time) < CONVERSATION_GAP else None
                new = going_on or hashlib.sha256(record.id.encode()).hexdigest()[:32]
                record = replace(record, conversation=new)
            last = record
        yield record
