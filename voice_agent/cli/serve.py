"""`voice-agent` and `voice-agent serve`."""

import os
import platform
import secrets
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent import __version__
from voice_agent.cli.common import FLAGS, run, show_qr, tell, with_flags

if TYPE_CHECKING:
    from voice_agent.app import App

NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")]
_SAFE_TOKEN_CHARACTERS = 16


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
    from voice_agent.server import addresses
    from voice_agent.server import run as server
    from voice_agent.server.access import LocalKeys

    settings = app.settings
    app.settle_persona()
    with server.bind(settings.host, settings.port) as listener:
        token = addresses.owner_token(settings)
        keys = LocalKeys(spare_token=None if token else addresses.lasting_token(settings))
        # Under WSL the browser runs on Windows, which is not this account, and only the token lets it in.
        foreign_browser = "microsoft" in platform.release().lower()
        shown = token or (keys.spare_token if foreign_browser else None)
        tell("Starting voice-agent...")
        if not no_browser and _has_screen():
            keys.launch_code = secrets.token_hex(24) if token else None
            link = addresses.link(addresses.local_origin(settings), shown if foreign_browser else keys.launch_code)
            # Some launchers block until the browser quits.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        await server.serve(app, listener, token, lambda: announce(app, shown), keys)


def announce(app: "App", token: str | None) -> None:
    from voice_agent.server import addresses

    settings = app.settings
    for notice in (*app.notices, *app.start_notices):
        tell(notice.text)
    # A token of the user's own goes only to a terminal, since any other output may be a log.
    withheld = bool(settings.token) and not sys.stderr.isatty()
    shown = "YOUR_TOKEN" if withheld else token
    if token and (settings.public_url or not addresses.is_loopback(settings.host)):
        if len(token) < _SAFE_TOKEN_CHARACTERS:
            tell(f"That token is short enough to guess. Use {_SAFE_TOKEN_CHARACTERS} random characters or more.")
        link = addresses.link(addresses.public_origin(settings), shown)
        if not withheld:
            show_qr(link)
        tell(f"On your phone: {link}")
        if not settings.public_url and (others := addresses.hosts(settings)[1:]):
            tell(f"If that does not open, try {' or '.join(others)} as the address.")
        if not (settings.public_url or settings.tls_cert):
            tell("The browser will warn once, as this server made its own certificate. Choose to go on.")
        tell("This link is the owner's. For anyone else: voice-agent members add NAME")
    tell(f"Ready at {addresses.link(addresses.local_origin(settings), shown)} (Ctrl+C stops it)")


def _has_screen() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
