"""Yes and no. No I/O."""

import re
from collections.abc import Sequence
from functools import cache

from voice_agent.nlu.words import pattern, plain_words, without

_MOST_CHARACTERS = 200  # a longer message is about something else
_KINDS = ("yes", "no", "go", "stop", "not", "polite", "neutral")
_AROUND = ("no", "not", "polite", "neutral")  # what may stand around "never mind"


def answer_in(text: str, names: Sequence[str] = (), question: str = "") -> bool | None:
    """True for a yes and False for a no. None is anything else, "yes, but" and "yes?" among it.

    What to do outweighs a bare yes or no, as in "no, go ahead". Among equals the last counts, as in "yeah, no".
    "Cancel it" is a no, unless the `question` was whether to cancel.
    """
    if len(text) > _MOST_CHARACTERS:
        return None
    question = re.sub('".*"|“.*”', "", question)  # the "stop" in a quoted "I must stop smoking" asks nothing
    clauses = [_kinds(plain_words(clause, names), question) for clause in re.split("[,.!;，。！；]", text)]
    kinds = [kind for clause in clauses for kind in clause]
    asks = re.search("[?？]", text) and not pattern("answers.rhetorical").search(text)
    if asks or "other" in kinds or pattern("answers.unsure").search(text):
        return None
    for yes, no in (("go", "stop"), ("yes", "no"), ("", "polite")):
        if found := [kind for kind in kinds if kind in (yes, no)]:
            return found[-1] == yes
    return None


def begins_with_yes(text: str) -> bool:
    """As "sure, if it isn't too dear" does, which is worth asking again."""
    first = re.split("[,.!;，。！；]", text.strip(), maxsplit=1)[0]
    return bool(answer_in(first)) and not re.search("[?？]", text)


def calls_off(text: str) -> bool:
    """Whether it is all "never mind" or the like."""
    plain = plain_words(text)
    if len(text) > _MOST_CHARACTERS or not pattern("answers.calling_off").search(plain):
        return False
    return not without(without(plain, "answers.calling_off"), *(f"answers.{kind}" for kind in _AROUND))


def _kinds(clause: str, question: str) -> list[str]:
    """Of each phrase in turn. "Don't" turns the order after it round, and leaves "not sure" as no answer."""
    kinds: list[str] = []
    for phrase in _phrases().finditer(clause):
        kind = next((each for each in _KINDS if pattern(f"answers.{each}").fullmatch(phrase[0])), "other")
        if kind == "other" and pattern("answers.calling_off").fullmatch(phrase[0]):
            echoes = phrase[0].split()[0] in question.casefold()
            # Even after "Forget that?", a bare "forget it" may be the idiom.
            kind = "stop" if not echoes else "polite" if pattern("answers.idioms").fullmatch(phrase[0]) else "go"
        if kinds[-1:] == ["not"] and kind not in ("neutral", "polite"):
            kinds[-1] = "stop" if kind == "go" else "not" if kind in ("no", "not") else "other"
        else:
            kinds.append(kind)
    return ["no" if kind == "not" else kind for kind in kinds]


@cache
def _phrases() -> re.Pattern[str]:
    known = pattern("answers.calling_off", *(f"answers.{kind}" for kind in _KINDS))
    return re.compile(rf"{known.pattern}|\S", re.IGNORECASE)
