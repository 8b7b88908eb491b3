"""`voice-agent` and `voice-agent serve`."""

import os
import secrets
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from voice_agent import __version__
from voice_agent.cli.common import FLAGS, run, tell, with_flags

if TYPE_CHECKING:
    from voice_agent.app import App

NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")]


@with_flags(*FLAGS)
def root(
    context: typer.Context,
    no_browser: NoBrowser = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A companion you talk to aloud. With no command, it runs the server and opens the page."""
    context.meta["no_browser"] = no_browser
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        run(context, lambda app: _serve(app, no_browser))


@with_flags(*FLAGS)
def serve(context: typer.Context, no_browser: NoBrowser = False) -> None:
    """Run the server and open the page."""
    run(context, lambda app: _serve(app, no_browser or context.meta["no_browser"]))


async def _serve(app: "App", no_browser: bool) -> None:
    from voice_agent.server import run as server
    from voice_agent.server.access import is_loopback

    settings = app.settings
    app.settle_persona()
    token = settings.token or (None if is_loopback(settings.host) else secrets.token_urlsafe(24))
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}/"
    link = f"{address}?token={quote(token, safe='')}" if token else address
    # A token of the user's own stays out of the output, which may be a log.
    shown = f"{address}?token=YOUR_TOKEN" if settings.token else link

    def announce() -> None:
        for notice in (*app.notices, *app.start_notices):
            tell(notice.text)
        tell(f"Ready at {shown} (Ctrl+C stops it)")

    with server.bind(settings.host, settings.port) as listener:
        tell("Starting voice-agent...")
        if not no_browser and _has_screen():
            # Some launchers block until the browser quits.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        await server.serve(app, listener, token, announce)


def _has_screen() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
