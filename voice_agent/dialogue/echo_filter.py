"""The filter for a model that says its prompt, or what it has just heard, in place of a reply. No I/O."""

import re
from collections.abc import Iterable, Iterator

from voice_agent.llm import LlmError
from voice_agent.nlu.dates import nth_weekday
from voice_agent.nlu.words import tokens


class OnlyEchoes(LlmError):
    def __init__(self, parroted: bool) -> None:
        super().__init__("The language model only repeated its notes; ask again or choose another.", "llm_empty")
        self.parroted = parroted  # it was the user's words that it repeated


_STOPS = ".!?。！？\n"
_BREAKS = ",，:："
_SENTENCE = re.compile(f"[^{_STOPS}]+")
# What shows that a sentence of a note is about the user, or is a record, and so cannot be said to them as it stands.
_UNSAYABLE = re.compile(r"\bthe user\b|用户|\d{4}-\d\d-\d\d", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:I|my)\b|我", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
# How a recalled line begins, with 0 for any digit. A model that has seen such lines makes up more of them.
_RECORDS = tuple(f"0000-00-00 {nth_weekday(day, 'en')[:3]}" for day in range(7))
_SHORTEST_ECHO = 12  # letters, a Chinese character counting as two: anyone may say "Good morning" back
_SHORTEST_PARROTED = 4  # words or Chinese characters
# A model that has written this much of nothing but echoes is going round in circles.
_LOST_CHARACTERS = 400


class EchoFilter:
    """Keeps a weak model from saying its prompt aloud. Once in the history, the habit would feed itself.

    Words are held only while they could still be an echo, so an ordinary sentence is not delayed.
    """

    def __init__(
        self,
        notes: Iterable[str],
        cues: Iterable[str],
        said: str,
        name: str,
        user: str = "",
        heard: Iterable[str] = (),
        openings: Iterable[str] = (),
    ) -> None:
        """A sentence of the `notes` may be the very answer, but none of the `cues` is ever to be said.

        The reply may not be what the user `said`, nor open with it unless it is short, nor with `name` as a label.
        Nowhere may it say a sentence of what has just been `heard`, from either side.
        It ends where it takes the user's part, which the samples of a story label with the `user`'s name.
        A sentence that begins as a record does, or with one of the `openings`, is a note whatever follows.
        """
        unsayable = [*_unsayable(notes, name), *_SENTENCE.findall("\n".join(cues))]
        self._echoes = set(filter(_is_long, map(_letters, unsayable)))
        self._said = _letters(said)
        sentences = _SENTENCE.findall("\n".join(heard))
        self._heard = {_letters(each) for each in sentences if len(tokens(each)) >= _SHORTEST_PARROTED}
        self._heard |= {tail for each in _SENTENCE.findall(said) if each in sentences for tail in _tails(each)}
        self._echoes |= self._heard
        self._openings = {_letters(each) for each in (*_RECORDS, *openings)}
        self._name = _letters(name)
        self._users = ("user", *filter(None, [_letters(user)]))
        self.parroted = self._spoke = self._changed_sides = False
        self._dropped = 0  # characters
        self._held: str | None = ""  # None once the sentence is known to be the model's own
        self._after_echo = self._in_note = False

    @property
    def only_echoes(self) -> bool:
        return not self._spoke and self._dropped > 0

    @property
    def stopped(self) -> bool:
        return self._changed_sides or (not self._spoke and self._dropped > _LOST_CHARACTERS)

    def feed(self, chunk: str) -> str:
        return "".join(map(self._take, chunk))

    def finish(self) -> str:
        return self._drop() if _letters(self._held or "") in self._watched() else self._release("")

    def _watched(self) -> set[str]:
        return self._echoes if self._spoke or not self._said else self._echoes | {self._said}

    def _take(self, character: str) -> str:
        if self._in_note:
            self._in_note = character not in _STOPS
            self._dropped += 1
            return ""
        if self._changed_sides or (self._after_echo and not character.isalnum() and character not in "[【*("):
            return ""
        self._after_echo = False
        if self._held is None:
            self._held = "" if character in _STOPS + _BREAKS else None
            return character
        self._held += character
        letters, watched = _letters(self._held), self._watched()
        labels = self._users if self._spoke else (*self._users, self._name)
        if character in ":：" and letters in labels:
            self._changed_sides = letters in self._users
            return self._drop()
        if character in _STOPS + ":：" and letters in watched and _is_long(letters):
            return self._drop()
        shape = _DIGIT.sub("0", letters)
        if shape in self._openings and not character.isalnum():
            self._in_note = character not in _STOPS
            return self._drop()
        if not letters:
            return self._release("")
        begun = [*watched, *(() if character in _STOPS else labels)]
        if any(each.startswith(letters) for each in begun) or self._may_open_note(shape, character):
            return ""
        # It began like an echo and is none, but one may have begun since, as after an "Oh,".
        if start := max(map(self._held.rfind, _BREAKS)) + 1:
            rest, self._held = self._held[start:], self._held[:start]
            return self._release("") + self.feed(rest)
        return self._release("" if character in _STOPS else None)

    def _may_open_note(self, shape: str, character: str) -> bool:
        return character not in _STOPS and any(each.startswith(shape) for each in self._openings)

    def _drop(self) -> str:
        self.parroted |= _letters(self._held or "") in (self._said, *self._heard)
        self._dropped += len(self._held or "")
        self._held, self._after_echo = "", True
        return ""

    def _release(self, then: str | None) -> str:
        held, self._held = self._held or "", then
        self._spoke |= bool(_letters(held))
        return held


def _unsayable(notes: Iterable[str], name: str) -> Iterator[str]:
    """Records, remarks about the user, and what somebody other than `name` has said of themselves."""
    for note in notes:
        yield from filter(_UNSAYABLE.search, _SENTENCE.findall(note))
        label, _, words = note.partition(": ")
        quotes_another = _UNSAYABLE.search(label) and not label.endswith(name)
        for sentence in _SENTENCE.findall(words):
            if _UNSAYABLE.search(sentence) or (quotes_another and _FIRST_PERSON.search(sentence)):
                yield sentence


def _tails(sentence: str) -> Iterator[str]:
    """The sentence without its first words, as a request is read back. A shorter end of it may well be an answer."""
    words = sentence.split()
    for skipped in range(min(len(words) // 4, len(words) - _SHORTEST_PARROTED) + 1):
        yield _letters("".join(words[skipped:]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_long(letters: str) -> bool:
    return sum(1 if each.isascii() else 2 for each in letters) >= _SHORTEST_ECHO
