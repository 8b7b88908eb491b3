"""`voice-agent memory`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, Force, Yes, agreed, print_json, run, tell, with_flags, write_new
from voice_agent.errors import VoiceAgentError

if TYPE_CHECKING:
    from voice_agent.app import App

cli = typer.Typer(help="Search, export, import and forget memories.", no_args_is_help=True, rich_markup_mode=None)
User = Annotated[str | None, typer.Option("--user", help="Whose memories; the local user's by default.")]
_EMBEDDING_FLAGS = ("persona", "timezone", "embeddings", "embeddings_url", "embeddings_api_key")


@cli.command()
@with_flags(*_EMBEDDING_FLAGS)
def search(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(help="What to look for.")],
    k: Annotated[int, typer.Option("--k", "-k", min=1, help="How many results.")] = 10,
    kind: Annotated[list[str] | None, typer.Option(help="message, fact, summary, diary, seed or world.")] = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Print the best matches: id, time, speaker or kind, and text."""
    from voice_agent.memory.wire import MAX_QUERY_CHARACTERS, MAX_RESULTS, SearchResults, read_kinds

    text, kinds = " ".join(words).encode(errors="replace").decode(), read_kinds(kind or [])
    if not text.strip() or len(text) > MAX_QUERY_CHARACTERS or k > MAX_RESULTS:
        raise VoiceAgentError(
            f"A search takes 1 to {MAX_QUERY_CHARACTERS} characters, and gives up to {MAX_RESULTS} results.", "invalid"
        )

    async def work(app: "App") -> None:
        from voice_agent.memory import Selection

        owners = await _owners(app, user)
        await app.memory.load_embedder()
        hits = await app.memory.search(*owners, text, k, kinds, matching=not as_json)
        if as_json:
            print_json(SearchResults.of(hits))
            return
        for item in (hit.item for hit in hits):
            line = f"{item.id}  {item.time:%Y-%m-%d %H:%M}  {item.speaker or item.kind}: {item.text}"
            print("".join(character if character.isprintable() else " " for character in line))
        if not hits:
            anything = any((await app.memory.count(*owners, Selection())).values())
            tell("Nothing matches that." if anything else "Nothing is remembered yet.")

    run(context, work)


@cli.command()
@with_flags("persona")
def export(
    context: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file; standard output by default.")
    ] = None,
    force: Force = False,
    user: User = None,
) -> None:
    """Write every memory as JSON Lines."""

    async def work(app: "App") -> bytes:
        return await app.memory.export_lines(*await _owners(app, user))

    data = run(context, work)
    if output is None or str(output) == "-":
        sys.stdout.buffer.write(data)
    else:
        write_new(output, data, force)


@cli.command("import")
@with_flags(*_EMBEDDING_FLAGS)
def import_lines(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="JSON Lines, or - for standard input.")],
    user: User = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Add memories. Those that are there already are skipped, and a bad line imports nothing."""
    from voice_agent import erasure
    from voice_agent.memory import Names
    from voice_agent.memory.records import MAX_EXPORT_BYTES, MAX_IMPORT_BYTES, is_export

    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            data = stream.read(MAX_IMPORT_BYTES + 1)
            if len(data) > MAX_IMPORT_BYTES and is_export(data):
                data += stream.read(MAX_EXPORT_BYTES - MAX_IMPORT_BYTES)
    except OSError as error:
        raise VoiceAgentError(f"Cannot read {file}: {error.strerror}.", "bad_file") from error

    async def work(app: "App") -> None:
        owners = await _owners(app, user, new=True)
        profile = app.profile(*owners)
        doubt = None if yes else await erasure.foreign_origin(app, owners[1], data)
        if doubt and not agreed(f"{doubt} Import it all the same?"):
            raise VoiceAgentError(f"{doubt} Add --yes to import it all the same.", "other_persona")
        await app.memory.load_embedder()
        done = await app.memory.import_lines(*owners, data, Names(profile.user_name, profile.persona.name))
        if as_json:
            print_json(asdict(done))
        else:
            print(f"Imported {done.added:,}; {done.skipped:,} were there already.")
        if waiting := (await app.memory.status(*owners)).waiting:
            tell(f"{waiting:,} are found by keywords only until the server has embedded them.")

    run(context, work)


@cli.command()
@with_flags("persona")
def forget(
    context: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(help="As `memory search` prints them.")] = None,
    sources: Annotated[
        bool, typer.Option("--sources", help="Also the messages that a fact or summary came from.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="Everything for this user and persona.")] = False,
    every_persona: Annotated[bool, typer.Option("--every-persona", help="With --all: for all personas.")] = False,
    belongings: Annotated[
        bool, typer.Option("--belongings", help="With --all: also remove the user's reminders and lists.")
    ] = False,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Remove memories, and what was derived from them, from the disk. It cannot be undone."""
    if bool(ids) == everything:
        raise VoiceAgentError("Give either the ids that `voice-agent memory search` prints, or --all.", "invalid")
    if ids and (every_persona or belongings):
        raise VoiceAgentError("--every-persona and --belongings go with --all.", "invalid")

    async def work(app: "App") -> int:
        owners = await _owners(app, user)
        if not ids:
            return await _forget_all(app, *owners, every_persona, belongings, "persona" in context.obj)
        if missing := set(ids) - {item.id for item in await app.memory.get(*owners, ids)}:
            raise VoiceAgentError(
                f"There is no memory with the id {min(missing)!r}, so nothing was forgotten. "
                "`voice-agent memory search` prints the ids.",
                "not_found",
            )
        return (await app.eraser.forget(*owners, ids, sources=sources)).count

    count = run(context, work)
    if as_json:
        print_json({"forgotten": count})
    else:
        print(f"Forgot {count:,}.")


async def _forget_all(app: "App", user: str, persona: str, every_persona: bool, belongings: bool, named: bool) -> int:
    """`named` says that the persona was given, and is not merely the one in the settings."""
    from voice_agent.memory import Selection

    every = await app.eraser.personas_of(user)
    knowing = [each for each in every if await app.memory.count(user, each, Selection(["message", "fact"]))]
    others = ", ".join(each for each in knowing if each != persona and not every_persona)
    remedy = "Name one with --persona, or add --every-persona."
    if others and persona not in knowing and not named:
        raise VoiceAgentError(f"{user} has said nothing to {persona}, but has to {others}. {remedy}", "not_found")
    gone = await app.eraser.forget_all(user, every if every_persona else [persona])
    if others:
        tell(f"What {user} said to {others} is still remembered. {remedy}")
    if kept := await app.eraser.belongings(user, "en"):
        if belongings or agreed(f"{user} also has {kept}. Remove those too?"):
            await app.eraser.remove_belongings(user)
        else:
            tell(f"Kept: {kept}. Add --belongings to remove those too.")
    return gone.count


async def _owners(app: "App", user: str | None, new: bool = False) -> tuple[str, str]:
    from voice_agent import erasure
    from voice_agent.memory.wire import read_user
    from voice_agent.storage.members import LOCAL_USER

    found = LOCAL_USER if user is None else await erasure.find_user(app, read_user(user), new)
    return found, await erasure.find_persona(app, app.persona_name)
