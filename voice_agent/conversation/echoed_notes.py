"""Small models copy the form of the prompt's notes into their replies. Left in the history, that spreads."""

import re

_NOTE = re.compile(r"\[(?:background:|[a-z]{3,6}day \d{4}-)", re.IGNORECASE)
_COULD_START_ONE = re.compile(r"\[(?:[a-z]{0,10}|[a-z]{3,6}day \d{0,4})", re.IGNORECASE)


class EchoedNotes:
    """Drops each note, to its closing bracket or the end of its line, and the white space after it."""

    def __init__(self) -> None:
        self._held = ""
        self._inside = self._after = False

    def feed(self, chunk: str) -> str:
        return "".join(map(self._take, chunk))

    def finish(self) -> str:
        return self._held

    def _take(self, character: str) -> str:
        if self._inside:
            self._inside, self._after = character not in "]\n", True
            return ""
        if self._after and character.isspace():
            return ""
        held, self._after = self._held, False
        if character == "[":
            self._held = character
            return held
        text, self._held = held + character, ""
        if _NOTE.fullmatch(text):
            self._inside = True
        elif _COULD_START_ONE.fullmatch(text):
            self._held = text
        else:
            return text
        return ""
