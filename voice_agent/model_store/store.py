"""The folder of models.

NAME/            one model; renamed into place whole, with its marker
.partial/NAME/   an installation under way, or the downloads that a broken one can resume from
.locks/NAME      held while installing
"""

import hashlib
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from voice_agent.model_store import catalog, default_chat, manifest
from voice_agent.model_store.catalog import ModelInfo, Source
from voice_agent.model_store.errors import ModelError, disk_error
from voice_agent.model_store.job import InstallJob, Progress

LOCK_POLL_SECONDS = 0.1
HUB_REPO = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
PIPER_REPO = "rhasspy/piper-voices"
PIPER_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})-(\w+)-(x_low|low|medium|high)")


@dataclass(frozen=True)
class ChatModel:
    path: Path
    name: str
    notice: str | None = None
    prompt_cache_mib: int = catalog.PROMPT_CACHE_MIB


class ModelStore:
    """Its methods block, and are safe across threads and processes. `on_progress` runs in the calling thread."""

    def __init__(self, directory: Path, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.directory = directory.expanduser().absolute()
        self._on_progress = on_progress or (lambda progress: None)
        self._cancelled = threading.Event()
        self._jobs: set[InstallJob] = set()

    def catalog(self) -> list[ModelInfo]:
        return [entry.info for entry in catalog.entries()]

    def installed(self, name: str) -> bool:
        entry = catalog.find(name)
        if not manifest.locate(self.directory / _folder_name(entry.info.name if entry else name)):
            return False
        return self.installed(entry.needs) if entry and entry.needs else True

    def fetch(self, name: str) -> Path:
        """A model's folder, a .gguf or .bin file, or an .onnx file with all that it needs beside it."""
        if not (entry := catalog.find(name)):
            raise catalog.unknown(name)
        # A voice comes before its model, so that a hub which lacks it costs no large download.
        path = self._ensure(entry.source)
        if entry.needs:
            self.fetch(entry.needs)
        return path

    def piper_voice(self, name: str) -> Path | None:
        """Any voice of Piper's repository, by a name such as de_DE-thorsten-medium. None for another kind of name."""
        if not (parts := PIPER_NAME.fullmatch(name)):
            return None
        language, region, speaker, quality = parts.groups()
        file = f"{language}/{language}_{region}/{speaker}/{quality}/{name}.onnx"
        return self._ensure(Source(name, "voice", PIPER_REPO, (f"{file}.json", file)))

    def whisper(self, name: str) -> Path:
        """`name` is in the catalogue, a local folder, or a hub repository."""
        if entry := catalog.find(name, "asr"):
            return self._ensure(entry.source)
        if name.strip() and (folder := _local(name)).is_dir():
            return self._local_whisper(folder)
        if HUB_REPO.fullmatch(name):
            return self._ensure(Source(name, "whisper", name))
        raise catalog.unknown(name, "asr")

    def chat_model(self, name: str | None) -> ChatModel:
        """`name` is in the catalogue or a local .gguf file. None takes the best that suits this machine."""
        notice = None
        if not name:
            name, notice = default_chat.choose(self.directory, self.installed, self.fetch)
        if entry := catalog.find(name, "llm"):
            return ChatModel(self._ensure(entry.source), entry.info.name, notice, entry.prompt_cache_mib)
        path = _local(name)
        if path.suffix.lower() != ".gguf" and not path.is_file():
            raise catalog.unknown(name, "llm")
        try:
            with path.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise ModelError(f"Cannot read the chat model {path} ({error.strerror}).", "model_unknown") from error
        if magic != b"GGUF":
            raise ModelError(f"{path} is not a GGUF model.", "model_unsupported")
        return ChatModel(path, path.stem)

    def embedder(self, name: str) -> ModelInfo:
        """The catalogue's entry for an embedder, without fetching it."""
        if entry := catalog.find(name, "embedder"):
            return entry.info
        raise catalog.unknown(name, "embedder")

    def cancel(self) -> None:
        """Make running and later downloads raise at once. Installed models are still found."""
        self._cancelled.set()
        for job in tuple(self._jobs):
            job.kill()

    def _local_whisper(self, folder: Path) -> Path:
        if not (folder / "config.json").is_file():
            raise ModelError(f"{folder} holds no Whisper model: it has no config.json.", "model_unsupported")
        if (folder / "model.bin").is_file() and (folder / "tokenizer.json").is_file():
            return folder
        # A checkpoint that is trained further gets a new name, and so a new conversion.
        stats = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.exists()
        ]
        version = hashlib.sha256(repr((folder, sorted(stats))).encode()).hexdigest()[:12]
        return self._ensure(Source(f"{folder.name}-{version}", "whisper", str(folder), local=True))

    def _ensure(self, source: Source) -> Path:
        folder = self.directory / _folder_name(source.name)
        if path := manifest.locate(folder):
            return path
        try:
            with self._lock(folder.name, source.name):
                return manifest.locate(folder) or self._install(source, folder)
        except OSError as error:
            raise disk_error(error, source.name, self.directory) from error

    @contextmanager
    def _lock(self, key: str, name: str) -> Iterator[None]:
        import filelock

        (self.directory / ".locks").mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.directory / ".locks" / key)
        while True:
            self._raise_if_cancelled(name)
            try:
                lock.acquire(timeout=LOCK_POLL_SECONDS)
                break
            except filelock.Timeout:
                continue
        try:
            yield
        finally:
            lock.release()

    def _install(self, source: Source, folder: Path) -> Path:
        scratch = self.directory / ".partial" / folder.name
        built = scratch / "built"
        if built.exists():
            shutil.rmtree(built)
        built.mkdir(parents=True)
        job = InstallJob(source, scratch, built)
        self._jobs.add(job)
        try:
            if self._cancelled.is_set():
                job.kill()
            job.wait(self._on_progress)
            if folder.exists():
                folder.rename(scratch / "replaced")
            built.rename(folder)
        except ModelError:
            self._raise_if_cancelled(source.name)
            raise
        finally:
            self._jobs.discard(job)
            _sweep(scratch, keep_parts=not manifest.locate(folder))
        if path := manifest.locate(folder):
            return path
        raise ModelError(f"{source.name} changed on disk while it was being installed. Try again.", "model_broken")

    def _raise_if_cancelled(self, name: str) -> None:
        if self._cancelled.is_set():
            raise ModelError(f"The download of {name} was cancelled.", "model_cancelled")


def _folder_name(name: str) -> str:
    return name.casefold().replace("/", "--") if "/" in name else name


def _local(name: str) -> Path:
    try:
        return Path(name).expanduser().resolve()
    except (RuntimeError, ValueError, OSError) as error:  # an unknown ~user, a NUL, a link to itself
        raise ModelError(f"{name!r} is neither a model's name nor a usable path.", "model_unknown") from error


def _sweep(scratch: Path, keep_parts: bool) -> None:
    parts = set(scratch.glob("*.part")) if keep_parts else set()
    if not parts:
        shutil.rmtree(scratch, ignore_errors=True)
        return
    for path in set(scratch.iterdir()) - parts:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
