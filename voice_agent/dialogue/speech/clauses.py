"""Cutting speech text into clauses: the first as early as it can sound well, the rest whole sentences."""

import math
import re
from dataclasses import dataclass

from tts.clause import guess_language, speakable, spoken_seconds
from tts.pacing import Pacing
from voice_agent.dialogue.speech.text import SpeechText

# Text with no punctuation and no spaces is cut here, whatever it is.
LONGEST_CLAUSE = 400

_BOUNDARY = re.compile(r"(?P<stop>[.!?。！？…]+[\"'”’」』）)]*|\n)|(?P<comma>[,;:，；：、—]+[\"'”’」』）)]*)| ")
_TITLE = re.compile(
    r"(?:\b(?:Dr|Mr|Mrs|Ms|Mx|Prof|St|Mt|Rev|Gen|Capt|Lt|Sgt|Fig|vs|approx|cf|e\.g|i\.e|[A-HJ-Z])|(?:^|\n)\d\d?)$"
)
# These end a sentence only when a capital follows.
_ABBREVIATION = re.compile(r"\b(?:etc|Inc|Ltd|Co|Jr|Sr|No|Ave|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|[ap]\.m|oz|lbs?|ft|min)$")
# Two words or more to say, and the start of another for them to lead into. With a digit or a mark, what follows may
# change the reading.
_OPENING = re.compile(r"\s*(?P<words>(?P<said>(?:[A-Za-z'’]+ ){2,})[A-Za-z'’]+)(?= |$)")
# By this many words the first clause has nearly always been cut. The least that each takes to say, in seconds.
_FIRST_CLAUSE_WORDS, _QUICK_WORD_S = 8, 0.2
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u024f]")
_NEXT_WORD = re.compile(r" *([^\s]*?)(?=[\s,.!?])")
# A phrase starts at these, so a breath before one sounds natural.
_PHRASE_START = re.compile(
    "about|after|although|and|as|at|because|before|but|by|for|from|if|in|since|so|that|though|until|when|where"
    "|which|while|who|with|without"
)
# And these lean on the word after them.
_LEANING = re.compile(f"{_PHRASE_START.pattern}|an?|the|my|your|his|her|its|our|their|of|to|on|or|i|is|are|was|very")


@dataclass(frozen=True)
class WrittenClause:
    text: str
    language: str
    sources: tuple[int, ...]  # where each character stands in the written reply

    def written_end(self, fraction: float) -> int:
        """How far into the written reply a listener has got, in whole words, after this share of the clause."""
        count = round(len(self.text) * fraction)
        while 0 < count < len(self.text) and all(map(_in_spaced_word, self.text[count - 1 : count + 1])):
            count -= 1
        return self.sources[count - 1] + 1 if count else 0


def _in_spaced_word(character: str) -> bool:
    return ord(character) < 0x2E80 and (character.isalnum() or character in "'’")


