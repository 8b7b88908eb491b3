"""The JSON shapes that the routes and the commands share."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from voice_agent.errors import VoiceAgentError
from voice_agent.memory.results import Hit
from voice_agent.memory.search_index import KINDS
from voice_agent.settings import Name
from voice_agent.storage.items import Item, Kind

MAX_QUERY_CHARACTERS = 4000
MAX_RESULTS = 200
_NAME: TypeAdapter[str] = TypeAdapter(Name)


def item_json(item: Item) -> dict[str, Any]:
    shown: dict[str, Any] = {"id": item.id, "kind": item.kind, "time": item.time.isoformat(), "text": item.text}
    shown |= {"pinned": item.pinned, "permanent": item.permanent, "uses": item.uses}
    if item.kind == "message":
        return shown | {"role": item.role, "speaker": item.speaker}
    if item.kind == "fact":
        shown |= {"scope": item.scope, "key": item.key, "situation": item.situation, "superseded": item.superseded}
    return shown | {"sources": item.sources}


def hits_json(hits: list[Hit]) -> dict[str, Any]:
    return {"results": [item_json(hit.item) | {"score": round(hit.score, 3)} for hit in hits]}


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
