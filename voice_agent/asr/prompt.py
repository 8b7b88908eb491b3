"""The text that goes to a recognizer with the sound, and what is kept of the text that comes back."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from tts.clause import guess_language
from voice_agent import locales
from voice_agent.asr import guards
from voice_agent.language import HAN, join_text

# Biases Whisper toward simplified script and punctuation.
MANDARIN_HINT = "以下是普通话的句子。"
# Without it, Whisper turns Cantonese into written Mandarin.
CANTONESE_HINT = "以下係廣東話嘅句子。"
# Whisper mixes these with their full-width forms.
_AFTER_HAN = re.compile(f"(?<=[{HAN}])([,?!;:]) ?")
_NARROW = str.maketrans("，？！；：", ",?!;:")
# Three words or four characters. Anything shorter may well be an answer in the words of its question.
_PHRASE = re.compile(rf"\W*(?:(?:[{HAN}]\W*){{4}}|\S+\s+\S+\s+\S+)")
_LAST_QUESTION = re.compile(r"[^.!?。！？\n]{1,120}[?？](?=[^?？]{0,40}$)")


def last_question(reply: str) -> str:
    """The question that a reply ends on, or nearly. After "How many?", Whisper hears "five" and not "bye"."""
    found = _LAST_QUESTION.search(reply[-200:])
    return found[0].strip() if found else ""


def hint(language: str, names: Sequence[str], before: str, brief: bool = False) -> str:
    """Text that Whisper takes to have come just before, and whose spellings it follows.

    A `brief` sound alone in its window is, to Whisper, the "Bye." or "Thanks." that ends a video. So it is shown
    other things that people say in one word.
    """
    if language != "auto" and guess_language(before, language) != language:
        before = ""  # or Whisper would translate
    answers = join_text(_short_answers(language)) if brief else ""
    if opening := {"zh": MANDARIN_HINT, "yue": CANTONESE_HINT}.get(language):
        return ("、".join(names) + "。" if names else "") + opening + answers + before
    return "".join(f" {part}" for part in (answers, names and f"{', '.join(names)}.", before) if part)


def repeats(text: str, hint: str) -> bool:
    """Whether the text is mostly a stretch of the hint, or is one of the short answers that it shows."""
    answers = (guards.bare(each) for language in locales.folders() for each in _short_answers(language))
    words = guards.bare(text)
    shared = SequenceMatcher(None, words, guards.bare(hint), autojunk=False).find_longest_match().size
    return shared == len(words) if words in answers else bool(_PHRASE.match(text)) and shared >= 0.6 * len(words)


def _short_answers(language: str) -> tuple[str, ...]:
    return tuple(locales.section(language, "hearing", "words").get("short_answers", ()))


def read_back(prompted: str, plain: str) -> bool:
    """Of a text that `repeats` its hint: whether it came from the hint, and not from the sound.

    Given sound that it cannot read, Whisper reads out its prompt. Real words come out much the same without one.
    """
    return SequenceMatcher(None, guards.bare(prompted), guards.bare(plain)).ratio() <= 0.6


def believed(text: str, evidence: guards.Evidence) -> str:
    """What somebody really said, of a text in simplified script."""
    text = guards.without_inventions(text)
    text = guards.unlooped(text) if evidence.looping else text
    parroted = guards.bare(text) in map(guards.bare, (MANDARIN_HINT, CANTONESE_HINT))
    if parroted or not guards.credible(text, evidence):
        return ""
    return _AFTER_HAN.sub(lambda mark: chr(ord(mark[1]) + 0xFEE0), text)


def as_written(text: str) -> str:
    """A text that was `believed`, as Whisper would write it again."""
    return text.translate(_NARROW) if re.search(f"[{HAN}\u3041-\u30ff]", text) else f" {text}"
