"""What a transcript says about whether its speaker is done."""

import re
from enum import Enum, auto

_DANGLING = re.compile(
    r"(?:\b(?:and|but|or|because|if|the|a|an|my|your|our|their|um+|uh+|erm?)"
    r"|然后|那个|就是|因为|所以|但是|而且|还有|如果|呃)[\s.。]*$|(?:[,，、:：—-]|\.\.\.|…)\s*$",
    re.IGNORECASE,
)
_CLOSED = re.compile(r"[.!?。！？][\"'”’]?\s*$")
_MURMUR = re.compile(r"(?:\W*(?:\b(?:m+h*m+|hm+|uh|huh|um|ah|oh|aha|ha)\b|[嗯哦啊呃噢哈]))+\W*", re.IGNORECASE)


class Ending(Enum):
    FINISHED = auto()
    UNCLEAR = auto()
    UNFINISHED = auto()


def ending_of(text: str) -> Ending:
    if _DANGLING.search(text):
        return Ending.UNFINISHED
    return Ending.FINISHED if _CLOSED.search(text) else Ending.UNCLEAR


def is_murmur(text: str) -> bool:
    """A listener's "mm-hm", which asks the speaker to go on."""
    return bool(_MURMUR.fullmatch(text))
