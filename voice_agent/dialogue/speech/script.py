"""Telling a story's narration from its speech, as it streams."""

import re
from collections.abc import Sequence

from voice_agent.persona.model import Persona
from voice_agent.persona.narration import quotes_speech

_MARKS = re.compile(r"\*+|_+|[\"“”「」()（）`\n]")
# One or two words between marks, in the middle of a sentence: I do *not* like it.
_STRESSED = re.compile(r"[\w'’-]{1,20}(?: [\w'’-]{1,20})?[*_]")
_PERHAPS_STRESSED = re.compile(r"[\w'’-]{0,20}(?: [\w'’-]{0,20})?\Z")
_UNSAID = "\u2060"  # a word joiner, which holds a mark's place and is left out of speech


class StoryScript:
    """Passes a reply on with a line break for each mark around narration, which is then said as a clause of its own.

    Every character keeps its place. Outside story mode, the reply passes as it is.
    """

    def __init__(self, persona: Persona) -> None:
        self.written = ""
        self._story = persona.story
        self._prose = persona.story and quotes_speech(persona)
        self._narrated: list[bool] = []  # for each character that has been passed on
        self._marked = self._quoted = self._stressed = False

    def feed(self, chunk: str) -> str:
        self.written += chunk
        return self._read(finished=False) if self._story else chunk

    def finish(self) -> str:
        return self._read(finished=True) if self._story else ""

    def narrates(self, places: Sequence[int]) -> bool:
        """Whether most of the characters at these places in `written` are narration."""
        return self._story and 2 * sum(self._narrated[place] for place in places) > len(places)

    def _read(self, finished: bool) -> str:
        passed = ""
        while (at := len(self._narrated)) < len(self.written):
            mark = _MARKS.search(self.written, at)
            if mark and mark.start() == at:
                if (text := self._in_place_of(mark, finished)) is None:
                    break
            else:
                text = self.written[at : mark.start() if mark else None]
            self._narrated += [not self._quoted and (self._marked or self._prose)] * len(text)
            passed += text
        return passed

    def _in_place_of(self, found: re.Match[str], finished: bool) -> str | None:
        """None if it takes more text to tell."""
        mark, before = found[0], self.written[max(found.start() - 1, 0) : found.start()]
        if mark[0] in "*_":
            return self._starred(found, finished)
        if mark == "\n":
            self._quoted = False
        elif mark == "`":  # code has asterisks of its own
            self._marked = False
        elif mark in "(（" and before != "]" and not self._quoted:
            self._marked = True
            return "\n"
        elif mark in ")）" and self._marked:
            self._marked = False
            return "\n"
        elif mark in '"“”「」' and self._prose:
            self._quoted = not self._quoted if mark == '"' else mark in "“「"
            return "\n"
        return mark

    def _starred(self, found: re.Match[str], finished: bool) -> str | None:
        written, mark = self.written, found[0]
        before, after = written[: found.start()][-2:], written[found.end() : found.end() + 1]
        if not after and not finished:
            return None
        opens, closes = bool(after.strip()), bool(before[-1:].strip())
        within_word = all(each.isascii() and each.isalnum() for each in (before[-1:], after))
        if len(mark) > 1 or within_word or not (opens or closes):
            return mark  # bold, snake_case, a bullet or a product
        if self._stressed or self._quoted:
            self._stressed = False
            return _UNSAID
        if opens and not closes and before[:1].isascii() and before[:1].isalnum() and before[1:] == " ":
            if not finished and _PERHAPS_STRESSED.match(written, found.end()):
                return None
            if _STRESSED.match(written, found.end()):
                self._stressed = True
                return _UNSAID
        # Chinese has no spaces, so there a mark may do either.
        self._marked = not self._marked if opens and closes else opens
        return "\n"
