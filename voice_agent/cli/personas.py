"""`voice-agent personas`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, Force, print_json, run, tell, with_flags, write_new
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App

cli = typer.Typer(help="List, import and export characters.", no_args_is_help=True, rich_markup_mode=None)


class Spec(StrEnum):
    v2 = "v2"
    v3 = "v3"


@cli.command("list")
@with_flags()
def list_personas(context: typer.Context, as_json: AsJson = False) -> None:
    """List the personas. A star marks the one in use."""
    from voice_agent.persona.listing import persona_summaries

    async def work(app: "App") -> None:
        personas = persona_summaries(app.personas, app.active_persona_id)
        if as_json:
            print_json(personas)
            return
        for each in personas:
            print(f"{'*' if each.active else ' '} {each.id:24} {each.language}  {each.name}")
            if each.problem:
                tell(each.problem)

    run(context, work)


@cli.command()
@with_flags()
def show(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Print a persona's file, and where it is."""
    from voice_agent.persona.listing import persona_detail

    async def work(app: "App") -> None:
        described = persona_detail(app.personas, name, app.active_persona_id)
        if as_json:
            print_json(described)
            return
        print(f"# {described.file}\n{app.personas.usable(name).reading.text.rstrip()}")
        if described.problem:
            tell(f"This is the last good version. {described.problem}")

    run(context, work)


@cli.command("import")
@with_flags()
def import_persona(
    context: typer.Context,
    file: Path,
    name: Annotated[str | None, typer.Option(help="A name to use in place of the card's.")] = None,
    into: Annotated[
        str | None, typer.Option(metavar="PERSONA", help="Add the file's lorebook to this persona.")
    ] = None,
) -> None:
    """Add a character card (PNG, JSON or CHARX) or a lorebook, and print the persona's id."""
    from voice_agent.persona.cards import NoCharacter, import_card, import_lorebook, read_card_file
    from voice_agent.persona.editing import NameNeeded

    if name and into:
        raise VoiceAgentError(
            "--name is for a new persona, and --into for one that is there. Give only one.", "invalid"
        )

    async def add_lore(app: "App") -> None:
        done = import_lorebook(app.personas, read_card_file(file), into or "")
        tell(
            f"Lore entries added to {app.personas.get(done.id).name}: {done.added:,}. There already: {done.skipped:,}."
        )
        print(done.id)

    async def work(app: "App") -> None:
        try:
            imported = import_card(app.personas, read_card_file(file), name)
        except NameNeeded as error:
            raise VoiceAgentError(f"{str(error).removesuffix('.')}, with --name.", error.code) from error
        except NoCharacter as error:
            raise VoiceAgentError(f"{str(error).removesuffix('.')}, with --into.", error.code) from error
        for warning in imported.warnings:
            tell(warning)
        tell(f"Imported {imported.name}. To talk: voice-agent --persona {imported.id}")
        print(imported.id)

    run(context, add_lore if into else work)


@cli.command()
@with_flags()
def export(
    context: typer.Context,
    name: str,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new .png or .json file.")],
    spec: Annotated[Spec, typer.Option(case_sensitive=False, help="The card format.")] = Spec.v3,
    force: Force = False,
) -> None:
    """Write a persona as a character card."""
    from voice_agent.persona.cards import export_card

    if output.suffix.lower() not in (".png", ".json"):
        raise VoiceAgentError(f"{output} should end in .png or .json.", "invalid")

    async def work(app: "App") -> bytes:
        as_png = output.suffix.lower() == ".png"
        return export_card(app.personas, name, "v2" if spec is Spec.v2 else "v3", "png" if as_png else "json")

    write_new(output, run(context, work), force)
