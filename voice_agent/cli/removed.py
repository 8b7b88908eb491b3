"""`voice-agent removed`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, Force, Yes, agreed, print_json, run, tell, with_flags, write_new
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App

cli = typer.Typer(
    help="Export or erase the data of removed members and deleted personas.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
RemovedName = Annotated[str, typer.Argument(help="As `removed list` prints it.")]


class MemberOrPersona(StrEnum):
    member = "member"
    persona = "persona"


@cli.command("list")
@with_flags()
def list_removed(context: typer.Context, as_json: AsJson = False) -> None:
    """List those whose data is still stored, and how many memories each has."""
    from voice_agent import erasure

    every = run(context, erasure.removed)
    if as_json:
        print_json(every)
        return
    for each in every:
        print(f"{each.kind:8} {each.id:24} {each.memories:>7,}  {each.name if each.name != each.id else ''}".rstrip())
    if not every:
        tell("Nothing is left of any removed member or deleted persona.")


@cli.command()
@with_flags()
def export(
    context: typer.Context,
    kind: MemberOrPersona,
    name: RemovedName,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new .zip file.")],
    force: Force = False,
) -> None:
    """Write all their data to a ZIP file."""
    from voice_agent import erasure

    async def work(app: "App") -> bytes:
        return await erasure.export(app, (await erasure.find_removed(app, kind.value, name)).owner)

    write_new(output, run(context, work), force)


@cli.command()
@with_flags()
def erase(
    context: typer.Context, kind: MemberOrPersona, name: RemovedName, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Remove all their data from the disk. It cannot be undone."""
    from voice_agent import erasure

    found = run(context, lambda app: erasure.find_removed(app, kind.value, name))
    if not (yes or agreed(f"Erase {found.name}'s {found.memories:,} memories and all other data, for good?")):
        raise VoiceAgentError("Nothing was erased. Add --yes to erase without being asked.", "conflict")
    count = run(context, lambda app: erasure.erase(app, found.owner))
    if as_json:
        print_json({"forgotten": count})
    else:
        print(f"Erased {found.name}, and {count:,} memories.")
