"""Greetings that are short enough to say. A card's is often a page of narration."""

import re
from functools import lru_cache

from tts.clause import guess_language, speakable
from voice_agent.language import estimate_tokens, join_text
from voice_agent.persona.macros import MacroNames, expand
from voice_agent.persona.model import Persona
from voice_agent.persona.text import cut, language_of, sentence_ends, without_actions

# About 140 English characters or 40 Chinese ones, which is some nine seconds of speech.
_MOST_TOKENS = {"en": 40, "zh": 60}
_MAX_GREETINGS = 50
_MAX_CHARACTERS = 8000
_FRIEND = {"en": "friend", "zh": "朋友"}
_UNSPOKEN = re.compile(
    r"```.*?(?:```|\Z)|<(style|script|details)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|</?[^\W\d][^<>]*>"
    r"|\[[^\[\]]*\](?:\([^()]*\))?|!(?=\[)|【[^【】]*】|\([^()]*\)|https?://\S+|^#+ [^\n]*|^[-=_*]{3,}$",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_NOT_SHOWN = re.compile(
    r"<(style|script)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|</?(?!(?:user|bot|char|chr|group)>)[a-z][^<>]*>"
    r"|!\[[^\[\]]*\]\([^()]*\)",
    re.DOTALL | re.IGNORECASE,
)
_QUOTED = re.compile('"([^"\n]+)"|“([^“”]+)”|「([^「」]+)」')
# Cards come with greetings in German, French, Spanish and more, which the script alone does not give away.
_ENGLISH = re.compile(r"\b(?:the|you|your|i|is|are|and|to|of|what|how|it|my|we|here|there|hello|hi)\b")
_OTHER_LATIN = re.compile(
    r"\b(?:ich|und|ist|bin|dich|dir|nicht|wie|je|tu|vous|est|suis|les|et|que|qué|el|la|eres|estás|soy|hola|bonjour"
    r"|você|não|eu|sono|sei|che|ciao|ik|het|jij)\b"
)
_SPEECH_ENDS = tuple(".,!?…~—-。，！？～")


def greetings(persona: Persona, language: str, user_name: str | None) -> list[str]:
    """The lines in that language, with the introduction first. For "auto" it is the persona's own language."""
    return list(_greetings(persona, persona.language if language == "auto" else language, user_name))


def opening_scene(persona: Persona, language: str, user_name: str | None) -> str:
    """A story's first message, whole and as written: the first that is in that language, else the first."""
    language = persona.language if language == "auto" else language
    written = [each[:_MAX_CHARACTERS] for each in persona.greetings[:_MAX_GREETINGS]]
    fitting = (each for each in written if _is_in(expand(each, MacroNames("", "")), language))
    names = MacroNames(persona.nickname or persona.name, user_name or _FRIEND.get(language, ""))
    return expand(_NOT_SHOWN.sub("", next(fitting, "".join(written[:1]))), names)


@lru_cache(maxsize=16)
def _greetings(persona: Persona, language: str, user_name: str | None) -> tuple[str, ...]:
    character = persona.nickname or persona.name
    names = MacroNames(character, user_name or _FRIEND.get(language, ""))
    lines = []
    for written in persona.greetings[:_MAX_GREETINGS]:
        written = written[:_MAX_CHARACTERS]
        # The names are left out of the guess, as either may be in another script.
        words = _speech(expand(written, MacroNames("", "")), character)
        if _is_in(words, language):
            lines.append(_shorten(_speech(expand(written, names), character), _MOST_TOKENS[language]))
    return tuple(dict.fromkeys(filter(speakable, lines)))


def _is_in(words: str, language: str) -> bool:
    foreign = len(_OTHER_LATIN.findall(words.lower())) > len(_ENGLISH.findall(words.lower()))
    return language_of(words) == language and guess_language(words) in ("en", "zh") and not foreign


def _speech(written: str, character: str) -> str:
    text = without_actions(_UNSPOKEN.sub(" ", written))
    text = re.sub(rf"^(?:{re.escape(character)})? ?[:：]", "", text)
    quoted = ["".join(groups).strip() for groups in _QUOTED.findall(text)]
    # In prose, speech carries its own closing mark. A quoted title or word does not.
    if any(speech.endswith(_SPEECH_ENDS) for speech in quoted) or _QUOTED.fullmatch(text):
        text = re.sub(",\n(?=[A-Z])", ".\n", "\n".join(quoted))
    elif estimate_tokens(text) > _MOST_TOKENS["en"] and re.match(rf"(?:{re.escape(character)}|She|He) [a-z]+s ", text):
        return ""  # narration with no speech in it
    line = join_text(re.sub(r"[*`]|^> ", "", text, flags=re.MULTILINE).splitlines())
    line = re.sub(r" (?=[,.!?](?: |$))", "", re.sub(r"\.{4,}", "...", line))
    return re.sub("，$", "。", re.sub(",$", ".", line)).lstrip(".… ")


def _shorten(line: str, tokens: int) -> str:
    if estimate_tokens(line) <= tokens:
        return line
    ends = [*sentence_ends(line), len(line)]
    return cut(line[: ends[min(1, len(ends) - 1)]], tokens, mid_sentence=True)
