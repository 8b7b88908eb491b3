"""`voice-agent lists`."""

from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, print_json, run, tell, with_flags
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.features.lists.store import ItemList, Lists

cli = typer.Typer(help="Show and edit lists and notes.", no_args_is_help=True, rich_markup_mode=None)
_NAME_HELP = "shopping, todo, notes, or a name of your own."
ListName = Annotated[str, typer.Argument(metavar="LIST", help=_NAME_HELP)]
Ids = Annotated[list[int], typer.Argument(help="The items' numbers, as `show` prints them.")]
User = Annotated[str | None, typer.Option("--user", help="Whose lists; the local user's by default.")]


@cli.command()
@with_flags()
def show(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[LIST]", help=_NAME_HELP)] = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Print one list, or all of them."""
    from voice_agent.features.lists.schemas import NamedList

    async def work(app: "App") -> None:
        lists, whose = _open(app, user)
        shown = [await _one(lists, whose, name)] if name else await lists.all(whose)
        if as_json:
            print_json([NamedList.model_validate(each) for each in shown])
            return
        for each in shown:
            print(each.name)
            for item in each.items:
                print(f"  {item.id:>4} [{'x' if item.done else ' '}] {item.text}")

    run(context, work)


@cli.command()
@with_flags()
def add(
    context: typer.Context,
    name: ListName,
    items: Annotated[list[str], typer.Argument(help="One argument for each.")],
    user: User = None,
) -> None:
    """Add items. The list is made if need be."""

    async def work(app: "App") -> None:
        lists, whose = _open(app, user)
        tell(f"Added {len((await lists.add(whose, name, items)).after)} of {len(items)}.")

    run(context, work)


@cli.command()
@with_flags()
def tick(context: typer.Context, name: ListName, ids: Ids, user: User = None) -> None:
    """Tick items off."""

    async def work(app: "App") -> None:
        lists, whose = _open(app, user)
        await _one(lists, whose, name, ids)
        await lists.edit(whose, name, ids, done=True)

    run(context, work)


@cli.command()
@with_flags()
def remove(context: typer.Context, name: ListName, ids: Ids, user: User = None) -> None:
    """Remove items."""

    async def work(app: "App") -> None:
        lists, whose = _open(app, user)
        await _one(lists, whose, name, ids)
        await lists.remove(whose, name, ids)

    run(context, work)


@cli.command()
@with_flags()
def clear(context: typer.Context, name: ListName, user: User = None) -> None:
    """Empty a built-in list, or delete one of your own."""

    async def work(app: "App") -> None:
        lists, whose = _open(app, user)
        await _one(lists, whose, name)
        for item in (await lists.remove(whose, name, None, whole=True)).before:
            print(f"Removed: {item.text}")

    run(context, work)


def _open(app: "App", user: str | None) -> tuple["Lists", str]:
    from voice_agent.features.lists.feature import lists_of
    from voice_agent.memory.wire import read_user
    from voice_agent.storage.members import LOCAL_USER

    return lists_of(app), read_user(user) if user else LOCAL_USER


async def _one(lists: "Lists", user: str, name: str, ids: list[int] | None = None) -> "ItemList":
    """It must exist, and hold all of `ids`."""
    from voice_agent.features.lists.store import key_of

    found = next((each for each in await lists.all(user) if each.key == key_of(name)), None)
    if found is None:
        raise VoiceAgentError(f"There is no list named {name[:80]!r}.", "not_found")
    if unknown := set(ids or ()) - {item.id for item in found.items}:
        raise VoiceAgentError(f"That list has no item {min(unknown)}. Nothing was changed.", "not_found")
    return found
