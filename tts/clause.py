"""A piece of a reply, and what its text says about how to speak it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from tts.languages import LANGUAGES

MAX_CLAUSE_CHARACTERS = 2000

_WORD_SECONDS = 0.3
_SYLLABLE_SECONDS = 0.22
_SYLLABLE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_CLOSERS = "\"'”’»)]}）】》」』 \n"
# A comma inside a number, such as 1,000, has no space after it.
_BREAK = re.compile(r"(?<=[,;!?])\s+|(?<=[a-z]{4}\.)\s+|(?<=[，；。！？])(?=\w)")

_WORD = re.compile(r"[^\s\d!-&(-/:-@\[-`{-~“”«»„—–…।،؟]+")
_KANA_RUN = re.compile(r"[\u3041-\u30fa\u30fc\uff66-\uff9f]+")
_QUOTED = re.compile(r'[“‘"「『《（(][^”’"」』》）)]*[”’"」』》）)]')
# A text leaves the usual language only on this many more signs of another: one may be a name or a borrowed word.
_MARGIN = 2
_MOST_READ = 400  # characters


@dataclass(frozen=True)
class Clause:
    """`language` is a code in `tts.languages`, or "other". Chinese and Japanese may have English words in them."""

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
    return set(LANGUAGES[language].scripts) if language in LANGUAGES else {"LATIN"}


def guess_language(text: str, usual: str = "en") -> str:
    """By its script and its commonest words. It is `usual` unless the text shows otherwise.

    One Chinese, Japanese or Korean word decides, since voices for those read English too, and not the other way round.
    """
    text = text[:_MOST_READ]
    found = Counter({"LATIN": any(map(str.isalpha, text))}) if text.isascii() else scripts_in(text)
    if not found.total():
        return usual
    if found["HANGUL"] and found["HANGUL"] >= (found["CJK"] + found["KANA"]) / 2:
        return "ko"
    if found["CJK"] or found["KANA"]:
        return _chinese_or_japanese(text, usual) if found["CJK"] else "ja"
    script = found.most_common(1)[0][0]
    # A name says nothing of the language around it, but a capital may also just start the sentence.
    words = {word.lower(): word[0].isupper() for word in _WORD.findall(text.replace("’", "'"))}
    spelt = [word for word, capital in words.items() if not word.isascii() and not (capital and script == "LATIN")]
    bare = {word.lstrip("¿¡") for word in words}
    signs = {
        code: len(bare & each.words) + sum(not each.letters.isdisjoint(word) for word in spelt)
        for code, each in LANGUAGES.items()
        if script in each.scripts
    }
    if not signs:
        return "other"
    assumed = usual if usual in signs else next((code for code in signs if LANGUAGES[code].words), next(iter(signs)))
    best = max(signs, key=signs.__getitem__)
    # The words of a language that has no list may be in any other's.
    margin = _MARGIN if LANGUAGES[assumed].words else max(_MARGIN, 0.6 * len(words))
    return best if signs[best] - signs[assumed] >= margin else assumed


def _chinese_or_japanese(text: str, usual: str) -> str:
    """The words that hold the sentence together decide, and not those that it quotes."""
    frame = _QUOTED.sub(" ", text)
    frame = frame if scripts_in(frame).keys() & {"CJK", "KANA"} else text
    han = [each for each in frame if each.isalpha() and script_of(each) == "CJK"]
    chinese = sum(each in LANGUAGES["zh"].words or not each.encode("shift_jis", "ignore") for each in han)
    japanese = sum(1 + (run[0] in LANGUAGES["ja"].words) for run in _KANA_RUN.findall(frame))
    # Forms such as 気 and 駅 are in neither Chinese character set.
    only_japanese = (each for each in han if not each.encode("gb2312", "ignore") + each.encode("big5", "ignore"))
    japanese += sum(bool(each.encode("shift_jis", "ignore")) for each in only_japanese)
    if usual == "ja" and all(each.encode("shift_jis", "ignore") for each in han):
        chinese -= 1  # Japanese has 的, 了 and 他 too, but seldom two of them with no kana
    if japanese > chinese or (japanese == chinese and (usual == "ja" or (japanese and usual not in ("zh", "yue")))):
        return "ja"
    # A character that Mandarin has no use for is enough alone.
    signs = (word for word in LANGUAGES["yue"].words if word in frame)
    cantonese = sum(1 if word[1:] or word.encode("gb2312", "ignore") else _MARGIN for word in signs)
    return "yue" if usual == "yue" or cantonese >= _MARGIN else "zh"


def language_of(clause: Clause) -> str:
    """The clause's stated language, unless none of its letters belong to it, as with "OK" in a Chinese reply."""
    found = scripts_in(clause.text)
    if clause.language == "other" or not found or scripts_of(clause.language) & found.keys():
        return clause.language
    return guess_language(clause.text)


def reads(language: str, clause: Clause) -> bool:
    """Whether a voice that knows only `language` can read the clause."""
    if clause.language == "en":
        # A few words do not tell English from German, and whoever chose a German voice is spoken to in German.
        return scripts_of(language) == {"LATIN"}
    if scripts_of(clause.language).isdisjoint({"LATIN", "CJK"}):
        return scripts_of(clause.language) <= scripts_of(language)  # nor a few words of Ukrainian from Russian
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
    return LANGUAGES[language].name if language in LANGUAGES else "this language"


def sample_sentence(language: str) -> str:
    """A short sentence for warming up, previewing or checking a voice. A digit is a word in every language."""
    return (LANGUAGES[language].sample if language in LANGUAGES else "") or "1, 2, 3, 4."
