"""Greetings that are short enough to say. A card's is often a page of narration."""

import re
from functools import lru_cache

from tts.clause import scripts_of, speakable
from voice_agent import locales
from voice_agent.language import estimate_tokens, join_text
from voice_agent.persona.macros import MacroNames, expand
from voice_agent.persona.model import Persona
from voice_agent.persona.text import cut, language_of, sentence_ends, without_actions

# About 140 English characters or 40 Chinese ones, which is some nine seconds of speech.
_MOST_TOKENS, _MOST_UNSPACED_TOKENS = 40, 60
_MAX_GREETINGS = 50
_MAX_CHARACTERS = 8000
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
_SPEECH_ENDS = tuple(".,!?…~—-。，！？～")


def greetings(persona: Persona, language: str, user_name: str | None) -> list[str]:
    """The lines in that language, with the introduction first. For "auto" it is the persona's own language."""
    return list(_greetings(persona, persona.language if language == "auto" else language, user_name))


def opening_scene(persona: Persona, language: str, user_name: str | None) -> str:
    """A story's first message, whole and as written: the first that is in that language, else the first."""
    language = persona.language if language == "auto" else language
    written = [each[:_MAX_CHARACTERS] for each in persona.greetings[:_MAX_GREETINGS]]
    fitting = (each for each in written if language_of(expand(each, MacroNames("", "")), language) == language)
    names = MacroNames(persona.nickname or persona.name, user_name or locales.line(language, "prompt.friend"))
    return expand(_NOT_SHOWN.sub("", next(fitting, "".join(written[:1]))), names)


@lru_cache(maxsize=16)
def _greetings(persona: Persona, language: str, user_name: str | None) -> tuple[str, ...]:
    character = persona.nickname or persona.name
    names = MacroNames(character, user_name or locales.line(language, "prompt.friend"))
    lines = []
    most = _MOST_UNSPACED_TOKENS if scripts_of(language) & {"CJK", "HANGUL"} else _MOST_TOKENS
    for written in persona.greetings[:_MAX_GREETINGS]:
        written = written[:_MAX_CHARACTERS]
        # The names are left out of the guess, as either may be in another script.
        words = _speech(expand(written, MacroNames("", "")), character)
        if language_of(words, language) == language:
            lines.append(_shorten(_speech(expand(written, names), character), most))
    return tuple(dict.fromkeys(filter(speakable, lines)))


def _speech(written: str, character: str) -> str:
    text = without_actions(_UNSPOKEN.sub(" ", written))
    text = re.sub(rf"^(?:{re.escape(character)})? ?[:：]", "", text)
    quoted = ["".join(groups).strip() for groups in _QUOTED.findall(text)]
    # In prose, speech carries its own closing mark. A quoted title or word does not.
    if any(speech.endswith(_SPEECH_ENDS) for speech in quoted) or _QUOTED.fullmatch(text):
        text = re.sub(",\n(?=[A-Z])", ".\n", "\n".join(quoted))
    elif estimate_tokens(text) > _MOST_TOKENS and re.match(rf"(?:{re.escape(character)}|She|He) [a-z]+s ", text):
        return ""  # narration with no speech in it
    line = join_text(re.sub(r"[*`]|^> ", "", text, flags=re.MULTILINE).splitlines())
    line = re.sub(r" (?=[,.!?](?: |$))", "", re.sub(r"\.{4,}", "...", line))
    return re.sub("，$", "。", re.sub(",$", ".", line)).lstrip(".… ")


def _shorten(line: str, tokens: int) -> str:
    if estimate_tokens(line) <= tokens:
        return line
    ends = [*sentence_ends(line), len(line)]
    return cut(line[: ends[min(1, len(ends) - 1)]], tokens, mid_sentence=True)
