"""Reading and editing lists. A list is named in the path by its key or by any of its names."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.features.lists.feature import lists_of
from voice_agent.features.lists.schemas import NamedList
from voice_agent.features.lists.store import MOST_ITEMS, key_of
from voice_agent.server.context import TheApp, TheUser, for_members

router = APIRouter()


class NewListItems(BaseModel):
    items: Annotated[list[str], Field(max_length=MOST_ITEMS, description="With none, the list is only made.")] = []


class ListItemChange(BaseModel):
    """What is left out stays as it is."""

    text: str | None = None
    done: StrictBool | None = None


@router.get("/lists")
@for_members
async def all_lists(app: TheApp, user: TheUser) -> list[NamedList]:
    """The three built-in lists, and then the user's own."""
    return [NamedList.model_validate(each) for each in await lists_of(app).all(user)]


@router.post("/lists/{name:path}")  # so that a name with a slash is told why it will not do
@for_members
async def add_to_list(name: str, body: NewListItems, app: TheApp, user: TheUser) -> NamedList:
    """The list is made if need be. What is on it already is not added twice."""
    await lists_of(app).add(user, name, body.items)
    return await _one(app, user, name)


@router.delete("/lists/{name}", status_code=204)
@for_members
async def delete_list(name: str, app: TheApp, user: TheUser, only_done: bool = False) -> None:
    """A built-in list is emptied. With `only_done`, any list loses only what is ticked off."""
    found = await _one(app, user, name)
    ids = [item.id for item in found.items if item.done] if only_done else None
    await lists_of(app).remove(user, name, ids, whole=not only_done)


@router.patch("/lists/{name}/{id}")
@for_members
async def change_list_item(name: str, id: int, body: ListItemChange, app: TheApp, user: TheUser) -> NamedList:
    if not (await lists_of(app).edit(user, name, [id], body.done, body.text)).before:
        raise _no_item()
    return await _one(app, user, name)


@router.delete("/lists/{name}/{id}", status_code=204)
@for_members
async def remove_list_item(name: str, id: int, app: TheApp, user: TheUser) -> None:
    if not (await lists_of(app).remove(user, name, [id])).before:
        raise _no_item()


async def _one(app: App, user: str, name: str) -> NamedList:
    for each in await lists_of(app).all(user):
        if each.key == key_of(name):
            return NamedList.model_validate(each)
    raise VoiceAgentError("There is no such list.", "not_found")


def _no_item() -> VoiceAgentError:
    return VoiceAgentError("There is no such item on that list. It may have been removed already.", "not_found")
