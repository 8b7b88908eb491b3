"""What a persona is told in a group call, and keeping it to its own lines."""

import re
from collections.abc import Sequence

from voice_agent import locales
from voice_agent.asr.guards import bare
from voice_agent.call.group.floor import name_in
from voice_agent.dialogue.conversation import Conversation
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.profile import Profile
from voice_agent.language import listed
from voice_agent.persona.life import Moment
from voice_agent.persona.model import Persona
from voice_agent.storage.terms import terms

_SENTENCE = re.compile(r"[^.!?。！？\n]+")
_ENDS = ".!?。！？\n"
_SHORTEST_ECHO = 12  # letters; anyone may say "Good morning"
_SHORTEST_HAN_ECHO = 6
# A sentence of this many words, with this share of them just heard, is a repeat.
_FEWEST_WORDS, _STALE = 4, 0.8


class Remark(Exchange):
    """A line that follows another persona's. It answers `cue`, which is not stored again and reaches no skill."""

    def __init__(self, conversation: Conversation, cue: str, moment: Moment, owed: bool = False) -> None:
        """It is `owed` if the user asked for it."""
        super().__init__(conversation, None, moment)
        self.text = cue
        self.owed = owed


def company_note(profile: Profile, others: Sequence[Persona]) -> str:
    language = profile.usual_language
    names = listed([name_in(each, language) for each in others], language)
    return locales.line(language, "guests.company", others=names, name=profile.persona.name)


def hello(profile: Profile) -> str:
    return locales.line(profile.usual_language, "guests.hello", name=name_in(profile.persona, profile.usual_language))


class OwnLines:
    """One reply passes through it. It ends where the model starts on another's part, and loses what another has said.

    Words are held only while they could still be one of those, so an ordinary sentence is not delayed.
    """

    def __init__(
        self, own: Sequence[str], others: Sequence[str], heard: Sequence[str], loosely: bool = False, owed: bool = False
    ) -> None:
        """`own` and `others` are names, and `heard` is what the others have lately said.

        With `loosely`, each sentence is held to its end, and is lost if it says next to nothing new.
        A reply that is `owed` to the user does better to repeat another than to say nothing.
        """
        self._known = set(terms(" ".join([*heard, *own, *others]))) if loosely else None
        self.stopped = False
        self._owed = owed
        self._echoes = ""
        self._own, self._others = _labels(own), _labels(others)
        sentences = (bare(each) for line in heard for each in _SENTENCE.findall(line))
        self._heard = {s for s in sentences if len(s) >= (_SHORTEST_ECHO if s.isascii() else _SHORTEST_HAN_ECHO)}
        self._held: str | None = ""  # None once the sentence is known to be its own

    def feed(self, chunk: str) -> str:
        passed = "".join(map(self._take, chunk))
        self._owed &= not bare(passed)
        return passed + self._echoes if self.stopped and self._owed else passed

    def finish(self) -> str:
        rest = self._end_sentence()
        return self._echoes if self._owed and not rest.strip() else rest

    def _end_sentence(self) -> str:
        held, self._held = self._held or "", ""
        words = terms(held)
        known = [each for each in words if each in (self._known or ())]
        if bare(held) not in self._heard and len(known) < max(_FEWEST_WORDS, _STALE * len(words)):
            return held
        # A model that says the same again is going round in circles.
        self.stopped = bare(held) in bare(self._echoes)
        self._echoes += "" if self.stopped else held
        return ""

    def _take(self, character: str) -> str:
        if self.stopped:
            return ""
        if self._held is None:
            self._held = "" if character in _ENDS else None
            return character
        self._held += character
        letters = bare(self._held)
        if character in ":：" and letters in self._own | self._others:
            self.stopped, self._held = letters not in self._own, ""
            return ""
        if character in _ENDS:
            return self._end_sentence()
        if self._known is not None or any(
            each.startswith(letters) for each in (*self._own, *self._others, *self._heard)
        ):
            return ""
        held, self._held = self._held, None
        return held


def _labels(names: Sequence[str]) -> set[str]:
    return {bare(name + verb) for name in names for verb in ("", " said", " says", "说")} - {""}
