"""Who speaks in a group call. Rules alone decide, so that no turn waits for a model to choose."""

import re
from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime

from voice_agent.asr.wake import spoken_names, wake_match
from voice_agent.language import has_han, join_text
from voice_agent.memory.query import read_query
from voice_agent.nlu.sounds import Likeness, likeness
from voice_agent.persona.model import Persona

REMARKS_PER_TURN = 2
REMARKS_PER_MINUTE = 3
# Words that a line must have in common with an event to be about it.
EVENT_WORDS = 2

_EVERYONE = re.compile(
    # "Everyone at work is ill" and 大家都说 speak of other people.
    r"(?:^|[,.!?] *|\b(?:hi|hello|hey|morning|evening|night|thanks|thank you|bye|goodbye|okay|ok|so) )"
    r"every(?:one|body) *(?:[,.!?]|$|(?:tell|say|what|how)\b)"
    r"|\b(?:do|does|is|has|can|would|how's|what's) every(?:one|body)\b(?! (?:at|in|else|who)\b)"
    r"|\b(?:you (?:two|three|both|guys|lot)|you all(?! (?:about|day|night|right|the)\b)|y'all)\b"
    r"|\b(?:all|both|each|either|any) of you\b|你们|各位|大家(?!都(?:说|知道|在|觉得我))",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"\s*(?:,? and |&|[,，、和跟与]|还有)\s*", re.IGNORECASE)
_WHAT_OF = re.compile(
    r"(?:(?:and|so|now|but),? )?(?:(?:what|how) about(?: you)?|over to(?: you)?|and(?: you)?|what does|ask|那么?)?"
    r",? ?(?P<name>.+?)(?: think| say|你?呢|怎么看|觉得呢?)?[.!?。？！]*",
    re.IGNORECASE,
)
_OPENS = re.compile(r"(?:(?:hey|hi|so|and|now|okay|ok|well),? )?([^,，:：]+)[,，:：]", re.IGNORECASE)
_READ = 400  # characters at each end of a message; a name is said at one or the other


def names_of(persona: Persona) -> tuple[str, ...]:
    return spoken_names((persona.name, persona.nickname or "", *persona.aliases)) or (persona.name,)


def name_in(persona: Persona, language: str) -> str:
    """A voice can say only a name in its own script."""
    names = names_of(persona)
    return next((name for name in names if has_han(name) == (language == "zh")), names[0])


def name_hint(present: Sequence[Persona], language: str) -> str:
    """For Whisper's prompt. It skips a name that the prompt ends on, and copies the commas that it is shown."""
    call, end = ("{}，你好。", "我在") if language == "zh" else ("{}, are you there? ", "I am here")
    return "".join(call.format(name_in(each, language)) for each in present) + end


def without_name(text: str, persona: Persona) -> str:
    match = wake_match(text, names_of(persona))
    return join_text([match.earlier, match.request]) or text if match else text


def called(text: str, present: Sequence[Persona]) -> list[Persona]:
    """Those who are spoken to by name, in order. One who is only talked about is not."""
    text = text if len(text) <= 2 * _READ else f"{text[:_READ]} … {text[-_READ:]}"
    listed: list[Persona] = []
    for part in _BETWEEN.split(text)[: len(present)]:
        if not (one := _who_is(part, present)):
            break
        listed.append(one)
    if len(listed) > 1:
        return list(dict.fromkeys(listed))
    if (asked := _WHAT_OF.fullmatch(text)) and (one := _who_is(asked["name"], present)):
        return [one]
    # Everyone here is listening for a name, so one that opens the words needs no request after it.
    first = _who_is(opening[1], present) if (opening := _OPENS.match(text)) else None
    summoned = [each for each in present if each is first or wake_match(text, names_of(each))]
    # Of two names that sound alike, the one that was written wins. In "Thanks, Wren. Barnaby, you?" it is the later.
    written = [each for each in summoned if _last_mention(text, each) >= 0]
    return [max(written, key=lambda each: _last_mention(text, each))] if written else summoned[:1]


def to_everyone(text: str) -> bool:
    return bool(_EVERYONE.search(text.replace("’", "'")))


def mentions(text: str, persona: Persona) -> bool:
    return _last_mention(text, persona) >= 0


def topics(text: str) -> frozenset[str]:
    """The words that say what it is about. One Chinese character says too little."""
    query = read_query(text, datetime.now(UTC))
    return frozenset(term for term in query.topics if len(term) > 1)


def own_subject(text: str, persona: Persona) -> bool:
    return bool(topics(text) & topics(". ".join(persona.expertise)))


class RemarkLimit:
    """How often anyone may speak without having been asked by the user."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=REMARKS_PER_MINUTE)
        self._this_turn: list[str] = []

    def new_turn(self) -> None:
        self._this_turn = []

    def allows(self, persona_id: str, now: float) -> bool:
        """`now` is in seconds."""
        crowded = len(self._times) == REMARKS_PER_MINUTE and now - self._times[0] < 60
        return not crowded and len(self._this_turn) < REMARKS_PER_TURN and persona_id not in self._this_turn

    def spend(self, persona_id: str, now: float) -> None:
        self._times.append(now)
        self._this_turn.append(persona_id)


def _who_is(words: str, present: Sequence[Persona]) -> Persona | None:
    words = words.strip(" .!?。！？")
    if not words or len(words) > 40:
        return None
    return next((each for each in present if any(likeness(n, words) is Likeness.SAME for n in names_of(each))), None)


def _last_mention(text: str, persona: Persona) -> int:
    patterns = (re.escape(n) if has_han(n) else rf"(?<![A-Za-z]){re.escape(n)}(?![A-Za-z])" for n in names_of(persona))
    return max((found.start() for found in re.finditer("|".join(patterns), text, re.IGNORECASE)), default=-1)
