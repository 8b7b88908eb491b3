"""Reading and editing lists. A list is named in the path by its key or by any of its names."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StrictBool

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.features.lists.feature import lists_of
from voice_agent.features.lists.schemas import NamedList
from voice_agent.features.lists.skill import ListSkill, line_about
from voice_agent.features.lists.store import BUILT_IN, MOST_ITEMS, ListChange, key_of, title_of
from voice_agent.server.context import TheApp, TheUser, for_members
from voice_agent.server.presses import log_press
from voice_agent.skills import Answer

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
async def delete_list(name: str, app: TheApp, user: TheUser, response: Response, only_done: bool = False) -> None:
    """A built-in list is emptied. With `only_done`, any list loses only what is ticked off."""
    found = await _one(app, user, name)
    ids = [item.id for item in found.items if item.done] if only_done else None
    change = await lists_of(app).remove(user, found.name, ids, whole=not only_done)
    line = "did_remove" if only_done else "did_clear" if found.key in BUILT_IN else "did_delete"
    if change.before or line == "did_delete":
        await _log(app, user, line, change, response)


@router.patch("/lists/{name}/{id}")
@for_members
async def change_list_item(name: str, id: int, body: ListItemChange, app: TheApp, user: TheUser) -> NamedList:
    if not (await lists_of(app).edit(user, name, [id], body.done, body.text)).before:
        raise _no_item()
    return await _one(app, user, name)


@router.delete("/lists/{name}/{id}", status_code=204)
@for_members
async def remove_list_item(name: str, id: int, app: TheApp, user: TheUser, response: Response) -> None:
    change = await lists_of(app).remove(user, (await _one(app, user, name)).name, [id])
    if not change.before:
        raise _no_item()
    await _log(app, user, "did_remove", change, response)


async def _log(app: App, user: str, key: str, change: ListChange, response: Response) -> None:
    language = app.profile(user).usual_language
    line = line_about(language, key, change.before, title_of(change.name, language))
    await log_press(app, user, ListSkill.name, language, Answer(line, undo=change.packed()), response)


async def _one(app: App, user: str, name: str) -> NamedList:
    for each in await lists_of(app).all(user):
        if each.key == key_of(name):
            return NamedList.model_validate(each)
    raise VoiceAgentError("There is no such list.", "not_found")


def _no_item() -> VoiceAgentError:
    return VoiceAgentError("There is no such item on that list. It may have been removed already.", "not_found")
