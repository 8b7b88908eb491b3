"""The JSON shapes that the routes and the commands share."""

from typing import Annotated, NotRequired, Self, cast

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.results import Hit
from voice_agent.memory.search_index import KINDS
from voice_agent.schema import ApiModel, IsoText, api_row
from voice_agent.settings import Name
from voice_agent.storage.items import Aside, Item, Kind, Scope
from voice_agent.storage.messages import Role

MAX_QUERY_CHARACTERS = 4000
MAX_RESULTS = 200
_NAME: TypeAdapter[str] = TypeAdapter(Name)


@api_row
class MemoryItem(TypedDict):
    """Only a message has `role` and `speaker`, and only a fact has `scope`, `key`, `situation` and `superseded`."""

    id: Annotated[str, Field(description="Unique for a user and persona, across all kinds.")]
    kind: Kind
    time: IsoText
    text: Annotated[str, Field(description="Of a message, only what was heard.")]
    pinned: bool
    permanent: Annotated[bool, Field(description="It does not sink in rank with time.")]
    uses: Annotated[int, Field(description="How many replies have recalled it.")]
    role: NotRequired[Role]
    speaker: NotRequired[str | None]
    scope: NotRequired[Scope | None]
    key: NotRequired[Annotated[str | None, Field(description="The latest fact with a key supersedes the others.")]]
    situation: NotRequired[Annotated[tuple[str, ...], Field(description="The words that bring up a scenario fact.")]]
    superseded: NotRequired[bool]
    quoted: NotRequired[Annotated[bool, Field(description="The fact is in the user's own words.")]]
    shared: NotRequired[Annotated[bool, Field(description="The user's other personas are told the fact too.")]]
    expires: NotRequired[Annotated[IsoText | None, Field(description="When a plan is over.")]]
    corrected: NotRequired[Annotated[bool, Field(description="The user has reworded the note.")]]
    aside: NotRequired[Annotated[Aside | None, Field(description="Why nothing is learned from the message.")]]
    sources: NotRequired[Annotated[tuple[str, ...], Field(description="The messages that it was derived from.")]]


def memory_item(item: Item) -> MemoryItem:
    shown = MemoryItem(
        id=item.id,
        kind=item.kind,
        time=item.time.isoformat(),
        text=item.text,
        pinned=item.pinned,
        permanent=item.permanent,
        uses=item.uses,
    )
    if item.kind == "message":
        return {**shown, "role": cast(Role, item.role), "speaker": item.speaker, "aside": item.aside}
    if item.kind == "fact":
        shown |= {"scope": item.scope, "key": item.key, "situation": item.situation, "superseded": item.superseded}
        shown |= {"quoted": item.origin == "quote", "shared": item.shared}
        shown |= {"expires": item.expires.isoformat() if item.expires else None}
    return {**shown, "sources": item.sources, "corrected": item.corrected is not None}


@api_row
class SearchResult(MemoryItem):
    score: Annotated[float, Field(description="Higher is better. Scores compare only within one search.")]


class SearchResults(ApiModel):
    results: list[SearchResult] = Field(description="Best first.")

    @classmethod
    def of(cls, hits: list[Hit]) -> Self:
        return cls(results=[SearchResult(**memory_item(hit.item), score=round(hit.score, 3)) for hit in hits])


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
