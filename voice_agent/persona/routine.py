"""How a persona spends a day in town, and how it talks to the other residents."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from voice_agent.persona.scenes import DAYS, Clock, Days
from voice_agent.persona.text import clean
from voice_agent.tomlfile import Table

MAX_PHRASE_CHARACTERS = 300
Move = Literal["hello", "tell", "glad", "sorry", "wonder", "invite", "accept", "decline", "grumble", "mend", "bye"]
# What a line of that move must hold, or the other would have nothing to answer.
_NEEDS = {"tell": "{news}", "invite": "{plan}"}


def one_line(value: Any) -> Any:
    return " ".join(clean(value).split()) if isinstance(value, str) else value


def _key(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,40}", text := unicodedata.normalize("NFKC", text).strip().casefold()):
        raise ValueError("it should be up to 40 letters, digits, hyphens and underscores")
    return text


OneOrMany = BeforeValidator(lambda value: (value,) if isinstance(value, str | dict) else value)
Key = Annotated[str, AfterValidator(_key)]
Phrase = Annotated[str, StringConstraints(min_length=1, max_length=MAX_PHRASE_CHARACTERS), BeforeValidator(one_line)]


class Words(Table):
    """One thing in both languages. A plain text, or one language alone, stands for both."""

    en: Phrase
    zh: Phrase

    @model_validator(mode="before")
    @classmethod
    def _for_both(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"en": value, "zh": value}
        if not isinstance(value, dict):
            raise ValueError('it should be a text, or { en = "...", zh = "..." }')
        given = {str(key).lower(): text for key, text in value.items()}
        return dict.fromkeys(("en", "zh"), given.get("en", given.get("zh"))) | given

    def __getitem__(self, language: str) -> str:
        return self.zh if language == "zh" else self.en


class Pastime(Table):
    doing: Words  # "feeding the gulls"
    # What may come of it, with no subject: "found a coin".
    joys: Annotated[tuple[Words, ...], Field(max_length=50), OneOrMany] = ()
    mishaps: Annotated[tuple[Words, ...], Field(max_length=50), OneOrMany] = ()


class Habit(Pastime):
    """Done `at` a time, or throughout a `scene` of the persona's, or with neither when there is time for it."""

    place: Key | None = None  # None is home
    at: Clock | None = None
    minutes: Annotated[int, Field(ge=15, le=720)] = 60
    days: Days = DAYS
    scene: Annotated[str, StringConstraints(max_length=40)] | None = None


class Routine(Table):
    home: Key | None = None
    wake: Clock = "07:00"
    sleep: Clock = "22:30"  # at or before `wake`, it is on the next day
    work: Annotated[tuple[Key, ...], Field(max_length=20), OneOrMany] = ()  # goods that it makes; none means any
    habits: Annotated[tuple[Habit, ...], Field(max_length=100)] = ()
    lines: dict[Move, Annotated[tuple[Phrase, ...], Field(max_length=100), OneOrMany]] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _check_lines(self) -> Self:
        for move, lines in self.lines.items():
            if move in _NEEDS and any(_NEEDS[move] not in line for line in lines):
                raise ValueError(f"each of lines.{move} should hold {_NEEDS[move]}")
        return self
