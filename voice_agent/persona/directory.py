"""A directory of personas' folders, kept in step with the disk at the cost of a stat or two."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from voice_agent.errors import VoiceAgentError
from voice_agent.files import Stamp, stamp
from voice_agent.persona.file import FILE_NAME
from voice_agent.persona.folder import (
    LAST_GOOD,
    FolderReading,
    current_text,
    digest,
    fold,
    free_id,
    holds_persona,
    read_bundled,
    read_own,
)
from voice_agent.persona.index import Summary, load_index, save_index, summarize
from voice_agent.persona.model import Persona

_MAX_LOADED = 64


@dataclass(frozen=True)
class Loaded:
    folder: Path
    summary: Summary
    reading: FolderReading
    persona: Persona | None  # with absolute paths


@dataclass(frozen=True)
class DirectoryView:
    """Replaced whole and never changed, so that the event loop can read it while a thread makes the next."""

    summaries: Mapping[str, Summary] = field(default_factory=dict)  # by folder name
    empty: frozenset[str] = frozenset()  # folders that have no persona yet
    ids: Mapping[str, str] = field(default_factory=dict)  # these three lead to folder names
    names: Mapping[str, str] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)


class PersonaDirectory:
    """`reserved` gives the ids that a folder with none of its own must not be given. A bundled one has none."""

    def __init__(self, directory: Path, reserved: Callable[[Path], Collection[str]] | None = None) -> None:
        self.directory = directory
        self._reserved = reserved
        self._view: DirectoryView | None = None
        self._stamp: Stamp | None = None
        self._loaded: OrderedDict[str, Loaded] = OrderedDict()
        self._lock = threading.RLock()

    def view(self) -> DirectoryView:
        """True to which folders there are. An edit inside one shows after `load` or `refresh`."""
        view, now = self._view, stamp(self.directory)
        if view is None or any(holds_persona(self.directory / name) for name in view.empty):
            return self.refresh()
        if now is None or now != self._stamp:
            if self._folders() != view.summaries.keys() | view.empty:
                return self.refresh()
            self._stamp = now
        return view

    def refresh(self) -> DirectoryView:
        """Look at every file, and parse those that changed."""
        with self._lock:
            before = self._view.summaries if self._view else load_index(self.directory) if self._reserved else {}
            folders = self._folders()
            summaries = {name: before[name] for name in sorted(folders & before.keys())}
            stale = list(folders - before.keys())
            for name, summary in list(summaries.items()):
                if current := self._if_current(name, summary):
                    summaries[name] = current
                else:
                    stale.append(name)
            empty = frozenset(name for name in stale if not holds_persona(self.directory / name))
            summaries = {name: summary for name, summary in summaries.items() if name not in empty}
            for name in sorted(set(stale) - empty, key=self._seniority):
                summaries[name] = self._read(name, summaries).summary
            self._stamp = None
            return self._publish(summaries, empty, before)

    def load(self, name: str) -> Loaded | None:
        """That folder's persona as it is now, or None if it has gone."""
        loaded = self._loaded.get(name)
        if loaded and loaded.summary.stamp and loaded.summary.stamp == stamp(loaded.folder / FILE_NAME):
            return loaded
        with self._lock:
            view = self.view()
            if name not in view.summaries or not holds_persona(self.directory / name):
                self.refresh()
                return None
            loaded = self._loaded.get(name)
            if loaded and (current := self._if_current(name, loaded.summary)):
                loaded = self._loaded[name] = Loaded(loaded.folder, current, loaded.reading, loaded.persona)
                return loaded
            loaded = self._read(name, view.summaries)
            self._publish({**view.summaries, name: loaded.summary}, view.empty, view.summaries)
            return loaded

    def _folders(self) -> set[str]:
        try:
            with os.scandir(self.directory) as entries:
                return {entry.name for entry in entries if not entry.name.startswith(".") and entry.is_dir()}
        except OSError:
            return set()

    def _seniority(self, name: str) -> tuple[bool, int, str]:
        """Who keeps an id that two folders claim: not a newcomer, and not a copy, whose name is longer."""
        return not os.path.lexists(self.directory / name / LAST_GOOD), len(name), name

    def _if_current(self, name: str, summary: Summary) -> Summary | None:
        """The summary with the file's present stamp, if its text is still the one summarized."""
        now = stamp(self.directory / name / FILE_NAME)
        if now and now == summary.stamp:
            return summary
        try:
            same = not summary.problem and digest(current_text(self.directory / name)) == summary.digest
        except VoiceAgentError:
            return None
        return summary.model_copy(update={"stamp": now}) if same else None

    def _read(self, name: str, summaries: Mapping[str, Summary]) -> Loaded:
        folder = self.directory / name
        now = stamp(folder / FILE_NAME)  # before the reading, so that an edit during it is seen later

        def claim(id: str | None, persona_name: str) -> str:
            assert self._reserved
            taken = {summary.id for other, summary in summaries.items() if other != name}
            return id if id and id not in taken else free_id(persona_name, {*taken, *self._reserved(folder)})

        reading = read_own(folder, claim) if self._reserved else read_bundled(folder)
        previous = self._loaded.pop(name, None)
        if previous and previous.persona and not reading.persona:
            reading = FolderReading(
                previous.reading.id, previous.reading.persona, previous.reading.text, reading.problem
            )
        persona = _located(reading.persona, folder) if reading.persona else None
        loaded = self._loaded[name] = Loaded(folder, summarize(reading, now), reading, persona)
        if len(self._loaded) > _MAX_LOADED:
            self._loaded.popitem(last=False)
        return loaded

    def _publish(
        self, summaries: dict[str, Summary], empty: frozenset[str], before: Mapping[str, Summary]
    ) -> DirectoryView:
        last_first = sorted(summaries.items(), reverse=True)
        view = self._view = DirectoryView(
            summaries,
            empty,
            ids={summary.id: folder for folder, summary in last_first},
            names={fold(summary.name): folder for folder, summary in last_first},
            aliases={fold(alias): folder for folder, summary in last_first for alias in summary.aliases},
        )
        for gone in self._loaded.keys() - summaries.keys():
            del self._loaded[gone]
        if self._reserved and summaries != before:
            save_index(self.directory, summaries)
        return view


def _located(persona: Persona, folder: Path) -> Persona:
    sprites = {emotion: folder / path for emotion, path in persona.sprites.items()}
    avatar, vrm = (path and folder / path for path in (persona.avatar, persona.vrm))
    return persona.model_copy(update={"avatar": avatar, "vrm": vrm, "sprites": sprites})
