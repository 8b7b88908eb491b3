"""Where users define voices: one folder each, read afresh when its file changes, or the GPTSOVITS_* variables."""

import re
import shutil
import time
import unicodedata
import uuid
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from tts.catalog import CatalogVoice
from tts.errors import VoiceError
from tts.voice import Voice
from voice_agent.files import Stamp, read_text, stamp, write_atomically
from voice_agent.tomlfile import load_toml
from voice_agent.voices.drafts import VoiceDraft
from voice_agent.voices.voicefile import FILE_NAME, MAX_FILE_BYTES, VERSION, as_voice_error, find_any_case, parse_voice

_LOCK_SECONDS = 30.0
_STALE_DRAFT_SECONDS = 3600.0
# Each stands for a field of voice.toml.
_VARIABLES = {
    "url": "GPTSOVITS_API_URL",
    "reference.server_path": "GPTSOVITS_REFER_WAV_PATH",
    "reference.transcript": "GPTSOVITS_PROMPT_TEXT",
    "language": "GPTSOVITS_PROMPT_LANG",
    "text_language": "GPTSOVITS_TEXT_LANG",
}


@dataclass(frozen=True)
class VoiceEntry:
    """A voice, or the problem with its file."""

    id: str
    name: str
    source: str
    voice: Voice | None = None
    problem: str | None = None
    file: Path | None = None


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def environment_entries(environ: Mapping[str, str]) -> list[VoiceEntry]:
    """One entry if the variables name a server or a reference, and otherwise none."""
    url, path, transcript, language, text_language = (environ.get(name, "").strip() for name in _VARIABLES.values())
    if not url and not path:
        return []
    entry = VoiceEntry("gptsovits-env", "GPT-SoVITS (environment)", "environment")
    settings = {
        "id": entry.id,
        "name": entry.name,
        "engine": "gpt-sovits",
        "url": re.split(r"\s*,\s*", url) if url else [],
        "language": language,
        "text_language": text_language,
        # With no path, a legacy server speaks in its default voice.
        "reference": {"server_path": path, "transcript": transcript},
    }
    try:
        return [replace(entry, voice=parse_voice(settings, Path(), {}))]
    except VoiceError as error:
        field, _, complaint = str(error).partition(": ")
        return [replace(entry, problem=f"{_VARIABLES.get(field, field)}: {complaint}")]


