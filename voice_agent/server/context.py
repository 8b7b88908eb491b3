"""What routes depend on, and who is calling them.

A route is the owner's alone unless it is marked, and a marked one takes its user from the caller:

    @router.get("/things")
    @for_members
    async def things(user: TheUser) -> ...:  # reads ?user=

    @router.post("/things")
    @for_members
    async def add(body: Thing, caller: TheCaller, app: TheApp) -> ...:
        conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Response
from starlette.requests import HTTPConnection

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.memory.wire import read_user
from voice_agent.storage.members import LOCAL_USER, Member
from voice_agent.transport.connections import ConnectionManager
from voice_agent.transport.limits import redacted

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
OWNER_ONLY = "Only this server's owner may do that."
_OPEN: set[Callable[..., Any]] = set()


@dataclass(frozen=True)
class Caller:
    membership: Member | None = None  # the owner has none
    chosen_persona: str | None = None  # a member's own choice

    @property
    def member(self) -> str | None:
        return self.membership.name if self.membership else None

    @property
    def is_owner(self) -> bool:
        return self.member is None

    def user(self, named: str | None = None) -> str:
        """The owner may name any user. A member is always themselves."""
        return self.member or named or LOCAL_USER

    def persona(self, named: str | None = None) -> str | None:
        """None stands for the persona in the settings."""
        return named or self.chosen_persona

    def worded(self, code: str, text: str) -> str:
        """A failure's text, as this caller may see it."""
        return text if self.is_owner else redacted(code, text)


def for_members(endpoint: Endpoint) -> Endpoint:
    """Open a route to members. It must act only for `Caller.user`, and show no key, URL or path."""
    _OPEN.add(endpoint)
    return endpoint


def file_response(*media_types: str) -> dict[str, Any]:
    """The options of a route that answers with a file, so that the schema does not call it JSON."""
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}


async def _caller(connection: HTTPConnection) -> Caller:
    caller: Caller = connection.scope["caller"]
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]


async def admit(connection: HTTPConnection, caller: TheCaller) -> None:
    """Every route depends on this."""
    if not caller.is_owner and connection.scope["endpoint"] not in _OPEN:
        raise VoiceAgentError(OWNER_ONLY, "owner_only")


async def _user(caller: TheCaller, user: str = "") -> str:
    """An empty value is the same as none."""
    return caller.user(read_user(user) if user else None)


async def _app(connection: HTTPConnection) -> App:
    app: App = connection.app.state.app
    return app


def require_ready(app: App) -> App:
    if not app.ready:
        raise VoiceAgentError("The models are still loading. /healthz shows how far they are.", "not_ready")
    return app


async def _ready_app(app: Annotated[App, Depends(_app)]) -> App:
    return require_ready(app)


async def _connections(connection: HTTPConnection) -> ConnectionManager:
    connections: ConnectionManager = connection.app.state.connections
    return connections


TheUser = Annotated[str, Depends(_user)]
TheApp = Annotated[App, Depends(_app)]
ReadyApp = Annotated[App, Depends(_ready_app)]
TheConnections = Annotated[ConnectionManager, Depends(_connections)]
