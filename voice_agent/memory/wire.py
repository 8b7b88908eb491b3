"""The JSON shapes that the routes and the commands share."""

from typing import Any, Self

from pydantic import Field, TypeAdapter, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.results import Hit
from voice_agent.memory.search_index import KINDS
from voice_agent.schema import ApiModel, IsoTime
from voice_agent.settings import Name
from voice_agent.storage.items import Item, Kind, Scope
from voice_agent.storage.messages import Role

MAX_QUERY_CHARACTERS = 4000
MAX_RESULTS = 200
_NAME: TypeAdapter[str] = TypeAdapter(Name)
_ABSENT = object()
_OF_EVERY_KIND = ("id", "kind", "time", "text", "pinned", "permanent", "uses")
_OF_A_KIND = {"message": ("role", "speaker"), "fact": ("scope", "key", "situation", "superseded", "sources")}


def _by_kind(description: str) -> Any:
    """A field that only some kinds have. In those it may be null."""
    return Field(default_factory=lambda: _ABSENT, exclude_if=lambda value: value is _ABSENT, description=description)


class MemoryItem(ApiModel):
    id: str = Field(description="Unique for a user and persona, across all kinds.")
    kind: Kind
    time: IsoTime
    text: str = Field(description="Of a message, only what was heard.")
    pinned: bool
    permanent: bool = Field(description="It does not fade with age.")
    uses: int = Field(description="How many replies have recalled it.")
    role: Role = _by_kind("Messages only.")
    speaker: str | None = _by_kind("Messages only.")
    scope: Scope | None = _by_kind("Facts only.")
    key: str | None = _by_kind("Facts only. Of facts with the same key, the latest supersedes the others.")
    situation: tuple[str, ...] = _by_kind("Facts only. The words that bring up a scenario fact.")
    superseded: bool = _by_kind("Facts only.")
    sources: tuple[str, ...] = _by_kind("All but messages. The ids of the messages that it was derived from.")

    @classmethod
    def of(cls, item: Item, **more: Any) -> Self:
        names = _OF_EVERY_KIND + _OF_A_KIND.get(item.kind, ("sources",))
        return cls(**{name: getattr(item, name) for name in names}, **more)


class SearchResult(MemoryItem):
    score: float = Field(description="Higher is better. Scores compare only within one search.")


class SearchResults(ApiModel):
    results: list[SearchResult] = Field(description="Best first.")

    @classmethod
    def of(cls, hits: list[Hit]) -> Self:
        return cls(results=[SearchResult.of(hit.item, score=round(hit.score, 3)) for hit in hits])


def read_kinds(typed: list[str]) -> list[Kind]:
    """Each may hold several, with commas between. None at all means every kind."""
    names = {name.strip().lower() for each in typed for name in each.split(",")} - {""}
    if unknown := names.difference(KINDS):
        raise VoiceAgentError(f"{min(unknown)!r} is no kind of memory. Choose from {', '.join(KINDS)}.", "invalid")
    return [kind for kind in KINDS if kind in names]


def read_user(typed: str) -> str:
    try:
        return _NAME.validate_python(typed)
    except ValidationError:
        raise VoiceAgentError("A user's name has 1 to 80 characters, all printable.", "invalid") from None
