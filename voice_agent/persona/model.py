"""What a persona is: the fields of persona.toml."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from tts.languages import language_code
from voice_agent.persona.lore_keys import separate_keys
from voice_agent.persona.routine import Routine, one_line
from voice_agent.persona.scenes import Scenes
from voice_agent.persona.text import clean, language_of
from voice_agent.tomlfile import Table

EMOTIONS = ("calm", "happy", "excited", "sad", "angry", "surprised", "tired", "hungry")
MAX_NAME_CHARACTERS = 80
MAX_LORE_ENTRIES = 5000
MAX_MEMORIES, MAX_MEMORY_CHARACTERS = 1000, 500
PICTURE_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".avif": "image/avif",
}


def _text(value: Any) -> Any:
    return clean(value) if isinstance(value, str) else value


def _optional(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _several(value: Any) -> Any:
    """One text stands for a list of one, and the blank rows of a form for nothing."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        raise ValueError('it should be a list of texts, such as ["one", "two"]')
    return [item for item in items if _text(item) != ""]


def _id(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", text.casefold()):
        raise ValueError("it should be up to 64 letters, digits, hyphens and underscores")
    return text.casefold()


def _own_file(value: Any, example: str) -> Path:
    path = PurePosixPath(clean(value).replace("\\", "/") if isinstance(value, str) else "")
    if path.is_absolute() or ".." in path.parts or ":" in str(path):
        raise ValueError(f"it should be a file in the persona's own folder, such as {example}")
    return Path(path)


def _vrm(value: Any) -> Path:
    path = _own_file(value, "model.vrm")
    if path.suffix.lower() != ".vrm":
        raise ValueError("it should be the name of a file that ends in .vrm")
    return path


def _picture(value: Any) -> Path:
    path = _own_file(value, "avatar.png")
    if path.suffix.lower() == ".vrm":
        raise ValueError("it should be a picture; a VRM model goes in the field vrm")
    if path.suffix.lower() not in PICTURE_TYPES:
        raise ValueError(f"it should be the name of a picture that ends in one of {' '.join(PICTURE_TYPES)}")
    return path


def _emotion(text: str) -> str:
    if text.lower() not in EMOTIONS:
        raise ValueError(f"it should be one of {', '.join(EMOTIONS)}")
    return text.lower()


Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_CHARACTERS), BeforeValidator(one_line)]
OptionalName = Annotated[Name | None, BeforeValidator(_optional)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_several)]
Keys = Annotated[Texts, AfterValidator(separate_keys)]
Memories = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=MAX_MEMORY_CHARACTERS), BeforeValidator(one_line)], ...],
    Field(max_length=MAX_MEMORIES),
    BeforeValidator(_several),
]
Count = Annotated[int, Field(ge=0, le=1_000_000_000)]
Rank = Annotated[int, Field(ge=-1_000_000_000, le=1_000_000_000)]
Picture = Annotated[Path, BeforeValidator(_picture)]


class LoreEntry(Table):
    name: Text = ""
    keys: Keys = ()
    content: Text
    secondary_keys: Keys = ()
    secondary_logic: Literal["any", "all", "not_any", "not_all"] = "any"
    exclude_keys: Keys = ()
    enabled: bool = True
    constant: bool = False
    case_sensitive: bool = False
    whole_words: bool = True
    order: Rank = 100
    priority: Rank | None = None
    probability: Annotated[int, Field(ge=0, le=100)] = 100
    scan_depth: Count | None = None
    sticky: Count = 0  # further messages for which a match holds
    group: Text = ""
    exclude_recursion: bool = False
    prevent_recursion: bool = False
    id: Count | None = None  # in the book that it came from, by which an export finds the rest of that entry


class Good(Table):
    name: Name
    aliases: Annotated[tuple[Name, ...], Field(max_length=20), BeforeValidator(_several)] = ()
    price: Count  # credits
    stock: Count = 0
    description: Text = ""
    food: bool = False


class Persona(Table):
    """As parsed, its pictures are relative to its folder. The library hands them out as absolute paths."""

    id: Annotated[Name, AfterValidator(_id)]
    name: Name
    aliases: Annotated[tuple[Name, ...], Field(max_length=50), BeforeValidator(_several)] = ()
    nickname: OptionalName = None
    language: Annotated[str, AfterValidator(language_code)] = "en"
    voice: OptionalName = None
    fallback_voice: OptionalName = None
    narrator_voice: OptionalName = None
    avatar: Annotated[Picture | None, BeforeValidator(_optional)] = None
    vrm: Annotated[Annotated[Path, BeforeValidator(_vrm)] | None, BeforeValidator(_optional)] = None
    vitals: bool = False
    story: bool = False
    description: Text = ""
    notes: Text = ""
    backstory: Text = ""
    temperament: Text = ""
    speaking_style: Text = ""
    values: Texts = ()
    expertise: Texts = ()
    catchphrases: Texts = ()
    taboos: Texts = ()
    deflections: Texts = ()
    scenario: Text = ""
    instructions: Text = ""
    character_note: Text = ""
    final_instructions: Text = ""
    greetings: Texts = ()
    examples: Texts = ()
    memories: Memories = ()
    lore_scan_depth: Count = 2
    lore_budget: Count | None = None
    lore_recursive: bool = True
    attitudes: dict[Name, Text] = {}  # noqa: RUF012
    sprites: dict[Annotated[str, AfterValidator(_emotion)], Picture] = {}  # noqa: RUF012
    goods: Annotated[tuple[Good, ...], Field(max_length=200)] = ()
    lore: Annotated[tuple[LoreEntry, ...], Field(max_length=MAX_LORE_ENTRIES)] = ()
    scenes: Scenes | None = None
    routine: Routine | None = None

    @model_validator(mode="before")
    @classmethod
    def _guess_language(cls, values: Any) -> Any:
        """The first greeting is the best witness: many Chinese cards are described in English."""
        if not isinstance(values, dict) or _optional(values.get("language")) is not None:
            return values
        greetings = values.get("greetings")
        greeting = greetings[0] if isinstance(greetings, list | tuple) and greetings else greetings
        witnesses = (greeting, values.get("description"), values.get("name"))
        found = (language_of(text) for text in witnesses if isinstance(text, str))
        return values | {"language": next(filter(None, found), "en")}

    @property
    def names(self) -> tuple[str, ...]:
        """All that it answers to."""
        return self.name, *self.aliases

    def __hash__(self) -> int:
        """Caches are keyed by persona. This spares them hashing a lorebook, and equality tells versions apart."""
        return hash(self.id)
