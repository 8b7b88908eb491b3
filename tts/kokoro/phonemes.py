"""Text to the symbols that Kokoro was trained on: IPA, with one capital letter for each English diphthong."""

import re
import unicodedata

from tts.clause import only_scripts, scripts_of
from tts.errors import VoiceError, brief
from tts.mixed import latin_runs
from tts.piper_model import espeak_phonemes

_ACCENTS = {"en": "en-us", "pt": "pt-br"}
_PAIRS = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "ɔɪ": "Y", "oʊ": "O", "əʊ": "Q", "dʒ": "ʤ", "tʃ": "ʧ", "c\u0327": "ç"}
_ENGLISH = {**_PAIRS, "ʔˌn\u0329": "tn", "ʔn\u0329": "tn", "ɚ": "əɹ", "r": "ɹ", "x": "k", "ɐ": "ə", "ɬ": "l", "ʲ": ""}
_SPELLINGS = {
    "en-us": {**_ENGLISH, "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɪə": "iə", "ː": "", "o": "ɔ", "e": "A", "ɾ": "T", "ʔ": "t"},
    "en": {**_ENGLISH, "eə": "ɛː", "iə": "ɪə", "e": "ɛ"},
}
_OTHER_SPELLINGS = {**_PAIRS, "dz": "ʣ", "ts": "ʦ"}
_MARKS = (
    {"、": ",", "。": ".", "〜": ",", "~": ",", "...": "…"}
    | dict.fromkeys("《「『【", "“")
    | dict.fromkeys("》」』】", "”")
)


def phonemes(text: str, language: str, *, british: bool = False) -> str:
    """Blocks. In a language of another script, words in Latin letters are said as English."""
    scripts = scripts_of(language) | {"LATIN"}
    text = only_scripts(_respelled(unicodedata.normalize("NFKC", text), _MARKS), scripts)
    try:
        if language == "zh":
            from tts.kokoro.mandarin import mandarin

            said = " ".join(_espeak(run, "en-us") if latin else mandarin(run) for run, latin in latin_runs(text))
        elif language == "ja":
            from tts.kokoro.japanese import japanese

            said = japanese(text)
        else:
            said = _espeak(text, "en" if british and language == "en" else _ACCENTS.get(language, language))
    except VoiceError:
        raise
    except Exception as error:  # Each language has its own phonemizer, with its own errors.
        raise VoiceError(f"Kokoro could not read the text: {brief(error)}", "kokoro_failed") from error
    return re.sub(r" (?=[,.!?;:…”)])", "", " ".join(said.split()))


def _espeak(text: str, accent: str) -> str:
    # espeak would drop an ellipsis, and the space after it.
    said = "… ".join(espeak_phonemes(part, accent) for part in text.split("…"))
    return _respelled(said, _SPELLINGS.get(accent, _OTHER_SPELLINGS))


def _respelled(text: str, spellings: dict[str, str]) -> str:
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.sub(longest_first, lambda match: spellings[match[0]], text)
