"""What routes depend on."""

from typing import Annotated

from fastapi import Depends, Request

from voice_agent.app import App
from voice_agent.errors import VoiceAgentError
from voice_agent.transport.switchboard import Switchboard


async def _app(request: Request) -> App:
    app: App = request.app.state.app
    return app


async def _ready_app(app: Annotated[App, Depends(_app)]) -> App:
    if not app.ready:
        raise VoiceAgentError("The models are still loading. /healthz shows how far they are.", "not_ready")
    return app


async def _switchboard(request: Request) -> Switchboard:
    switchboard: Switchboard = request.app.state.switchboard
    return switchboard


TheApp = Annotated[App, Depends(_app)]
ReadyApp = Annotated[App, Depends(_ready_app)]
TheSwitchboard = Annotated[Switchboard, Depends(_switchboard)]
