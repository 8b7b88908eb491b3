"""`voice-agent members`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, print_json, run, show_qr, tell, with_flags

if TYPE_CHECKING:
    from voice_agent.app import App
    from voice_agent.storage.members import Member

cli = typer.Typer(help="Give and take back the household's links.", no_args_is_help=True, rich_markup_mode=None)
_ADDRESS = ("host", "port", "public_url")


@cli.command()
@with_flags(*_ADDRESS)
def add(
    context: typer.Context,
    name: str,
    returning: Annotated[
        bool, typer.Option("--returning", help="A removed member, who gets their history back.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a member, and print their link. It is shown only this once."""
    from voice_agent import erasure

    _invite(context, lambda app: erasure.add_member(app, name, returning), as_json)


@cli.command()
@with_flags(*_ADDRESS)
def renew(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Print a new link for a member. The old one stops working."""
    _invite(context, lambda app: app.members.renew(name), as_json)


@cli.command("list")
@with_flags()
def list_members(context: typer.Context, as_json: AsJson = False) -> None:
    """List the members, and when each one's link was made."""
    from voice_agent.server.addresses import MemberInfo

    members = run(context, lambda app: app.members.listing())
    if as_json:
        print_json(list(map(MemberInfo.of, members)))
        return
    for member in members:
        print(f"{member.issued.astimezone():%Y-%m-%d}  {member.name}")
    if not members:
        tell("There are no members. Add one with: voice-agent members add NAME")


@cli.command()
@with_flags()
def revoke(context: typer.Context, name: str) -> None:
    """Stop a member's link, and end their call. What is remembered of them stays."""
    member = run(context, lambda app: app.members.revoke(name))
    tell(f"{member.name}'s link no longer works. Their data is kept: see `voice-agent removed --help`.")


def _invite(context: typer.Context, issue: Callable[["App"], Awaitable[tuple["Member", str]]], as_json: bool) -> None:
    from voice_agent.server import addresses

    async def work(app: "App") -> None:
        settings = app.settings
        # The server's own flags are not known here, but it has noted where it could be reached.
        told = settings.public_url or any(map(app.configuration.is_given, _ADDRESS))
        last = None if told else addresses.read_access_file(settings.data_dir).address
        invitation = addresses.invitation(*await issue(app), last or addresses.public_origin(settings))
        if as_json:
            print_json(invitation)
            return
        show_qr(invitation.link)
        print(invitation.link, flush=True)
        tell(f"Give this link to {invitation.name} alone. It cannot be shown again.")
        if not (last or settings.public_url) and addresses.is_loopback(settings.host):
            tell("It works while the server runs with --host 0.0.0.0.")

    run(context, work)
