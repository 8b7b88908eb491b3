"""The conversation in writing."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Request
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, Field
from sqlalchemy import Connection
from starlette.background import BackgroundTask

from voice_agent.dialogue import asking_again, pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.wire import (
    HistoryMessage,
    MessageEvent,
    MessageRemovedEvent,
    MessageText,
    NewMessageId,
    history_message,
)
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import Status
from voice_agent.schema import ApiModel, absent_if_none
from voice_agent.server.context import Caller, ReadyApp, TheApp, TheCaller, TheConnections, for_members
from voice_agent.server.hangups import unless_hung_up
from voice_agent.settings import Name
from voice_agent.storage import changes, skills

router = APIRouter()
Accept = Annotated[str, Header()]


class Parties(BaseModel):
    user: Name | None = None
    persona: Name | None = None


class ChatRequest(Parties):
    message: MessageText
    message_id: NewMessageId | None = Field(None, description="Your own, so that sending it twice stores it once.")


class RedoRequest(Parties):
    message_id: Name | None = Field(None, description="It is refused unless this is the user's last message.")


class Correction(RedoRequest):
    message: MessageText


class ActionRequest(BaseModel):
    action: Name
    user: Name | None = None


class HistoryQuery(Parties):
    limit: Annotated[int, Query(ge=1, le=1000)] = 50
    before: Name | None = None


class HistoryPage(ApiModel):
    messages: list[HistoryMessage] = Field(description="Oldest first.")
    more: bool = Field(description="There are older ones. Ask with `before` and the first one's id.")


class ChangeMarks(ApiModel):
    """Each mark is opaque, and differs from the one before whenever what it stands for may have changed."""

    user: str
    persona: str = Field(description="The id of the one in use.")
    messages: str
    actions: str = Field(description="For the skills' log, and so for reminders and lists.")


class ChatReply(ApiModel):
    reply: str
    emotion: str | None = Field(description="The one that the persona tagged its reply with.")
    messages: list[HistoryMessage] = Field(description="The question and the answer, as they were stored.")
    skill: str | None = absent_if_none("The skill that answered, if one did.")


class ActionReply(ChatReply):
    status: Status


class SpokenActionReply(ApiModel):
    """The user is in a call with this persona, and the reaction comes over that."""

    reply: str | None = Field(description="Null unless the reaction is a set line.")
    messages: list[HistoryMessage] = Field(description="Always empty.")
    status: Status


class DeltaEvent(ApiModel):
    """The next piece of the reply."""

    type: Literal["delta"] = "delta"
    text: str


class DoneEvent(ApiModel):
    type: Literal["done"] = "done"
    reply: str
    skill: str | None = absent_if_none("The skill that answered, if one did.")


class ErrorEvent(ApiModel):
    """In place of `done`. What was sent before it is kept."""

    type: Literal["error"] = "error"
    code: str
    detail: str


ChatEvent = MessageEvent | MessageRemovedEvent | DeltaEvent | DoneEvent | ErrorEvent
_WHOLE_OR_STREAMED: dict[str, Any] = {
    "response_model": ChatReply,
    "responses": {200: {"content": {"text/event-stream": {"schema": {"$ref": "#/components/schemas/ChatEvent"}}}}},
}


@router.post("/chat", **_WHOLE_OR_STREAMED)
@for_members
async def chat(
    body: ChatRequest, request: Request, caller: TheCaller, app: ReadyApp, accept: Accept = ""
) -> ChatReply | EventSourceResponse:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    exchange = await asking_again.ask_once(conversation, body.message, body.message_id)
    return await _respond(exchange, request, accept, caller)


@router.post("/chat/correct", **_WHOLE_OR_STREAMED)
@for_members
async def correct(
    body: Correction, request: Request, caller: TheCaller, app: ReadyApp, accept: Accept = ""
) -> ChatReply | EventSourceResponse:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    exchange = await asking_again.redo(conversation, body.message, body.message_id)
    return await _respond(exchange, request, accept, caller)


@router.post("/chat/regenerate", **_WHOLE_OR_STREAMED)
@for_members
async def regenerate(
    body: RedoRequest, request: Request, caller: TheCaller, app: ReadyApp, accept: Accept = ""
) -> ChatReply | EventSourceResponse:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    return await _respond(await asking_again.redo(conversation, None, body.message_id), request, accept, caller)


@router.post("/personas/{id}/actions")
@for_members
async def act(
    id: str, body: ActionRequest, request: Request, caller: TheCaller, app: ReadyApp, connections: TheConnections
) -> ActionReply | SpokenActionReply:
    """The reaction is spoken if the user is in a call with this persona."""
    conversation = await app.conversation(caller.user(body.user), id)
    exchange = await pipeline.act(conversation, body.action)

    async def status() -> Status:
        return await app.life.status(conversation.user, app.personas.get(id))

    if call := next((call for call in connections.calls() if call.conversation is conversation), None):
        call.play(exchange)
        await exchange.stored()
        script = exchange.moment.script if exchange.moment else None
        return SpokenActionReply(reply=script, messages=[], status=await status())
    exchange.commit()
    return ActionReply(**dict(await _whole(exchange, request)), status=await status())


@router.get("/history")
@for_members
async def history(query: Annotated[HistoryQuery, Query()], caller: TheCaller, app: TheApp) -> HistoryPage:
    conversation = await app.conversation(caller.user(query.user), caller.persona(query.persona))
    messages = await conversation.log.latest(query.limit + 1, query.before)
    return HistoryPage(messages=list(map(history_message, messages[-query.limit :])), more=len(messages) > query.limit)


@router.get("/changes")
@for_members
async def change_marks(query: Annotated[Parties, Query()], caller: TheCaller, app: TheApp) -> ChangeMarks:
    """It is read from the database, so it shows what any server or command has done. It is cheap enough to poll."""
    user, persona = caller.user(query.user), app.personas.get(caller.persona(query.persona) or app.persona_name)

    def read(connection: Connection) -> ChangeMarks:
        version = changes.version(connection, user, persona.id)
        return ChangeMarks(
            user=user,
            persona=persona.id,
            messages=f"{version.partition}.{version.revision}" if version else "",
            actions=" ".join(f"{run.id}.{run.outcome}" for run in skills.latest(connection, user, 1)),
        )

    return await app.database.read(read)


async def _respond(
    exchange: Exchange, request: Request, accept: str, caller: Caller
) -> ChatReply | EventSourceResponse:
    exchange.commit()
    await exchange.stored()
    if "text/event-stream" not in accept.lower():
        return await _whole(exchange, request)
    # Not a route that yields: FastAPI reads those ahead, so words that were never sent would be stored as read.
    frames = _frames(exchange, caller)

    async def close() -> None:
        await frames.aclose()  # Starlette leaves the generator open when the reader hangs up

    return EventSourceResponse(frames, background=BackgroundTask(close))


async def _whole(exchange: Exchange, request: Request) -> ChatReply:
    """The reply stops if the caller hangs up."""
    chunks: list[str] = []

    async def write() -> None:
        async for chunk in write_reply(exchange):
            chunks.append(chunk)

    await unless_hung_up(request, write())
    reply = "".join(chunks).strip()
    messages = [history_message(message) for message in (exchange.question, exchange.answer) if message]
    return ChatReply(reply=reply, emotion=exchange.emotion, messages=messages, skill=exchange.skill)


async def _frames(exchange: Exchange, caller: Caller) -> AsyncGenerator[bytes, None]:
    assert exchange.question
    yield _frame(MessageEvent(message=history_message(exchange.question)))
    removed_at_once = exchange.removed
    for id in removed_at_once:
        yield _frame(MessageRemovedEvent(id=id))
    text = ""
    try:
        async with aclosing(write_reply(exchange)) as reply:
            async for chunk in reply:
                text += chunk
                yield _frame(DeltaEvent(text=chunk))
        ending: ChatEvent = DoneEvent(reply=text.strip(), skill=exchange.skill)
    except VoiceAgentError as error:
        ending = ErrorEvent(code=error.code, detail=caller.worded(error.code, str(error)))
    for id in () if removed_at_once else exchange.removed:
        yield _frame(MessageRemovedEvent(id=id))
    if exchange.answer:
        yield _frame(MessageEvent(message=history_message(exchange.answer)))
    yield _frame(ending)


def _frame(event: ChatEvent) -> bytes:
    """In ASCII, since some clients split lines at U+2028 and the like."""
    return format_sse_event(data_str=json.dumps(event.model_dump(mode="json")))
