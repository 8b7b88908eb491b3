"""Keeping a weak model from reading its notes aloud. Once in the history, the habit would feed itself."""

import re

_NOTE_OPENINGS = (
    "[background:",
    *(f"[{day}day 0000-" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")),
)
# A model that has written this much of nothing but notes is going round in circles.
_LOST_CHARACTERS = 400


class NoteFilter:
    """One reply passes through it, in chunks of any size. A note ends at its bracket or with its line."""

    def __init__(self) -> None:
        self.spoke = False
        self.dropped = 0  # characters
        self._held = ""
        self._in_note = False
        self._after_note = False

    @property
    def lost(self) -> bool:
        return not self.spoke and self.dropped > _LOST_CHARACTERS

    def feed(self, chunk: str) -> str:
        text = "".join(map(self._take, chunk))
        self.spoke |= bool(text.strip())
        return text

    def finish(self) -> str:
        held, self._held = self._held, ""
        return "" if self.dropped else held

    def _take(self, character: str) -> str:
        if self._in_note or (self._after_note and character.isspace()):
            self._in_note &= character not in "]\n"
            self.dropped += 1
            return ""
        self._after_note = False
        released, self._held = (self._held, "[") if character == "[" else ("", self._held + character)
        shape = re.sub(r"\d", "0", self._held.lower())
        if shape in _NOTE_OPENINGS:
            self._held, self._in_note, self._after_note = "", True, True
            self.dropped += len(shape)
        elif not any(opening.startswith(shape) for opening in _NOTE_OPENINGS):
            released, self._held = self._held, ""
        return released
