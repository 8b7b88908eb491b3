"""A piece of a reply, and what its text says about how to speak it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

MAX_CLAUSE_CHARACTERS = 2000

_WORD_SECONDS = 0.3
_SYLLABLE_SECONDS = 0.22
_SYLLABLE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_CLOSERS = "\"'”’»)]}）】》」』 \n"
# A comma inside a number, such as 1,000, has no space after it.
_BREAK = re.compile(r"(?<=[,;!?])\s+|(?<=[a-z]{4}\.)\s+|(?<=[，；。！？])(?=\w)")

_SCRIPTS = {
    "CYRILLIC": "be bg kk ky mk mn ru sr uk",
    "ARABIC": "ar fa ps ur",
    "DEVANAGARI": "hi mr ne",
    "CJK": "ja yue zh",
    "KANA": "ja",
    "HANGUL": "ko",
    "GREEK": "el",
    "HEBREW": "he",
    "THAI": "th",
    "GEORGIAN": "ka",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "MALAYALAM": "ml",
    "TAMIL": "ta",
    "TELUGU": "te",
}
_GUESSES = {"LATIN": "en", "CJK": "zh", "KANA": "ja", "HANGUL": "ko"}
_NAMES = {"en": "English", "zh": "Chinese", "ja": "Japanese", "ko": "Korean", "yue": "Cantonese"}
_SENTENCES = {
    "en": "Hello, this is how I sound.",
    "zh": "你好，这是我的声音。",
    "yue": "你好，呢個係我把聲。",
    "ja": "こんにちは、私の声です。",
    "ko": "안녕하세요, 제 목소리예요.",
}


@dataclass(frozen=True)
class Clause:
    """`language` is a guess from the script: en, zh (mixed with English too), ja, ko or other."""

    text: str
    language: str
    first: bool = False
    emotion: str | None = None
    pace: float = 1.0
    gain: float = 1.0  # times the usual amplitude
    # If it is still being written, `text` is only its first words, and this waits for all of it.
    whole: Callable[[], Awaitable[str]] | None = None

    async def written(self) -> "Clause":
        return replace(self, text=await self.whole(), whole=None) if self.whole else self


def speakable(text: str) -> bool:
    return any(char.isalnum() for char in text)


def spoken_seconds(text: str) -> float:
    """Roughly how long the text takes to say."""
    rest, syllables = _SYLLABLE.subn(" ", text)
    # A digit is about as long as a word.
    return syllables * _SYLLABLE_SECONDS + len(re.findall(r"\d|[^\W\d]+(?:['’]\w+)?", rest)) * _WORD_SECONDS


def pause_after(text: str) -> float:
    """Seconds of silence that suit the closing punctuation."""
    ending = text.rstrip(_CLOSERS)
    if ending.endswith(("…", "...")):
        return 0.4
    if ending.endswith(tuple(".!?。！？")):
        return 0.3
    if ending.endswith(tuple(",;:，、；：—–")):
        return 0.15
    return 0.03


def phrases(text: str, min_seconds: float = 0.0) -> list[str]:
    """The text split at its inner punctuation, into pieces that each last at least `min_seconds`."""
    pieces: list[str] = []
    start = 0
    for match in _BREAK.finditer(text):
        piece, rest = text[start : match.start()], text[match.end() :]
        if speakable(piece) and speakable(rest) and min(spoken_seconds(piece), spoken_seconds(rest)) >= min_seconds:
            pieces.append(piece)
            start = match.end()
    return [*pieces, text[start:]]


def script_of(letter: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "")
    if name.startswith(("HIRAGANA", "KATAKANA")):
        return "KANA"
    # MODIFIER covers the apostrophe-like letters of Latin alphabets.
    first = name.split(" ")[0]
    return {"IDEOGRAPHIC": "CJK", "MODIFIER": "LATIN"}.get(first, first)


def scripts_in(text: str) -> Counter[str]:
    return Counter(script_of(char) for char in text if char.isalpha())


def scripts_of(language: str) -> set[str]:
    return {script for script, languages in _SCRIPTS.items() if language in languages.split()} or {"LATIN"}


def guess_language(text: str) -> str:
    """en, zh, ja, ko or other, from the script alone."""
    found = scripts_in(text)
    for script in ("KANA", "HANGUL", "CJK"):
        if found[script]:
            return _GUESSES[script]
    return _GUESSES.get(found.most_common(1)[0][0], "other") if found else "en"


def language_of(clause: Clause) -> str:
    """The clause's stated language, unless none of its letters belong to it, as with "OK" in a Chinese reply."""
    found = scripts_in(clause.text)
    if clause.language == "other" or not found or scripts_of(clause.language) & found.keys():
        return clause.language
    return guess_language(clause.text)


def reads(language: str, clause: Clause) -> bool:
    """Whether a voice that knows only `language` can read the clause."""
    if clause.language == "en":
        # The guess cannot tell English from German, and whoever chose a German voice is spoken to in German.
        return scripts_of(language) == {"LATIN"}
    if clause.language == "other":
        found = scripts_in(clause.text).most_common(1)
        return language not in _NAMES and bool(found) and found[0][0] in scripts_of(language)
    return clause.language == language or (clause.language, language) == ("zh", "yue")


def only_scripts(text: str, scripts: set[str]) -> str:
    """The text on one line, without letters that a voice for these scripts would spell out or garble."""
    kept: list[str] = []
    keep = True
    for char in unicodedata.normalize("NFC", text):
        category = unicodedata.category(char)
        # A combining mark goes with its letter.
        if category[0] != "M":
            keep = script_of(char) in scripts if category[0] == "L" else category[0] != "C"
        kept.append(char if keep else " ")
    return " ".join("".join(kept).split())


def language_name(language: str) -> str:
    return _NAMES.get(language, "this language")


def sample_sentence(language: str) -> str:
    """A short sentence for warming up, previewing or checking a voice. A digit is a word in every language."""
    return _SENTENCES.get(language, "1, 2, 3, 4.")
