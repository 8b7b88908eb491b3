"""`voice-agent memory`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voice_agent.cli.common import AsJson, Force, print_json, run, tell, with_flags, write_new
from voice_agent.errors import VoiceAgentError
from voice_agent.feature import kept_notes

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
        owners = _owners(app, user)
        await app.memory.load_embedder()
        hits = await app.memory.search(*owners, text, k, kinds)
        if as_json:
            print_json(SearchResults.of(hits))
            return
        for item in (hit.item for hit in hits):
            line = f"{item.id}  {item.time:%Y-%m-%d %H:%M}  {item.speaker or item.kind}: {item.text}"
            print("".join(character if character.isprintable() else " " for character in line))
        if not hits:
            tell("Nothing is remembered yet.")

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
    data = run(context, lambda app: app.memory.export_lines(*_owners(app, user)))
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
    as_json: AsJson = False,
) -> None:
    """Add memories. Those that are there already are skipped, and a bad line imports nothing."""
    from voice_agent.memory import Names
    from voice_agent.memory.records import MAX_IMPORT_BYTES

    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            data = stream.read(MAX_IMPORT_BYTES + 1)
    except OSError as error:
        raise VoiceAgentError(f"Cannot read {file}: {error.strerror}.", "bad_file") from error

    async def work(app: "App") -> None:
        owners = _owners(app, user)
        profile = app.profile(*owners)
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
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Remove memories, and what was derived from them, from the disk. It cannot be undone."""
    if bool(ids) == everything:
        raise VoiceAgentError("Give either the ids that `voice-agent memory search` prints, or --all.", "invalid")

    async def work(app: "App") -> int:
        owners = _owners(app, user)
        if not ids:
            if note := await kept_notes(app.features.values(), owners[0]):
                tell(note)
            return await app.memory.forget_all(*owners)
        if missing := set(ids) - {item.id for item in await app.memory.get(*owners, ids)}:
            raise VoiceAgentError(
                f"There is no memory with the id {min(missing)!r}, so nothing was forgotten. "
                "`voice-agent memory search` prints the ids.",
                "not_found",
            )
        return await app.memory.forget(*owners, ids, sources=sources)

    count = run(context, work)
    if as_json:
        print_json({"forgotten": count})
    else:
        print(f"Forgot {count:,}.")


def _owners(app: "App", user: str | None) -> tuple[str, str]:
    from voice_agent.memory.wire import read_user
    from voice_agent.storage.members import LOCAL_USER

    return LOCAL_USER if user is None else read_user(user), app.personas.get(app.persona_name).id
