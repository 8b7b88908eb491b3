"""Whether a card is written with narration, and in which of the two usual forms."""

import re
from functools import lru_cache

from voice_agent.language import estimate_tokens
from voice_agent.persona.model import Persona

_CHARACTERS_READ = 8000
# Less than about eight words is a gesture, such as *waves*, and no story.
_LEAST_TOKENS = 12
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|<[^<>]*>|\*\*[^*\n]+\*\*", re.DOTALL)
_MARKED = re.compile(r"(?<![*\da-z])\*[^\s*][^*]*\*|(?<!\w)_[^\s_][^_\n]*_(?!\w)|（[^（）]*）", re.IGNORECASE)
_QUOTED = re.compile('"[^"\n]+"|“[^“”]+”|「[^「」]+」')
# In prose, speech carries its own closing mark. A quoted title or word does not.
_SPEECH_ENDS = tuple(".,!?…~—-。，！？～")
_OTHERS = r"\b(?:she|he|they|her|his)\b|[她他]|\{\{char\}\}"


def is_narrated(text: str, name: str) -> bool:
    """Whether a character's message tells what happens, besides what the character says."""
    text = _CODE.sub(" ", text[:_CHARACTERS_READ])
    if estimate_tokens("".join(_MARKED.findall(text))) >= _LEAST_TOKENS:
        return True
    prose, named = _QUOTED.sub(" ", text), re.escape(name or "{{char}}")
    if _has_dialogue(text):
        return estimate_tokens(prose) >= _LEAST_TOKENS and bool(re.search(f"{_OTHERS}|{named}", prose, re.IGNORECASE))
    return bool(re.match(rf"(?:She|He|\{{\{{char\}}\}}|{named}) [a-z]+(?:s|ed) |[她他]", prose))


@lru_cache(maxsize=32)
def quotes_speech(persona: Persona) -> bool:
    """Whether it puts speech in quotation marks, so that all else is narration. If not, it marks the narration."""
    sample = "".join((*persona.greetings, *persona.examples)[:1])[:_CHARACTERS_READ]
    if _has_dialogue(unmarked := _MARKED.sub(" ", _CODE.sub(" ", sample))):
        return True
    return is_narrated(unmarked, persona.nickname or persona.name)


def _has_dialogue(text: str) -> bool:
    return any(quoted[:-1].rstrip().endswith(_SPEECH_ENDS) for quoted in _QUOTED.findall(text))
