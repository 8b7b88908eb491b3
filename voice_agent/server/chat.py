"""The conversation in writing."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

from voice_agent.dialogue import pipeline
from voice_agent.dialogue.chat import write_reply
from voice_agent.dialogue.events import MessageRemoved, MessageSaved
from voice_agent.dialogue.exchange import Exchange
from voice_agent.dialogue.wire import MessageText, event_json, message_json
from voice_agent.errors import VoiceAgentError
from voice_agent.persona.life import status_json
from voice_agent.server.context import Caller, ReadyApp, TheApp, TheCaller, TheConnections, for_members
from voice_agent.settings import Name

router = APIRouter()
Accept = Annotated[str, Header()]


class Parties(BaseModel):
    user: Name | None = None
    persona: Name | None = None


class ChatRequest(Parties):
    message: MessageText


class ActionRequest(BaseModel):
    action: Name
    user: Name | None = None


class HistoryQuery(Parties):
    limit: Annotated[int, Query(ge=1, le=1000)] = 50
    before: Name | None = None


@router.post("/chat")
@for_members
async def chat(body: ChatRequest, caller: TheCaller, app: ReadyApp, accept: Accept = "") -> Response:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    return await _respond(pipeline.ask(conversation, body.message), accept, caller)


@router.post("/chat/correct")
@for_members
async def correct(body: ChatRequest, caller: TheCaller, app: ReadyApp, accept: Accept = "") -> Response:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    return await _respond(await pipeline.redo(conversation, body.message), accept, caller)


@router.post("/chat/regenerate")
@for_members
async def regenerate(body: Parties, caller: TheCaller, app: ReadyApp, accept: Accept = "") -> Response:
    conversation = await app.conversation(caller.user(body.user), caller.persona(body.persona))
    return await _respond(await pipeline.redo(conversation), accept, caller)


@router.post("/personas/{id}/actions")
@for_members
async def act(
    id: str, body: ActionRequest, caller: TheCaller, app: ReadyApp, connections: TheConnections
) -> dict[str, Any]:
    """The reaction is spoken if the user is in a call with this persona."""
    conversation = await app.conversation(caller.user(body.user), id)
    exchange = await pipeline.act(conversation, body.action)
    call = next((call for call in connections.calls() if call.conversation is conversation), None)
    if call:
        call.play(exchange)
        await exchange.stored()
        answer: dict[str, Any] = {"reply": exchange.moment and exchange.moment.script, "messages": []}
    else:
        exchange.commit()
        answer = await _whole(exchange)
    return answer | {"status": status_json(await app.life.status(conversation.user, app.personas.get(id)))}


@router.get("/history")
@for_members
async def history(query: Annotated[HistoryQuery, Query()], caller: TheCaller, app: TheApp) -> dict[str, Any]:
    conversation = await app.conversation(caller.user(query.user), caller.persona(query.persona))
    messages = await conversation.log.latest(query.limit + 1, query.before)
    return {"messages": list(map(message_json, messages[-query.limit :])), "more": len(messages) > query.limit}


async def _respond(exchange: Exchange, accept: str, caller: Caller) -> Response:
    exchange.commit()
    await exchange.stored()
    if "text/event-stream" in accept.lower():
        stream = _server_sent(exchange, caller)

        async def close() -> None:
            await stream.aclose()  # Starlette leaves the generator open when the reader hangs up

        return StreamingResponse(stream, media_type="text/event-stream", background=BackgroundTask(close))
    return JSONResponse(await _whole(exchange))


async def _whole(exchange: Exchange) -> dict[str, Any]:
    reply = "".join([chunk async for chunk in write_reply(exchange)]).strip()
    messages = [message_json(message) for message in (exchange.question, exchange.answer) if message]
    return {"reply": reply, "emotion": exchange.emotion, "messages": messages} | _skill(exchange)


def _skill(exchange: Exchange) -> dict[str, Any]:
    return {"skill": exchange.skill} if exchange.skill else {}


async def _server_sent(exchange: Exchange, caller: Caller) -> AsyncGenerator[str, None]:
    def frame(data: dict[str, Any] | None) -> str:
        return f"data: {json.dumps(data)}\n\n"

    assert exchange.question
    yield frame(event_json(MessageSaved(exchange.question)))
    removed_at_once = exchange.removed
    for id in removed_at_once:
        yield frame(event_json(MessageRemoved(id)))
    ending: dict[str, Any] = {"type": "done", "reply": ""}
    try:
        async with aclosing(write_reply(exchange)) as reply:
            async for chunk in reply:
                ending["reply"] += chunk
                yield frame({"type": "delta", "text": chunk})
        ending |= {"reply": ending["reply"].strip()} | _skill(exchange)
    except VoiceAgentError as error:
        ending = {"type": "error", "code": error.code, "detail": caller.worded(error.code, str(error))}
    for id in () if removed_at_once else exchange.removed:
        yield frame(event_json(MessageRemoved(id)))
    if exchange.answer:
        yield frame(event_json(MessageSaved(exchange.answer)))
    yield frame(ending)
