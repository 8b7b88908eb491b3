"""The models that are known by name."""

import difflib
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal

from voice_agent.bundled import bundled
from voice_agent.model_store.errors import ModelError

Kind = Literal["asr", "llm", "tts", "voice", "embedder"]
# Holds the prompts of a few conversations, so that a background request does not cost the live one its prefix.
PROMPT_CACHE_MIB = 256
VOICE_FILE_BYTES = 522_240


@dataclass(frozen=True)
class ModelInfo:
    name: str
    kind: Kind
    size: int  # bytes to download, roughly
    licence: str
    languages: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """Where a model comes from and how it is made ready."""

    name: str
    recipe: str
    repo: str  # a hub repository, or a folder if `local`
    files: tuple[str, ...] = ()
    local: bool = False
    quantization: str = "q8_0"  # of a chat model that is converted here


@dataclass(frozen=True)
class CatalogEntry:
    info: ModelInfo
    source: Source
    prompt_cache_mib: int = PROMPT_CACHE_MIB
    gender: str = ""  # of a voice
    needs: str | None = None  # the model that speaks it, for a voice that is not one itself


@cache
def entries() -> tuple[CatalogEntry, ...]:
    tables = tomllib.loads((bundled("models") / "catalog.toml").read_text(encoding="utf-8"))
    models = tuple(
        CatalogEntry(
            ModelInfo(name, table["kind"], table["size"], table["licence"], tuple(table["languages"])),
            Source(
                name,
                table["recipe"],
                table["repo"],
                tuple(table.get("files", ())),
                quantization=table.get("quantization", Source.quantization),
            ),
            table.get("prompt_cache_mib", PROMPT_CACHE_MIB),
            table.get("gender", ""),
        )
        for name, table in tables.items()
    )
    return models + tuple(
        CatalogEntry(
            ModelInfo(name, "voice", VOICE_FILE_BYTES, table["licence"], (language,)),
            Source(name, "files", table["repo"], (f"voices/{name}.bin",)),
            gender="female" if name[1] == "f" else "male",
            needs=model,
        )
        for model, table in tables.items()
        for language, names in table.get("voices", {}).items()
        for name in names
    )


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def find(name: str, kind: Kind | None = None) -> CatalogEntry | None:
    wanted = name.strip().casefold()
    return next((entry for entry in _of(kind) if wanted in _spellings(entry)), None)


def unknown(name: str, kind: Kind | None = None) -> ModelError:
    names = {entry.info.name.casefold(): entry.info.name for entry in _of(kind)}
    wanted = name.strip().casefold()
    near = [known for known in names if wanted and wanted in known] or difflib.get_close_matches(wanted, names)
    what = {"asr": "recognizer", "llm": "chat model", "voice": "voice", "embedder": "embedder"}.get(kind or "", "model")
    if near:
        hint = f"Did you mean {' or '.join(names[known] for known in near)}?"
    elif kind:
        hint = f"Choose from {', '.join(names.values())}."
    else:
        hint = "`voice-agent models list` shows them all."
    return ModelError(f"There is no {what} named {name!r}. {hint}", "model_unknown")


def _of(kind: Kind | None) -> list[CatalogEntry]:
    return [entry for entry in entries() if kind in (None, entry.info.kind)]


def _spellings(entry: CatalogEntry) -> set[str]:
    name = entry.info.name.casefold()
    if entry.info.kind == "voice":  # all voices share one repository
        return {name}
    return {name, name.removeprefix("whisper-"), entry.source.repo.casefold()}
