"""The socket over which a page says what it is sharing, and is asked for a frame. docs/vision.md has its messages."""

import asyncio
import base64
import io
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from pydantic import Field, RootModel, ValidationError

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.features.vision.feature import VisionFeature
from voice_agent.features.vision.sharing import OpenPage, SharedSource
from voice_agent.schema import ApiModel
from voice_agent.server.context import TheApp, TheCaller, TheUser, for_members

router = APIRouter()

MAX_FRAME_CHARACTERS = 960_000  # 720 kB in base64, which fits in one message of the socket
MAX_FRAME_SIDE = 2048  # pixels


class ShareMessage(ApiModel):
    type: Literal["share"]
    sources: list[SharedSource] = Field(max_length=4)
    added: bool = False


class StopMessage(ApiModel):
    type: Literal["stop"]
    source: SharedSource


class FrameMessage(ApiModel):
    type: Literal["frame"]
    jpeg: str | None = Field(max_length=MAX_FRAME_CHARACTERS, repr=False)


class VisionMessage(RootModel[Annotated[ShareMessage | StopMessage | FrameMessage, Field(discriminator="type")]]):
    model_config = ApiModel.model_config


@router.websocket("/vision")
@for_members
async def vision(socket: WebSocket, user: TheUser, caller: TheCaller, app: TheApp) -> None:
    async def send(event: dict[str, object]) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # it has closed, and is about to leave
            await socket.send_json(event)

    sharing, page = app.feature(VisionFeature).sharing, OpenPage(send)
    await socket.accept()
    try:
        await sharing.join(user, page)
        while (received := await socket.receive())["type"] != "websocket.disconnect":
            if caller.membership and not await app.members.still_holds(caller.membership):
                raise VoiceAgentError("This link no longer works.", "unauthorized")
            await _take(app, user, page, received.get("text") or "")
    except VoiceAgentError as error:
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close(status.WS_1008_POLICY_VIOLATION, caller.worded(error.code, str(error))[:100])
    finally:
        await sharing.leave(user, page)


async def _take(app: App, user: str, page: OpenPage, text: str) -> None:
    feature = app.feature(VisionFeature)
    match _read(text):
        case ShareMessage(sources=sources, added=added):
            await feature.sharing.share(user, page, sources, added)
            if added:
                app.skills.runner.spawn(_get_ready(app, user, page), patient=False)
        case StopMessage(source=source):
            await feature.sharing.tell(user, {"type": "stop", "source": source})
        case FrameMessage(jpeg=jpeg) if page.frame:
            if jpeg and not await asyncio.to_thread(_is_small_jpeg, jpeg):
                raise VoiceAgentError(
                    f"A frame is a JPEG in base64, of up to {MAX_FRAME_SIDE} pixels a side.", "invalid"
                )
            page.give(jpeg)


async def _get_ready(app: App, user: str, page: OpenPage) -> None:
    feature = app.feature(VisionFeature)
    if await feature.model.is_missing():
        await page.send({"type": "no-model"})
    await feature.router.warm(app.profile(user).usual_language)


def _read(text: str) -> ShareMessage | StopMessage | FrameMessage:
    try:
        return VisionMessage.model_validate_json(text).root
    except ValidationError as error:
        if error.errors()[0]["type"] == "string_too_long":
            raise VoiceAgentError(
                f"A frame is limited to {MAX_FRAME_CHARACTERS * 3 // 4000} kB.", "too_large"
            ) from None
        raise VoiceAgentError("A message should be JSON of the type share, stop or frame.", "invalid") from None


def _is_small_jpeg(encoded: str) -> bool:
    from PIL import Image

    with suppress(ValueError, OSError, Image.DecompressionBombError):
        picture = Image.open(io.BytesIO(base64.b64decode(encoded, validate=True)), formats=["JPEG"])
        return max(picture.size) <= MAX_FRAME_SIDE
    return False