class Folders:
    def __init__(self, directory: Path, catalog: Mapping[str, CatalogVoice]) -> None:
        self._directory = directory
        self._catalog = catalog
        self._seen: dict[Path, tuple[Stamp | None, VoiceEntry]] = {}

    def scan(self) -> list[VoiceEntry]:
        try:
            folders = sorted(each for each in self._directory.iterdir() if not each.name.startswith("."))
        except OSError:
            return []
        files = [file for folder in folders if (file := find_any_case(folder / FILE_NAME))]
        self._seen = seen = {file: self._read(file) for file in files}
        owners: dict[str, VoiceEntry] = {}
        entries = []
        # Of a folder and its copy, the one that is named after the id keeps it.
        for entry in sorted((entry for _, entry in seen.values()), key=lambda each: each.id != _folder(each).name):
            owner = owners.setdefault(folded(entry.id), entry)
            if owner is not entry:
                problem = f"{entry.file}: id is also that of the voice in {_folder(owner)}. Give it one of its own."
                name = _folder(entry).name
                entry = replace(entry, id=name, name=name, voice=None, problem=problem)
            entries.append(entry)
        return sorted(entries, key=lambda entry: folded(entry.name))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held while changing the directory, against other threads and processes."""
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            with FileLock(self._directory / ".lock", timeout=_LOCK_SECONDS):
                yield
        except OSError as error:
            raise self._unwritable(error) from error

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """For unpacking. The system's temporary folder may be too small, or in memory."""
        folder = self._directory / f".draft-{uuid.uuid4().hex[:12]}"
        try:
            folder.mkdir(parents=True)
            yield folder
        except OSError as error:
            raise self._unwritable(error) from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def check(self, draft: VoiceDraft) -> Voice:
        """The draft as a voice, with the id and folder that it would be saved under."""
        if not (name := draft.settings.get("name", "").strip()):
            raise VoiceError("name: it is required.", "bad_voice")
        # The name stays in the file; a path takes only letters and digits from it.
        slug = "-".join(re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).lower()))[:24].strip("-")
        voice_id = f"{slug or 'voice'}-{uuid.uuid4().hex[:6]}"
        return parse_voice({**draft.settings, "id": voice_id}, self._directory / voice_id, self._catalog)

    def stage(self, draft: VoiceDraft, voice: Voice) -> VoiceEntry:
        """Writes the draft where `scan` does not look, but where a server that is given the directory can."""
        folder = self._directory / f".draft-{uuid.uuid4().hex[:12]}"
        settings = {"version": VERSION, "id": voice.id, "name": voice.name, "language": voice.language}
        settings |= {key: value for key, value in draft.settings.items() if key not in settings}
        try:
            self._sweep()
            folder.mkdir(parents=True)
            _write_files(folder, draft.files)
            self._write(folder / FILE_NAME, tomlkit.dumps(settings))
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, OSError):
                raise self._unwritable(error) from error
            raise
        return self._read(folder / FILE_NAME)[1]

    def publish(self, staged: VoiceEntry) -> None:
        _folder(staged).rename(self._directory / staged.id)

    def discard(self, entry: VoiceEntry) -> None:
        """Renames it first, so that no reader sees half a voice."""
        folder = _folder(entry)
        if folder.is_symlink():
            folder.unlink()
        elif folder.exists():
            shutil.rmtree(folder.rename(self._directory / f".draft-{uuid.uuid4().hex[:12]}"), ignore_errors=True)

    def edited(self, entry: VoiceEntry, changes: Mapping[str, Any]) -> tuple[Voice, str]:
        """The voice and its file's text after the changes, comments kept. Nothing is written."""
        with as_voice_error():
            text = read_text(_file(entry), MAX_FILE_BYTES)
            load_toml(text, _file(entry))  # for its message, if the file is not TOML
        try:
            document = tomlkit.parse(text)
            _merge(document, {**changes, "id": entry.id})
        except TOMLKitError as error:
            raise VoiceError("A setting must be text, a number, a list or a table.", "bad_voice") from error
        voice = parse_voice(document.unwrap(), _folder(entry), self._catalog)
        return voice, tomlkit.dumps(document)

    def save(self, entry: VoiceEntry, text: str, files: Mapping[str, bytes | Path]) -> None:
        _write_files(_folder(entry), files)
        self._write(_file(entry), text)

    def _write(self, file: Path, text: str) -> None:
        data = text.encode()
        if len(data) > MAX_FILE_BYTES:
            raise VoiceError(f"A voice's settings are limited to {MAX_FILE_BYTES:,} bytes.", "too_large")
        write_atomically(file, data, private="api_key" in text.casefold())

    def _read(self, file: Path) -> tuple[Stamp | None, VoiceEntry]:
        now = stamp(file)
        seen = self._seen.get(file)
        # A problem may lie in another file, so it is looked at again.
        if seen and now and seen[0] == now and seen[1].voice:
            return seen
        text = ""
        try:
            with as_voice_error():
                text = read_text(file, MAX_FILE_BYTES)
                voice = parse_voice(load_toml(text, file), file.parent, self._catalog, text, file)
        except VoiceError as error:
            # It must still answer to its id and name, or its user would be told only that it does not exist.
            known = (seen[1].id, seen[1].name) if seen else (file.parent.name, file.parent.name)
            voice_id, name = _salvage(text, "id") or known[0], _salvage(text, "name") or known[1]
            return now, VoiceEntry(voice_id, name, "folder", problem=str(error), file=file)
        return now, VoiceEntry(voice.id, voice.name, "folder", voice, file=file)

    def _sweep(self) -> None:
        """Clears away what a crash left."""
        for folder in self._directory.glob(".draft-*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _STALE_DRAFT_SECONDS:
                    shutil.rmtree(folder)

    def _unwritable(self, error: OSError) -> VoiceError:
        return VoiceError(f"Cannot write in {self._directory}: {error.strerror or error}.", "unwritable")


def _file(entry: VoiceEntry) -> Path:
    if entry.file is None:
        origin = "the GPTSOVITS_* variables" if entry.source == "environment" else "the built-in catalogue"
        raise VoiceError(f"The voice {entry.name} comes from {origin}, and cannot be changed here.", "read_only")
    return entry.file


def _folder(entry: VoiceEntry) -> Path:
    return _file(entry).parent


def _salvage(text: str, key: str) -> str | None:
    match = re.search(rf"""(?im)^[ \t]*{key}[ \t]*=[ \t]*(["'])(.{{1,80}}?)\1""", text)
    return match[2] if match and match[2].isprintable() else None


def _write_files(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    for name, content in files.items():
        if isinstance(content, bytes):
            write_atomically(folder / name, content)
        elif content.is_dir():
            shutil.copytree(content, folder / name)
        else:
            shutil.copyfile(content, folder / name)


def _merge(table: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        key = next((each for each in table if each.casefold() == key.casefold()), key)
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Mapping):
            if not isinstance(table.get(key), MutableMapping):
                table[key] = {}
            _merge(table[key], value)
        else:
            table[key] = value
