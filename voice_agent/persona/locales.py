"""Which persona a first run starts with."""

import locale
import os
import plistlib
import sys
from pathlib import Path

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