class ClauseCutter:
    def __init__(self, speech: SpeechText, language: str) -> None:
        self._speech = speech
        self._language = language  # for a clause with no letters, such as a number
        self._usual = language
        self._at = 0
        self._first = True
        self._opened = 0  # how far the voice has been given the first clause, ahead of its end

    def next(self, pacing: Pacing, running_dry: bool = False) -> WrittenClause | None:
        """The next clause, or None if there is none until more text arrives.

        If the listener is `running_dry` while the reply is still being written, it is cut as early as a first clause.
        """
        early = self._first or (running_dry and not self._speech.finished)
        while (end := self._find_end(pacing, early)) is not None:
            if self._opened and self._first and (other := _OTHER_SCRIPT.search(self._speech.text, self._at, end)):
                end = other.start()  # the voice that has begun may not be able to read it
            start, self._at = self._at, end
            pairs = list(zip(self._speech.text[start:end], self._speech.sources[start:end], strict=True))
            while pairs and (pairs[0][0].isspace() or pairs[0][0] in ",;:!?，。；：！？、"):
                del pairs[0]
            text = "".join(character for character, _ in pairs).rstrip().replace("\n", " ")
            if speakable(text):
                self._language = "en" if self._opened and self._first else self._language_of(text)
                self._first = False
                return WrittenClause(text, self._language, tuple(source for _, source in pairs[: len(text)]))
        return None

    def opening(self, writing_seconds: float) -> WrittenClause | None:
        """The first words of the first clause, when `next` has none yet. They stay a part of that clause.

        The rest must be written before they have been said, so a model that has been slow has to give more of them.
        """
        text, sources, written = self._speech.text, self._speech.sources, self._speech.written
        if text.endswith(" ") and written[sources[-1] + 1 :].isalpha():  # a word that may yet go on
            text, sources = text + written[sources[-1] + 1 :], [*sources, *range(sources[-1] + 1, len(written))]
        english = self._first and guess_language(text, self._language) == self._language == "en"
        found = _OPENING.match(text) if english else None
        if found is None:
            return None
        said = len(found["said"].split())
        if (_FIRST_CLAUSE_WORDS - said - 1) * writing_seconds / said > said * _QUICK_WORD_S:
            return None
        self._opened = found.end("said")
        return WrittenClause(found["words"], "en", tuple(sources[slice(*found.span("words"))]))

    def _language_of(self, clause: str) -> str:
        """A clause that shows little, such as "Claro," goes by the reply so far."""
        if not any(map(str.isalpha, clause)):
            return self._language
        return guess_language(clause, guess_language(self._speech.text, self._usual))

    def _find_end(self, pacing: Pacing, early: bool) -> int | None:
        text, finished = self._speech.text, self._speech.finished
        limit = self._at + LONGEST_CLAUSE
        for mark in _BOUNDARY.finditer(text, max(self._at, self._opened), limit):
            seconds = spoken_seconds(text[self._at : mark.start()])
            if not seconds or seconds < pacing.min_seconds:
                continue
            if mark.lastgroup == "stop":
                verdict = self._ends_sentence(mark)
            elif mark.lastgroup == "comma":
                # "Oh," on its own is worth its flat melody only while the rest is still being written.
                hurry = early and (not finished or seconds >= 0.5)
                verdict = (hurry or seconds >= pacing.max_seconds / 2) and self._is_pause(mark)
            else:
                # A cut with no punctuation is heard as a fault, so after the first clause it is a last resort.
                longest = min(pacing.first_seconds if early else math.inf, 2.5 * pacing.max_seconds)
                verdict = self._is_breath(mark, seconds, longest)
            if verdict is None and not finished:
                return None
            if verdict:
                return mark.end()
        if len(text) > limit:
            return limit
        return len(text) if finished and self._at < len(text) else None

    # Each of these answers None when it takes more text to tell.

    def _is_pause(self, mark: re.Match[str]) -> bool | None:
        text = self._speech.text
        if mark.end() == len(text):
            # A comma after a word can be nothing else, and the next token is not worth the wait.
            return True if mark.group() in ",，" and text[mark.start() - 1].isalpha() else None
        if text[mark.start() - 1].isdigit() and text[mark.end()].isdigit():
            return False  # 3.5, 1,000 and 10:30
        following = text[mark.end()]
        return not mark.group().isascii() or following.isspace() or not following.isascii() or mark.group() == "\n"

    def _ends_sentence(self, mark: re.Match[str]) -> bool | None:
        if not (pause := self._is_pause(mark)) or mark.group() != ".":
            return pause
        before = self._speech.text[self._at : mark.start()]
        if _ABBREVIATION.search(before):
            following = self._speech.text[mark.end() :].lstrip()
            return following[0].isupper() if following else None
        return not _TITLE.search(before)

    def _is_breath(self, mark: re.Match[str], seconds: float, longest: float) -> bool | None:
        text = self._speech.text
        word = text[self._at : mark.start()].rsplit(" ", 1)[-1]
        if seconds < 0.6 * longest or not (word.isascii() and word.isalpha()) or _LEANING.fullmatch(word.lower()):
            return False
        following = _NEXT_WORD.match(text, mark.end())
        if following is None:
            return None
        if text[following.end()] != " ":
            return False  # one word short of a better place
        return bool(_PHRASE_START.fullmatch(following[1])) or (seconds >= longest and following[1].islower())
