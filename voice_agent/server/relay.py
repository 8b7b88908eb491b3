"""Reaching a call from a route, whichever server holds it."""

from collections.abc import Awaitable, Callable, Collection, Coroutine
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, get_type_hints

from pydantic import BaseModel, TypeAdapter

from voice_agent.app import App
from voice_agent.storage.members import LOCAL_USER
from voice_agent.transport.connections import ConnectionManager

P = ParamSpec("P")
M = TypeVar("M", bound=BaseModel)
_ACTIONS: dict[str, Callable[..., Awaitable[BaseModel | None]]] = {}


def where_the_call_is(
    action: Callable[Concatenate[App, ConnectionManager, P], Awaitable[M | None]],
) -> Callable[Concatenate[App, ConnectionManager, P], Coroutine[Any, Any, M | None]]:
    """The action returns None if this server does not hold the call, and the other servers then try it.

    Its other arguments are JSON values. It gives None if no server holds the call.
    """
    name = f"{action.__module__}.{action.__name__}"
    _ACTIONS[name] = action

    async def anywhere(app: App, connections: ConnectionManager, /, *values: P.args, **named: P.kwargs) -> M | None:
        result = await action(app, connections, *values, **named)
        if result is None and (answer := await app.database.peers.find(name, values=values, named=named)) is not None:
            result = TypeAdapter(get_type_hints(action)["return"]).validate_python(answer)
        return result

    return anywhere


async def bring_calls_in_line(app: App, connections: ConnectionManager, changes: Collection[str]) -> None:
    """With these settings, which have just been changed."""
    for call in connections.calls():
        if "persona" in changes and call.conversation.user == LOCAL_USER:
            call.switch(await app.conversation())
        if "voice" in changes:
            call.voice_changed()


def answer_other_servers(app: App, connections: ConnectionManager) -> None:
    async def act(name: str, values: list[Any], named: dict[str, Any]) -> Any:
        result = await _ACTIONS[name](app, connections, *values, **named)
        return result and result.model_dump(mode="json")

    peers = app.database.peers
    for name in _ACTIONS:
        peers.on(name, partial(act, name))
    peers.on("settings", partial(bring_calls_in_line, app, connections))  # after the app has taken them on
    connections.share_users(peers)
