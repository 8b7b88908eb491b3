"""The personas there are: the bundled ones, and the user's own, which hide a bundled one with the same id."""

import contextlib
import locale
import os
import plistlib
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from voice_agent.errors import VoiceAgentError
from voice_agent.persona.directory import Loaded, PersonaDirectory
from voice_agent.persona.folder import fold
from voice_agent.persona.index import Summary
from voice_agent.persona.model import Persona

DEFAULT_PERSONA = "wren"
_CHINESE_PERSONA = "tuanzi"


def default_persona(locale: str | None) -> str:
    """The id for a locale such as en_GB.UTF-8, zh-Hans-CN or Chinese (Simplified)_China."""
    return _CHINESE_PERSONA if (locale or "").lower().startswith(("zh", "chinese", "cmn")) else DEFAULT_PERSONA


def system_locale() -> str | None:
    """The language that the user reads menus in. The variables come first, in gettext's order."""
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        name = os.environ.get(variable, "").split(":")[0]
        if name.split(".")[0] not in ("", "C", "POSIX"):
            return name
    return _windows_locale() or _macos_locale()


def _windows_locale() -> str | None:
    if sys.platform == "win32":
        import ctypes

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage())
    return None


def _macos_locale() -> str | None:
    """A program that Finder starts has no LANG."""
    try:
        preferences = plistlib.loads((Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes())
        return str(preferences["AppleLanguages"][0])
    except (OSError, ValueError, LookupError, RuntimeError):
        return None


__all__ = ["DEFAULT_PERSONA", "Listing", "Persona", "PersonaLibrary", "default_persona", "system_locale"]

TRASH_FOLDER = ".trash"
_MOST_NAMED = 12


@dataclass(frozen=True)
class Listing:
    summary: Summary
    folder: Path
    bundled: bool  # one with this id ships with the program
    own: bool  # the folder is the user's


class PersonaLibrary:
    """Safe to use from several threads, and beside other processes that use the same directory."""

    def __init__(
        self, bundled: Path, directory: Path | None = None, stored_ids: Callable[[], Collection[str]] = tuple
    ) -> None:
        """`stored_ids` gives the ids that anything is stored under."""
        self.directory = directory
        self.stored_ids = stored_ids
        self._bundled = PersonaDirectory(bundled)
        self._own = PersonaDirectory(directory, self.reserved_ids) if directory else None
        self._directories = [source for source in (self._own, self._bundled) if source]

    def get(self, name: str | None) -> Persona:
        """By id, name or alias, in any letter case; None is the default persona. Quick enough for the event loop."""
        persona = self.usable(name).persona
        assert persona
        return persona

    def problem(self, name: str) -> str | None:
        """What is wrong with the persona's file, while an earlier version stands in for it."""
        return self.find(name).summary.problem

    def find(self, name: str | None) -> Loaded:
        """Also finds a persona whose file has never been good."""
        wanted = fold(name or DEFAULT_PERSONA)
        # A renamed persona keeps its id, and another may have its old name: "mira" is then the one, "Mira" the other.
        order = ("ids", "names", "aliases") if name in (wanted, None) else ("names", "ids", "aliases")
        if found := self._look_up(wanted, order):
            return found
        ids = [listing.summary.id for listing in self.listings()]
        if found := self._look_up(wanted, order):
            return found
        known = ", ".join(ids[:_MOST_NAMED]) + (f" and {len(ids) - _MOST_NAMED} more" if ids[_MOST_NAMED:] else "")
        raise VoiceAgentError(f"There is no persona named {(name or wanted)[:100]!r}. There are: {known}.", "not_found")

    def usable(self, name: str | None) -> Loaded:
        """The version in force. Behind a copy that has never been good, that is the bundled one."""
        found = self.find(name)
        usable = found if found.persona else self.original(found.summary.id)
        if usable is None or usable.persona is None:
            raise VoiceAgentError(found.summary.problem or "", "bad_file")
        return usable

    def original(self, id: str) -> Loaded | None:
        folder = self._bundled.view().ids.get(id)
        return self._bundled.load(folder) if folder else None

    def listing(self, name: str | None) -> Listing:
        found = self.find(name)
        return self._listing(found.summary, found.folder)

    def listings(self) -> list[Listing]:
        """The bundled ones first, each group by name. It stats every file, and parses only those that changed."""
        by_id = {
            summary.id: self._listing(summary, source.directory / folder)
            for source in reversed(self._directories)
            for folder, summary in source.refresh().summaries.items()
        }
        return sorted(by_id.values(), key=lambda each: (not each.bundled, fold(each.summary.name), each.summary.id))

    def reserved_ids(self, folder: Path | None = None) -> set[str]:
        """History is stored by id, so a newcomer gets neither a bundled persona's nor a deleted one's.

        A read-only `folder` cannot note the id that it was given, and so must get the same one at every start.
        """
        stored = self.stored_ids() if folder is None or os.access(folder, os.W_OK) else ()
        return {*self._bundled.view().ids, *self.trash().values(), *stored}

    def trash(self) -> dict[Path, str]:
        """The folders of deleted personas, each with its id."""
        if self.directory:
            with contextlib.suppress(OSError):
                paths = (self.directory / TRASH_FOLDER).iterdir()
                return {path: path.name.partition(".")[0] for path in paths if path.is_dir()}
        return {}

    def _listing(self, summary: Summary, folder: Path) -> Listing:
        return Listing(summary, folder, summary.id in self._bundled.view().ids, folder.parent == self.directory)

    def _look_up(self, wanted: str, order: Sequence[str]) -> Loaded | None:
        views = [(source, source.view()) for source in self._directories]
        for key in order:
            for source, view in views:
                folder = getattr(view, key).get(wanted)
                if not folder or not (loaded := source.load(folder)):
                    continue
                summary = loaded.summary
                hidden = source is not views[0][0] and summary.id in views[0][1].ids
                if not hidden and wanted in map(fold, (summary.id, summary.name, *summary.aliases)):
                    return loaded
        return None
